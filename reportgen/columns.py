"""One of the user's columns as a report speaks of it, and the labels that stand in for its values."""

from reportgen.data.column import MISSING, OTHER, RARE, Column
from reportgen.kinds import type_code

__all__ = ["MISSING", "OTHER", "RARE", "Column", "type_code"]
