"""The route for a weighted sum of members that each have a fast route of their own."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import astuple
from functools import cache, cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.arrays import Floats, Ints
from reportgen.explainer.routes.margins import MarginRoute
from reportgen.explainer.routes.route import Capabilities, Route, RowBudget, Scale, Shares
from reportgen.kinds import Storage
from reportgen.models.average import Average

_MEMBERS_IN_BUDGET = 5  # with more, fewer rows are taken
_LEAST_BUDGET = RowBudget(permutation=1000, contributions=100, interactions=100)
_THROUGH_LINKS = (
    "Each member's contributions were computed on its own raw scale, scaled to its prediction, and then combined as "
    "the model combines its members. They add up, but are not the exact Shapley values of the whole."
)


class AverageRoute(MarginRoute):
    name = "average"

    def __init__(self, average: Average, members: list[Route], rows: pd.DataFrame, *, binary: bool) -> None:
        super().__init__(average.link, len(average.base), binary=binary)
        self._members = members
        self._weights = average.weights
        self._intercept = average.base
        self._start_margins = self._margins(rows).mean(axis=0)
        self.n_trees = sum(member.n_trees or 0 for member in members) or None
        self.may_hand_over = any(member.may_hand_over for member in members)

    @property
    def capabilities(self) -> Capabilities:  # type: ignore[override]
        each = [member.capabilities for member in self._members]
        least = np.min([astuple(one.row_budget) for one in each], axis=0)
        shared = np.maximum(least * _MEMBERS_IN_BUDGET // len(each), astuple(_LEAST_BUDGET))
        return Capabilities(
            row_budget=RowBudget(*np.minimum(least, shared).tolist()),
            reference_budget=min(one.reference_budget for one in each),
            exact=all(one.exact for one in each) and not self._has_linked_members,
            paths=all(one.paths for one in each),
            own_start=all(one.own_start for one in each),
            typical_start=all(one.typical_start for one in each),
            bounded=all(one.bounded for one in each),
            additive=all(one.additive for one in each) and not self._has_linked_members,
        )

    @property
    def start(self) -> str:  # type: ignore[override]
        starts = list(dict.fromkeys(member.start for member in self._members))
        return starts[0] if len(starts) == 1 else f"{words.listed(starts, len(starts), 'or')}, by member"

    def starting_from(self, rows: pd.DataFrame, weights: Floats, described: str, *, are_training_rows: bool) -> Self:
        route = copy(self)
        route._members = [
            member.starting_from(rows, weights, described, are_training_rows=are_training_rows)
            for member in self._members
        ]
        return route

    def predict(self, rows: pd.DataFrame, scale: Scale) -> Floats:
        return self._outputs(self._margins(rows), scale)

    def shapley(self, rows: pd.DataFrame, output: int, scale: Scale, reference: pd.DataFrame | None) -> Shares:
        return self._shares(lambda member, own: member.shapley(rows, own, "output", reference), output, scale)

    def path(self, rows: pd.DataFrame, output: int, scale: Scale) -> Shares:
        return self._shares(lambda member, own: member.path(rows, own, "output"), output, scale)

    def ice(self, rows: pd.DataFrame, column: int, grid: pd.Series, output: int, scale: Scale) -> Floats:
        curves = cache(lambda member, own: member.ice(rows, column, grid, own, "output"))
        return self._one_output(lambda margin: self._intercept[margin] + self._sum(curves, margin), output, scale)

    def shuffled(self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], donors: Ints) -> Iterator[Floats]:
        for each in zip(*(member.shuffled(rows, groups, donors) for member in self._members), strict=True):
            yield self._outputs(self._combined(each), "output")

    def dependence(self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], output: int) -> list[Floats]:
        if not groups:
            return []
        found = partial(_dependence_of_output, rows=rows, groups=groups)
        return list(self._one_output(lambda margin: self._intercept[margin] + self._sum(found, margin), output, "raw"))

    def pair_scores(self, rows: pd.DataFrame, output: int) -> dict[tuple[int, int], float]:
        """Members score on scales of their own, so each one's scores are taken as shares."""
        scores: dict[tuple[int, int], float] = {}
        for member, own, weight in self._parts(self._margin(output)):
            found = member.pair_scores(rows, own)
            total = sum(found.values()) or 1.0
            for pair, score in found.items():
                scores[pair] = scores.get(pair, 0.0) + abs(weight) * score / total
        return scores

    def term(self, rows: pd.DataFrame, column: int, grid: pd.Series, output: int) -> Floats:
        term = self._sum(lambda member, own: member.term(rows, column, grid, own), self._margin(output))
        return 0.0 - term if self._binary and output == 0 else term

    @cached_property
    def used_columns(self) -> list[int] | None:
        each = [member.used_columns for member in self._members]
        return None if None in each else sorted({column for columns in each for column in columns or ()})

    def bounds(self, output: int) -> tuple[float, float] | None:
        if not self.capabilities.bounded:
            return None
        ends = np.tile(self._intercept, (2, 1))
        for margin in range(self._n_margins):
            for member, own, weight in self._parts(margin):
                ends[:, margin] += np.sort(weight * np.array(member.bounds(own)))
        return self._output_bounds(ends[0], ends[1], output)

    def split_range(self, rows: pd.DataFrame, column: int, storage: Storage) -> tuple[float, float] | None:
        if not self.capabilities.bounded:
            return None
        readers = [member for member in self._members if column in (member.used_columns or ())]
        ranges = [member.split_range(rows, column, storage) for member in readers]
        if not ranges or None in ranges:
            return None
        ends = np.array(ranges)
        return float(ends.min()), float(ends.max())

    @cached_property
    def _has_linked_members(self) -> bool:
        return any(member.raw_scale for member in self._members)

    def _margins(self, rows: pd.DataFrame) -> Floats:
        return self._combined([member.predict(rows, "output") for member in self._members])

    def _combined(self, each: Sequence[Floats]) -> Floats:
        return self._intercept + sum(predicted @ own for predicted, own in zip(each, self._weights, strict=True))

    def _parts(self, margin: int) -> list[tuple[Route, int, float]]:
        """Each member's output that counts towards a margin, with its weight."""
        parts = [
            (member, own, float(weights[own, margin]))
            for member, weights in zip(self._members, self._weights, strict=True)
            for own in np.flatnonzero(weights[:, margin]).tolist()
        ]
        return parts or [(self._members[0], 0, 0.0)]  # so that a sum still has its shape

    def _sum(self, of_output: Callable[[Route, int], Floats], margin: int) -> Floats:
        return np.asarray(sum(weight * of_output(member, own) for member, own, weight in self._parts(margin)))

    def _shares(self, of_output: Callable[[Route, int], Shares], output: int, scale: Scale) -> Shares:
        shares, needed = cache(of_output), self._margins_behind(output, scale)
        values = {margin: self._sum(lambda member, own: shares(member, own).values, margin) for margin in needed}
        start = self._start_margins.copy()
        ends = np.tile(start, (len(values[needed[0]]), 1))
        for margin in needed:
            bases = sum(weight * shares(member, own).base for member, own, weight in self._parts(margin))
            start[margin] = self._intercept[margin] + bases
            ends[:, margin] = start[margin] + values[margin].sum(axis=1)
        caveats = [shares(member, own).approximation for member, own, _ in self._parts(needed[0])]
        caveats.append(_THROUGH_LINKS if self._has_linked_members else None)
        return Shares(
            self._base(start, output, scale),
            self._carried(values.__getitem__, start, lambda: ends, output, scale),
            linked=self._is_linked(scale),
            approximation=" ".join(dict.fromkeys(filter(None, caveats))) or None,
            by_member=self._has_linked_members,
        )


def _dependence_of_output(member: Route, output: int, rows: pd.DataFrame, groups: Sequence[Sequence[int]]) -> Floats:
    """Groups by rows. Behind a link, a mean of margins will not do, so each row in turn gives its values to all."""
    if member.raw_scale is None:
        return np.array(member.dependence(rows, groups, output))
    donors = np.arange(len(rows)).repeat(len(rows)).reshape(len(rows), -1)
    return np.array([predicted[..., output].mean(axis=1) for predicted in member.shuffled(rows, groups, donors)])
