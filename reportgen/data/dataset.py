"""The rows under review and the training rows, with their columns' roles. It knows nothing of any model."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Floats, Ints
from reportgen.data.column import Column, Entities
from reportgen.data.frames import text_of
from reportgen.data.targets import as_weights
from reportgen.data.use import Use
from reportgen.errors import InputError, quoted, suggest
from reportgen.estimation.design import Design
from reportgen.kinds import read_moments, storage_of

_PLAIN_USE = Use()


@dataclass(frozen=True, eq=False)
class Rows:
    """Held-out or training rows. The user's index is gone: in its place stands each row's position as given."""

    frame: pd.DataFrame
    y: pd.Series | None
    design: Design
    set_aside: int  # rows with no target, or no weight or exposure

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        y: pd.Series | None,
        use: Use = _PLAIN_USE,
        *,
        numbers: Sequence[int] | Ints | None = None,
        y_name: str = "y",
    ) -> Self:
        """Training rows need not carry the columns with roles. `numbers` are the rows' positions in a larger table."""
        index = pd.RangeIndex(len(frame)) if numbers is None else pd.Index(numbers)
        frame = frame.set_axis(index)
        y = None if y is None else y.set_axis(index)
        kept = np.ones(len(frame), bool) if y is None else y.notna().to_numpy(copy=True)
        if not kept.any():
            raise InputError(f"{y_name} is empty in every row. Give the targets, or leave {y_name} out.")
        if y is not None and use.exposure is not None and use.exposure not in frame:
            raise InputError(
                f"{y_name} is a total over the exposure in {use.exposure!r}, so its rows need that column."
            )
        weights = _amounts(frame, use.weights, kept, "weights")
        exposure = _amounts(frame, use.exposure, kept, "exposure")
        weights = weights * exposure
        kept &= weights > 0
        if not kept.all():
            frame = frame[kept]
            y = None if y is None else y[kept]
        design = Design(
            read_only(weights[kept]),
            read_only(entity_codes(frame[use.entity])) if _has(frame, use.entity) else None,
            read_only(exposure[kept]) if _has(frame, use.exposure) else None,
        )
        return cls(frame, y, design, int((~kept).sum()))

    @property
    def weights(self) -> Floats:
        return self.design.weights


def _has(frame: pd.DataFrame, name: Hashable | None) -> bool:
    return name is not None and name in frame


def _amounts(frame: pd.DataFrame, name: Hashable | None, kept: Bools, role: str) -> Floats:
    amounts = np.ones(len(frame))
    if _has(frame, name):
        amounts[kept] = as_weights(frame[name][kept], int(kept.sum()), f"{role} in {name!r}")
    return amounts


def entity_codes(names: pd.Series) -> Ints:
    """A row that names no entity is one of its own."""
    codes, known = pd.factorize(names)
    unnamed = codes < 0
    codes[unnamed] = len(known) + np.arange(unnamed.sum())
    return codes


class Described(Protocol):
    """What the owner says of a column."""

    @property
    def label(self) -> str | None: ...
    @property
    def unit(self) -> str: ...
    @property
    def identifier(self) -> bool | None: ...
    @property
    def levels(self) -> Mapping[str, str]: ...
    @property
    def is_scale(self) -> bool: ...


@dataclass(frozen=True, eq=False)
class Dataset:
    rows: Rows
    train: Rows | None = None
    use: Use = _PLAIN_USE
    described: Mapping[str, Described] = field(default_factory=dict)
    target_name: str | None = None
    _columns: dict[Hashable, Column] = field(default_factory=dict, init=False)

    def column(self, name: Hashable) -> Column:
        if name not in self._columns:
            require(self.rows.frame, name, "An option")
            self._columns[name] = self._make_column(name, lambda values: values)
        return self._columns[name]

    @cached_property
    def time(self) -> Column | None:
        return None if self.use.time is None else self._make_column(self.use.time, as_times)

    def columns_with_stand_ins(self) -> list[Hashable]:
        """Those for which a stand-in such as "level 1" has been given so far."""
        return [name for name, column in self._columns.items() if column.gave_stand_in]

    @cached_property
    def _entities(self) -> Entities | None:
        if self.use.entity is None:
            return None
        sides = [side for side in (self.rows, self.train) if side is not None and self.use.entity in side.frame]
        codes = entity_codes(pd.concat([side.frame[self.use.entity].astype(object) for side in sides]))
        return Entities(codes[: len(self.rows.frame)], codes[len(self.rows.frame) :] if len(sides) > 1 else None)

    def _make_column(self, name: Hashable, convert: Callable[[pd.Series], pd.Series]) -> Column:
        described = self.described.get(str(name))
        identifier = described.identifier if described else None
        if identifier is None and name == self.use.time:
            identifier = False
        elif identifier is None and name == self.use.entity and name not in self.use.compared:
            identifier = True
        return Column(
            name,
            convert(self.rows.frame[name]),
            convert(self.train.frame[name]) if self.train and name in self.train.frame.columns else None,
            label=described.label if described else None,
            unit=described.unit if described else "",
            identifier=identifier,
            levels=described.levels if described else None,
            is_scale=name == self.use.time or bool(described and described.is_scale),
            entities=None if name == self.use.entity else self._entities,
            is_entity=name == self.use.entity,
            grouped=name in self.use.compared,
        )


def require(frame: pd.DataFrame, name: Hashable, role: str) -> None:
    if not isinstance(name, Hashable):
        raise InputError(f"{role} takes the name of a column of X, not its values. Add them to X as a column.")
    if name not in frame.columns:
        raise InputError(f"{role} names the column {name!r}, which is not in the data. {suggest(name, frame.columns)}")


def as_times(values: pd.Series) -> pd.Series:
    """Dates or numbers. A model may take its dates as text, so ISO dates are accepted too."""
    storage = storage_of(values)
    if storage.kind != "category":
        return storage.plain(values) if storage.kind == "date" else values
    times = read_moments(text_of(values)).dt.tz_localize(None)
    if (unread := times.isna() & values.notna()).any():
        raise InputError(
            f"The time column {values.name!r} must hold dates or numbers, not {quoted(values[unread].unique(), 3)}. "
            "Convert it with pandas.to_datetime, into a column of its own if the model takes the text."
        )
    return times


def read_only(array: Any) -> Any:
    """Plugins share arrays, so none may write to one."""
    view = array.view()
    view.flags.writeable = False
    return view
