"""What a waiting user is told."""

import logging
import threading

from reportgen.workflows import progress

log = logging.getLogger("reportgen")


def test_a_step_that_began_in_silence_is_told_once_the_work_proves_long(monkeypatch, capsys):
    timers = []
    make_timer = threading.Timer

    def timer(_, function):
        timers.append(make_timer(3600, function))
        return timers[-1]

    monkeypatch.setattr(threading, "Timer", timer)
    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setattr(log, "level", logging.NOTSET)
    with progress.showing_progress():
        log.info("short")
        log.info("long")
        assert capsys.readouterr().err == ""
        timers[0].function()
        log.info("later")
    assert capsys.readouterr().err == "reportgen: long\nreportgen: later\n"
    assert timers[0].finished.is_set()
