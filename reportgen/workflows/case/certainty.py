"""How far one prediction can be trusted: by the outcomes of other rows, and by the agreement of the trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen import shared
from reportgen.arrays import Floats
from reportgen.conformal import calibrate, why_no_interval
from reportgen.host.context import Context

LEVEL = 0.9
_SHARE_ALIKE = 0.1  # of the other rows
_FEWEST_ALIKE, _MOST_ALIKE = 10, 100


@dataclass(frozen=True)
class Alike:
    """The other rows whose predictions are nearest to the case's."""

    counts: tuple[int, ...]  # of their outcomes, for each of the model's classes
    prediction: float  # their mean


@dataclass(frozen=True)
class Certainty:
    spread: float | None = None  # the standard deviation across a bagged forest's trees
    rows: int | None = None  # the other rows with a known outcome, if outcomes were given
    interval: tuple[float, float] | None = None
    classes: tuple[Any, ...] | None = None  # those that cannot be ruled out, the likeliest first
    scarce: tuple[Any, ...] = ()  # those among them that have too few rows ever to be ruled out
    alike: Alike | None = None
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
    probabilities = ctx.explainer.predict_all(case)[0]
    order = np.argsort(-probabilities, kind="stable")
    classes, scarce = (tuple(ctx.explainer.classes[one] for one in order if flags[one]) for flags in (kept, is_scarce))
    return Certainty(spread, others.n_rows, classes=classes, scarce=scarce, alike=_alike(others, probabilities))


def _alike(others: Context, probabilities: Floats) -> Alike:
    """Rows that tie with the farthest are all taken, so that the order of the table plays no part."""
    distances = np.abs(shared.predictions_all(others) - probabilities).sum(axis=1).round(12)
    wanted = min(int(np.clip(_SHARE_ALIKE * others.n_rows, _FEWEST_ALIKE, _MOST_ALIKE)), others.n_rows)
    rows = distances <= np.partition(distances, wanted - 1)[wanted - 1]
    counts = np.bincount(others.truth[rows].astype(np.intp), minlength=len(probabilities))
    return Alike(tuple(counts.tolist()), float(shared.predictions(others)[rows].mean()))
