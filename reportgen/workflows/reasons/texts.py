"""What a person is told when a column counts against them, by the side of the reference on which their value lies."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.errors import InputError
from reportgen.explainer import Explainer
from reportgen.host.config import ColumnSettings
from reportgen.kinds import Storage, storage_of

LOW, NEITHER, HIGH = SIDES = range(3)

_ROWS_FOR_SLOPE = 100
_SIDE_OF_CHANGE = {"down": LOW, "up": HIGH}


@dataclass(frozen=True, eq=False)
class Middle:
    """Where a column's low values end and its high ones begin."""

    scale: Storage | pd.Index  # the latter for levels that have an order
    point: float
    mean: float  # it settles the side of a value that is on the point

    def sides(self, values: pd.Series) -> Ints:
        numbers = _numbers(values, self.scale)
        excess = np.where(numbers == self.point, numbers - self.mean, numbers - self.point)
        return np.select([excess > 0, excess < 0], [HIGH, LOW], NEITHER)


@dataclass(frozen=True, eq=False)
class ColumnTexts:
    settings: ColumnSettings
    label: str
    middle: Middle | None  # None if it has no texts, or no sides
    adverse_side: int | None  # the one that should count against a person, by the owner's `direction`

    def sides(self, values: pd.Series) -> Ints:
        return np.full(len(values), NEITHER) if self.middle is None else self.middle.sides(values)

    def text(self, side: int, advised: int | None = None) -> str | None:
        """None if the owner has no words that fit, so that the label has to do.

        `advised` is the side toward which a recourse moves the value. Nobody is told "too low" and also to go lower.
        """
        own = {LOW: self.settings.reason_low, HIGH: self.settings.reason_high}.get(side)
        if own and side == _SIDE_OF_CHANGE.get(self.settings.change or ""):
            return None
        if side == advised and (own or side == self.adverse_side):
            return None
        return own or (self.settings.reason if self.adverse_side in (None, side) else None)

    @property
    def has_text(self) -> bool:
        return any(map(self.text, SIDES))

    @property
    def has_one_text_for_two_sides(self) -> bool:
        settings = self.settings
        is_code = settings.levels and not settings.direction
        return self.middle is not None and not (is_code or settings.reason_high or settings.reason_low)


def column_texts(
    explainer: Explainer, name: Hashable, settings: ColumnSettings, group: pd.DataFrame, sign: int
) -> ColumnTexts:
    """`group` holds the reference group's rows. `sign` is 1 if a higher prediction is the worse one."""
    has_text = settings.reason or settings.reason_high or settings.reason_low
    middle = _middle(explainer, name, settings, group, sign) if has_text else None
    adverse_side = None if middle is None else adverse_side_of(settings, sign)
    return ColumnTexts(settings, settings.label or str(name), middle, adverse_side)


def adverse_side_of(settings: ColumnSettings, sign: int) -> int | None:
    if settings.direction is None:
        return None
    return HIGH if (settings.direction == "up") == (sign > 0) else LOW


def _middle(
    explainer: Explainer, name: Hashable, settings: ColumnSettings, group: pd.DataFrame, sign: int
) -> Middle | None:
    """The median. A value between that and the mean is high by one and low by the other, so there the model decides."""
    values = group[name].dropna()
    if not len(values):
        return None
    scale = _scale(values)
    if scale is None:
        if settings.reason_high or settings.reason_low:
            raise InputError(f"The values of {name!r} have no order, so none is high or low. Give it one `reason`.")
        return None
    numbers = _numbers(values, scale)
    values, numbers = values[np.isfinite(numbers)], np.sort(numbers[np.isfinite(numbers)])
    if not len(values):
        return None
    median, mean = numbers[len(numbers) // 2], float(np.clip(numbers.mean(), numbers[0], numbers[-1]))
    low, high = sorted([median, mean])
    # The model is asked only about values that occur.
    in_order = values.iloc[np.argsort(_numbers(values, scale), kind="stable")]
    ends = in_order.iloc[[np.searchsorted(numbers, low, "right") - 1, np.searchsorted(numbers, high)]]
    rise = sign * np.diff(explainer.ice(group.head(_ROWS_FOR_SLOPE), name, ends)).mean()
    return Middle(scale, low if rise > 0 else high if rise < 0 else median, mean)


def _scale(values: pd.Series) -> Storage | pd.Index | None:
    if isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered:
        return values.cat.categories
    storage = storage_of(values)
    return storage if storage.kind != "category" or values.dtype.kind in "iufb" else None


def _numbers(values: pd.Series, scale: Storage | pd.Index) -> Floats:
    if isinstance(scale, Storage):
        return scale.numbers(values)
    ranks = scale.get_indexer(pd.Index(values.astype(object)))
    return np.where(ranks < 0, np.nan, ranks)
