"""Silences the warnings of the user's model, which are about rows that we made up as often as not."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from reportgen.models.tree_model import Unreadable

# Warning filters belong to the process. Threads that each saved and restored them would leave them
# changed, so the first thread in saves them and the last one out restores them.
_lock = threading.Lock()
_saved = ExitStack()
_inside = 0


@contextmanager
def quietly() -> Iterator[None]:
    global _inside
    with _lock:
        if not _inside:
            _saved.enter_context(warnings.catch_warnings(action="ignore"))
        _inside += 1
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        with _lock:
            _inside -= 1
            if not _inside:
                _saved.close()


@contextmanager
def reading_layout() -> Iterator[None]:
    """Readers rely on private layouts, which any release may change. The model's own predict still works then."""
    try:
        with quietly():
            yield
    except (Unreadable, MemoryError):
        raise
    except Exception as error:
        raise Unreadable(f"The model is stored in a layout that could not be read ({type(error).__name__}).") from error
