"""The signed benchmark against the model, on the new rows that have both it and an outcome."""

import numpy as np

from reportgen import Monitoring, Window
from reportgen.metrics import Metric
from reportgen.rivalry import Answers, Benchmark, benchmark_of

FEWEST_OUTCOMES = 30


def benchmarks_of(monitoring: Monitoring, headline: Metric) -> dict[Window, Benchmark]:
    """The whole first, and then each period that has enough rows. Empty if the whole has too few."""
    if (whole := _in_window(monitoring, monitoring.whole, headline)) is None:
        return {}
    periods = {period: _in_window(monitoring, period, headline, whole) for period in monitoring.periods}
    return {monitoring.whole: whole} | {period: found for period, found in periods.items() if found}


def _in_window(
    monitoring: Monitoring, window: Window, headline: Metric, like: Benchmark | None = None
) -> Benchmark | None:
    rows = window.labelled
    if rows.truth is None or rows.benchmark is None or np.isfinite(rows.benchmark).sum() < FEWEST_OUTCOMES:
        return None
    model = Answers(rows.truth, rows.design, rows.predicted, rows.decided)
    found = benchmark_of(monitoring.ctx.predicts, model, rows.benchmark, headline, like)
    return found if found and np.isfinite(found.measured_lead) else None
