"""What the model's columns are, and how they go together."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from reportgen import stats
from reportgen.arrays import Bools, Floats, Ints
from reportgen.data.cycles import DateReading, read_date
from reportgen.data.frames import stored_values
from reportgen.host.context import Context, memoised
from reportgen.kinds import type_code
from reportgen.shared.drivers import leading
from reportgen.shared.predicted import prediction_spread

_MOST_COMPARED = 60
_ROWS_FOR_CYCLES = 60


@memoised
def are_ordered(ctx: Context) -> Bools:
    """For each of the model's columns, whether `Column.numbers` measures it. It is quick on very wide tables."""
    types = zip(ctx.features, ctx.X.dtypes, strict=True)
    are_plain = {name: type_code(dtype) in "iuf" and str(name) not in ctx.config.columns for name, dtype in types}
    return np.array([is_plain or ctx.column(name).kind != "category" for name, is_plain in are_plain.items()])


def sparse_columns(ctx: Context) -> dict[Hashable, tuple[Floats, Ints]]:
    """For each of the model's columns that is sparse, its stored values and their rows' positions. The rest are 0."""
    return {name: stored for name, stored in zip(ctx.features, stored_values(ctx.X), strict=True) if stored}


def offset_input(ctx: Context) -> Hashable | None:
    """The one of `ctx.features` that is the model's offset, if that is explained as an input."""
    offset = ctx.scored.model.offset
    return offset.input_name if offset and offset.constant is None else None


@memoised
def date_reading(ctx: Context, name: Hashable) -> DateReading:
    """The cycles (hour, weekday, day, month) for which the model reads a column. Only a date has any.

    If its `main` is not None, `main.show(column, value)` says what matters of a value, as in "a Monday".
    """
    column = ctx.column(name)
    if column.kind != "date":
        return DateReading()
    rows = ctx.sample("cycles", _ROWS_FOR_CYCLES)

    def predict(dates: Floats) -> Floats:
        altered = ctx.X.iloc[np.tile(rows, len(dates))].reset_index(drop=True)
        altered[name] = column.from_numbers(dates.ravel())
        return ctx.explainer.predict(altered).reshape(dates.shape)

    return read_date(column, rows, ctx.weights[rows], predict, prediction_spread(ctx))


@memoised
def associations(ctx: Context) -> pd.DataFrame:
    """How nearly each pair of the leading columns says the same thing, from 0 to 1.

    Two ordered columns: the size of Spearman's correlation. Ordered and text: the correlation ratio of the ranks.
    Two text columns: Cramér's V. The last two are corrected for what so many levels would give by chance.
    """
    rows = ctx.sample("associations", 3000)
    ranked = dict.fromkeys([*leading(ctx, _MOST_COMPARED), *ctx.features])
    columns = [ctx.column(name) for name in list(ranked)[:_MOST_COMPARED]]
    columns = [column for column in columns if not column.always_new]
    numbers = pd.DataFrame({column.name: column.numbers(column.values.iloc[rows]) for column in columns})
    numbers = numbers.loc[:, numbers.nunique(dropna=False) > 1]
    is_text = np.array([ctx.column(name).kind == "category" for name in numbers], bool)
    ranks = numbers.rank()
    strength = ranks.corr(min_periods=max(5, len(rows) // 4)).abs().fillna(0).to_numpy(copy=True)
    codes = [pd.factorize(values, use_na_sentinel=False)[0] for _, values in numbers.items()]
    for text in np.flatnonzero(is_text):
        for other in range(len(is_text)):
            if not is_text[other]:
                strength[text, other] = strength[other, text] = _ratio(codes[text], ranks.iloc[:, other].to_numpy())
            elif other > text:
                strength[text, other] = strength[other, text] = stats.cramers_v(codes[text], codes[other])
    np.fill_diagonal(strength, 1)
    return pd.DataFrame(strength.clip(0, 1), numbers.columns, numbers.columns)


def _ratio(codes: Ints, ranks: Floats) -> float:
    codes, ranks = codes[~np.isnan(ranks)], ranks[~np.isnan(ranks)]
    return stats.explained_share(ranks, codes) ** 0.5 if len(ranks) >= 2 * len(np.unique(codes)) else 0.0
