"""Where the doubt lies: by band, by group of rows, by class and by period."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from reportgen import Column, Context, metrics, shared, stats
from reportgen.arrays import Floats
from reportgen.columns import OTHER
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.confidence.compute import Assessment

_FEWEST_TO_JUDGE = 20
_CHANCE = 0.01
_WIDER = 1.5
_MORE_CLASSES = 0.2


def bands(found: Assessment) -> pd.DataFrame:
    """The mean error in up to five bands of equal size, from the surest rows to the least sure."""
    doubt = found.rows["doubt"].to_numpy()
    many = int(np.clip(len(doubt) // 10, 1, 5))
    table = _means(found, stats.binned(doubt, many), ["doubt", "error"])
    return table.reset_index(drop=True)


def doubt_predicts_error(found: Assessment) -> bool:
    """Whether their rank correlation is clearly above zero."""
    ranks = found.rows[["doubt", "error"]].rank()
    if ranks.nunique().min() < 2:
        return False
    return bool(ranks.corr().iloc[0, 1] * np.sqrt(len(ranks) - 1) > ndtri(1 - _CHANCE))


def by_period(time: Column, found: Assessment) -> pd.DataFrame:
    """Coverage in up to eight periods of equal size. `at` is the middle of each, as `time.numbers()`."""
    moments = time.numbers()[found.rows.index]
    periods = stats.binned(moments, int(np.clip(len(moments) // 30, 1, 8)))
    table = _means(found, periods, ["covered"])
    return table.assign(at=pd.Series(moments).groupby(periods).median()).reset_index(drop=True)


def by_class(ctx: Context, found: Assessment) -> pd.DataFrame:
    """Coverage among the rows of each true class, the lowest first."""
    table = _means(found, ctx.truth[found.rows.index], ["covered", "size"])
    table.insert(0, "class", [ctx.class_names[k] for k in table.index])
    return table.sort_values("covered", kind="stable")


@dataclass(frozen=True, eq=False)
class Groups:
    """`table` has every group of every column looked at, the least sure first."""

    table: pd.DataFrame
    standout: pd.Series | None  # a group that is much, and clearly, less sure than the other rows


def by_group(ctx: Context, found: Assessment, most_columns: int) -> Groups | None:
    """Groups are judged by the size of their intervals or sets, or without outcomes by their doubt."""
    rows, sets = found.rows, found.sets is not None
    # An empty set leaves the class open, as a set of two does.
    judged = rows["size"].replace(0, 2) if sets else rows.get("size", rows["doubt"])
    values, weights = judged.to_numpy(float), rows["weight"].to_numpy()
    shown = [name for name in ("spread", "doubt", "size", "open", "covered") if name in rows]
    tables = []
    for name in dict.fromkeys([*ctx.groups, *shared.leading(ctx, most_columns)]):
        whole = ctx.column(name)
        if whole.private or whole.identifier:
            continue
        groups = whole.groups(5, rows.index.to_numpy()).cat
        codes = groups.codes.to_numpy()
        table = _means(found, codes, shown).drop(index=-1, errors="ignore")
        table = table[table["rows"] <= len(rows) - FEWEST_ROWS]
        compared = [_against_rest(values, weights, codes == code) for code in table.index]
        table[["judged", "rest", "noise"]] = np.reshape(compared, (-1, 3))
        table.insert(0, "group", groups.categories[table.index])
        table.insert(0, "feature", pd.Series([name] * len(table), table.index, object))
        if len(table):
            tables.append(table)
    if not tables or not np.ptp(values):
        return None

    table = pd.concat(tables, ignore_index=True).round({"judged": 12})
    table = table.sort_values("judged", ascending=False, kind="stable")
    gap = table["judged"] - table["rest"]
    much = gap >= (np.maximum(_MORE_CLASSES, table["rest"] - 1) if sets else (_WIDER - 1) * table["rest"])
    clear = gap > ndtri(1 - _CHANCE / len(table)) * table["noise"]
    standouts = table[much & clear & (table["rows"] >= _FEWEST_TO_JUDGE) & (table["group"] != OTHER)]
    return Groups(table, standouts.iloc[0] if len(standouts) else None)


def _against_rest(values: Floats, weights: Floats, inside: np.ndarray) -> tuple[float, float, float]:
    own, rest = metrics.mean(values, weights * inside), metrics.mean(values, weights * ~inside)
    return own.value, rest.value, (own - rest).error


def _means(found: Assessment, codes: np.ndarray, names: list[str]) -> pd.DataFrame:
    """For each code with five rows or more, their count and the weighted mean of the named columns."""
    kinds, places, counts = np.unique(codes, return_inverse=True, return_counts=True)
    weights = found.rows["weight"].to_numpy()
    totals = np.bincount(places, weights)
    means = {name: np.bincount(places, weights * found.rows[name].to_numpy()) / totals for name in names}
    return pd.DataFrame({"rows": counts, **means}, kinds)[counts >= FEWEST_ROWS]
