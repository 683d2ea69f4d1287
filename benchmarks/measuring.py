"""Timing a call, and the table of results."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

HEADER = """\
| Job | Workload | Against | Ours (s) | Theirs (s) | Ratio | Notes |
|---|---|---|---:|---:|---:|---|"""


@dataclass(frozen=True)
class Goal:
    """How many times quicker we must be and aim to be; or with `at_most`, how many times as long we may take."""

    must: float
    aim: float | None = None
    at_most: bool = False


@dataclass(frozen=True)
class Result:
    job: str
    workload: str
    against: str
    ours: float  # seconds
    theirs: float
    goal: Goal | None = None
    agrees: bool = True
    notes: str = ""

    @property
    def is_cost(self) -> bool:
        return self.goal is not None and self.goal.at_most

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs if self.is_cost else self.theirs / self.ours

    def misses(self, limit: float | None) -> bool:
        return limit is not None and (self.ratio > limit if self.is_cost else self.ratio < limit)

    def __str__(self) -> str:
        ours, theirs, ratio = map(three_digits, (self.ours, self.theirs, self.ratio))
        notes = self.notes if self.agrees else f"**The answers differ.** {self.notes}"
        ratio += " of theirs" if self.is_cost else "×"
        return f"| {' | '.join([self.job, self.workload, self.against, ours, theirs, ratio, notes])} |"


def shortfalls(results: Sequence[Result]) -> Iterator[str]:
    """A line for each result that misses its floor, then one for each that misses only its aim."""
    goals = [(result, result.goal) for result in results if result.goal]
    floors = [("floor", result, goal.must) for result, goal in goals]
    aims = [("aim", result, goal.aim) for result, goal in goals if not result.misses(goal.must)]
    for kind, result, limit in (*floors, *aims):
        if result.misses(limit):
            yield f"Short of its {kind} of {limit:g}: {result.job}, {result.workload}: {three_digits(result.ratio)}"


def three_digits(number: float) -> str:
    return np.format_float_positional(number, 3, fractional=False, trim="-")


def timed(call: Callable[..., Any], *makers: Callable[[], Any]) -> tuple[float, Any]:
    """The least wall time of up to five calls, fewer if they are slow, and the answer.

    `makers` make the call's arguments afresh each time, off the clock, so that no call gains from an earlier one.
    """
    times: list[float] = []
    while len(times) < 5 and sum(times) < 2:
        seconds, answer = _once(call, *makers)
        times.append(seconds)
    return min(times), answer


def in_turns(*sides: tuple[Callable[..., Any], Callable[[], Any]]) -> list[tuple[float, Any]]:
    """`timed` for each call and its maker. They take turns, so that a slow spell of the machine hits all alike."""
    rounds: list[list[tuple[float, Any]]] = []
    while len(rounds) < 3 or (len(rounds) < 15 and sum(seconds for turn in rounds for seconds, _ in turn) < 8):
        rounds.append([_once(*side) for side in sides])
    return [min(turns, key=lambda turn: turn[0]) for turns in zip(*rounds, strict=True)]


def _once(call: Callable[..., Any], *makers: Callable[[], Any]) -> tuple[float, Any]:
    arguments = [make() for make in makers]
    start = time.perf_counter()
    answer = call(*arguments)
    return time.perf_counter() - start, answer


def differing_rows(ours: Any, theirs: Any) -> np.ndarray:
    """Those that differ by more than the rounding of peers that work in single precision."""
    ours, theirs = np.atleast_2d(np.asarray(ours, float), np.asarray(theirs, float))
    return np.flatnonzero(~(np.abs(ours - theirs) <= 1e-4 * np.abs(theirs).max()).all(axis=1))


def close(ours: Any, theirs: Any) -> bool:
    return np.shape(ours) == np.shape(theirs) and not len(differing_rows(ours, theirs))


def sized(count: int, quick: bool) -> int:
    return max(count // 20, 2) if quick else count
