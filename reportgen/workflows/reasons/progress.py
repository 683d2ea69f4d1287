"""Shows how far a run has come: as a bar on a terminal, and otherwise as a line now and then."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from reportgen.workflows.reasons.piece import Piece

_FIRST_ROWS = 16
_SECONDS_FOR_A_PIECE = 2
_SECONDS_BETWEEN_LINES = 5


class Meter:
    def __init__(self, bar: Progress, *, is_shown: bool) -> None:
        self._bar = bar
        self._is_shown = is_shown
        self._task = bar.add_task("Reading the rows and the model", total=None)
        self._next_line = 0.0

    def begin(self, step: str, rows: int | None = None) -> None:
        self._bar.update(self._task, description=step, total=rows, refresh=True)
        self._line(step)

    def advance(self, rows: int) -> None:
        self._bar.advance(self._task, rows)
        task = self._bar.tasks[0]
        if task.finished or time.monotonic() >= self._next_line:
            self._line(f"{task.completed:,.0f} of {task.total:,.0f} rows")
            self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES

    def paced(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        """Cut short enough for the bar to keep moving, by how long the last one took to work through."""
        if not self._is_shown:
            yield from pieces
            return
        most = _FIRST_ROWS
        for piece in pieces:
            done = 0
            while done < len(piece.rows):
                part, began = piece[done : done + most], time.monotonic()
                yield part
                done += len(part.rows)
                rate = len(part.rows) / max(time.monotonic() - began, 1e-3)
                most = max(int(rate * _SECONDS_FOR_A_PIECE), _FIRST_ROWS)

    def _line(self, text: str) -> None:
        if self._is_shown and self._bar.disable:
            self._bar.console.out(f"reportgen: {text}", highlight=False)


@contextmanager
def metered(shown: bool) -> Iterator[Meter]:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    has_bar = shown and (console.is_terminal or console.is_jupyter)
    bar = Progress(*columns, console=console, disable=not has_bar, transient=True)
    with bar if has_bar else nullcontext():
        yield Meter(bar, is_shown=shown)
