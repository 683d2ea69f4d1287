"""The group, if any, of whose cases the model finds next to none."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen import Context, impact, metrics, stats
from reportgen.arrays import Ints
from reportgen.metrics import Score
from reportgen.privacy import FEWEST_ROWS

_FAR_FEWER = 0.25  # of the other rows' recall
_FALSE_ALARM_CHANCE = 0.05  # shared among a column's groups


@dataclass(frozen=True)
class Missed:
    group: str
    n_cases: int
    recall: float
    elsewhere: float


def most_missed(ctx: Context, members: Mapping[str, Ints]) -> Missed | None:
    """Of the groups whose recall is far and clearly lower than the other rows', that with most cases."""
    events, selected = impact.events(ctx), impact.selected(ctx)
    if events is None or selected is None:
        return None

    def recall(cases: Ints) -> Score:
        design = ctx.design[cases]
        if design.units < FEWEST_ROWS:
            return Score(np.nan)
        rate = metrics.mean(selected[cases] * 1.0, design).value
        return stats.rate_interval(rate, metrics.effective_rows(design), _FALSE_ALARM_CHANCE / len(members), exact=True)

    all_cases, missed = np.flatnonzero(events.rows), []
    for group, rows in members.items():
        cases = rows[events.rows[rows]]
        own, rest = recall(cases), recall(np.setdiff1d(all_cases, cases, assume_unique=True))
        if own.value <= _FAR_FEWER * rest.value and rest.value - own.value > stats.newcombe_margin(own, rest):
            missed.append(Missed(group, len(cases), own.value, rest.value))
    return max(missed, key=lambda one: one.n_cases, default=None)
