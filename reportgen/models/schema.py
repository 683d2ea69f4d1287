"""What a fitted model says about the columns it was trained on."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal["number", "text", "category", "boolean", "date", "unknown"]


@dataclass(frozen=True)
class Expected:
    """One input column. A "category" must arrive with pandas' category type; "text" is any column of levels."""

    kind: Kind = "unknown"
    levels: tuple[Any, ...] = ()  # as the model knows them (text, numbers or booleans), without missing
    ordered: bool = False
    takes_missing: bool = True  # if not, a word such as NA or nan can only be a level


@dataclass(frozen=True)
class Schema:
    """`columns` is empty for a model that was fitted without names; `width` is then all that is known."""

    columns: dict[Hashable, Expected] = field(default_factory=dict)
    width: int | None = None
    classes: tuple[Any, ...] = ()  # empty for a regression
