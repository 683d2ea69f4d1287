"""Spares a report the garbage collector's full sweeps."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# The libraries leave a million lasting objects, and sweeping them time and again costs a tenth of a short run.
RARE_SWEEPS = (20_000, 50, 100)


@contextmanager
def sweeping_rarely() -> Iterator[None]:
    usual = gc.get_threshold()
    if usual == RARE_SWEEPS:  # an outer block, or another thread's, puts them back
        yield
        return
    gc.set_threshold(*RARE_SWEEPS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
