"""One case's chart, with its figures set beside it as a table."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from reportgen import Context, charts, words

_HEADINGS = {"shapley": "Shapley", "path": "Path", "error": "± error"}
_COLUMN_POINTS = 50
_LABEL_ROOM = 62  # characters


def waterfall(ax: Axes, steps: pd.DataFrame, *, ctx: Context, base: float, method: str) -> None:
    moves = steps["contribution"].to_numpy(float)
    levels = base + np.cumsum([0, *moves])
    colours = [charts.MAIN if move > 0 else charts.CONTRAST for move in moves]
    last = len(steps) + 1
    charts.bars(ax, [0, *moves], [base, *levels[:-1]], [charts.MAIN, *colours])
    ax.vlines(levels, np.arange(last), np.arange(last) + 1, color=charts.GREY, linewidth=0.6)
    ax.plot(levels[[0, -1]], [0, last], "D", color=charts.INK, clip_on=False)
    ax.use_sticky_edges = False

    names = words.shortened(("" if name is None else ctx.label(name) for name in steps["feature"]), 24)
    labels = [
        f"{name} = {ctx.column(feature).shortened([value], _LABEL_ROOM - len(name) - 3)[0]}" if name else value
        for name, feature, value in zip(names, steps["feature"], steps["value"], strict=True)
    ]
    charts.label_rows(ax, ["Starting value", *labels, "Prediction"], _LABEL_ROOM)
    charts.outcome_axis(ax, "x", ctx)
    if ctx.task != "regression":
        low, high = ax.get_xlim()
        ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
        ax.set_xticks([tick for tick in ticks if max(low, 0) <= round(tick, 12) <= min(high, 1)])
    _figures_beside(ax, steps, ctx, levels[[0, -1]], method)


def _figures_beside(ax: Axes, steps: pd.DataFrame, ctx: Context, ends: np.ndarray, method: str) -> None:
    is_amount = ctx.task == "regression"
    figures = [*steps["contribution"], *ends]
    digits = ctx.predicts.digits.significant(max(figures, key=abs), 3) if is_amount else 3
    signed = words.aligned(figures if is_amount else [10], digits, signed=True)
    total = words.aligned(figures, digits) if is_amount else ctx.show
    for place, name in enumerate(steps.columns[2:], 1):
        cells = [signed(value * (1 if is_amount else 100)) for value in steps[name]]
        cells = [cell.lstrip("+") for cell in cells] if name == "error" else cells
        start, end = map(total, ends) if place == 1 else ("", "")
        at = offset_copy(ax.get_yaxis_transform(), ax.get_figure(root=True), _COLUMN_POINTS * place, units="points")
        colour = charts.INK if place == 1 else charts.GREY
        for row, cell in enumerate([_HEADINGS[method if place == 1 else name], start, *cells, end], -1):
            ax.text(
                1, row, cell, transform=at, ha="right", va="center_baseline", color=charts.GREY if row < 0 else colour
            )
