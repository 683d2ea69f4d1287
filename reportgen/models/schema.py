"""What a fitted model says about the columns it was trained on."""

import re
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

Kind = Literal["number", "text", "category", "boolean", "date", "unknown"]

_AS_PYTHON_WRITES_NUMBERS = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?|True|False")


@dataclass(frozen=True)
class Expected:
    """One input column. A "category" must arrive with pandas' category type; "text" is any column of levels."""

    kind: Kind = "unknown"
    levels: tuple[Any, ...] = ()  # as the model knows them (text, numbers or booleans), without missing
    ordered: bool = False
    takes_missing: bool = True  # if not, a word such as NA or nan can only be a level
    # Where no levels are listed: those of some texts that the model is seen to know, and its training rows' texts.
    recognised: Callable[[Sequence[str]], Collection[str]] | None = field(default=None, compare=False, repr=False)
    in_training: Callable[[], Collection[str]] | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of_texts(cls, levels: Collection[Any]) -> "Expected":
        """For a library that keeps levels as text. Those such as "1" may have been numbers: a file must settle it."""
        may_be_numbers = all(_AS_PYTHON_WRITES_NUMBERS.fullmatch(str(level)) for level in levels)
        return cls() if may_be_numbers else cls("text", tuple(levels))


@dataclass(frozen=True)
class Schema:
    """`columns` is empty for a model that was fitted without names; `width` is then all that is known."""

    columns: dict[Hashable, Expected] = field(default_factory=dict)
    width: int | None = None
    classes: tuple[Any, ...] = ()  # empty for a regression


def with_levels(levels: Any) -> Expected:
    """A column that an encoder knows by these levels."""
    known = pd.Index(levels).dropna()
    if known.dtype.kind == "M":
        return Expected("date")
    return Expected("text", tuple(level.item() if isinstance(level, np.generic) else level for level in known))
