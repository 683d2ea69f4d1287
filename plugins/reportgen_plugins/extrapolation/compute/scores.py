"""Has each leading column moved, taken alone, and what has that done to the scores and the share selected?"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import ndtri

from reportgen import Column, Context, shared, stats
from reportgen.arrays import Bools, Floats, Ints
from reportgen_plugins.extrapolation.compute.drift import FEWEST_ROWS_TO_COMPARE, STRETCHES, pooled_ranks
from reportgen_plugins.extrapolation.compute.rows import CLEAR
from reportgen_plugins.extrapolation.compute.two_samples import TwoSamples, pooled_row_weights

MOST_COLUMNS_ALONE = 12
_MOST_ROWS = 10_000  # of each kind
_BINS = 10
_ROWS_FOR_A_BIN = 10  # in the smaller sample
_CHANCE = 0.002  # over all the columns and bins together
_LEAST_PSI = 0.01
_LEAST_EXPLAINED = 0.5  # of a move that matters, which the columns must account for

Measure = Literal["mean", "selected"]
Levels = dict[Measure, float]


@dataclass(frozen=True)
class ScoreMove:
    measure: Measure
    before: float
    after: float
    limit: float  # the least change that matters
    clear: bool

    @property
    def change(self) -> float:
        return self.after - self.before

    @property
    def matters(self) -> bool:
        return self.clear and abs(self.change) > self.limit


@dataclass(frozen=True)
class ColumnMove:
    name: Hashable
    psi: float
    restored: Levels | None  # if it has clearly moved: what these rows would score with it spread as in training
    clear: bool


@dataclass(frozen=True)
class ScoreDrift:
    move: ScoreMove
    names: list[Hashable]  # the columns behind it, the weightiest first
    restored: Levels | None  # with all of them spread as in training


@dataclass(frozen=True, eq=False)
class Comparison:
    """Samples of the training rows (`old`) and the rows under review (`new`), and how the model scores them."""

    old: Ints
    new: Ints
    by_row: TwoSamples
    by_exposure: TwoSamples
    scores: dict[Measure, Floats | Bools]

    def samples_for(self, measure: Measure) -> TwoSamples:
        return self.by_exposure if measure == "mean" else self.by_row


@dataclass(frozen=True, eq=False)
class Stability:
    comparison: Comparison
    score_psi: float
    moves: dict[Measure, ScoreMove]
    columns: list[ColumnMove]  # the largest PSI first

    @property
    def moved(self) -> list[ColumnMove]:
        return [column for column in self.columns if column.clear]


def stability_of(ctx: Context, names: Sequence[Hashable]) -> Stability | None:
    """None if there are too few rows of either kind."""
    old, new = ctx.sample("scores", _MOST_ROWS, train=True), ctx.sample("scores", _MOST_ROWS)
    if min(len(old), len(new)) < FEWEST_ROWS_TO_COMPARE:
        return None
    comparison = _compare(ctx, old, new)
    names = names[:MOST_COLUMNS_ALONE]
    columns = [_column_move(ctx, comparison, ctx.column(name), len(names)) for name in names]
    return Stability(
        comparison,
        score_psi=population_stability_index(comparison.by_row, _bins(comparison, comparison.scores["mean"])),
        moves={measure: _score_move(ctx, comparison, measure) for measure in comparison.scores},
        columns=sorted(columns, key=lambda column: -column.psi),
    )


def score_drift(ctx: Context, stability: Stability, suspects: Sequence[Hashable]) -> ScoreDrift | None:
    """A model scores its own training rows differently, so some of the `suspects` must account for the move."""
    for move in stability.moves.values():
        if not move.matters:
            continue
        if not ctx.has_model:
            return ScoreDrift(move, [], None)
        pushes = {
            column.name: _push(move, column.restored)
            for column in stability.moved
            if column.name in suspects and column.restored
        }
        together = restored_levels(ctx, stability.comparison, list(pushes)) if pushes else None
        if together and _push(move, together) > _LEAST_EXPLAINED * move.limit:
            names = sorted(pushes, key=lambda name: -pushes[name])
            return ScoreDrift(move, names, together)
    return None


def population_stability_index(samples: TwoSamples, bins: Ints) -> float:
    sides = (~samples.is_new, samples.is_new)
    before, after = (np.bincount(bins[side], samples.weights[side], bins.max() + 1) for side in sides)
    n_old, n_new = (int(side.sum()) for side in sides)
    return stats.population_stability_index(before / before.sum(), after / after.sum(), n_old, n_new)


def restored_levels(ctx: Context, comparison: Comparison, names: Sequence[Hashable]) -> Levels | None:
    """Each row's value in these columns is swapped for the training value of the same rank, and the rows are scored."""
    is_new, weights = comparison.by_row.is_new, comparison.by_row.weights
    rows, train = ctx.X.iloc[comparison.new].copy(), ctx.X_train.iloc[comparison.old]
    for name in names:
        rng = ctx.rng("restored ranks")
        ranks = pooled_ranks(ctx.column(name), comparison.old, comparison.new, rng)
        old_order = np.argsort(ranks[~is_new], kind="stable")
        new_order = np.lexsort([rng.random(len(rows)), ranks[is_new]])
        old_mass, new_weights = np.cumsum(weights[~is_new][old_order]), weights[is_new][new_order]
        places = (np.cumsum(new_weights) - new_weights / 2) / new_weights.sum()
        donors = old_order[np.searchsorted(old_mass / old_mass[-1], places)]
        rows[name] = train[name].iloc[donors[np.argsort(new_order)]].set_axis(rows.index)
    try:
        scores = _scored(ctx, rows)
    except ValueError:  # the model refuses some new mix of values
        return None
    levels = {
        measure: float(np.average(values, weights=comparison.samples_for(measure).weights[is_new]))
        for measure, values in scores.items()
    }
    return levels if np.isfinite(levels["mean"]) else None


