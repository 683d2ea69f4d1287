"""How far one prediction can be trusted: by the outcomes of other rows, and by the agreement of the trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.conformal import calibrate, why_no_interval
from reportgen.host.context import Context

LEVEL = 0.9


@dataclass(frozen=True)
class Certainty:
    spread: float | None = None  # the standard deviation across a bagged forest's trees
    rows: int | None = None  # the other rows with a known outcome, if outcomes were given
    interval: tuple[float, float] | None = None
    classes: tuple[Any, ...] | None = None  # those that cannot be ruled out, the likeliest first
    scarce: tuple[Any, ...] = ()  # those among them that have too few rows ever to be ruled out
    unjudged: str | None = None  # why the outcomes that were given say nothing of how far off it may be


def certainty(ctx: Context, row: int, others: Context | None) -> Certainty:
    """`others` holds the rows to calibrate on, which must not include the case."""
    case = ctx.X.iloc[[row]]
    spread = float(ctx.explainer.tree_spread(case)[0]) if ctx.explainer.capabilities.spread else None
    if others is None:
        return Certainty(spread)
    if others.scored.model.unjudged:
        return Certainty(spread, unjudged=others.scored.model.unjudged)
    if reason := why_no_interval(others):
        return Certainty(spread, unjudged=reason)
    calibration = calibrate(others, np.arange(others.n_rows))
    if not calibration.is_bounded(LEVEL):
        return Certainty(spread, others.n_rows)
    if ctx.task == "regression":
        predicted = ctx.explainer.predict(case)
        low, high = calibration.around(predicted, calibration.scale(case, predicted), LEVEL, ctx.design[[row]].exposure)
        return Certainty(spread, others.n_rows, interval=(float(low[0]), float(high[0])))
    kept, is_scarce = calibration.sets(case, LEVEL)[0], np.isinf(calibration.cutoffs(LEVEL))
    order = np.argsort(-ctx.explainer.predict_all(case)[0], kind="stable")
    classes, scarce = (tuple(ctx.explainer.classes[one] for one in order if flags[one]) for flags in (kept, is_scarce))
    return Certainty(spread, others.n_rows, classes=classes, scarce=scarce)
