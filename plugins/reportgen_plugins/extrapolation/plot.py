"""The charts of the extrapolation section."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from reportgen import Column, Context, charts
from reportgen_plugins.extrapolation.compute.reach import ReachCurve
from reportgen_plugins.extrapolation.compute.trend import Timeline

_SHADE = "#eef1f5"
_NEAR_ENOUGH = 0.35  # of the axis, for a floor or a ceiling to be drawn


def beyond_range(ax: Axes, data: pd.DataFrame, *, ctx: Context, curve: ReachCurve) -> None:
    if curve.trained:
        ax.axvspan(*curve.trained, color=_SHADE, linewidth=0, zorder=0, label="Training range")
    ax.plot(curve.points["at"], curve.points["predicted"], color=charts.MAIN, label="Prediction")
    for split, label in zip(curve.splits or (), ("Outermost splits", None), strict=False):
        ax.axvline(split, color=charts.GREY, linestyle=":", linewidth=1, label=label)
    outcomes = curve.outcomes.dropna(subset="outcome")
    for held_out, style, colour, label in (
        (False, "o", charts.GREY, "training"),
        (True, "D", charts.CONTRAST, "these rows"),
    ):
        if len(side := outcomes[outcomes["held_out"] == held_out]):
            ax.plot(side["at"], side["outcome"], style, color=colour, markersize=3.5, label=f"Outcome, {label}")
    ax.set_xlim(*curve.points["at"].iloc[[0, -1]])
    _finish(ax, ctx, curve.column)


def over_time(ax: Axes, data: pd.DataFrame, *, ctx: Context, timeline: Timeline, trained: tuple[float, float]) -> None:
    ax.axvspan(*trained, color=_SHADE, linewidth=0, zorder=0, label="Training period")
    data = timeline.periods.sort_values("at")
    if data["outcome"].notna().any():
        ax.plot(data["at"], data["outcome"], "D--", color=charts.CONTRAST, linewidth=1, markersize=3.5, label="Outcome")
    ax.plot(data["at"], data["predicted"], ".-", color=charts.MAIN, label="Prediction")
    _finish(ax, ctx, timeline.time)


def telling_columns(ax: Axes, data: pd.DataFrame, *, ctx: Context) -> None:
    colours = [charts.MAIN if matters else charts.PALE for matters in data["matters"]]
    charts.bars(ax, (data["auc"] - 0.5).clip(lower=0), 0.5, colours)
    charts.label_rows(ax, map(ctx.label, data["feature"]))
    ax.set(xlim=(0.5, 1), xlabel="AUC of the column alone")
    keys = [Patch(color=charts.MAIN, label="Matters to the model"), Patch(color=charts.PALE, label="Matters little")]
    charts.legend(ax, 2, keys)


def _finish(ax: Axes, ctx: Context, column: Column) -> None:
    """Adds the floor and the ceiling where they are near enough to draw."""
    low, high = ax.get_ylim()
    room = _NEAR_ENOUGH * (high - low)
    for bound, name in zip(ctx.explainer.bounds() or (), ("floor", "ceiling"), strict=False):
        if not ctx.predicts.is_class and low - room <= bound <= high + room:
            ax.axhline(bound, color=charts.INK, linestyle="-.", linewidth=0.7)
            ax.annotate(
                name, (1, bound), (3, 0), xycoords=("axes fraction", "data"), textcoords="offset points", va="center"
            )
    charts.outcome_axis(ax, "y", ctx)
    charts.column_axis(ax, "x", column)
    charts.legend(ax, 5)
