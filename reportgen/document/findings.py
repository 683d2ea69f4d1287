"""What a plugin wants the reviewer to know."""

from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Literal, TypeAlias, get_args

Level: TypeAlias = Literal["critical", "warning", "note"]
LEVELS: tuple[Level, ...] = get_args(Level)

# What a finding can rest on, and another make untrustworthy, without either knowing the other's code.
Measurement: TypeAlias = Literal[
    "column-strength",  # how much the finding's own columns tell of the target
    "column-effects",  # what any column adds, or how it acts, given the others
    "held-out-error",
    "selection-by-group",  # how often the groups of the finding's own columns are selected
]
MEASUREMENTS: tuple[Measurement, ...] = get_args(Measurement)
# These are undermined only for the columns that the undermining finding names.
MEASURED_BY_COLUMN: frozenset[Measurement] = frozenset({"column-strength", "selection-by-group"})


@dataclass(frozen=True)
class Finding:
    """What the reviewer should know. The message names the columns, gives the evidence and says what to do."""

    code: str
    level: Level
    message: str
    features: Sequence[Hashable] = ()
    _: KW_ONLY
    evidence: str | None = None  # the name of the table or figure that shows it
    explains: Sequence[str] = ()  # codes of findings that this one replaces, if they name none but its columns
    voids: Sequence[str] = ()  # codes of findings that cannot be trusted beside this one, whatever their columns
    rests_on: Sequence[Measurement] = ()
    undermines: Sequence[Measurement] = ()  # findings that rest on these are dropped, unless they are graver
    value: float | None = None  # what was measured
    limit: float | None = None  # the limit that it passed, on the same scale

    def __post_init__(self) -> None:
        if self.level not in LEVELS:
            raise ValueError(f"A finding's level is one of {', '.join(LEVELS)}, not {self.level!r}.")
        if isinstance(self.features, str):
            raise TypeError("A finding's features are a list of column names, not one string.")
        object.__setattr__(self, "features", tuple(self.features))
        for name in ("rests_on", "undermines"):
            if not set(given := getattr(self, name)) <= set(MEASUREMENTS):
                raise ValueError(f"A finding's {name} is a list from {', '.join(MEASUREMENTS)}, not {given!r}.")
        for name in ("value", "limit"):
            if not isinstance(number := getattr(self, name), Real | None):
                raise TypeError(f"A finding's {name} is a number, not a {type(number).__name__}.")
            object.__setattr__(self, name, None if number is None else float(number))
