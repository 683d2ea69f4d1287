"""Scores a sample of rows as given, with noise in the numbers, and with one column blank."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Column, Context, InputError, metrics, shared, stats
from reportgen.arrays import Floats, Ints
from reportgen.columns import placeholders

NOISE = 0.05  # of a column's spread
_MOST_NOISY_COLUMNS = 60
_MOST_ROWS = 2000
_MOST_BLANKED = 4
_FEWEST_VALUES = 10  # a column with fewer holds codes or small counts, which cannot be slightly wrong
_PILE = 0.25  # of the rows: a value that so many share, such as a zero balance, is exact
_NORMAL_QUARTILE_RANGE = 1.349  # standard deviations


@dataclass(frozen=True)
class Trial:
    mean_move: float  # of the explained prediction, up or down
    mean: float  # of the explained prediction
    flipped: metrics.Score | None  # the share of decisions that change, if decisions are made
    selected: float | None  # the share, if there is a cut-off
    results: dict[str, float]  # by metric


@dataclass(frozen=True, eq=False)
class StressTest:
    n_rows: int
    is_weighted: bool  # the sample has more than its share of a rare outcome
    is_memorised: bool  # the model has learnt these rows' noise, so altering them does more, or less, than to new ones
    as_given: Trial
    spread: float  # the standard deviation of the explained prediction, as given
    is_never_negative: bool
    minority: float  # the share of rows without the commonest decision
    noisy_columns: list[Hashable]
    noisy: Trial | None  # None if there are no such columns, or the model refuses the rows
    blank: dict[Hashable, Trial | None]  # None where the model refuses a blank


def stress_test(ctx: Context) -> StressTest:
    drawn = ctx.sample("robustness", min(_MOST_ROWS, ctx.explainer.capabilities.row_budget.permutation))
    sample = shared.with_rare_outcomes(ctx, drawn, ctx.truth) if shown_metrics(ctx) else shared.Sample.plain(drawn)
    positions = sample.rows
    rows, design = ctx.X.iloc[positions], ctx.design[positions] * sample.factors
    given = shared.scored(ctx, rows, by_model=True)
    decisions = _decisions(ctx, *given)

    def explained(predicted: Floats) -> Floats:
        return predicted if predicted.ndim == 1 else predicted[:, ctx.explainer.output_index]

    def measured(predicted: Floats, decided: Ints | None) -> Trial:
        flipped = selected = None
        if decisions is not None:
            changed = np.asarray(_decisions(ctx, predicted, decided) != decisions, float)
            flipped = stats.share_interval(metrics.mean(changed, design.by_row), metrics.effective_rows(design.by_row))
        if ctx.predicts.selects:
            selected = float(np.average(ctx.predicts.selected(predicted, decided), weights=design.row_weights))
        mean_move = float(np.average(explained(np.abs(predicted - given[0])), weights=design.weights))
        mean = float(np.average(explained(predicted), weights=design.weights))
        results = {one.name: one(ctx.truth[positions], predicted, design, decided).value for one in shown_metrics(ctx)}
        return Trial(mean_move, mean, flipped, selected, results)

    def tried(changes: dict[Hashable, pd.Series]) -> Trial | None:
        altered = rows.copy()
        for name, values in changes.items():
            altered[name] = values.set_axis(rows.index)
        try:
            predicted, decided = shared.scored(ctx, altered, by_model=True)
        except InputError:
            return None
        return measured(predicted, decided) if np.isfinite(predicted).all() else None

    offset = shared.offset_input(ctx)  # it is no measurement
    used = set(ctx.explainer.used_columns or ctx.features) - {offset}
    columns = [ctx.column(name) for name in shared.influence(ctx).index[:_MOST_NOISY_COLUMNS] if name in used]
    noisy = {column.name: values for column in columns if (values := _jittered(ctx, column, sample)) is not None}
    leading = [name for name in shared.leading(ctx, _MOST_BLANKED + 1) if name != offset][:_MOST_BLANKED]
    commonest = (
        1.0 if decisions is None else np.bincount(decisions, design.row_weights).max() / design.row_weights.sum()
    )
    return StressTest(
        n_rows=len(positions),
        is_weighted=sample.is_weighted,
        is_memorised=shared.memorised_share(ctx) > 0,
        as_given=measured(*given),
        spread=float(stats.variance(explained(given[0]), design.weights)) ** 0.5,
        is_never_negative=bool(given[0].min() >= 0),
        minority=1 - float(commonest),
        noisy_columns=list(noisy),
        noisy=tried(noisy) if noisy else None,
        blank={name: tried({name: _blank(rows[name])}) for name in leading},
    )


def shown_metrics(ctx: Context) -> list[metrics.Metric]:
    """The headline metric and the loss. None where the model was trained on these rows, which would flatter it."""
    if not ctx.has_y or ctx.out_of_fold:
        return []
    meaningful = ctx.predicts.meaningful_metrics
    names = dict.fromkeys([next(iter(meaningful)), ctx.predicts.loss.name])
    return [meaningful[name] for name in names if name in meaningful]


def _decisions(ctx: Context, predicted: Floats, decided: Ints | None) -> Ints | None:
    return ctx.predicts.selected(predicted, decided).astype(np.intp) if ctx.predicts.selects else decided


def _jittered(ctx: Context, column: Column, sample: shared.Sample) -> pd.Series | None:
    """With normal noise, kept within the column's range, and whole if it is. None if noise would change nothing."""
    if column.kind != "number" or column.identifier or not column.takes_new_values:
        return None
    numbers = column.numbers(column.values.iloc[sample.rows])
    is_finite = np.isfinite(numbers)
    values, codes = np.unique(numbers[is_finite], return_inverse=True)
    if len(values) < _FEWEST_VALUES:
        return None
    piles = values[np.bincount(codes, sample.factors[is_finite]) >= _PILE * len(numbers)]
    is_measured = is_finite & ~np.isin(numbers, [*placeholders(numbers[is_finite]), *piles])
    measured, factors = numbers[is_measured], sample.factors[is_measured]
    quartile_range = np.ptp(stats.quantile(measured, [0.25, 0.75], factors))
    spread = min(float(stats.variance(measured, factors)) ** 0.5, quartile_range / _NORMAL_QUARTILE_RANGE or np.inf)
    noise = ctx.rng(f"robustness noise {column.name}").normal(0, NOISE * spread, len(measured))
    if not (measured % 1).any():
        noise = noise.round()
    altered = numbers.copy()
    altered[is_measured] = np.clip(measured + noise, measured.min(), measured.max())
    return column.from_numbers(altered) if noise.any() else None


def _blank(values: pd.Series) -> pd.Series:
    """In the type that the column would have with gaps in it."""
    return values.iloc[:0].reset_index(drop=True).reindex(range(len(values)))
