"""Chooses the cases, and breaks each prediction into its largest contributions."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from reportgen import Column, Context, Contributions, InputError, shared, words
from reportgen.arrays import Ints
from reportgen.metrics import Design
from reportgen.privacy import FEWEST_ROWS

Method = Literal["shapley", "path"]

# Quantiles of the prediction. The very extremes are often oddities.
_LOW, _TYPICAL, _HIGH = 0.05, 0.5, 0.95
_HIGHEST = 0.999
_MOST_DECIMALS = 4
_NEGLIGIBLE = 1e-12  # of the largest contribution


@dataclass(frozen=True, eq=False)
class ExplainedCase:
    kind: str
    position: int
    name: str  # of its figure and table
    prediction: float
    by_column: pd.DataFrame  # columns by figures: `contribution`, then `error` or the other method's, under its name
    steps: pd.DataFrame  # `feature`, `value` and those figures, largest first, with the rest folded into a last row
    method: Method

    @property
    def decimals(self) -> int:
        """Of a percentage point: enough to give the largest step two digits, as where a class is rare."""
        largest = 100 * max(self.steps["contribution"].abs(), default=0)
        return int(np.clip(1 - np.floor(np.log10(largest or 1)), 1, _MOST_DECIMALS))

    @property
    def reasons(self) -> pd.DataFrame:
        """The steps that are single columns."""
        return self.steps[self.steps["feature"].notna()]


@shared.memoised
def own_decisions(ctx: Context) -> Ints | None:
    """A classifier's, by the cut-off in use."""
    if not ctx.predicts.is_class:
        return None
    if not ctx.out_of_fold:
        return shared.decisions(ctx)
    return (
        ctx.predicts.decide(shared.own_predictions_all(ctx))
        if ctx.predicts.threshold_is_stated
        else ctx.explainer.decide(ctx.X)
    )


def is_selected(ctx: Context, position: int) -> bool:
    return bool(ctx.predicts.selected(shared.own_predictions_all(ctx), own_decisions(ctx))[position])


def _worst_miss(ctx: Context) -> int:
    """The row that adds most to the loss. Among classes, only the explained one counts."""
    predicted = shared.predictions(ctx)
    if ctx.predicts.is_class:
        losses = np.square(predicted - ctx.observed)
    else:
        losses = ctx.predicts.row_losses(ctx.truth, predicted)
    weighted = losses * ctx.weights
    return int(np.argmax(weighted >= weighted.max() * (1 - 1e-10)))  # the first of any that tie


def larger_misses(ctx: Context, position: int) -> int:
    """How many rows miss by a larger amount, or by more probability, than this one."""
    misses = np.abs(shared.predictions(ctx) - ctx.observed)
    if ctx.design.exposure is not None:
        misses = misses * ctx.design.exposure
    return int(np.count_nonzero(misses > misses[position] * (1 + 1e-9)))


def default_cases(ctx: Context) -> dict[int, str]:
    """The kind of case at each chosen position. No two quantiles show the same prediction."""
    predicted, weights = shared.own_predictions(ctx), ctx.design.row_weights
    worst = {_worst_miss(ctx): "worst miss"} if ctx.has_y else {}
    ascending = np.argsort(predicted.round(10), kind="stable")
    if ctx.n_rows > 1:
        ascending = ascending[~np.isin(ascending, list(worst))]
    cases: dict[int, str] = {}
    for kind, (rows, level) in _quantiles_to_show(ctx, ascending).items():
        position = int(rows[np.searchsorted(np.cumsum(weights[rows]) / weights[rows].sum(), level)])
        if all(predicted[position] != predicted[other] for other in cases):
            cases[position] = kind
    return cases | worst


def named_cases(ctx: Context, rows: Sequence[int]) -> dict[int, str]:
    positions = ctx.X.index.get_indexer(list(rows))
    if (positions < 0).any():
        raise InputError(
            f"The waterfall's rows option names row {rows[int(positions.argmin())]}, which is not among the rows under "
            f"review. They count from 0, and the first are {', '.join(map(str, ctx.X.index[:5]))}."
        )
    return dict.fromkeys(positions.tolist(), "chosen")


