"""Which way is against a person, and where the cut-off lies."""

from collections.abc import Hashable, Iterable
from typing import Any

from reportgen.data.outcome import Outcome
from reportgen.errors import InputError, suggest
from reportgen.host.config import Config
from reportgen.models import Model
from reportgen.models.outcomes import adverse_side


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
    return -1 if not outcome.is_class and outcome.adverse == "low" else 1


def check_reason_columns(config: Config, columns: Iterable[Hashable]) -> None:
    """A misspelt name would lose the owner's wording without a sign."""
    known = list(map(str, columns))
    for name, settings in config.columns.items():
        if settings.reason and name not in known:
            raise InputError(
                f"The configuration has a reason for a column {name!r}, which is not in the data. "
                f"{suggest(name, known)}"
            )
