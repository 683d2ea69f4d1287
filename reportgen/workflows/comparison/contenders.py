"""Everything that a plugin of a comparison is given."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Final, Literal

import numpy as np

from reportgen import shared, words
from reportgen.arrays import Bools, Floats, Ints
from reportgen.data.dataset import read_only
from reportgen.data.targets import find_output
from reportgen.files.names import loose
from reportgen.host.context import Context
from reportgen.privacy import FEWEST_ROWS
from reportgen.workflows.monitoring.periods import FEWEST_IN_PERIOD, Periods, Span, time_numbers


@dataclass(frozen=True, eq=False)
class Contender:
    """One model in a comparison. `ctx` is its own, and all else is in the terms of the comparison's `ctx`."""

    name: str
    ctx: Context
    _common: Context

    @property
    def label(self) -> str:
        """Its name for a sentence."""
        return f"“{words.visible(self.name)}”"

    @property
    def ranks_only(self) -> bool:
        """Whether it gives a score on a scale of its own, such as points, where others give a probability."""
        return self._common.predicts.is_class and not self.ctx.predicts.is_class

    @cached_property
    def predictions_all(self) -> Floats:
        """What metrics take. With `ranks_only` they are scaled to lie from 0 to 1, and only their order counts."""
        own = shared.predictions_all(self.ctx)
        if self.ranks_only:
            scaled = (self.priority - self.priority.min()) / (np.ptp(self.priority) or 1)
            sides = [1 - scaled, scaled] if self._common.predicts.selected_class else [scaled, 1 - scaled]
            return read_only(np.column_stack(sides))
        return read_only(own[:, self._own_positions]) if self.ctx.predicts.is_class else own

    @property
    def predictions(self) -> Floats:
        """The prediction, or the probability of the explained class."""
        predicts = self._common.predicts
        return self.predictions_all[:, predicts.index] if predicts.is_class else self.predictions_all

    @cached_property
    def priority(self) -> Floats:
        """The score by which it selects rows, the highest first."""
        own = shared.selection_scores(self.ctx)
        return read_only(-own) if self.ctx.predicts.selects_low else own

    @cached_property
    def decisions(self) -> Ints | None:
        """The position of the class that it decides on, by its own cut-off. None if it decides on no class."""
        if self.ctx.predicts.is_class:
            return read_only(np.argsort(self._own_positions)[shared.decisions(self.ctx)])
        if not self.ranks_only or self.selected is None:
            return None
        position = self._common.predicts.selected_class
        return read_only(np.where(self.selected, position, 1 - position))

    @cached_property
    def selected(self) -> Bools | None:
        """The rows that its own cut-off selects, or that it puts in the class in question. None with no cut-off."""
        if self.ctx.predicts.is_class:
            return read_only(self.decisions == self._common.predicts.selected_class)
        return shared.selected(self.ctx)

    @cached_property
    def inputs(self) -> dict[Hashable, Hashable]:
        """The model's own name for each column that it takes. A column of scores takes none."""
        if not self.ctx.has_model:
            return {}
        own, common = (ctx.dataset.rows.frame.columns for ctx in (self.ctx, self._common))
        # An array's columns go by each model's own names, and a file's by its own spelling.
        names = dict(zip(own, common, strict=True)) if len(own) == len(common) else {}
        alike = {loose(name): name for name in common}
        return {
            name if name in common else alike.get(loose(name), names.get(name, name)): name
            for name in self.ctx.features
        }

    @cached_property
    def _own_positions(self) -> Ints:
        """Where its own outputs have each of the comparison's classes."""
        own = self.ctx.predicts
        return np.array([find_output(label, own.classes, own.task) for label in self._common.predicts.classes])


class Comparison:
    """Two or more models on the same rows. The first is the incumbent.

    Ask `ctx` about the rows, their outcomes and columns, and what is predicted. Ask a `Contender` about a model.
    """

    report_kind: Final[Literal["comparison"]] = "comparison"

    def __init__(self, contexts: Mapping[str, Context], ctx: Context) -> None:
        self.ctx = ctx
        self.contenders = tuple(Contender(name, own, ctx) for name, own in contexts.items())
        self.incumbent = self.contenders[0]
        self.challengers = self.contenders[1:]
        self.config = ctx.config
        self.dataset = ctx.dataset

    def label(self, name: Hashable) -> str:
        return self.ctx.label(name)

    def periods(self, rows: Ints) -> dict[str, Ints]:
        """These rows by period, in order, less the periods that are too small. There are none unless there are two."""
        if (time := self.ctx.time) is None or time.private:
            return {}
        numbers, are_dates = time_numbers(time.values.iloc[rows])
        periods = Periods.over(Span.of_numbers(numbers[np.isfinite(numbers)], are_dates))
        slots = periods.slots(numbers)
        kept = {
            f"week of {label}" if periods.word == "week" else label: own
            for slot, label in enumerate(periods.labels)
            if len(own := rows[slots == slot]) >= FEWEST_IN_PERIOD and self.ctx.design[own].units >= FEWEST_ROWS
        }
        return kept if len(kept) > 1 else {}

    @cached_property
    def features(self) -> tuple[Hashable, ...]:
        """The columns by which to describe rows: the inputs, groups and time. Beside given scores, all others too."""
        contexts = [contender.ctx for contender in self.contenders]
        names = [name for contender in self.contenders for name in contender.inputs]
        names += [name for ctx in contexts if not ctx.has_model for name in ctx.features]
        names += [*self.ctx.groups, self.ctx.use.time]
        scores = {ctx.use.predictions for ctx in contexts}
        known = self.dataset.rows.frame.columns
        return tuple(name for name in dict.fromkeys(names) if name in known and name not in scores)
