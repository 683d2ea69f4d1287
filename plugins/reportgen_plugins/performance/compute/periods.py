"""One metric, period by period."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from reportgen import Column, Context, shared
from reportgen.columns import MISSING, OTHER
from reportgen.metrics import Metric
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.performance.compute.answers import Answers

_CALENDAR = {"D": "%d %b %Y", "W": "from %d %b %Y", "M": "%b %Y", "Q": "Q%q %Y", "Y": "%Y"}
_ROWS_PER_PERIOD = 30
_MOST_RANGES = 6  # their labels are long


def scores(ctx: Context, model: Answers, metric: Metric, most: int) -> pd.DataFrame:
    """A row for each period of five rows or more, with the mean outcome and prediction. Empty without a time column."""
    if ctx.time is None:
        return pd.DataFrame()
    periods = _periods(ctx.time, int(np.clip(ctx.n_rows // _ROWS_PER_PERIOD, 2, most)))
    records = []
    for code, period in enumerate(periods.categories):
        rows = np.flatnonzero(periods.codes == code)
        if len(rows) < FEWEST_ROWS or period in (MISSING, OTHER):
            continue
        records.append(
            {
                "period": period,
                "rows": len(rows),
                "metric": metric.name,
                **asdict(model.take(rows).score(metric)),
                "actual": np.average(ctx.observed[rows], weights=ctx.weights[rows]),
                "predicted": np.average(shared.predictions(ctx)[rows], weights=ctx.weights[rows]),
            }
        )
    return pd.DataFrame(records)


def _periods(time: Column, most: int) -> pd.Categorical:
    """Days, weeks, months, quarters or years, whichever is the finest that fits; else ranges of equal size."""
    if time.kind == "date" and not time.private:
        moments = time.values.dt.tz_localize(None)
        for step, pattern in _CALENDAR.items():
            codes, periods = pd.factorize(moments.dt.to_period(step), sort=True)
            if 1 < len(periods) <= most:
                labels = (periods.start_time if step == "W" else periods).strftime(pattern)
                return pd.Categorical.from_codes(codes, labels)
    return time.groups(most if time.values.nunique() <= most else min(most, _MOST_RANGES)).array
