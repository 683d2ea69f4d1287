"""Chooses the rows that every row is compared with. `reasons` and `case` both choose them here."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.errors import InputError, suggest
from reportgen.explainer import Explainer
from reportgen.workflows.adverse import CutOff
from reportgen.workflows.reasons.group import FEWEST_IN_BAND, Group, Sampler, Total
from reportgen.workflows.reasons.representative import representatives

GroupName = Literal["all", "cutoff"]

_GROUPS = ("all", "cutoff")
_FEWEST_BY_DEFAULT = 100
# A sample of this size stands for a larger group.
_MOST_GATHERED = 20_000
_MOST_CELLS_GATHERED = 1 << 22


@dataclass(frozen=True, eq=False)
class Reference:
    rows: pd.DataFrame  # indexed by position in the whole table
    group: Group
    predicted: Floats  # for the group's rows
    seed: int

    @property
    def description(self) -> str:
        size, group = len(self.rows), self.group
        if size == group.members:
            return group.description
        if size == len(group.rows):
            return f"a sample of {size:,} (seed {self.seed}) from {group.description}"
        return f"{size:,} chosen (seed {self.seed}) to represent {group.description}"

    def afresh(self, size: int, draw: int) -> "Reference":
        """With so many of the group's rows. Each `draw` chooses on its own."""
        rng = np.random.default_rng([self.seed, draw])
        return replace(self, rows=self.group.rows.iloc[representatives(self.group.rows, self.predicted, size, rng)])


def check_options(name: Any, size: Any, top: Any, seed: Any) -> None:
    if not isinstance(name, str):
        raise InputError("reference is 'all' or 'cutoff'. Give the rows as reference_rows, or for a case as X_train.")
    if name not in _GROUPS:
        raise InputError(f"There is no reference group {name!r}. {suggest(name, _GROUPS)}")
    for option, value, lowest in (
        ("reference_size", 1 if size is None else size, 1),
        ("top", top, 1),
        ("seed", seed, 0),
    ):
        if not pd.api.types.is_integer(value) or value < lowest:
            raise InputError(f"{option} must be a whole number, {lowest} or more, not {value!r}.")


def default_size(explainer: Explainer) -> int:
    return max(explainer.capabilities.reference_budget, _FEWEST_BY_DEFAULT)


def choose_reference(
    explainer: Explainer,
    total: Total,
    n_rows: int,
    *,
    name: GroupName,
    cut_off: CutOff | None,
    size: int | None,
    seed: int,
    noun: str = "row",
) -> Reference:
    """The whole group if the route can afford it, or else `size` rows that represent it. It may have no rows."""
    if name == "cutoff" and cut_off is None:
        raise InputError("This model has no cut-off of its own. To compare with the rows near one, give a threshold.")
    gathered = max(min(_MOST_GATHERED, _MOST_CELLS_GATHERED // len(explainer.columns)), size or 0)
    size = size or default_size(explainer)
    sampler = Sampler(explainer, gathered, seed, cut_off if name == "cutoff" else None, min(size, FEWEST_IN_BAND))
    group = sampler.draw(total, n_rows, noun)
    predicted = explainer.predict(group.rows)
    if not (scored := np.isfinite(predicted)).all():
        group, predicted = replace(group, rows=group.rows[scored]), predicted[scored]
    return Reference(group.rows, group, predicted, seed).afresh(size, draw=0)
