"""Counts a piece of the new rows in the profile's bins. Tallies add up, so memory does not grow with the rows."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.arrays import Bools, Floats, Ints
from reportgen.data.dataset import require
from reportgen.data.profile import Bins, ColumnProfile, Profile, as_levels, log_sizes
from reportgen.data.targets import as_finite
from reportgen.data.use import Use
from reportgen.errors import InputError
from reportgen.explainer import Explainer
from reportgen.host.context import Context
from reportgen.models import schema
from reportgen.workflows.monitoring.periods import DAYS_FOLLOWED, Periods, time_numbers
from reportgen.workflows.monitoring.sample import Sample
from reportgen.workflows.reasons.piece import Piece

Hashes = np.ndarray[Any, np.dtype[np.uint64]]

_FEW_VALUES = 0.01  # the share of its commonest value, from which a column is followed by day
_SKETCH = 2048  # buckets, which give the sum of the entities' squared weights to about 3%


@dataclass(frozen=True, eq=False)
class Tally:
    """In each array, the first axis is the period. A key is a name, with a column's position if it is of one."""

    sums: dict[Hashable, Floats]
    lowest: dict[int, Floats]  # in each bin of a column of numbers
    highest: dict[int, Floats]
    first: Floats  # the earliest time, and then the latest
    last: Floats
    marks: Hashes  # for each column, the sum of a hash of each value with its position
    scored: Sample
    labelled: Sample  # of the rows that have an outcome

    def __add__(self, other: Self) -> Self:
        return replace(
            self,
            sums={key: own + other.sums[key] for key, own in self.sums.items()},
            lowest={key: np.minimum(own, other.lowest[key]) for key, own in self.lowest.items()},
            highest={key: np.maximum(own, other.highest[key]) for key, own in self.highest.items()},
            first=np.minimum(self.first, other.first),
            last=np.maximum(self.last, other.last),
            marks=self.marks + other.marks,
            scored=self.scored + other.scored,
            labelled=self.labelled + other.labelled,
        )


