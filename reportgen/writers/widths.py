"""How wide a table's columns should be, where the format does not work that out. Widths are in characters."""

from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Floats

BRIEF = 12  # a cell that is shorter stays on one line, and a longer one gets at least as much
_LONGEST_UNBROKEN, _WIDEST_COLUMN, _PADDING = 22, 90, 2.5
_BOLD = 1.08


def text_width(text: str) -> float:
    return sum(2 if mark >= "⺀" or mark in "MW" else 1.3 if mark.isupper() else 1 for mark in text)


def longest_word(text: str) -> float:
    return max(map(text_width, text.split()), default=0)


def column_widths(
    headers: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[bool], room: float
) -> Floats:
    """Each column's longest word or number must fit, even beyond `room`. What is left goes to those that would wrap."""
    least, most = [], []
    for position, cells in enumerate(zip(*rows, strict=True) if rows else [()] * len(headers)):
        header = headers[position] if headers else ""
        is_numeric = bool(numeric) and numeric[position]
        weight = 1 if headers or position else _BOLD
        unbroken = [
            text_width(cell) if is_numeric else max(longest_word(cell), min(text_width(cell), BRIEF)) for cell in cells
        ]
        least.append(max(_BOLD * longest_word(header), weight * max(unbroken, default=0)))
        most.append(max(_BOLD * text_width(header) / 2, weight * max(map(text_width, cells), default=0)))
    fitting = np.minimum(least, _LONGEST_UNBROKEN) + _PADDING
    wanted = np.maximum(np.minimum(most, _WIDEST_COLUMN) + _PADDING - fitting, 0)
    # A narrow column that wraps looks worse than a wide one, so the narrow are served first.
    spare = max(room - fitting.sum(), 0)
    for served, column in enumerate(np.argsort(wanted, kind="stable")):
        given = min(wanted[column], spare / (len(wanted) - served))
        fitting[column] += given
        spare -= given
    return np.asarray(fitting, float)
