"""Friedman's H for the likeliest pairs, and how much of the model is a plain sum of separate effects."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr

from reportgen import Context, Interaction, shared, stats
from reportgen.arrays import Floats, Ints
from reportgen_plugins.interactions.compute.surface import Surface, share_beyond_log_odds, surface_of

_POOL_PER_ROW = 25
_MOST_SUMMED = 30
_MOST_TRACED = 6  # columns, each measured against all the others

# Shares of the prediction's variance.
MATERIAL_SHARE = 0.01
WORTH_TRACING = 0.1
_BEYOND_DOUBT = 0.25  # "both at once" also adds up in log-odds, if they are infinite, and is worth knowing of
_ROUNDING = 1e-8  # single precision leaves about this much

# Trees build a plain sum of two columns from steps, and the steps look like an interaction. Its size stays below about
# these shares of the weaker and the stronger column's own effect.
_STEPS_OF_AN_ENSEMBLE = (0.27, 0.07)
_STEPS_OF_ONE_TREE = (0.45, 0.15)


@dataclass(frozen=True, eq=False)
class Pair:
    first: Hashable
    second: Hashable
    measured: Interaction
    net_fraction: float  # of its variance, after an allowance for what a plain sum shows in this kind of model

    @property
    def net_share(self) -> float:
        return self.net_fraction * self.measured.share

    @property
    def net_strength(self) -> float:
        return float(self.measured.strength * np.sqrt(self.net_fraction))


@dataclass(frozen=True)
class Decomposition:
    """Where the prediction's variance lies, in shares of it."""

    separate: float  # explained by adding up the columns' separate effects
    in_pairs: float  # what the measured pairs explain beyond that
    n_summed: int  # columns
    n_used: int
    n_pairs: int  # that were measured
    involved: dict[Hashable, Interaction]  # leading columns against all the others, if much is unexplained

    @property
    def unexplained(self) -> float:
        return 1 - self.separate - self.in_pairs

    @property
    def n_unmeasured_pairs(self) -> int:
        return max(math.comb(self.n_used, 2) - self.n_pairs, 0)


def sampled_rows(ctx: Context, most: int | None) -> Ints:
    """In random order, and drawn in proportion to their weights, so that every average over them is weighted."""
    most = most or ctx.explainer.capabilities.row_budget.interactions
    pool = ctx.rng("interactions order").permutation(ctx.sample("interactions", _POOL_PER_ROW * most))
    count = min(most, len(pool))
    cumulative_weight = ctx.weights[pool].cumsum()
    return pool[np.searchsorted(cumulative_weight, (np.arange(count) + 0.5) / count * cumulative_weight[-1])]


