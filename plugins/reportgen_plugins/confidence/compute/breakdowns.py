"""Where the doubt lies: by band, by period, by class and by group of rows."""

import numpy as np
import pandas as pd

from reportgen import Column, Context, shared, stats
from reportgen.arrays import Floats
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.confidence.compute.coverage import Assessment

_MOST_BANDS, _ROWS_PER_BAND = 5, 10
_MOST_PERIODS, _ROWS_PER_PERIOD = 8, 30
_GROUPS_PER_COLUMN = 5
_CORRELATION_ALPHA = 0.01


def by_doubt(assessment: Assessment) -> pd.DataFrame:
    """The mean error in bands of equal size, from the surest rows to the least sure."""
    doubt = assessment.rows["doubt"].to_numpy()
    bands = stats.binned(doubt, int(np.clip(len(doubt) // _ROWS_PER_BAND, 1, _MOST_BANDS)))
    return _means(assessment, bands, ["doubt", "error"]).reset_index(drop=True)


def doubt_predicts_error(assessment: Assessment) -> bool:
    """Whether Spearman's correlation between them is clearly above zero."""
    ranks = assessment.rows[["doubt", "error"]].rank()
    if ranks.nunique().min() < 2:
        return False
    covariance = assessment.estimate((ranks - ranks.mean()).prod(axis=1))
    return covariance.interval(1 - 2 * _CORRELATION_ALPHA)[0] > 0


def by_period(time: Column, assessment: Assessment) -> pd.DataFrame:
    """Coverage in periods of equal size. `at` is the middle of each, as `time.numbers()`."""
    moments = time.numbers()[assessment.rows.index]
    periods = stats.binned(moments, int(np.clip(len(moments) // _ROWS_PER_PERIOD, 1, _MOST_PERIODS)))
    table = _means(assessment, periods, ["covered"])
    return table.assign(at=pd.Series(moments).groupby(periods).median()).reset_index(drop=True)


def by_class(ctx: Context, assessment: Assessment) -> pd.DataFrame:
    """Coverage among the rows of each true class, the lowest first."""
    table = _means(assessment, ctx.truth[assessment.rows.index], ["covered", "size"])
    table.insert(0, "class", [ctx.class_names[position] for position in table.index])
    return table.sort_values("covered", kind="stable")


def by_group(ctx: Context, assessment: Assessment, most_columns: int) -> pd.DataFrame | None:
    """Every group of every column looked at, the least sure first. None if there is nothing to compare.

    `uncertainty` is the mean size of its intervals or sets, or without outcomes its mean doubt. `elsewhere` is the
    same for all other rows, and `gap` the estimate of the difference.
    """
    rows = assessment.rows
    uncertainty = rows.get("size", rows["doubt"]).to_numpy(float)
    if assessment.sets is not None:  # an empty set leaves the class open, as a set of two does
        uncertainty = np.where(uncertainty == 0, 2, uncertainty)
    leading = shared.leading(ctx, most_columns) if ctx.has_model else []
    columns = map(ctx.column, dict.fromkeys([*ctx.groups, *leading]))
    nameable = [column for column in columns if not (column.private or column.identifier)]
    tables = [table for column in nameable if len(table := _groups_of(column, assessment, uncertainty))]
    if not tables or not np.ptp(uncertainty):
        return None
    table = pd.concat(tables, ignore_index=True).round({"uncertainty": 12})
    return table.sort_values("uncertainty", ascending=False, kind="stable")


def group_members(column: Column, assessment: Assessment) -> pd.Categorical:
    """The group of each row that was measured."""
    return column.groups(_GROUPS_PER_COLUMN, assessment.rows.index.to_numpy()).array


def _groups_of(column: Column, assessment: Assessment, uncertainty: Floats) -> pd.DataFrame:
    rows = assessment.rows
    groups = group_members(column, assessment)
    codes = groups.codes
    measures = [name for name in ("spread", "doubt", "size", "open", "covered") if name in rows]
    table = _means(assessment, codes, measures)
    table = table[(table.index >= 0) & (table["rows"] <= len(rows) - FEWEST_ROWS)].copy()
    sides = [[assessment.estimate(uncertainty, is_in) for is_in in (codes == at, codes != at)] for at in table.index]
    table["uncertainty"] = [inside.value for inside, _ in sides]
    table["elsewhere"] = [outside.value for _, outside in sides]
    table["gap"] = [inside - outside for inside, outside in sides]
    if "open" in rows:
        is_open = rows["open"].to_numpy(float)
        table["open_elsewhere"] = [assessment.estimate(is_open, codes != at).value for at in table.index]
    table.insert(0, "group", groups.categories[table.index])
    table.insert(0, "feature", pd.Series([column.name] * len(table), table.index, object))
    return table


def _means(assessment: Assessment, codes: np.ndarray, names: list[str]) -> pd.DataFrame:
    """For each code with five rows or entities or more, their count and the weighted mean of the named columns."""
    distinct, places, counts = np.unique(codes, return_inverse=True, return_counts=True)
    weights = assessment.rows["weight"].to_numpy()
    totals = np.bincount(places, weights)
    means = {name: np.bincount(places, weights * assessment.rows[name].to_numpy()) / totals for name in names}
    units = np.array([assessment.design[places == place].units for place in range(len(distinct))])
    return pd.DataFrame({"rows": counts, **means}, distinct)[units >= FEWEST_ROWS].copy()
