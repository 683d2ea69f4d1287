"""Friedman's H for the likeliest pairs, and how much of the model is a plain sum of separate effects."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Context, Interaction, shared

FEWEST_ROWS = 10
_ROUNDING = 1e-8  # of the prediction's variance: single precision leaves about this much
_MOST_SUMMED = 30


@dataclass(frozen=True)
class Pair:
    first: Hashable
    second: Hashable
    measured: Interaction


@dataclass(frozen=True)
class Additive:
    share: float  # of the prediction's variance
    columns: int | None  # how many leading columns were summed, if not all that the model uses


def sampled_rows(ctx: Context, most: int | None) -> pd.DataFrame:
    """In random order, and drawn in proportion to their weights, so that every average over them is weighted."""
    if most is None:
        # Through predict, each column and pair costs the square of the number of rows.
        most = 400 if ctx.explainer.route == "trees" else int(np.clip(10_000 / len(ctx.features), 30, 120))
    pool = ctx.rng("interactions order").permutation(ctx.sample("interactions", 25 * most))
    count, reached = min(most, len(pool)), ctx.weights[pool].cumsum()
    return ctx.X.iloc[pool[np.searchsorted(reached, (np.arange(count) + 0.5) / count * reached[-1])]]


def measured_pairs(ctx: Context, rows: pd.DataFrame, most: int) -> list[Pair]:
    """The strongest first. Pairs that prove to be additive are left out."""
    candidates = ctx.explainer.candidate_pairs(rows)[:most]
    measured = zip(candidates, ctx.explainer.interactions(rows, candidates), strict=True)
    pairs = [Pair(*names, found) for names, found in measured if found.share > _ROUNDING]
    return sorted(pairs, key=lambda pair: -float(f"{pair.measured.strength:.9g}"))


def lesser_half(ctx: Context, rows: pd.DataFrame, pair: Pair) -> float:
    """The pair's share in whichever half of the rows gives less. A few odd rows cannot raise it."""
    halves = rows.iloc[: len(rows) // 2], rows.iloc[len(rows) // 2 :]
    return min(ctx.explainer.interaction(half, pair.first, pair.second).share for half in halves)


def additive_reading(ctx: Context, rows: pd.DataFrame) -> Additive | None:
    """1 − var(f − Σ PDⱼ) / var(f) on the raw scale, or None if the prediction does not vary."""
    predicted = ctx.explainer.predict(rows, "raw")
    if predicted.std() <= 1e-12 * np.abs(predicted).max():
        return None
    used = ctx.explainer.used_columns or list(ctx.features)
    summed = used if len(used) <= _MOST_SUMMED else shared.leading(ctx, _MOST_SUMMED)
    rest = predicted - sum(ctx.explainer.dependence(rows, [name]) for name in summed)
    return Additive(max(1 - float(rest.var() / predicted.var()), 0), None if summed is used else len(summed))
