"""A column whose levels the model knows. Cells are spelt as the model spells them; new levels stay as written."""

import re
import unicodedata
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.errors import InputError
from reportgen.files.cells.dates import ORDERS, look_like_dates, read_dates
from reportgen.files.cells.reader import Convert, Reader
from reportgen.files.cells.survey import Cells
from reportgen.files.cells.text import ABSENT, as_text, tidied
from reportgen.files.cells.written import DateColumn
from reportgen.files.read_options import ReadOptions


class LevelReader(Reader):
    def __init__(self, levels: Sequence[Any]) -> None:
        self._levels = levels
        self._exact = {str(level): level for level in levels}
        self._all_text = all(isinstance(level, str) for level in levels)

    def settle(self, shown: Collection[str]) -> Convert:
        return self.convert

    def convert(self, cells: pa.Array) -> pd.Series:
        coded = cells.dictionary_encode(null_encoding="encode")
        written = coded.dictionary.to_pylist()
        levels = [self._exact[text] if text in self._exact else self._nearest(text or "") for text in written]
        if not self._all_text:
            return pd.Series(np.array(levels, dtype=object)[coded.indices.to_numpy()], dtype=object)
        return as_text(
            cells if levels == written else pa.array(levels, cells.type, from_pandas=True).take(coded.indices)
        )

    def knows(self, text: str) -> bool:
        return text in self._exact or pd.isna(level := self._nearest(text)) or str(level) in self._exact

    def _nearest(self, text: str) -> Any:
        tidy = tidied(text)
        if tidy in self._by_tidy:
            return self._by_tidy[tidy]
        if tidy in ABSENT:
            return np.nan
        if self._code_width and tidy.isdecimal():
            return self._exact.get(tidy.zfill(self._code_width), tidy)
        return self._by_loose.get(_loose(tidy), tidy)

    @cached_property
    def _by_tidy(self) -> dict[str, Any]:
        return _unambiguous(self._levels, tidied)

    @cached_property
    def _by_loose(self) -> dict[str, Any]:
        return _unambiguous(self._levels, _loose)

    @cached_property
    def _code_width(self) -> int:
        """If all levels are digits of one width, 7 can only be 007 after a spreadsheet has dropped its zeros."""
        widths = {len(level) if level.isdecimal() else 0 for level in self._exact}
        return widths.pop() if len(widths) == 1 else 0


class DatedLevels(LevelReader):
    """Levels that are dates left as text, which the file may spell another way."""

    surveys = True

    def __init__(self, name: Hashable, levels: Sequence[str], moments: Sequence[Any], options: ReadOptions) -> None:
        super().__init__(levels)
        self._by_moment = dict(zip(moments, levels, strict=True))
        self._column = DateColumn(name, options)
        self._shapes = set(map(_shape, levels))
        self._respelt = False

    def see(self, cells: Cells) -> None:
        self._column.see(cells)
        self._respelt |= any(
            _shape(text) not in self._shapes
            for text in cells.values.drop_null()[:100].to_pylist()
            if text.strip() not in ABSENT
        )

    def settle(self, shown: Collection[str]) -> Convert:
        if not self._column.complete:
            return self.convert
        try:
            to_dates = self._column.settle(shown)
        except InputError:
            if self._respelt:
                raise
            return self.convert

        def convert(cells: pa.Array) -> pd.Series:
            codes, dates = pd.factorize(to_dates(cells), use_na_sentinel=False)
            levels = [self._by_moment.get(date) for date in dates.to_numpy("datetime64[us]")]
            known = as_text(pa.array(levels, cells.type).take(codes))
            return known.where(known.notna(), self.convert(cells))

        return convert


def level_reader(name: Hashable, levels: Sequence[Any], options: ReadOptions) -> LevelReader:
    written = pa.array([str(level) for level in levels], pa.large_string())
    if all(isinstance(level, str) and not level.isdecimal() for level in levels) and look_like_dates(written).all():
        readings = [moments for order in ORDERS if not np.isnat(moments := read_dates(written, order)).any()]
        if readings and (readings[0] == readings[-1]).all() and len(np.unique(readings[0])) == len(levels):
            return DatedLevels(name, levels, list(readings[0]), options)
    return LevelReader(levels)


def _loose(level: object) -> str:
    text = " ".join(unicodedata.normalize("NFKC", str(level)).casefold().split())
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", text)


def _shape(date: str) -> str:
    return re.sub(r"\d\d?", "9", date.strip())


def _unambiguous(levels: Iterable[Any], key: Callable[[object], str]) -> dict[str, Any]:
    groups: dict[str, list[Any]] = {}
    for level in levels:
        groups.setdefault(key(level), []).append(level)
    return {spelling: group[0] for spelling, group in groups.items() if len(group) == 1}
