"""Timing a call, and the table of results."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

HEADER = """\
| Job | Workload | Against | Ours (s) | Theirs (s) | Ratio | Must | Aim | Verdict | Notes |
|---|---|---|---:|---:|---:|---:|---:|---|---|"""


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

    def __str__(self) -> str:
        goal = self.goal
        at_most = goal is not None and goal.at_most
        limits = (goal.must, goal.aim) if goal else (None, None)
        ratio = self.ours / self.theirs if at_most else self.theirs / self.ours
        reached = [limit is not None and (ratio <= limit if at_most else ratio >= limit) for limit in limits]
        verdict = "" if goal is None else "aim met" if reached[1] else "met" if reached[0] else "**short**"
        cells = [
            self.job,
            self.workload,
            self.against,
            *(np.format_float_positional(x, 3, fractional=False, trim="-") for x in (self.ours, self.theirs, ratio)),
            *("" if limit is None else f"{'≤ ' * at_most}{limit:g}" for limit in limits),
            verdict if self.agrees else "**answers differ**",
            self.notes,
        ]
        return f"| {' | '.join(cells)} |"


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