@dataclass(frozen=True, eq=False)
class Tallier:
    """All that a worker needs."""

    explainer: Explainer
    profile: Profile
    columns: Mapping[Hashable, ColumnProfile]
    known_levels: Mapping[Hashable, frozenset[str]]
    use: Use
    periods: Periods
    target: Hashable | None  # the column of a piece that holds the outcomes

    @property
    def marked(self) -> list[Hashable]:
        """The columns that the fingerprint covers."""
        return [*self.columns, *([] if self.target is None else [self.target]), *self.use.names()]

    def __call__(self, piece: Piece) -> Tally:
        frame, model = piece.rows, self.explainer.model
        positions = pd.util.hash_array(np.arange(piece.start, piece.start + len(frame), dtype=np.uint64) + np.uint64(1))
        asked = frame if self.target is None else frame.drop(columns=[self.target])
        inputs = asked if model.is_given else model.rows(asked)
        row_weights, exposure = (self._amounts(frame, role) for role in ("weights", "exposure"))
        weights = row_weights * exposure
        counted = weights > 0
        row_weights = row_weights * counted
        predicted, decided = self._scored(inputs, counted, piece.start)
        slots: Ints = np.zeros(len(frame), np.intp)
        days, times = None, np.full(len(frame), np.nan)
        if self.periods.starts:
            times = time_numbers(frame[self.use.time])[0]
            slots = self.periods.slots(times)
            days = self.periods.days(times, slots)
        counter = _Counter(slots, len(self.periods.starts) + 1)

        outcome = self.explainer.outcome
        scores = predicted if predicted.ndim == 1 else predicted[:, outcome.index]
        is_labelled = np.zeros(len(frame), bool)
        if self.target is not None and not model.unjudged:
            is_labelled = frame[self.target].notna().to_numpy() & counted
        sums: dict[Hashable, Floats] = {
            "rows": counter.total(counted),
            "set aside": counter.total(~counted),
            "labelled": counter.total(is_labelled),
            "weight": counter.total(row_weights),
            "squared weight": counter.total(np.square(row_weights)),
            "exposed": counter.total(weights),
            "squared exposed": counter.total(np.square(weights)),
            "score": counter.total(weights * scores),
            "squared move": counter.total(weights * np.square(scores - self.profile.mean_score)),
            "score bins": counter.by_bin(self.profile.score.codes(scores), self.profile.score.size, row_weights),
        }
        if outcome.selects:
            sums["selected"] = counter.total(row_weights * outcome.selected(predicted, decided))
        if decided is not None:
            sums["decisions"] = counter.by_bin(decided, len(outcome.classes), row_weights)
        entities = None
        if self.use.entity is not None:
            names = as_levels(frame[self.use.entity])
            entities = np.where(names.codes < 0, positions, _hashed(names))
            sums["entity sketch"] = _sketch(counter, entities, row_weights)

        lowest, highest, marks, adjustments = {}, {}, [], []
        adjusted = self.profile.calibration.adjustments if self.profile.calibration else []
        for place, (name, bins) in enumerate(self.columns.items()):
            codes, values = bins.read(inputs[name])
            marks.append(_mark(values, positions))
            if place < len(adjusted) and bins.name == self.profile.columns[place].name:
                adjustments.append(np.array(adjusted[place])[codes])
            sums["bins", place] = counter.by_bin(codes, bins.size, row_weights)
            if days is not None and bins.commonest >= _FEW_VALUES:
                sums["days", place] = counter.by_day(days, codes, counted & (codes < bins.size - 1))
            if isinstance(values, np.ndarray):
                lowest[place], highest[place] = counter.extremes(codes, bins.size, values, counted)
                logs, sized = log_sizes(values, row_weights)
                sums["logs", place] = np.column_stack([*map(counter.total, (sized, sized * logs, sized * logs**2))])
                if bins.ends:
                    sums["beyond", place] = counter.total(row_weights * bins.is_beyond_ends(values))
            elif name in self.known_levels:
                sums["unknown", place] = counter.total(row_weights * unknown_to_model(values, self.known_levels[name]))
        marks += [_mark(self._role_values(frame, name), positions) for name in self.marked[len(self.columns) :]]

        own_exposure = None if self.use.exposure is None else exposure
        adjustment = np.sum(adjustments, axis=0) if adjusted and len(adjustments) == len(adjusted) else None
        dates = np.floor(times) if self.periods.are_dates else None
        sample = Sample(positions, slots, predicted, weights, decided, None, own_exposure, entities, adjustment, dates)
        labelled = sample[is_labelled]
        if is_labelled.any():
            truth = outcome.truth(frame[self.target][is_labelled], "y")
            labelled = replace(labelled, truth=truth if labelled.exposure is None else truth / labelled.exposure)
            if self.use.benchmark is not None:
                stated = np.asarray(Bins(kind="number").read(frame[self.use.benchmark])[1], float)
                labelled = replace(labelled, benchmark=stated[is_labelled])
        first, last = counter.extremes(np.zeros_like(slots), 1, times, counted & np.isfinite(times))
        samples = sample[counted].bounded(), labelled.bounded()
        return Tally(sums, lowest, highest, first, last, np.array(marks, np.uint64), *samples)

    def _scored(self, inputs: pd.DataFrame, counted: Bools, start: int) -> tuple[Floats, Ints | None]:
        if self.explainer.model.is_given:
            as_finite(inputs[self.use.predictions], "predictions")
        predicted = np.array(self.explainer.predict_all(inputs))
        predicted[~counted] = 0
        if len(unanswered := np.flatnonzero(~np.isfinite(predicted.reshape(len(inputs), -1)).all(axis=1))):
            raise InputError(
                f"The model gives no finite prediction for row {start + unanswered[0]} (counted from 0). "
                "Check its values, or leave such rows out."
            )
        outcome = self.explainer.outcome
        return predicted, outcome.decide(predicted) if self.profile.decides_by_score else self.explainer.decide(inputs)

    def _amounts(self, frame: pd.DataFrame, role: str) -> Floats:
        if (name := getattr(self.use, role)) is None:
            return np.ones(len(frame))
        require(frame, name, role)
        if ((amounts := as_finite(frame[name], role)) < 0).any():
            raise InputError(f"The {role} in {name!r} must not be negative. Correct those rows, or leave them out.")
        return amounts

    def _role_values(self, frame: pd.DataFrame, name: Hashable) -> Floats | pd.Categorical:
        if name == self.use.time:
            return time_numbers(frame[name])[0]
        is_level = name == self.use.entity or (name == self.target and self.explainer.outcome.is_class)
        return Bins(kind="category" if is_level else "number").read(frame[name])[1]


