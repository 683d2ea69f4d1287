"""The classes of a statsmodels model. It keeps them only as text, in the names of its outcome's columns."""

import re
from typing import Any

import numpy as np
import pandas as pd

_LEVEL_IN_NAME = re.compile(r"(?P<factor>[^\[(]+|.+?\))\[(?P<level>.*)\]", re.DOTALL)


def binomial_classes(model: Any) -> tuple[Any, ...]:
    """Those of a formula's text or boolean outcome. Its first level is the success, and so comes last here."""
    names = model.data.ynames or _names_from_formula(model)
    if isinstance(names, str) or len(names) != 2 or not _are_levels(names):
        return ()
    return _labels(model, names)[::-1]


def multinomial_classes(model: Any) -> tuple[Any, ...]:
    return _labels(model, [str(name) for _, name in sorted(model._ynames_map.items())])


def has_two_outcomes(model: Any) -> bool:
    """False for a model of proportions. Once its data is removed, that can only be told from the targets."""
    return model.endog is None or bool(np.isin(model.endog, (0, 1)).all())


def _names_from_formula(model: Any) -> Any:
    """Removing a model's data loses the names, but leaves the frame that a formula read."""
    if not hasattr(model, "formula"):
        return []
    from statsmodels.genmod.generalized_linear_model import GLM

    return GLM.from_formula(f"{model.formula.partition('~')[0]} ~ 1", model.data.frame).data.ynames


def _are_levels(names: list[Any]) -> bool:
    matches = [_LEVEL_IN_NAME.fullmatch(str(name)) for name in names]
    return all(matches) and len({match["factor"] for match in matches if match}) == 1


def _labels(model: Any, names: list[str]) -> tuple[Any, ...]:
    outcome = model.data.orig_endog
    if _are_levels(names):
        factor = _LEVEL_IN_NAME.sub(r"\g<factor>", names[0])
        names = [name[len(factor) + 1 : -1] for name in names]
        frame = getattr(model.data, "frame", {})
        words = (word for groups in re.findall(r"""["'`](.+?)["'`]|(\w+)""", factor) for word in groups)
        outcome = next((frame[word] for word in words if word in frame), None)
    values = [] if outcome is None else pd.unique(np.asarray(outcome, object).ravel())
    by_text = {str(value): value for value in values}
    if all(name in by_text for name in names):
        return tuple(by_text[name] for name in names)
    if set(names) == {"False", "True"}:
        return tuple(name == "True" for name in names)
    return tuple(map(int, names) if all(re.fullmatch(r"-?\d+", name) for name in names) else names)
