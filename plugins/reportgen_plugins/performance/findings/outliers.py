"""A few rows that hold much of the held-out error, or of the training outcomes' total."""

from collections.abc import Iterable

import numpy as np

from reportgen import Context, Finding, words
from reportgen_plugins.performance.compute import outliers
from reportgen_plugins.performance.compute.evaluation import Evaluation
from reportgen_plugins.performance.exhibits import wording

CODE = "dominant-rows"


def in_error(ctx: Context, results: Evaluation) -> Finding | None:
    if (found := outliers.of_error(results)) is None:
        return None
    model, loss = results.model, results.loss
    others = model.take(np.delete(np.arange(len(model)), found.rows))
    without, with_them = (ctx.predicts.show_metric(loss, part.value(loss)) for part in (others, model))
    them = words.agree(found.rows, "it", "them")
    named = _named(ctx, map(ctx.case_name, results.rows.positions[found.rows]))
    message = (
        f"Just {len(found.rows)} of the {words.count(len(model), 'row')}{named} "
        f"{words.agree(found.rows, 'holds', 'hold')} {_share(found)} of all "
        f"{'squared error' if loss.name == 'rmse' else loss.label}. Without {them} the {loss.label} is {without}, not "
        f"{with_them}. Check whether the data or the model is wrong there, and do not rank models by {loss.label} "
        "alone."
    )
    return Finding(CODE, "note", message, evidence="results", value=found.share, limit=outliers.LEAST_SHARE)


def in_training(ctx: Context) -> Finding | None:
    if (found := outliers.of_training_total(ctx)) is None:
        return None
    truth, weights = ctx.truth_train, ctx.weights_train
    with_them = float(np.average(truth, weights=weights))
    without = float(np.average(np.delete(truth, found.rows), weights=np.delete(weights, found.rows)))
    them = words.agree(found.rows, "it", "them")
    named = _named(ctx, (f"row {number}" for number in ctx.X_train.index[found.rows]))
    message = (
        f"Just {len(found.rows)} of the {words.count(len(truth), 'training row')}{named} "
        f"{words.agree(found.rows, 'holds', 'hold')} {_share(found)} of the outcomes' total. Without "
        f"{them} their mean is {wording.mean_amount(ctx, without)}, not "
        f"{wording.mean_amount(ctx, with_them)}. The model's level and its columns' effects "
        f"may rest on {them}: cap or drop {them}, refit and compare."
    )
    return Finding(CODE, "note", message, value=found.share, limit=outliers.LEAST_SHARE)


def _share(found: outliers.Dominant) -> str:
    return words.percent(found.share) + (" or more" if found.share == outliers.MOST_SHARE_TOLD else "")


def _named(ctx: Context, names: Iterable[str]) -> str:
    return f" ({words.listed(names)})" if ctx.row_level else ""
