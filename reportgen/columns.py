"""One of the user's columns as a report speaks of it, with the privacy rules built in."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.arrays import Floats
from reportgen.errors import InputError
from reportgen.limits import MAX_LEVELS
from reportgen.models.frames import dense
from reportgen.privacy import FEWEST_ROWS, WITHHELD, is_identifier, is_private

MISSING = "missing"
OTHER = "all others"
RARE = "(a rare level)"
_MOST_TOLD_APART = 100
_EPOCH = pd.Timestamp(0)
_DAY = pd.Timedelta(days=1)


class Column:
    """`values` are those of the rows under review, and `train` those of the training rows, or None."""

    def __init__(
        self,
        name: Hashable,
        values: pd.Series,
        train: pd.Series | None = None,
        *,
        label: str | None = None,
        unit: str = "",
        identifier: bool | None = None,
    ) -> None:
        self.name = name
        self.label = words.visible(label or (name if isinstance(name, str) and name else f"column {name!r}"))
        self.unit = unit
        self._values, self._train, self._declared = values, train, identifier
        code = type_code(values.dtype)
        self.kind: Literal["number", "date", "category"] = (
            "number" if code in "iuf" else "date" if code == "M" else "category"
        )

    @property
    def values(self) -> pd.Series:
        return dense(self._values)

    @property
    def train(self) -> pd.Series | None:
        return None if self._train is None else dense(self._train)

    @property
    def title(self) -> str:
        """The label with its unit, for an axis or a heading."""
        return f"{self.label} ({self.unit})" if self.unit else self.label

    @cached_property
    def identifier(self) -> bool:
        """Whether it tells rows apart, as a name, an account number or a row number does."""
        return is_identifier(self.name, self._filled()) if self._declared is None else self._declared

    @cached_property
    def private(self) -> bool:
        """Whether its values are withheld. Do not chart a private column or name rows by it."""
        return is_private(self.name, self._filled(), self.identifier) if self._declared is None else self._declared

    @property
    def counts(self) -> pd.Series:
        """How many of the rows under review have each value, the commonest first. Missing is left out."""
        return self._counts.copy(deep=False)

    @cached_property
    def _counts(self) -> pd.Series:
        counts = self.values.value_counts()
        if self.kind == "category" and len(counts) > MAX_LEVELS:
            raise InputError(f"{self.name!r} has {len(counts):,} levels, and the limit is {MAX_LEVELS:,}.")
        return counts[counts > 0]

    def show(self, value: Any) -> str:
        """A value as the user would write it. Private values and levels of fewer than five rows are not given away."""
        if pd.isna(value):
            return MISSING
        if self.private:
            return WITHHELD
        if self.kind == "category" and value not in self._common:
            return RARE
        return self.spell(value)

    def spell(self, value: Any) -> str:
        """A value with no regard to privacy: for one that the owner wrote, or for a page about that very row."""
        if pd.isna(value):
            return MISSING
        if self.kind == "date":
            return f"{pd.Timestamp(value):%Y-%m-%d %H:%M}".removesuffix(" 00:00")
        if self.kind == "number" and np.isfinite(value) and abs(value) < 1e15:
            if value == round(value) or abs(value) >= 1000:
                return f"{value + 0:{'' if self._holds_years else ','}.0f}".replace("-", "−")
            text = words.number(value, 4)
            return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text
        if self.kind == "number":
            return words.number(value)
        text = words.visible(str(value))
        return f"“{text}”" if text in (MISSING, OTHER) or not text.strip() else text

    def shortened(self, texts: Sequence[str], longest: int) -> list[str]:
        """Values that `show` gave, cut to length so that none could be taken for another of the column's levels."""
        levels = map(self.show, self.counts.index[:_MOST_TOLD_APART]) if self.kind == "category" else ()
        everyone = list(dict.fromkeys([*levels, *texts]))
        cut = dict(zip(everyone, words.shortened(everyone, longest), strict=True))
        return [cut[text] for text in texts]

    def numbers(self, values: pd.Series | None = None) -> Floats:
        """As floats, NaN where missing: dates as days since 1970, levels by their rank in `counts` (unknown: -1)."""
        values = self.values if values is None else dense(values)
        if self.kind == "number":
            return values.to_numpy(float, na_value=np.nan)
        if self.kind == "date":
            moments = pd.to_datetime(values)
            moments = moments.astype("datetime64[us]" if moments.dt.tz is None else "datetime64[us, UTC]")
            return ((moments.dt.tz_localize(None) - _EPOCH.as_unit("us")) / _DAY).to_numpy(float, na_value=np.nan)
        codes, levels = pd.factorize(values)
        ranks = self.counts.index.astype(object).get_indexer(pd.Index(levels).astype(object))
        return np.append(ranks, np.nan)[codes]

    def from_number(self, number: float) -> Any:
        """The value of a numeric or date column that `numbers` turns into this one."""
        if self.kind == "number":
            return number
        moment, zone = pd.Timestamp(round(number * 86_400), unit="s"), self._values.dt.tz
        return moment if zone is None else moment.tz_localize("UTC").tz_convert(zone)

    def groups(self, most: int = 6) -> pd.Series:
        """Each row's group, as an ordered category of labels: levels, or ranges of about equal size.

        Small groups are pooled as "all others". If that pool is itself under five rows, its rows are in no group.
        """
        numbers = self.numbers()
        filled = numbers[~np.isnan(numbers)]
        if self.private or not len(filled):
            names, codes = ["filled in"], np.zeros(len(numbers), np.intp)
        elif self.kind == "category":
            names = [self.show(level) for level in self.counts.index[self.counts.to_numpy() >= FEWEST_ROWS][:most]]
            codes = np.nan_to_num(numbers).astype(np.intp)
        else:
            few = len(self.counts) <= most
            tops = np.unique(filled if few else np.quantile(filled, np.arange(1, most + 1) / most, method="lower"))
            bottoms = [filled.min(), *(filled[filled > top].min() for top in tops[:-1])]
            names = [self._span(float(bottom), top) for bottom, top in zip(bottoms, tops, strict=True)]
            codes = np.searchsorted(tops, numbers)
        labels = np.array([*names, OTHER, MISSING], dtype=object)
        grouped = pd.Series(labels[np.where(np.isnan(numbers), -1, np.minimum(codes, len(names)))], self._values.index)
        sizes = grouped.value_counts()
        grouped = grouped.mask(grouped.isin(sizes.index[sizes < FEWEST_ROWS]), OTHER)
        sizes = grouped.value_counts()
        kept = [label for label in dict.fromkeys(labels) if sizes.get(label, 0) >= FEWEST_ROWS]
        return grouped.where(grouped.isin(kept)).astype(pd.CategoricalDtype(kept, ordered=True))

    def _span(self, bottom: float, top: float) -> str:
        return " to ".join(dict.fromkeys(self.spell(self.from_number(end)) for end in (bottom, top)))

    def _filled(self) -> pd.Series:
        both = self.values if self.train is None else pd.concat([self.values, self.train], ignore_index=True)
        return both.dropna()

    @cached_property
    def _common(self) -> set[Any]:
        counts = self._filled().value_counts()
        return set(counts.index[counts >= FEWEST_ROWS])

    @cached_property
    def _holds_years(self) -> bool:
        filled = self.values.dropna()
        return bool(len(filled)) and 1800 <= filled.median() <= 2100 and filled.max() <= 2200


def type_code(dtype: Any) -> str:
    """numpy's letter for the kind of value, such as "f" or "M", also when the column is sparse."""
    return getattr(dtype, "subtype", dtype).kind
