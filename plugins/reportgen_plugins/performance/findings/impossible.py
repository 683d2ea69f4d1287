"""Predictions that the model's own deviance rules out."""

from reportgen import Context, Finding, shared
from reportgen_plugins.performance.compute.evaluation import Evaluation
from reportgen_plugins.performance.exhibits import wording


def impossible_predictions(ctx: Context, results: Evaluation) -> Finding | None:
    if ctx.predicts.deviance_power is None:
        return None
    here = shared.ImpossiblePredictions.among(ctx.truth, shared.predictions(ctx))
    sets = [(here, "row")]
    if training := results.training:
        noun = wording.training_noun(ctx, training)
        sets.append((shared.ImpossiblePredictions.among(training.truth, training.predicted), noun))
    if not (found := [(one, noun) for one, noun in sets if one]):
        return None
    first = next((one for one, _ in found if one.level(ctx) == "warning"), found[0][0])
    consequence = ", so errors are judged by RMSE" if here else ""
    message = (
        f"The model predicts {', and '.join(one.told(noun) for one, noun in found)}. No deviance exists for such "
        f"predictions{consequence}. {first.cure}"
    )
    return Finding("impossible-predictions", first.level(ctx), message, value=first.share, limit=0)