def _push(move: ScoreMove, restored: Levels) -> float:
    """How much of the move goes when some columns are put back."""
    return float(np.sign(move.change) * (move.after - restored[move.measure]))


def _compare(ctx: Context, old: Ints, new: Ints) -> Comparison:
    clusterings = []
    if (entities := shared.pooled_entities(ctx, old, new)) is not None:
        clusterings.append(entities)
    if ctx.time and ctx.time.train is not None:  # rows that are close in time are alike
        times = [ctx.time.numbers(ctx.time.train.iloc[old]), ctx.time.numbers(ctx.time.values.iloc[new])]
        clusterings.append(stats.binned(np.concatenate(times), 2 * STRETCHES))
    by_row = TwoSamples(np.arange(len(old) + len(new)) >= len(old), pooled_row_weights(ctx, old, new), (*clusterings,))
    designs = (ctx.design_train[old], ctx.design[new])
    exposure = np.concatenate([design.weights / design.row_weights for design in designs])
    if ctx.has_model:
        sides = [_scored(ctx, ctx.X_train.iloc[old]), _scored(ctx, ctx.X.iloc[new])]
    else:
        sides = [_measures(ctx, shared.predictions_train(ctx, old)), _measures(ctx, shared.predictions_all(ctx)[new])]
    scores: dict[Measure, Any] = {measure: np.concatenate([side[measure] for side in sides]) for measure in sides[0]}
    return Comparison(old, new, by_row, replace(by_row, weights=by_row.weights * exposure), scores)


def _scored(ctx: Context, rows: pd.DataFrame) -> dict[Measure, Floats | Bools]:
    return _measures(ctx, *shared.scored(ctx, rows))


def _measures(ctx: Context, predicted: Floats, decided: Ints | None = None) -> dict[Measure, Floats | Bools]:
    explained = predicted if predicted.ndim == 1 else predicted[:, ctx.explainer.output_index]
    if not ctx.predicts.selects:
        return {"mean": explained}
    return {"mean": explained, "selected": ctx.predicts.selected(predicted, decided)}


def _score_move(ctx: Context, comparison: Comparison, measure: Measure) -> ScoreMove:
    samples, values = comparison.samples_for(measure), comparison.scores[measure]
    before, after = samples.means(values)
    if measure == "selected":
        limit = stats.least_share_move(before)
    else:
        spread = float(stats.variance(values.astype(float), samples.weights)) ** 0.5
        limit = stats.least_score_move(
            before, spread, is_probability=ctx.predicts.is_class, is_never_negative=bool(values.min() >= 0)
        )
    return ScoreMove(measure, before, after, limit, clear=samples.z_score(values) > CLEAR)


def _column_move(ctx: Context, comparison: Comparison, column: Column, n_columns: int) -> ColumnMove:
    """Tests each bin's share and, where the values have an order, the mean rank."""
    ranks = pooled_ranks(column, comparison.old, comparison.new, ctx.rng("stability ranks"))
    assert column.train is not None
    is_missing = np.concatenate([column.train.isna().iloc[comparison.old], column.values.isna().iloc[comparison.new]])
    bins = _bins(comparison, np.where(is_missing, np.nan, ranks))
    tested: list[Floats | Bools] = [bins == code for code in range(bins.max() + 1)]
    if column.kind != "category":
        tested.append(ranks)
    critical_z = -ndtri(_CHANCE / (2 * len(tested) * n_columns))
    psi = population_stability_index(comparison.by_row, bins)
    clear = psi > _LEAST_PSI and bool(max(map(comparison.by_row.z_score, tested)) > critical_z)
    return ColumnMove(column.name, psi, restored_levels(ctx, comparison, [column.name]) if clear else None, clear)


def _bins(comparison: Comparison, values: Floats | Bools) -> Ints:
    """Codes from 0 for tenths of the training rows, or fewer bins for few rows, and one for missing values."""
    numbers = values.astype(float)
    n_bins = int(np.clip(min(len(comparison.old), len(comparison.new)) // _ROWS_FOR_A_BIN, 2, _BINS))
    edges = stats.bin_edges(numbers[~comparison.by_row.is_new], n_bins)
    return np.unique(np.where(np.isnan(numbers), -1, np.searchsorted(edges, numbers)), return_inverse=True)[1]
