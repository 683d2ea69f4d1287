"""Which way is against a person, and where the cut-off lies."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

from reportgen.data.targets import find_output
from reportgen.errors import InputError, suggest
from reportgen.explainer import Explainer
from reportgen.host.config import Config
from reportgen.models import Model

_DIRECTIONS = {"high": 1, "low": -1}


def adverse_output(model: Model, adverse: Any, output: Any) -> Any:
    """The output to explain: the adverse class itself, or for a regression the target that was asked for."""
    if model.task == "regression":
        return output
    label = model.outputs[find_output(adverse, model.outputs, model.task)]
    if output is not None and model.outputs[find_output(output, model.outputs, model.task)] != label:
        raise InputError(f"The class to explain, {output!r}, is not the adverse one, {label!r}. Give only the latter.")
    return label


def adverse_sign(explainer: Explainer, adverse: Any) -> int:
    """1 if a higher prediction is the worse one, and -1 if a lower one is."""
    if explainer.task != "regression":
        return 1
    if adverse not in _DIRECTIONS:
        raise InputError(f"The model predicts numbers, so the adverse side is 'high' or 'low', not {adverse!r}.")
    return _DIRECTIONS[adverse]


def cut_off(explainer: Explainer, given: float | None) -> float | None:
    """On the scale of `explainer.predict`: the one given, or else a binary model's own."""
    if given is None:
        return explainer.outcome.cut_off
    lowest, highest = explainer.outcome.bounds
    if not math.isfinite(given) or not lowest <= given <= highest:
        takes = "a probability from 0 to 1" if explainer.outcome.is_class else "a finite number"
        raise InputError(f"The threshold must be {takes}, not {given}.")
    return float(given)


def check_reason_columns(config: Config, columns: Iterable[Hashable]) -> None:
    """A misspelt name would lose the owner's wording without a sign."""
    known = list(map(str, columns))
    for name, settings in config.columns.items():
        if settings.reason and name not in known:
            raise InputError(
                f"The configuration has a reason for a column {name!r}, which is not in the data. "
                f"{suggest(name, known)}"
            )
