"""One of the user's columns as a report speaks of it: the labels for its values, and which values are unusual."""

from reportgen.data.changes import change_scale, change_unit, with_values
from reportgen.data.column import MISSING, OTHER, RARE, Column
from reportgen.data.placeholders import ordinary_range, placeholders
from reportgen.data.stretches import empty_stretches, line_breaks
from reportgen.data.training_range import TrainingRange, Unseen
from reportgen.kinds import type_code

__all__ = [
    "MISSING",
    "OTHER",
    "RARE",
    "Column",
    "TrainingRange",
    "Unseen",
    "change_scale",
    "change_unit",
    "empty_stretches",
    "line_breaks",
    "ordinary_range",
    "placeholders",
    "type_code",
    "with_values",
]