class PartialDependences:
    """Centred partial dependence (PD) at a sample of rows, always on the raw scale. Each is computed once."""

    def __init__(self, ctx: Context, positions: Ints) -> None:
        self._ctx = ctx
        self._positions = positions
        self._rows = ctx.X.iloc[positions]
        self._dependences: dict[tuple[Hashable, ...], Floats] = {}
        self._surfaces: dict[tuple[Hashable, Hashable], Surface | None] = {}
        self.n_rows = len(positions)
        self.distinct_rows = len(np.unique(positions))
        self._clusters = positions if ctx.design.entities is None else ctx.design.entities[positions]

    @property
    def prediction_varies(self) -> bool:
        return bool(self._raw.std() > 1e-12 * np.abs(self._raw).max())

    def decomposition(self, pairs: Sequence[Pair]) -> Decomposition:
        """The separate share is 1 − var(f − Σ PDⱼ) / var(f). The same with the pairs' own terms gives theirs."""
        ctx = self._ctx
        used = ctx.explainer.used_columns or list(ctx.features)
        summed = used if len(used) <= _MOST_SUMMED else shared.leading(ctx, _MOST_SUMMED)
        self._compute((name,) for name in summed)
        remainder = self._raw - sum(self._dependence(name) for name in summed)
        separate, with_pairs = (
            max(1 - float(left.var() / self._raw.var()), 0)
            for left in (remainder, remainder - sum(map(self._joint_term, pairs)))
        )
        in_pairs = max(with_pairs - separate, 0)
        n_pairs = sum(len(group) == 2 for group in self._dependences)
        is_worth_tracing = 1 - separate - in_pairs >= WORTH_TRACING and not shared.memorised_share(ctx)
        involved = self._against_all_others() if is_worth_tracing else {}
        return Decomposition(separate, in_pairs, len(summed), len(used), n_pairs, involved)

    def pairs(self, most: int) -> list[Pair]:
        """The strongest first. Pairs that prove to be exactly additive are left out."""
        candidates = self._ctx.explainer.candidate_pairs(self._rows)[:most]
        self._compute(group for first, second in candidates for group in ((first,), (second,), (first, second)))
        pairs = []
        for first, second in candidates:
            joint = self._dependence(first, second)
            measured = Interaction.between(self._dependence(first), self._dependence(second), joint, self._raw)
            if measured.share > _ROUNDING:
                pairs.append(Pair(first, second, measured, self._net_fraction(first, second, measured)))
        return sorted(pairs, key=lambda pair: (-pair.net_strength, -pair.measured.strength))

    def surface(self, first: Hashable, second: Hashable) -> Surface | None:
        if (first, second) not in self._surfaces:
            self._surfaces[first, second] = surface_of(self._ctx, self._positions, first, second)
        return self._surfaces[first, second]

    def split_half_share(self, pair: Pair) -> float:
        """The pair's share in whichever half of the rows gives less. A few odd rows cannot raise it."""
        is_first = np.arange(self.n_rows) < self.n_rows // 2
        if self._ctx.design.entities is not None and len(np.unique(self._clusters)) > 1:
            is_first = pd.factorize(self._clusters)[0] % 2 == 0
        halves = self._rows.iloc[is_first], self._rows.iloc[~is_first]
        return min(self._ctx.explainer.interaction(half, pair.first, pair.second).share for half in halves)

    def residual_t(self, pair: Pair) -> float:
        """The t statistic for the slope, on this interaction, of the residuals of the model without it.

        With entities, it is the normal deviate that is as unlikely as that t.
        """
        first, second = self._dependence(pair.first), self._dependence(pair.second)
        interaction = self._joint_term(pair)
        predicted_without = self._predictions_without(interaction)
        residuals = self._ctx.predicts.residuals(self._ctx.observed[self._positions], predicted_without)
        # Residuals that only follow the separate effects, or a probability's bend near 0 and 1, are no evidence.
        powers = (1, 2, 3) if self._ctx.predicts.is_class else (1,)
        trends = [(sums - sums.mean()) ** power for sums in (predicted_without, first + second) for power in powers]
        controls = np.column_stack([np.ones(self.n_rows), first, *trends])
        both = np.column_stack([interaction, residuals])
        interaction, residuals = (both - controls @ np.linalg.lstsq(controls, both, rcond=None)[0]).T
        t = clustered_t(interaction, residuals, self._clusters)
        if self._ctx.design.entities is None:
            return t
        return float(-ndtri(stdtr(max(len(np.unique(self._clusters)) - 1, 1), -t)))

    @cached_property
    def _raw(self) -> Floats:
        return self._ctx.explainer.predict(self._rows, "raw")

    def _joint_term(self, pair: Pair) -> Floats:
        return self._dependence(pair.first, pair.second) - self._dependence(pair.first) - self._dependence(pair.second)

    def _against_all_others(self) -> dict[Hashable, Interaction]:
        """Friedman's overall H for the leading columns, the most involved first."""
        names = shared.leading(self._ctx, _MOST_TRACED)
        measured = self._ctx.explainer.interactions(self._rows, [(name, None) for name in names])
        return dict(sorted(zip(names, measured, strict=True), key=lambda entry: -entry[1].share))

    def _predictions_without(self, interaction: Floats) -> Floats:
        predicted = shared.predictions(self._ctx)[self._positions]
        if not self._ctx.explainer.raw_scale:
            return predicted - interaction
        link = np.sort(self._raw), np.sort(predicted)  # as the rows trace it
        drop: Floats = np.interp(self._raw, *link) - np.interp(self._raw - interaction, *link)
        return predicted - drop

    def _net_fraction(self, first: Hashable, second: Hashable, measured: Interaction) -> float:
        """The part of the interaction's variance that neither trees' steps nor a probability's bounds account for."""
        fraction = 1.0
        if n_trees := self._ctx.explainer.n_trees:
            main_effects = sorted(float(self._dependence(name).std()) for name in (first, second))
            allowance = np.multiply(_STEPS_OF_AN_ENSEMBLE if n_trees > 1 else _STEPS_OF_ONE_TREE, main_effects).max()
            fraction = max(1 - float(allowance / measured.strength) ** 2, 0)
        is_in_doubt = fraction * measured.share >= MATERIAL_SHARE and measured.share < _BEYOND_DOUBT
        is_probability = self._ctx.predicts.is_class and not self._ctx.explainer.raw_scale  # as in a forest
        if is_probability and is_in_doubt and (surface := self.surface(first, second)):
            fraction *= share_beyond_log_odds(surface)
        return fraction

    def _compute(self, groups: Iterable[tuple[Hashable, ...]]) -> None:
        if new := [group for group in groups if group not in self._dependences]:
            computed = self._ctx.explainer.dependences(self._rows, new)
            self._dependences |= {group: values - values.mean() for group, values in computed.items()}

    def _dependence(self, *names: Hashable) -> Floats:
        return self._dependences[names]


def clustered_t(x: Floats, y: Floats, clusters: Ints) -> float:
    """The slope of y on a centred x, over its error. Each cluster, such as a row that was drawn twice, counts once.

    A product has long tails, so each cluster's influence is divided by 1 − its leverage (HC3).
    """
    slope = stats.slope(x, y)
    if not slope.value:
        return 0.0
    codes = np.unique(clusters, return_inverse=True)[1]
    leverage = np.bincount(codes, x**2) / (x @ x)
    error = float(np.linalg.norm(np.bincount(codes, slope.influence) / np.maximum(1 - leverage, 1e-9)))
    return slope.value / error if error else slope.value * np.inf
