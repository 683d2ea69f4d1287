"""The first step of the baseline model: a table of any columns becomes the numbers that a forest takes."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from reportgen.data.limits import MAX_LEVELS
from reportgen.errors import InputError
from reportgen.models.schema import Expected

CALENDAR_PARTS = ("year", "month", "day", "day_of_week", "hour")
LARGEST = 1e30  # trees take single precision, and refuse infinity


class TableEncoder(TransformerMixin, BaseEstimator):
    """Numbers pass through, dates are expanded into parts and text is coded. Missing stays a value of its own."""

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        self.n_features_in_ = X.shape[1]
        self.codings_ = [_coding(column, X) for _, column in X.items()]
        return self

    def transform(self, X: pd.DataFrame) -> NDArray[np.float32]:
        encoded = np.empty((len(X), len(self.column_sources())), dtype=np.float32, order="F")
        outputs = (
            output
            for name, coding in zip(self.feature_names_in_, self.codings_, strict=True)
            for output in coding.encode(X[name])
        )
        for position, output in enumerate(outputs):
            encoded[:, position] = output
        return encoded

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        pairs = zip(self.feature_names_in_, self.codings_, strict=True)
        return np.array([f"{name}{suffix}" for name, coding in pairs for suffix in coding.suffixes], dtype=object)

    def column_sources(self) -> NDArray[np.intp]:
        """For each output column, the position of its input column."""
        return np.repeat(np.arange(self.n_features_in_), [len(coding.suffixes) for coding in self.codings_])

    def expected_columns(self) -> dict[Hashable, Expected]:
        return {name: coding.expected for name, coding in zip(self.feature_names_in_, self.codings_, strict=True)}


@dataclass(frozen=True)
class _Number:
    expected: Expected
    suffixes = ("",)

    def encode(self, column: pd.Series) -> Iterator[NDArray[Any]]:
        if column.dtype.kind == "m":
            column = column.dt.total_seconds()
        yield column.to_numpy(dtype=float, na_value=np.nan).clip(-LARGEST, LARGEST)


@dataclass(frozen=True)
class _Date:
    origin: pd.Timestamp  # counting from a date nearby keeps minutes apart in single precision
    parts: tuple[str, ...]
    expected = Expected("date")

    @property
    def suffixes(self) -> tuple[str, ...]:
        return tuple(f" ({part})" for part in ("elapsed", *self.parts))

    def encode(self, column: pd.Series) -> Iterator[NDArray[Any]]:
        dates = _wall_clock(column)
        yield ((dates - self.origin) / np.timedelta64(1, "D")).to_numpy()
        for part in self.parts:
            yield getattr(dates, part).to_numpy()


@dataclass(frozen=True)
class _Levels:
    """A level that training never saw is coded NaN, which a tree sends the way that most rows went."""

    levels: pd.Index
    missing_code: float
    ordered: bool
    suffixes = ("",)

    @property
    def expected(self) -> Expected:
        return Expected("text", tuple(self.levels.tolist()), self.ordered)

    def encode(self, column: pd.Series) -> Iterator[NDArray[Any]]:
        rows, distinct = pd.factorize(column)
        codes = self.levels.get_indexer(distinct.astype(object))
        yield np.append(np.where(codes < 0, np.nan, codes), self.missing_code)[rows]


def _coding(column: pd.Series, table: pd.DataFrame) -> _Number | _Date | _Levels:
    if column.dtype.kind in "biufm":
        return _Number(Expected("boolean" if column.dtype.kind == "b" else "number"))
    if column.dtype.kind == "M":
        dates = _wall_clock(column)
        parts = tuple(part for part in CALENDAR_PARTS if _is_news(getattr(dates, part), table))
        return _Date(dates.min() if dates.notna().any() else pd.Timestamp("2000-01-01"), parts)
    distinct = pd.factorize(column, sort=True)[1]
    if len(distinct) > MAX_LEVELS:
        raise InputError(
            f"Column {column.name!r} has {len(distinct):,} different values, and the limit is {MAX_LEVELS:,}. "
            "Leave it out with --drop."
        )
    ordered = isinstance(column.dtype, pd.CategoricalDtype) and bool(column.dtype.ordered)
    return _Levels(distinct.astype(object), -1.0 if column.hasnans else np.nan, ordered)


def _is_news(part: pd.Index, table: pd.DataFrame) -> bool:
    """A part that the table already has, such as the weekday, is left to that column, which then gets the credit."""
    codes = pd.factorize(part)[0]
    # Codes follow the order of first appearance, so two spellings of one thing get the same codes.
    alike = (other for _, other in table.items() if np.array_equal(pd.factorize(other.iloc[:500])[0], codes[:500]))
    has_twin = any(other.dtype.kind != "M" and np.array_equal(pd.factorize(other)[0], codes) for other in alike)
    return bool(codes.max() > 0) and not (has_twin and len(codes) >= 50)  # among few rows, twins arise by chance


def _wall_clock(column: pd.Series) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(column).tz_localize(None)
