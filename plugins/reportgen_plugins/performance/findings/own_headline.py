"""What is said of the rivals when the headline is a plugin's own metric."""

import numpy as np

from reportgen import Context, Finding, words
from reportgen_plugins.performance.compute.evaluation import Evaluation
from reportgen_plugins.performance.exhibits import wording


def about_constant(ctx: Context, results: Evaluation) -> list[str]:
    if (lead := results.lead_over_constant) is None:
        return []
    metric, show = results.headline, ctx.predicts.show_metric
    opening = f"{words.capital(_constant(ctx, results))} gets {show(metric, lead.rival)}"
    if not lead.verdict:
        return [f"{opening}, so the model is neither clearly better nor worse."]
    interval = wording.interval(metric, *sorted(np.abs(lead.gain.interval())))
    side = "better" if lead.verdict > 0 else "worse"
    return [f"{opening}, so the model is clearly {side}, by {show(metric, abs(lead.gain.value))} ({interval})."]


def no_better(ctx: Context, results: Evaluation) -> Finding | None:
    """For a model that beats the constant by its loss."""
    lead, metric, show = results.lead_over_constant, results.headline, ctx.predicts.show_metric
    if lead is None or lead.verdict > 0:
        return None
    cure = "Check that the cut-off suits this metric." if metric.takes_decisions else "Check that it suits this use."
    message = (
        f"By {metric.label}, the model is {'clearly worse' if lead.verdict else 'not clearly better'} than "
        f"{_constant(ctx, results)}: {show(metric, lead.own)} against {show(metric, lead.rival)}, "
        f"on {words.count(len(results.model), 'row')}. {cure}"
    )
    return Finding("no-better-than-baseline", "warning", message, evidence="results", value=lead.own, limit=lead.rival)


def _constant(ctx: Context, results: Evaluation) -> str:
    predicts = ctx.predicts
    if not results.headline.takes_decisions:
        return "a constant"
    decided = results.constant_for(results.headline).decided
    assert decided is not None
    if len(predicts.classes) > 2:
        return f"a constant that always decides “{ctx.class_names[decided[0]]}”"
    selects = decided[0] == (predicts.selected_class if predicts.is_class else 1)
    return f"a constant that selects {'every' if selects else 'no'} row"
