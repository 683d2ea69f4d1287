"""Friedman's H for the likeliest pairs, and how much of the model is a plain sum of separate effects."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen import Context, Interaction, shared
from reportgen.arrays import Floats, Ints
from reportgen_plugins.interactions.surface import Surface, beyond_bounds, surface_of

FEWEST_ROWS = 10
_ROWS_TO_JUDGE = 30
_MOST_SUMMED = 30
_CONFIRMING_Z = 3.5

# Shares of the prediction's variance.
MATERIAL = 0.01
_BEYOND_DOUBT = 0.25  # "both at once" also adds up in log-odds, if they are infinite, and is worth knowing of
_ROUNDING = 1e-8  # single precision leaves about this much

# Trees build a plain sum of two columns from steps, and the steps look like an interaction. Its size stays below about
# these shares of the weaker and the stronger column's own effect.
_STEPS, _STEPS_OF_ONE_TREE = (0.27, 0.07), (0.45, 0.15)

Reading = Literal["strong", "confirmed", "modest", "uncertain", "slight", "within allowance"]


@dataclass(frozen=True, eq=False)
class Pair:
    first: Hashable
    second: Hashable
    measured: Interaction
    strength: float  # `measured.strength`, less what a plain sum would show in this kind of model
    reading: Reading


@dataclass(frozen=True)
class Additive:
    share: float  # of the prediction's variance
    columns: int | None  # how many leading columns were summed, if not all that the model uses


def sampled_rows(ctx: Context, most: int | None) -> Ints:
    """In random order, and drawn in proportion to their weights, so that every average over them is weighted."""
    if most is None:
        # Through predict, each column and pair costs the square of the number of rows.
        most = 400 if ctx.explainer.route == "trees" else int(np.clip(10_000 / len(ctx.features), 30, 120))
    pool = ctx.rng("interactions order").permutation(ctx.sample("interactions", 25 * most))
    count, reached = min(most, len(pool)), ctx.weights[pool].cumsum()
    return pool[np.searchsorted(reached, (np.arange(count) + 0.5) / count * reached[-1])]


def is_bounded(ctx: Context) -> bool:
    """Whether the raw scale is itself a probability, as in a forest."""
    return ctx.task != "regression" and not ctx.explainer.raw_scale


class Sample:
    """The rows on which everything is measured, always on the raw scale."""

    def __init__(self, ctx: Context, positions: Ints) -> None:
        self._ctx, self._positions, self._rows = ctx, positions, ctx.X.iloc[positions]
        self._raw = ctx.explainer.predict(self._rows, "raw")
        self._witness = np.unique(positions, return_inverse=True)[1]
        self.distinct = int(self._witness.max()) + 1
        self._effects: dict[tuple[Hashable, ...], Floats] = {}
        self._surfaces: dict[tuple[Hashable, Hashable], Surface | None] = {}
        self.varies = bool(self._raw.std() > 1e-12 * np.abs(self._raw).max())

    def additive(self) -> Additive:
        """1 − var(f − Σ PDⱼ) / var(f)."""
        used = self._ctx.explainer.used_columns or list(self._ctx.features)
        summed = used if len(used) <= _MOST_SUMMED else shared.leading(self._ctx, _MOST_SUMMED)
        self._compute((name,) for name in summed)
        rest = self._raw - sum(self._effect(name) for name in summed)
        return Additive(max(1 - float(rest.var() / self._raw.var()), 0), None if summed is used else len(summed))

    def pairs(self, most: int, strong: float) -> list[Pair]:
        """The strongest first. Pairs that prove to be exactly additive are left out."""
        candidates = self._ctx.explainer.candidate_pairs(self._rows)[:most]
        self._compute(group for first, second in candidates for group in ((first,), (second,), (first, second)))
        measured = {
            (a, b): Interaction.between(self._effect(a), self._effect(b), self._effect(a, b), self._raw)
            for a, b in candidates
        }
        pairs = [self._judged(*names, found, strong) for names, found in measured.items() if found.share > _ROUNDING]
        return sorted(pairs, key=lambda pair: (-pair.strength, -pair.measured.strength))

    def surface(self, first: Hashable, second: Hashable) -> Surface | None:
        if (first, second) not in self._surfaces:
            self._surfaces[first, second] = surface_of(self._ctx, self._rows, first, second)
        return self._surfaces[first, second]

    def _judged(self, first: Hashable, second: Hashable, measured: Interaction, strong: float) -> Pair:
        kept = self._beyond_allowance(first, second, measured)
        share = kept * measured.share
        small: Reading = "modest" if measured.share >= MATERIAL else "slight"
        reading: Reading = "within allowance" if measured.share >= MATERIAL and kept < 0.5 else small
        if share >= min(MATERIAL, strong) and self.distinct < _ROWS_TO_JUDGE:
            reading = "uncertain"
        elif share >= strong and self._lesser_half(first, second) >= strong / 2:
            reading = "strong"
        elif share >= MATERIAL and reading == "modest" and self._ctx.has_y and self._is_borne_out(first, second):
            reading = "confirmed"
        elif share >= strong:
            reading = "uncertain"
        return Pair(first, second, measured, measured.strength * kept**0.5, reading)

    def _beyond_allowance(self, first: Hashable, second: Hashable, measured: Interaction) -> float:
        """The share of the interaction's variance that neither trees' steps nor a probability's bounds account for."""
        kept, trees = 1.0, self._ctx.explainer.n_trees
        if trees:
            effects = sorted(float(self._effect(name).std()) for name in (first, second))
            allowance = np.multiply(_STEPS if trees > 1 else _STEPS_OF_ONE_TREE, effects).max()
            kept = max(1 - float(allowance / measured.strength) ** 2, 0)
        in_doubt = is_bounded(self._ctx) and kept * measured.share >= MATERIAL and measured.share < _BEYOND_DOUBT
        if in_doubt and (surface := self.surface(first, second)):
            kept *= beyond_bounds(surface)
        return kept

    def _lesser_half(self, first: Hashable, second: Hashable) -> float:
        """The pair's share in whichever half of the rows gives less. A few odd rows cannot raise it."""
        middle = len(self._rows) // 2
        halves = self._rows.iloc[:middle], self._rows.iloc[middle:]
        return min(self._ctx.explainer.interaction(half, first, second).share for half in halves)

    def _is_borne_out(self, first: Hashable, second: Hashable) -> bool:
        """Whether the errors of the model without this interaction clearly follow the interaction."""
        extra = self._effect(first, second) - self._effect(first) - self._effect(second)
        predicted, drop = shared.predictions(self._ctx)[self._positions], extra
        if self._ctx.explainer.raw_scale:  # the link, as the rows trace it
            link = np.sort(self._raw), np.sort(predicted)
            drop = np.interp(self._raw, *link) - np.interp(self._raw - extra, *link)
        errors = self._ctx.observed[self._positions] - (predicted - drop)
        # Errors that only follow the separate effects, or a probability's bend near 0 and 1, are no evidence.
        sums = [predicted - drop, self._effect(first) + self._effect(second)]
        powers = (1,) if self._ctx.task == "regression" else (1, 2, 3)
        bends = [(values - values.mean()) ** power for values in sums for power in powers]
        known = np.column_stack([np.ones(len(extra)), self._effect(first), *bends])
        both = np.column_stack([extra, errors])
        extra, errors = (both - known @ np.linalg.lstsq(known, both)[0]).T
        if not (total := extra @ extra):
            return False
        # The slope's robust (HC3) error. A row that was drawn twice is one witness.
        misfit = extra * (errors - extra * (extra @ errors) / total)
        misfit, leverage = (np.bincount(self._witness, values) for values in (misfit, extra**2 / total))
        return bool(extra @ errors > _CONFIRMING_Z * np.linalg.norm(misfit / np.maximum(1 - leverage, 1e-9)))

    def _compute(self, groups: Iterable[tuple[Hashable, ...]]) -> None:
        if new := [group for group in groups if group not in self._effects]:
            found = self._ctx.explainer.dependences(self._rows, new)
            self._effects |= {group: effect - effect.mean() for group, effect in found.items()}

    def _effect(self, *names: Hashable) -> Floats:
        return self._effects[names]
