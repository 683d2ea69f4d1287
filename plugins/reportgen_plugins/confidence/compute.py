"""Each row's interval or set, from a calibration that did not see the row, and how often these hold."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Context, shared
from reportgen.arrays import Bools, Floats, Ints
from reportgen.conformal import Basis, calibrate
from reportgen.metrics import effective_rows

MOST_ROWS = 20_000
TOLERANCE = 0.03  # coverage this near to the nominal level counts as right
_LEVELS = (0.8, 0.9, 0.95)
_CHANCE = 0.003


@dataclass(frozen=True, eq=False)
class Assessment:
    """`rows` is indexed by position, and holds what can be known of each:

    always `weight` and `doubt` (the scale of its interval, or the chance given to classes other than the likeliest);
    for a forest `spread`; with outcomes `error`, `covered` and `size`, and either `low` and `high`, or `open`
    (whether its set is other than a single class).
    """

    rows: pd.DataFrame
    basis: Basis
    level: float
    coverage: pd.DataFrame | None = None
    sets: Bools | None = None
    later: bool = False  # whether earlier rows calibrated and later ones were measured
    calibrating: float = 0  # the effective number of rows in a calibration
    bounded: bool = True  # False if they are too few for the level

    def mean(self, values: pd.Series | Floats | Bools) -> float:
        return float(np.average(values, weights=self.rows["weight"]))

    @property
    def measured(self) -> float:
        return self.mean(self.rows["covered"])

    @property
    def clearly_short(self) -> bool:
        """Both halves are samples, so by chance alone the number of misses is beta-binomial."""
        from scipy.stats import betabinom

        if not self.bounded or self.measured >= self.level - TOLERANCE:
            return False
        rows, slots = round(effective_rows(self.rows["weight"].to_numpy())), self.calibrating + 1
        misses = round(rows * (1 - self.measured))
        return bool(betabinom.sf(misses - 1, rows, (1 - self.level) * slots, self.level * slots) < _CHANCE)


def assess(ctx: Context, level: float) -> Assessment:
    """Calibrates on one half of the rows and measures on the other. Random halves then change places."""
    first, second, later = _halves(ctx)
    calibrated = calibrate(ctx, first)
    trials = [(calibrated, second)]
    if not later and len(first):
        trials.append((calibrate(ctx, second, like=calibrated), calibrated.rows))
    levels, tables, sets = sorted({*_LEVELS, level}), [], []
    for calibration, rows in trials:
        truth, predicted = ctx.truth[rows], shared.predictions_all(ctx)[rows]
        if ctx.task == "regression":
            scales = calibration.scale(ctx.X.iloc[rows], predicted)
            ends = {one: calibration.around(predicted, scales, one) for one in levels}
            held = {one: ((low <= truth) & (truth <= high), _width(low, high)) for one, (low, high) in ends.items()}
            own = {"doubt": scales, "error": np.abs(truth - predicted), "low": ends[level][0], "high": ends[level][1]}
        else:
            chosen = {one: calibration.among(predicted, one) for one in levels}
            held = {
                one: (kept[np.arange(len(rows)), truth.astype(int)], kept.sum(axis=1, dtype=float))
                for one, kept in chosen.items()
            }
            own = {"doubt": _doubt(predicted), "error": (predicted.round(12).argmax(axis=1) != truth).astype(float)}
            own["open"] = held[level][1] != 1
            sets.append(chosen[level])
        by_level = {f"{kind} {one}": held[one][i] for one in levels for i, kind in enumerate(("covered", "size"))}
        tables.append(pd.DataFrame({"weight": ctx.weights[rows], **own, **by_level}, rows))

    table = pd.concat(tables)
    coverage = pd.DataFrame(
        {
            "nominal": one,
            "measured": np.average(table[f"covered {one}"], weights=table["weight"]),
            "size": np.average(table[f"size {one}"], weights=table["weight"]),
            "rows": len(table),
        }
        for one in levels
    )
    table = table.rename(columns={f"covered {level}": "covered", f"size {level}": "size"})
    return Assessment(
        _with_spread(ctx, table),
        calibrated.basis,
        level,
        coverage,
        np.vstack(sets) if sets else None,
        later,
        effective_rows(calibrated.weights),
        all(np.isfinite(calibration.cutoff(level)) for calibration, _ in trials),
    )


def assess_without_outcomes(ctx: Context, level: float) -> Assessment | None:
    """What the model alone says of its doubt. None for a regression that has no spread."""
    rows = ctx.sample("confidence", MOST_ROWS)
    table = _with_spread(ctx, pd.DataFrame({"weight": ctx.weights[rows]}, rows))
    if ctx.task != "regression":
        return Assessment(table.assign(doubt=_doubt(shared.predictions_all(ctx)[rows])), "probability", level)
    return Assessment(table.assign(doubt=table["spread"]), "spread", level) if "spread" in table else None


def cautious_estimates(ctx: Context, found: Assessment, lower: bool) -> pd.Series:
    """Two spreads toward the side that hurts, though not below zero if the model never goes there."""
    estimates = shared.predictions(ctx)[found.rows.index] + (-2 if lower else 2) * found.rows["spread"]
    floor, _ = ctx.explainer.bounds() or (-np.inf, np.inf)
    return estimates.clip(lower=0) if floor >= 0 else estimates


def _width(low: Floats, high: Floats) -> Floats:
    """Less the room that is left for rounding, so that a model with no errors has none."""
    return np.where(np.isclose(low, high, rtol=1e-11, atol=0), 0, high - low)


def _doubt(probabilities: Floats) -> Floats:
    return (1 - probabilities.max(axis=1)).round(12)


def _with_spread(ctx: Context, table: pd.DataFrame) -> pd.DataFrame:
    if not ctx.explainer.bagged or ctx.explainer.n_trees == 1 or ctx.task == "multiclass":
        return table
    return table.assign(spread=ctx.explainer.tree_spread(ctx.X.iloc[table.index]))


def _halves(ctx: Context) -> tuple[Ints, Ints, bool]:
    """The earlier and the later half of the rows and True, or else two random halves and False."""
    rows = ctx.sample("confidence", MOST_ROWS)
    if ctx.time is not None:
        times = ctx.time.numbers()[rows]
        moments, counts = np.unique(times[np.isfinite(times)], return_counts=True)
        if len(moments) > 1:
            last = moments[np.abs(counts.cumsum()[:-1] - counts.sum() / 2).argmin()]
            return rows[times <= last], rows[times > last], True
    second, first = np.array_split(ctx.rng("confidence halves").permutation(rows), 2)
    return first, second, False
