"""How far one prediction can be trusted: by the outcomes of other rows, and by the agreement of the trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.conformal import calibrate
from reportgen.host.context import Context

LEVEL = 0.9


@dataclass(frozen=True)
class Certainty:
    spread: float | None = None  # the standard deviation across a bagged forest's trees
    rows: int | None = None  # the other rows with a known outcome, if outcomes were given
    interval: tuple[float, float] | None = None
    classes: tuple[Any, ...] | None = None  # those that cannot be ruled out, the likeliest first
    unjudged: str | None = None  # why the outcomes that were given say nothing of how far off it may be


def certainty(ctx: Context, row: int, others: Context | None) -> Certainty:
    """`others` holds the rows to calibrate on, which must not include the case."""
    case = ctx.X.iloc[[row]]
    spread = float(ctx.explainer.tree_spread(case)[0]) if ctx.explainer.capabilities.spread else None
    if others is None:
        return Certainty(spread)
    if others.scored.model.unjudged:
        return Certainty(spread, unjudged=others.scored.model.unjudged)
    calibration = calibrate(others, np.arange(others.n_rows))
    if not np.isfinite(calibration.cutoff(LEVEL)):
        return Certainty(spread, others.n_rows)
    if ctx.task == "regression":
        low, high = calibration.interval(case, LEVEL)
        return Certainty(spread, others.n_rows, interval=(float(low[0]), float(high[0])))
    kept = calibration.sets(case, LEVEL)[0]
    order = np.argsort(-ctx.explainer.predict_all(case)[0], kind="stable")
    return Certainty(spread, others.n_rows, classes=tuple(ctx.explainer.classes[one] for one in order if kept[one]))
