"""All that changes under one challenger."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Comparison, Contender
from reportgen_plugins.swaps.compute.amounts import Moves, moves_of
from reportgen_plugins.swaps.compute.groups import GroupChanges, group_changes, protected_inputs
from reportgen_plugins.swaps.compute.selection import Description, SwapSet, at_equal_rates, described, in_use


@dataclass(frozen=True, eq=False, kw_only=True)
class Change:
    challenger: Contender
    in_use: SwapSet | None  # None unless both have a cut-off
    at_equal_rates: SwapSet | None  # None unless one has a cut-off, and the other a score
    descriptions: list[Description]
    decisions: pd.DataFrame | None  # among many classes, the `rows` that move from one (`before`) to another (`after`)
    moves: Moves | None  # of an amount
    groups: list[GroupChanges]
    protected_inputs: list[Hashable]

    @property
    def main(self) -> SwapSet | None:
        return self.in_use or self.at_equal_rates


def change_under(comparison: Comparison, challenger: Contender, impact_limit: float) -> Change:
    ctx = comparison.ctx
    used, equal = in_use(comparison, challenger), at_equal_rates(comparison, challenger)
    main = used or equal
    return Change(
        challenger=challenger,
        in_use=used,
        at_equal_rates=equal,
        descriptions=described(comparison, main) if main else [],
        decisions=_decisions(comparison, challenger) if ctx.task == "multiclass" else None,
        moves=None if ctx.predicts.is_class else moves_of(comparison, challenger),
        groups=group_changes(comparison, challenger, main, impact_limit),
        protected_inputs=protected_inputs(challenger),
    )


def _decisions(comparison: Comparison, challenger: Contender) -> pd.DataFrame:
    names = np.array(comparison.ctx.class_names, object)
    pairs = pd.DataFrame({"before": names[comparison.incumbent.decisions], "after": names[challenger.decisions]})
    counts = pairs[pairs["before"] != pairs["after"]].groupby(["before", "after"]).size()
    return counts.sort_values(ascending=False, kind="stable").reset_index(name="rows")
