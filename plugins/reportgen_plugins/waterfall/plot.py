"""One case's chart, with its figures set beside it as a table."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from reportgen import Context, charts, words
from reportgen.arrays import Floats

_HEADINGS = {"shapley": "SHAP", "path": "Path", "error": "± error"}
_COLUMN_POINTS = 50
_LABEL_ROOM = 62  # characters
_NAME_ROOM = 24

Format = Callable[[float], str]


def height_for(n_steps: int) -> float:
    """In inches, with a row each for the start and the prediction."""
    return 0.6 + 0.165 * (n_steps + 2)


def waterfall(ax: Axes, steps: pd.DataFrame, *, ctx: Context, base: float, method: str, decimals: int) -> None:
    contributions = steps["contribution"].to_numpy(float)
    totals = base + np.cumsum([0, *contributions])
    ends = totals[[0, -1]]
    colours = [charts.MAIN if contribution > 0 else charts.CONTRAST for contribution in contributions]
    last_row = len(steps) + 1
    charts.bars(ax, [0, *contributions], [base, *totals[:-1]], [charts.MAIN, *colours])
    ax.vlines(totals, np.arange(last_row), np.arange(last_row) + 1, color=charts.GREY, linewidth=0.6)
    ax.plot(ends, [0, last_row], "D", color=charts.INK, clip_on=False)
    ax.use_sticky_edges = False

    charts.label_rows(ax, ["Starting value", *_step_labels(ctx, steps), "Prediction"], _LABEL_ROOM)
    charts.outcome_axis(ax, "x", ctx)
    if ctx.predicts.is_class:
        _keep_ticks_within(ax, *ctx.predicts.bounds)

    show_step, show_total = _formats(ctx, contributions, ends, decimals)
    start, end = map(show_total, ends)
    _write_column(ax, 1, _HEADINGS[method], [start, *map(show_step, contributions), end], charts.INK)
    for place, name in enumerate(steps.columns.drop(["feature", "value", "contribution"]), 2):
        cells = [show_step(value).lstrip("+") if name == "error" else show_step(value) for value in steps[name]]
        _write_column(ax, place, _HEADINGS[name], ["", *cells, ""], charts.GREY)


def _step_labels(ctx: Context, steps: pd.DataFrame) -> list[str]:
    names = words.shortened(("" if name is None else ctx.label(name) for name in steps["feature"]), _NAME_ROOM)
    labels = []
    for name, feature, value in zip(names, steps["feature"], steps["value"], strict=True):
        if feature is None:
            labels.append(value)
        else:
            opening = f"{name} = "
            labels.append(opening + ctx.column(feature).shortened([value], _LABEL_ROOM - len(opening))[0])
    return labels


def _keep_ticks_within(ax: Axes, least: float, most: float) -> None:
    left, right = ax.get_xlim()
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(left, right)
    ax.set_xticks([tick for tick in ticks if max(left, least) <= round(tick, 12) <= min(right, most)])


def _formats(ctx: Context, contributions: Floats, ends: Floats, decimals: int) -> tuple[Format, Format]:
    """For a step and for a total, with the same decimals so that they can be added up."""
    if ctx.predicts.is_class:
        points = words.aligned([1], 1 + decimals, signed=True)
        return lambda step: points(ctx.predicts.change_factor * step), partial(words.percent, decimals=decimals)
    figures = [*contributions, *ends]
    digits = ctx.predicts.digits.significant(max(figures, key=abs), 3)
    return words.aligned(figures, digits, signed=True), words.aligned(figures, digits)


def _write_column(ax: Axes, place: int, heading: str, cells: list[str], colour: str) -> None:
    at = offset_copy(ax.get_yaxis_transform(), ax.figure.figure, _COLUMN_POINTS * place, units="points")
    for row, cell in enumerate([heading, *cells], -1):
        ax.text(1, row, cell, transform=at, ha="right", va="center_baseline", color=charts.GREY if row < 0 else colour)
