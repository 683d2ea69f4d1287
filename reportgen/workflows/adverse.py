"""Which way is against a person, and where the cut-off lies."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.data.outcome import Outcome
from reportgen.errors import InputError, suggest
from reportgen.host.config import Config
from reportgen.models import Model
from reportgen.models.outcomes import adverse_side


@dataclass(frozen=True)
class CutOff:
    value: float  # on the scale of the prediction
    sign: int  # 1 if a higher prediction is the worse one
    lets_ties_pass: bool

    @property
    def rounding(self) -> float:
        """Sums of the same points in another order differ by less."""
        return 1e-12 * abs(self.value)

    def room(self, predicted: Floats) -> Floats:
        """How far each prediction is on the good side."""
        room = self.sign * (self.value - predicted)
        return np.where(np.abs(room) <= self.rounding, 0.0, room)

    def passes(self, predicted: Floats) -> Bools:
        return self.room(predicted) >= 0 if self.lets_ties_pass else self.room(predicted) > 0

    def declines(self, predicted: Floats) -> Bools:
        return np.isfinite(predicted) & ~self.passes(predicted)


def cut_off_of(outcome: Outcome) -> CutOff | None:
    """For an outcome that explains the adverse class. None unless it has both a cut-off and an adverse side."""
    sign = adverse_sign(outcome)
    if outcome.cut_off is None or not sign:
        return None
    # A binary model's own rule gives a tie to its negative class.
    by_own_rule = outcome.is_class and not outcome.threshold_is_stated
    return CutOff(outcome.cut_off, sign, outcome.index == outcome.positive if by_own_rule else sign < 0)


def adverse_output(model: Model, adverse: Any, output: Any) -> Any:
    """The output to explain: the adverse class itself, or for a regression the target that was asked for."""
    label = adverse_side(model, adverse)
    if model.task == "regression":
        return output
    if output is not None and adverse_side(model, output) != label:
        raise InputError(f"The class to explain, {output!r}, is not the adverse one, {label!r}. Give only the latter.")
    return label


def adverse_sign(outcome: Outcome) -> int:
    """1 if a higher prediction is the worse one, −1 if a lower one is, and 0 if that was not said."""
    if outcome.adverse is None:
        return 0
    return -1 if outcome.selects_low else 1


def check_reason_columns(config: Config, columns: Iterable[Hashable]) -> None:
    """A misspelt name would lose the owner's wording without a sign."""
    known = list(map(str, columns))
    for name, settings in config.columns.items():
        if (settings.reason or settings.reason_high or settings.reason_low) and name not in known:
            raise InputError(
                f"The configuration has a reason for a column {name!r}, which is not in the data. "
                f"{suggest(name, known)}"
            )


def protected_columns(config: Config, columns: Iterable[Hashable], *, are_required: bool) -> list[Hashable]:
    """Those among `columns`. The report's configuration may name some that a file of new rows lacks."""
    known = {str(name): name for name in columns}
    for name in map(str, config.use.protected):
        if are_required and name not in known:
            raise InputError(f"The protected column {name!r} is not in the data. {suggest(name, known)}")
    return [known[name] for name in map(str, config.use.protected) if name in known]


def require_adverse(settings: Config) -> None:
    if settings.use.adverse is None:
        raise InputError("Say which outcome is bad news, with adverse: a class, or 'high' or 'low'.")
