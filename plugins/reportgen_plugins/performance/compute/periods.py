"""One metric, period by period."""

from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from reportgen import Column, Context, metrics
from reportgen.arrays import Bools, Ints
from reportgen.columns import MISSING, OTHER
from reportgen.metrics import Metric
from reportgen.privacy import FEWEST_ROWS
from reportgen.rivalry import Answers, Benchmark
from reportgen_plugins.performance.compute import lapse, outliers
from reportgen_plugins.performance.compute.evaluation import Evaluation
from reportgen_plugins.performance.compute.lapse import Lapse

_CALENDAR = {"D": "%d %b %Y", "W": "week of %d %b %Y", "M": "%b %Y", "Q": "Q%q %Y", "Y": "%Y"}
_ROWS_PER_PERIOD = 30
_MOST_OF_THE_ERROR = 0.5
_FALSE_ALARM_CHANCE = 0.02  # shared among the periods
_MOST_RANGES = 6  # their labels are long
_FEWEST_FOR_A_TREND = 5  # periods
_STEADY = 0.8  # Kendall's tau: nine pairs of periods in ten are in order


@dataclass(frozen=True, eq=False)
class ByPeriod:
    table: pd.DataFrame  # a row for each period of five rows or more; empty without a time column
    lapse: Lapse | None = None


def measure(ctx: Context, results: Evaluation, most: int) -> ByPeriod:
    if ctx.time is None:
        return ByPeriod(pd.DataFrame())
    periods = _periods(ctx.time, int(np.clip(ctx.n_rows // _ROWS_PER_PERIOD, 2, most)))
    codes = periods.codes[results.rows.positions]
    table = _scores(ctx, results, periods.categories, codes)
    if table.empty or ctx.benchmark is None or (whole := results.benchmark) is None:
        return ByPeriod(table)
    whole = replace(whole, metric=whole.metric.per_row)
    has_one = ~np.isnan(ctx.benchmark[results.rows.positions])
    places = pd.Index(periods.categories.get_indexer(table["period"])).get_indexer(codes[has_one])
    parts = [whole.take(places == place) for place in range(len(table))]
    rivalry = pd.DataFrame([_against_benchmark(part, results.headline) for part in parts])
    table = table.join(rivalry.drop(columns="gain"))
    if ctx.time.kind == "category" or table["value"].count() < 2:  # no order, or no chart
        return ByPeriod(table)
    return ByPeriod(table, lapse.find(whole, places, table.assign(gain=rivalry["gain"])))


def _against_benchmark(part: Benchmark, headline: Metric) -> dict[str, float]:
    """Both sides' figures on the rows that have a benchmark, and the model's gain by the metric that compares them."""
    own = rival = gain = np.nan
    if part.own.design.units >= FEWEST_ROWS:
        gain = part.metric.margin(part.own.value(part.metric), part.rival.value(part.metric))
        if headline.name in part.comparable:
            own, rival = part.own.value(headline.per_row), part.rival.value(headline.per_row)
    return {"benchmark_rows": len(part.own), "benchmark": rival, "value_on_benchmark_rows": own, "gain": gain}


def _scores(ctx: Context, results: Evaluation, labels: pd.Index, codes: Ints) -> pd.DataFrame:
    """With the mean outcome and prediction."""
    metric = results.headline.per_row
    records, is_outlier = [], _outliers(results, codes)
    for code, period in enumerate(labels):
        part = results.model.take(codes == code)
        if part.design.units < FEWEST_ROWS or period in (MISSING, OTHER):
            continue
        usual = (codes == code) & ~is_outlier
        records.append(
            {
                "period": period,
                "rows": len(part),
                "metric": metric.name,
                **asdict(part.score(metric)),
                "actual": part.mean(ctx.predicts.observed(part.truth)).value,
                "predicted": part.mean(part.explained(ctx.predicts)).value,
                "is_off": _level_is_off(ctx, part, len(labels)),
                "outliers": len(part) - int(usual.sum()),
                "without_outliers": results.model.take(usual).value(metric),
            }
        )
    return pd.DataFrame(records)


def _level_is_off(ctx: Context, part: Answers, n_periods: int) -> bool:
    """For two classes, whose metric by period is mostly of ranks and so blind to this."""
    if len(ctx.predicts.classes) != 2 or not ctx.predicts.has_probabilities or len(part) < _ROWS_PER_PERIOD:
        return False
    stated = part.explained(ctx.predicts)
    surplus = part.mean(ctx.predicts.observed(part.truth) - stated)
    if_right = np.sqrt(max(part.mean(stated * (1 - stated)).value, 0) / metrics.effective_rows(part.weights))
    return abs(surplus.value) > part.reach(surplus, _FALSE_ALARM_CHANCE / 2 / n_periods) * max(surplus.error, if_right)


def worsens_steadily(ctx: Context, results: Evaluation, table: pd.DataFrame) -> bool:
    """Whether the metric does, outliers apart, until the last period's interval is clear of the first's."""
    if table.empty:
        return False
    metric, first, last = results.headline.per_row, table.iloc[0], table.iloc[-1]
    are_apart = last["low"] > first["high"] or last["high"] < first["low"]
    return bool(are_apart) and all(
        _rises_steadily(ctx, -table[column].map(lambda value: metric.margin(value, 0)))
        for column in ("value", "without_outliers")
    )


def bias_grows_steadily(ctx: Context, results: Evaluation, table: pd.DataFrame, sign: float) -> bool:
    """In the direction of `sign`, and with the error."""
    return worsens_steadily(ctx, results, table) and _rises_steadily(ctx, sign * (table["predicted"] - table["actual"]))


def _rises_steadily(ctx: Context, values: pd.Series) -> bool:
    if ctx.time is None or ctx.time.kind == "category" or len(values) < _FEWEST_FOR_A_TREND:
        return False
    steps = np.sign(values.to_numpy()[None, :] - values.to_numpy()[:, None])[np.triu_indices(len(values), 1)]
    return bool(steps.mean() >= _STEADY and values.iloc[-1] > values.iloc[0])


def _outliers(results: Evaluation, codes: np.ndarray) -> Bools:
    """The rows that hold much of all the error, and any that holds most of a full period's."""
    model, flags = results.model, np.zeros(len(codes), bool)
    if results.predicts.is_class:
        return flags
    losses = pd.Series(model.weights * results.predicts.row_losses(model.truth, model.predicted))
    by_period = losses.groupby(codes)
    flags |= (losses > _MOST_OF_THE_ERROR * by_period.transform("sum")).to_numpy()
    flags &= (by_period.transform("size") >= _ROWS_PER_PERIOD).to_numpy()
    if found := outliers.of_error(results):
        flags[found.rows] = True
    return flags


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