def break_down(
    ctx: Context, kinds: dict[int, str], method: Method, bars: int
) -> tuple[Contributions, list[ExplainedCase]]:
    rows = ctx.X.iloc[list(kinds)]
    contributions = ctx.explainer.contributions(rows, method)
    figures = {"contribution": contributions.values}
    if ctx.explainer.capabilities.paths:
        other: Method = "path" if method == "shapley" else "shapley"
        figures[other] = ctx.explainer.contributions(rows, other).values
    elif contributions.error is not None:
        figures["error"] = contributions.error
    cases = []
    for index, (position, kind) in enumerate(kinds.items()):
        by_column = pd.DataFrame({name: frame.iloc[index] for name, frame in figures.items()})
        cases.append(
            ExplainedCase(
                kind=kind,
                position=position,
                name=f"row_{rows.index[index]}",
                prediction=contributions.base + by_column["contribution"].sum(),
                by_column=by_column,
                steps=_steps(ctx, position, by_column, bars),
                method=contributions.method,
            )
        )
    return contributions, cases


def _quantiles_to_show(ctx: Context, ascending: Ints) -> dict[str, tuple[Ints, float]]:
    """For each kind of case, the rows to choose from and the quantile among them.

    Among many classes, or for a rare one, most rows are plainly not of the class, and so not typical of it.
    """
    quantiles = {"typical": (ascending, _TYPICAL), "high": (ascending, _HIGH), "low": (ascending, _LOW)}
    if not ctx.predicts.is_class:
        return quantiles
    if len(ctx.predicts.classes) > 2 and (decided := own_decisions(ctx)) is not None:
        of_the_class = ascending[decided[ascending] == ctx.predicts.index]
        if len(of_the_class):
            return quantiles | {"typical": (of_the_class, _TYPICAL), "high": (of_the_class, _HIGH)}
    rate = float(np.average(shared.own_predictions(ctx), weights=ctx.weights))
    return quantiles | {"high": (ascending, max(_HIGH, _HIGHEST - rate / 2))}


def _steps(ctx: Context, position: int, by_column: pd.DataFrame, bars: int) -> pd.DataFrame:
    sizes = by_column["contribution"].abs().sort_values(ascending=False, kind="stable")
    moving = sizes.index[sizes > _NEGLIGIBLE * sizes.iloc[0]]
    is_one_over = len(moving) == len(sizes) == bars + 1  # folding a single column would save no room
    names = moving if is_one_over else moving[:bars]
    steps = [{"feature": name, "value": _value_label(ctx, name, position), **by_column.loc[name]} for name in names]
    rest = by_column.drop(index=names)
    if rest.to_numpy().any():
        folded = rest.sum().drop("error", errors="ignore")
        steps.append({"feature": None, "value": words.count(len(rest), "other column"), **folded})
    table = pd.DataFrame(steps, columns=["feature", "value", *by_column.columns])
    return table.assign(feature=pd.Series([step["feature"] for step in steps], dtype=object))


def _value_label(ctx: Context, name: Hashable, position: int) -> str:
    column = ctx.column(name)
    if column.kind == "date" and not column.private and pd.notna(column.values.iloc[position]):
        return _date_label(column, shared.date_reading(ctx, name), position, ctx.design)
    return column.show_case(position)


def _date_label(column: Column, reading: shared.DateReading, position: int, design: Design) -> str:
    """The parts of a date that the model reads, the weightiest first: "17:00 to 17:59, a Monday".

    A further part is given only if five rows share all that are, and the day never stands beside the month.
    """
    if not reading.cycles:
        return column.show_case(position)
    value = column.values.iloc[position]
    parts = [(cycle.name, cycle.show(column, value), cycle.places(column)) for cycle in reading.cycles]
    if reading.follows_calendar:
        dates = column.plain().dt
        months = (12 * dates.year + dates.month).to_numpy(float, na_value=np.nan)
        parts.insert(len(parts) if reading.main else 0, ("calendar", column.show_case(position), months))
    labels: list[str] = []
    is_alike = np.ones(len(column.values), bool)
    has_day_or_month = False
    for name, label, places in parts:
        is_day_or_month = name in ("day", "month", "calendar")
        still_alike = is_alike & (places == places[position])
        if labels and (design[still_alike].units < FEWEST_ROWS or (is_day_or_month and has_day_or_month)):
            continue
        labels.append(label)
        is_alike = still_alike
        has_day_or_month |= is_day_or_month
    return ", ".join(labels)
