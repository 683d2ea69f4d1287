"""Each row's interval or set, from a calibration that did not see the row, and how often these hold."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Context, shared
from reportgen.arrays import Bools, Floats, Ints
from reportgen.conformal import Basis, Calibration, calibrate
from reportgen.metrics import Design, Estimate, effective_rows, mean

_MOST_ROWS = 20_000
_USUAL_LEVELS = (0.8, 0.9, 0.95)
_CAUTIOUS_SPREADS = 2

Fold = tuple[Calibration, Ints]  # and the rows that it is measured on


@dataclass(frozen=True, eq=False)
class Assessment:
    """`rows` is indexed by position, and holds what can be known of each:

    always `weight` and `doubt` (the scale of its interval, or the chance given to classes other than the likeliest);
    for a forest `spread`; with outcomes `error`, `covered` and `size`, and either `low` and `high`, or `open`
    (whether its set is other than a single class). `doubt`, `error` and `size` are for a row of the mean exposure.
    """

    rows: pd.DataFrame
    basis: Basis
    level: float
    design: Design  # of those rows, without their exposure
    coverage: pd.DataFrame | None = None  # by nominal level
    sets: Bools | None = None  # rows by classes
    split_by_time: bool = False  # whether earlier rows calibrated and later ones were measured
    n_calibrating: float = 0  # the effective number of rows in a calibration
    n_calibrating_by_class: tuple[float, ...] = ()
    bounded: bool = True  # False if they are too few for the level
    rows_needed: int = 0  # for a calibration to be bounded
    two_tailed: bool = False
    always_in_set: tuple[int, ...] = ()  # the classes with too few rows to calibrate

    def mean(self, values: pd.Series | Floats | Bools) -> float:
        return float(np.average(values, weights=self.rows["weight"]))

    @property
    def measured(self) -> float:
        return self.mean(self.rows["covered"])

    @property
    def doubt_varies(self) -> bool:
        return self.bounded and self.basis != "constant" and self.rows["doubt"].nunique() > 1

    def estimate(self, values: pd.Series | Floats, among: Bools | None = None) -> Estimate:
        return mean(np.asarray(values, float), self.design if among is None else self.design * among)

    def shortfall_p_value(self, among: Bools | None = None, n_calibrating: float | None = None) -> float:
        """Of so many misses. Both halves are samples, so by chance alone their number is beta-binomial.

        Rows of one entity that miss together count for fewer, by the design effect. Unless it is given, the number
        of calibrating rows is in proportion to those measured.
        """
        from scipy.stats import betabinom

        covered = self.estimate(self.rows["covered"], among)
        weights = self.design.weights
        counted = weights if among is None else weights * among
        n_measured = round(effective_rows(counted) / covered.design_effect)
        misses = round(n_measured * (1 - covered.value))
        if n_calibrating is None:
            n_calibrating = float(self.n_calibrating * counted.sum() / weights.sum())
        ranks = n_calibrating / covered.design_effect + 1  # that a new score can take
        return float(betabinom.sf(misses - 1, n_measured, (1 - self.level) * ranks, self.level * ranks))


def assess(ctx: Context, level: float) -> Assessment:
    """Calibrates on one half of the rows and measures on the other. Random halves then change places."""
    sample = ctx.sample("confidence", _MOST_ROWS)
    by_time = _halves_by_time(ctx, sample)
    folds = _folds_over_time(ctx, *by_time) if by_time else _random_folds(ctx, sample)
    calibration = folds[0][0]
    calibrating = np.unique(np.concatenate([fitted.rows for fitted, _ in folds])) if by_time else calibration.rows

    levels = sorted({*_USUAL_LEVELS, level})
    answer = _sets if ctx.predicts.is_class else _intervals
    by_fold = [answer(ctx, fitted, rows, levels) for fitted, rows in folds]
    by_level = {nominal: pd.concat([fold[nominal] for fold in by_fold]) for nominal in levels}
    design = ctx.design[by_level[level].index.to_numpy()].by_row
    coverage = pd.DataFrame(
        {
            "nominal": nominal,
            "measured": np.average(answers["covered"], weights=design.weights),
            "size": np.average(answers["size"], weights=design.weights),
            "rows": len(answers),
        }
        for nominal, answers in by_level.items()
    )
    sets, always_in_set, of_classes = None, [], []
    if ctx.predicts.is_class:
        of_classes = [calibrating[ctx.truth[calibrating] == at] for at in range(len(ctx.predicts.classes))]
        sets = np.vstack([fitted.among(shared.predictions_all(ctx)[rows], level) for fitted, rows in folds])
        always_in_set = np.flatnonzero(np.isinf([fitted.cutoffs(level) for fitted, _ in folds]).any(axis=0)).tolist()
    return Assessment(
        rows=_with_spread(ctx, by_level[level].assign(weight=design.weights)),
        basis=calibration.basis,
        level=level,
        design=design,
        coverage=coverage,
        sets=sets,
        split_by_time=by_time is not None,
        n_calibrating=effective_rows(ctx.design[calibrating].row_weights),
        n_calibrating_by_class=tuple(
            effective_rows(ctx.design.row_weights[rows]) if len(rows) else 0 for rows in of_classes
        ),
        bounded=all(fitted.is_bounded(level) for fitted, _ in folds),
        rows_needed=calibration.rows_needed(level),
        two_tailed=calibration.two_tailed,
        always_in_set=tuple(always_in_set),
    )


def assess_doubt_alone(ctx: Context, level: float) -> Assessment | None:
    """What the model says of its doubt, without outcomes. None for a regression that has no spread."""
    rows = ctx.sample("confidence", _MOST_ROWS)
    design = ctx.design[rows].by_row
    table = _with_spread(ctx, pd.DataFrame({"weight": design.weights}, rows))
    if ctx.predicts.is_class:
        return Assessment(table.assign(doubt=_doubt(shared.predictions_all(ctx)[rows])), "probability", level, design)
    return Assessment(table.assign(doubt=table["spread"]), "spread", level, design) if "spread" in table else None


def cautious_estimates(ctx: Context, assessment: Assessment, *, lower: bool) -> pd.Series | None:
    """Two spreads toward the side that hurts, though not below zero if the model never goes there."""
    rows = assessment.rows
    if ctx.predicts.is_class or "spread" not in rows:
        return None
    margin = _CAUTIOUS_SPREADS * rows["spread"]
    estimates = shared.predictions(ctx)[rows.index] + (-margin if lower else margin)
    floor, _ = ctx.explainer.bounds() or ctx.predicts.bounds
    return estimates.clip(lower=0) if floor >= 0 else estimates


def likeliest_class(probabilities: Floats) -> Ints:
    """Rounding keeps ties tied, in whichever order the trees were added up."""
    return probabilities.round(12).argmax(axis=1)


def _intervals(ctx: Context, calibration: Calibration, rows: Ints, levels: list[float]) -> dict[float, pd.DataFrame]:
    truth, predicted = ctx.truth[rows], shared.predictions_all(ctx)[rows]
    scales = calibration.scale(ctx.X.iloc[rows], predicted)
    exposure = ctx.design[rows].exposure
    usual = 1.0 if ctx.design.exposure is None else float(ctx.design.exposure.mean())
    errors = np.abs(truth - predicted) * np.sqrt(1 if exposure is None else exposure / usual)
    common = pd.DataFrame({"doubt": scales / np.sqrt(usual), "error": errors}, rows)
    by_level = {}
    for level in levels:
        low, high = calibration.around(predicted, scales, level, exposure)
        ends = calibration.around(predicted, scales / np.sqrt(usual), level)
        # The room that is left for rounding is no width, so that a model with no errors has none.
        width = np.where(np.isclose(*ends, rtol=1e-11, atol=0), 0, ends[1] - ends[0])
        by_level[level] = common.assign(low=low, high=high, covered=(low <= truth) & (truth <= high), size=width)
    return by_level


def _sets(ctx: Context, calibration: Calibration, rows: Ints, levels: list[float]) -> dict[float, pd.DataFrame]:
    truth, probabilities = ctx.truth[rows].astype(np.intp), shared.predictions_all(ctx)[rows]
    is_wrong = likeliest_class(probabilities) != truth
    common = pd.DataFrame({"doubt": _doubt(probabilities), "error": is_wrong.astype(float)}, rows)
    by_level = {}
    for level in levels:
        sets = calibration.among(probabilities, level)
        sizes = sets.sum(axis=1, dtype=float)
        by_level[level] = common.assign(covered=sets[np.arange(len(rows)), truth], size=sizes, open=sizes != 1)
    return by_level


def _doubt(probabilities: Floats) -> Floats:
    return (1 - probabilities.max(axis=1)).round(12)


def _with_spread(ctx: Context, table: pd.DataFrame) -> pd.DataFrame:
    """Among many classes, the spread of the explained one says nothing of the others."""
    if not ctx.explainer.capabilities.spread or ctx.out_of_fold or len(ctx.predicts.classes) > 2:
        return table
    return table.assign(spread=ctx.explainer.tree_spread(ctx.X.iloc[table.index]))


def _random_folds(ctx: Context, rows: Ints) -> list[Fold]:
    calibrating, measured = _random_halves(ctx, rows)
    first = calibrate(ctx, calibrating)
    swapped = [(calibrate(ctx, measured, like=first), first.rows)] if len(calibrating) else []
    return [(first, measured), *swapped]


def _folds_over_time(ctx: Context, earlier: Ints, later: Ints) -> list[Fold]:
    """Where entities span both halves, each one's later rows are measured by the earlier rows of others."""
    entities = ctx.design.entities
    if entities is None or not np.isin(entities[later], entities[earlier]).any():
        return [(calibrate(ctx, earlier), later)]
    halves = _random_halves(ctx, later)
    splits = [(earlier[~np.isin(entities[earlier], entities[half])], half) for half in halves]
    if not all(len(calibrating) and len(measured) for calibrating, measured in splits):  # there are no others
        return [(calibrate(ctx, earlier), later)]
    folds = [(calibrate(ctx, calibrating), measured) for calibrating, measured in splits]
    # One fold may have too few rows to learn a scale, and the two must be in the same units.
    plain = next((fitted for fitted, _ in folds if fitted.basis == "constant"), None)
    return [(calibrate(ctx, rows, like=plain), measured) for rows, measured in splits] if plain else folds


def _halves_by_time(ctx: Context, rows: Ints) -> tuple[Ints, Ints] | None:
    """The earlier and the later half. None unless the rows are of several moments."""
    if ctx.time is None:
        return None
    times = ctx.time.numbers()[rows]
    moments, counts = np.unique(times[np.isfinite(times)], return_counts=True)
    if len(moments) < 2:
        return None
    middle = moments[np.abs(counts.cumsum()[:-1] - counts.sum() / 2).argmin()]
    return rows[times <= middle], rows[times > middle]


def _random_halves(ctx: Context, rows: Ints) -> tuple[Ints, Ints]:
    """An entity stays on one side. Without entities, each class is halved."""
    rng, entities = ctx.rng("confidence halves"), ctx.design[rows].entities
    if entities is not None:
        is_first = rng.permutation(len(np.unique(entities)))[np.unique(entities, return_inverse=True)[1]] % 2 == 1
        return rows[is_first], rows[~is_first]
    rows = rng.permutation(rows)
    if ctx.predicts.is_class:
        rows = rows[np.argsort(ctx.truth[rows], kind="stable")]
        return rows[1::2], rows[::2]
    larger, smaller = np.array_split(rows, 2)
    return smaller, larger
