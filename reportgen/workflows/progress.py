"""Tells the user what long work is doing. Steps are INFO messages on the "reportgen" logger."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("reportgen")

_QUIET_SECONDS = 3


class _Teller(logging.Handler):
    """Silent for short work. After that, the step under way and each later one is a line on stderr."""

    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self._is_quiet = True
        self._untold: str | None = None

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if self._is_quiet and record.levelno == logging.INFO and "compil" not in message.lower():
            self._untold = message
        else:
            _tell(message)

    def speak_up(self) -> None:
        self.acquire()
        try:
            self._is_quiet = False
            if self._untold:
                _tell(self._untold)
        finally:
            self.release()


def _tell(message: str) -> None:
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
    timer = threading.Timer(_QUIET_SECONDS, teller.speak_up)
    try:
        timer.start()
        yield
    finally:
        timer.cancel()
        log.removeHandler(teller)
        log.setLevel(logging.NOTSET)
        log.propagate = propagated
