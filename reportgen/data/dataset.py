"""The rows under review and the training rows, with their columns' roles. It knows nothing of any model."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.data.column import Column
from reportgen.data.frames import text_of
from reportgen.data.targets import as_weights
from reportgen.errors import InputError, quoted, suggest
from reportgen.kinds import read_moments, storage_of


@dataclass(frozen=True, eq=False)
class Rows:
    """Held-out or training rows. The user's index is gone: in its place stands each row's position as given."""

    frame: pd.DataFrame
    y: pd.Series | None
    weights: Floats
    set_aside: int  # rows with no target or no weight

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        y: pd.Series | None,
        *,
        weights: Hashable | None = None,
        numbers: Sequence[int] | Ints | None = None,
        y_name: str = "y",
    ) -> Self:
        """Training rows need not carry the `weights` column. `numbers` are the rows' positions in a larger table."""
        index = pd.RangeIndex(len(frame)) if numbers is None else pd.Index(numbers)
        frame = frame.set_axis(index)
        y = None if y is None else y.set_axis(index)
        kept = np.ones(len(frame), bool) if y is None else y.notna().to_numpy(copy=True)
        if not kept.any():
            raise InputError(f"{y_name} is empty in every row. Give the targets, or leave {y_name} out.")
        amounts = np.ones(len(frame))
        if weights is not None and weights in frame:
            amounts[kept] = as_weights(frame[weights][kept], int(kept.sum()), f"weights in {weights!r}")
            kept &= amounts > 0
        if not kept.all():
            frame, amounts = frame[kept], amounts[kept]
            y = None if y is None else y[kept]
        return cls(frame, y, read_only(amounts), int((~kept).sum()))


@dataclass(frozen=True, kw_only=True)
class Roles:
    """Columns that serve for more than, or other than, a model's input."""

    time: Hashable | None = None
    groups: tuple[Hashable, ...] = ()
    weights: Hashable | None = None
    case_label: Hashable | None = None

    def require_in(self, frame: pd.DataFrame) -> None:
        named = [("time", self.time), ("weights", self.weights), ("privacy.case_label", self.case_label)]
        for role, name in [*named, *(("groups", group) for group in self.groups)]:
            if name is not None:
                require(frame, name, role)


class Described(Protocol):
    """What the owner says of a column."""

    @property
    def label(self) -> str | None: ...
    @property
    def unit(self) -> str: ...
    @property
    def identifier(self) -> bool | None: ...


@dataclass(frozen=True, eq=False)
class Dataset:
    rows: Rows
    train: Rows | None = None
    roles: Roles = Roles()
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
        return None if self.roles.time is None else self._make_column(self.roles.time, as_times)

    def columns_with_stand_ins(self) -> list[Hashable]:
        """Those for which a stand-in such as "level 1" has been given so far."""
        return [name for name, column in self._columns.items() if column.gave_stand_in]

    def _make_column(self, name: Hashable, convert: Callable[[pd.Series], pd.Series]) -> Column:
        described = self.described.get(str(name))
        identifier = described.identifier if described else None
        return Column(
            name,
            convert(self.rows.frame[name]),
            convert(self.train.frame[name]) if self.train and name in self.train.frame.columns else None,
            label=described.label if described else None,
            unit=described.unit if described else "",
            identifier=False if name == self.roles.time and identifier is None else identifier,
            grouped=name in self.roles.groups,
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
