"""Keeps the figures that a plugin opens through pyplot, as other libraries' charts do, from piling up."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def closing_new_figures() -> Iterator[None]:
    """Those that were open before stay so, and the user's current one is current again."""
    pyplot: Any = sys.modules.get("matplotlib.pyplot")  # importing it would choose a backend
    held = pyplot.get_fignums() if pyplot else []
    current = pyplot.gcf().number if held else None
    try:
        yield
    finally:
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            for number in set(pyplot.get_fignums()) - set(held):
                pyplot.close(number)
            if current in pyplot.get_fignums():
                pyplot.figure(current)
