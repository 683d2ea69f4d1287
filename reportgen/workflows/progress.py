"""Tells the user what long work is doing. Steps are INFO messages on the "reportgen" logger."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("reportgen")

_QUIET_SECONDS = 3


class _Teller(logging.Handler):
    """Silent for short work. After that, each step is a line on stderr."""

    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self._speak_from = time.monotonic() + _QUIET_SECONDS

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.levelno > logging.INFO or "compil" in message.lower() or time.monotonic() > self._speak_from:
            print(f"reportgen: {message}", file=sys.stderr, flush=True)


@contextmanager
def showing_progress() -> Iterator[None]:
    """A program that has set a level or a handler on the logger keeps control, and nothing is printed."""
    if log.level or log.handlers:
        yield
        return
    teller, propagated = _Teller(), log.propagate
    log.addHandler(teller)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(teller)
        log.setLevel(logging.NOTSET)
        log.propagate = propagated