@dataclass(frozen=True, eq=False)
class _Counter:
    slots: Ints
    n_slots: int

    def total(self, amounts: Floats | Bools) -> Floats:
        if self.n_slots == 1:
            return np.array([amounts.sum()], float)
        return np.asarray(np.bincount(self.slots, amounts, self.n_slots), float)

    def by_bin(self, codes: Ints, size: int, weights: Floats) -> Floats:
        return np.asarray(np.bincount(self._cells(codes, size), weights, self.n_slots * size), float).reshape(-1, size)

    def by_day(self, days: Ints, codes: Ints, counted: Bools) -> Floats:
        """For each day: the rows, and the sums of their codes and of the squares of those."""
        rows = counted.astype(float)
        terms = (rows, rows * codes, rows * codes**2)
        return np.stack([self.by_bin(days, DAYS_FOLLOWED + 1, term)[:, :-1] for term in terms], axis=-1)

    def extremes(self, codes: Ints, size: int, numbers: Floats, counted: Bools) -> tuple[Floats, Floats]:
        cells = self._cells(codes, size)
        if not counted.all():
            cells, numbers = cells[counted], numbers[counted]
        lowest, highest = np.full(self.n_slots * size, np.inf), np.full(self.n_slots * size, -np.inf)
        with np.errstate(invalid="ignore"):  # gaps have a bin of their own
            np.minimum.at(lowest, cells, numbers)
            np.maximum.at(highest, cells, numbers)
        return lowest.reshape(-1, size), highest.reshape(-1, size)

    def _cells(self, codes: Ints, size: int) -> Ints:
        return codes if self.n_slots == 1 else self.slots * size + codes


def known_levels(ctx: Context) -> dict[Hashable, frozenset[str]]:
    """For each column whose levels the model records."""
    expected = schema(ctx.model).columns if ctx.has_model else {}
    return {name: frozenset(map(words.class_name, one.levels)) for name, one in expected.items() if one.levels}


def unknown_to_model(levels: pd.Categorical, known: frozenset[str]) -> Bools:
    return np.array([*(level not in known for level in levels.categories), False])[levels.codes]


def _sketch(counter: _Counter, entities: Hashes, weights: Floats) -> Floats:
    """Each entity adds its weight to a bucket, with a random sign. Buckets' squares then add up as entities' do."""
    signs = np.where(entities >> np.uint64(63), 1, -1)
    return counter.by_bin((entities % np.uint64(_SKETCH)).astype(np.intp), _SKETCH, weights * signs)


def _hashed(levels: pd.Categorical) -> Hashes:
    hashes = pd.util.hash_array(levels.categories.to_numpy(object), categorize=False)
    return np.append(hashes, np.uint64(0))[levels.codes]


def _mark(values: Floats | pd.Categorical, positions: Hashes) -> np.uint64:
    """Whole numbers count exactly, and fractions to single precision, since text files move the last digits."""
    if isinstance(values, np.ndarray):
        with np.errstate(over="ignore"):
            numbers = np.where(values == np.rint(values), values, values.astype(np.float32)) + 0.0
        numbers[np.isnan(numbers)] = np.nan
        bits = numbers.view(np.uint64)
    else:
        bits = _hashed(values)
    return pd.util.hash_array(bits ^ positions).sum()
