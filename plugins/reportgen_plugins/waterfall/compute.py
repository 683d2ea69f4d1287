"""Chooses the cases, and breaks each prediction into its largest contributions."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from reportgen import Context, Contributions, InputError, shared

_CLEARLY_LARGER = 1.5


@dataclass(frozen=True, eq=False)
class Case:
    kind: str
    position: int
    prediction: float
    steps: pd.DataFrame  # feature, value, contribution, and `other` method's figure or `error`; the rest folded last
    disagreement: tuple[Hashable, Hashable] | None  # each method's main reason, if they clearly differ


def default_cases(ctx: Context) -> dict[int, str]:
    """High and low are the 95th and 5th percentiles: the very extremes are often oddities."""
    predicted = shared.predictions(ctx)
    order = np.argsort(predicted.round(10), kind="stable")
    chosen = {int(np.abs(predicted - ctx.observed).round(10).argmax()): "worst miss"} if ctx.has_y else {}
    order = order[~np.isin(order, list(chosen))] if ctx.n_rows > 1 else order
    # Among many classes, or for a rare one, most rows are plainly not of the class, and so not typical of it.
    rate = float(np.average(predicted, weights=ctx.weights))
    high = 0.95 if ctx.task == "regression" else max(0.95, 0.999 - rate / 2)
    shares = {"typical": (order, 0.5), "high": (order, high), "low": (order, 0.05)}
    if ctx.task == "multiclass" and len(given := order[shared.decisions(ctx)[order] == ctx.explainer.output_index]):
        shares |= {"typical": (given, 0.5), "high": (given, 0.95)}
    cases: dict[int, str] = {}
    for kind, (rows, share) in shares.items():
        position = int(rows[np.searchsorted(np.cumsum(ctx.weights[rows]) / ctx.weights[rows].sum(), share)])
        if all(predicted[position] != predicted[other] for other in cases):
            cases[position] = kind
    return cases | chosen


def named_cases(ctx: Context, rows: Sequence[int]) -> dict[int, str]:
    positions = ctx.X.index.get_indexer(list(rows))
    if (positions < 0).any():
        raise InputError(
            f"The waterfall's rows option names row {rows[int(positions.argmin())]}, which is not among the rows under "
            f"review. They count from 0, and the first are {', '.join(map(str, ctx.X.index[:5]))}."
        )
    return dict.fromkeys(positions.tolist(), "chosen")


def break_down(
    ctx: Context, cases: dict[int, str], method: Literal["shapley", "path"], bars: int
) -> tuple[Contributions, list[Case]]:
    rows = ctx.X.iloc[list(cases)]
    drawn = ctx.explainer.contributions(rows, method)
    beside = {} if drawn.error is None else {"error": drawn.error}
    if ctx.explainer.route == "trees":
        other: Literal["shapley", "path"] = "path" if method == "shapley" else "shapley"
        beside = {other: ctx.explainer.contributions(rows, other).values}
    made = []
    for index, (position, kind) in enumerate(cases.items()):
        figures = pd.DataFrame(
            {name: frame.iloc[index] for name, frame in {"contribution": drawn.values, **beside}.items()}
        )
        disagreement = None if "error" in figures else _disagreement(figures.abs())
        prediction = drawn.base + figures["contribution"].sum()
        made.append(Case(kind, position, prediction, _folded(ctx, position, figures, bars), disagreement))
    return drawn, made


def _folded(ctx: Context, position: int, figures: pd.DataFrame, bars: int) -> pd.DataFrame:
    sizes = figures["contribution"].abs().sort_values(ascending=False, kind="stable")
    moving = sizes.index[sizes > 1e-12 * sizes.iloc[0]]
    names = moving[: bars + 1] if len(moving) == bars + 1 == len(sizes) else moving[:bars]
    steps = [{"feature": name, "value": ctx.column(name).show_case(position), **figures.loc[name]} for name in names]
    if len(rest := figures.drop(index=names)) and rest.to_numpy().any():
        folded = rest.sum().drop("error", errors="ignore")
        steps.append({"feature": None, "value": f"{len(rest):,} other column{'s' * (len(rest) > 1)}", **folded})
    table = pd.DataFrame(steps, columns=["feature", "value", *figures.columns])
    return table.assign(feature=pd.Series([step["feature"] for step in steps], dtype=object))


def _disagreement(sizes: pd.DataFrame) -> tuple[Hashable, Hashable] | None:
    drawn, other = sizes.iloc[:, 0], sizes.iloc[:, 1]
    first, second = drawn.idxmax(), other.idxmax()
    clear = (
        drawn.loc[first] > _CLEARLY_LARGER * drawn.loc[second]
        and other.loc[second] > _CLEARLY_LARGER * other.loc[first]
    )
    return (first, second) if clear else None
