"""Whether a slight gain over a constant is all that the columns offer, or a sliver of it.

A model that has learnt nothing is still some function of its columns. Where those tell much, it is correlated with the
outcome by luck, and no test on held-out rows alone can tell that from skill. A fixed least gain would condemn sound
models of hard problems, so the gain is set against that of a linear model fitted on the judged rows themselves.
"""

import numpy as np
import pandas as pd

from reportgen import Context, stats
from reportgen.arrays import Floats
from reportgen.metrics import Estimate
from reportgen.rivalry import Answers
from reportgen_plugins.performance.compute import rivals
from reportgen_plugins.performance.compute.evaluation import Evaluation

_SLIGHT_GAIN = 0.1  # of a constant's squared error
_SLIVER = 0.25  # of the linear model's gain
_RANKS_AS_WELL = 0.85  # of the linear model's Gini
_ALPHA = 0.025


def gain_forgone(ctx: Context, results: Evaluation) -> float:
    """The share of the outcomes' variance that the linear model explains, if the model gets a sliver of it. Else 0."""
    if results.challenger is None or not results.skill < _SLIGHT_GAIN:
        return 0.0
    model = results.model.take(results.challenger.rows)
    outcomes = ctx.predicts.observed(model.truth) * 1.0
    variance = float(stats.variance(outcomes, model.weights))
    own = _squared_error(model, outcomes, model.explained(ctx.predicts))
    if not variance > 0 or (own_gain := 1 - own.value / variance) >= _SLIGHT_GAIN:
        return 0.0
    linear: rivals.Challenger | None = results.challenger
    if ctx.has_y_train:  # the training outcomes may be what is wrong
        linear = rivals.challenger(ctx, results.rows.positions, results.model, on_training_rows=False)
    if linear is None:
        return 0.0
    ranking, rivals_ranking = (_ranking(ctx, answers) for answers in (model, linear.answers))
    if ranking >= _RANKS_AS_WELL * rivals_ranking:
        return 0.0
    rival = _squared_error(model, outcomes, linear.answers.explained(ctx.predicts))
    gain = 1 - rival.value / variance
    return gain if own_gain < _SLIVER * gain and model.clearly_below(rival, own, _ALPHA) else 0.0


def _ranking(ctx: Context, answers: Answers) -> float:
    """The outcomes' slope on the predictions' rank, which is in proportion to the Gini."""
    ranks = pd.Series(answers.explained(ctx.predicts)).rank().to_numpy()
    return stats.slope(ranks, ctx.predicts.observed(answers.truth) * 1.0, answers.design).value


def _squared_error(model: Answers, outcomes: Floats, predicted: Floats) -> Estimate:
    """Once a wrong level, overconfidence and a few wild predictions are mended, as those have findings of their own."""
    actual, expected = model.mean(outcomes).value, model.mean(predicted).value
    if min(outcomes.min(), predicted.min()) >= 0 and expected > 0:
        predicted = predicted * actual / expected
    centred = predicted - stats.quantile(predicted, 0.5, model.weights)
    centred = centred.clip(-np.ptp(outcomes), np.ptp(outcomes))
    centred -= model.mean(centred).value
    shrinkage = np.clip(stats.slope(centred, outcomes, model.design).value, 0, 1)
    return model.mean(np.square(outcomes - actual - shrinkage * centred))
