"""Holds a plugin's adapter to the interface, so that a slip in it is named and not met later as a strange error."""

import logging
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import wraps
from inspect import getattr_static
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from reportgen.errors import InputError
from reportgen.models.adapters.loading import LoadedModel
from reportgen.models.adapters.parts import LinearPredictor, Reading
from reportgen.models.objective import Objective
from reportgen.models.schema import Expected
from reportgen.models.tree_model import Unreadable

log = logging.getLogger("reportgen")

_NEAR_ENOUGH_FOR_A_SLIP = 0.84


class _Result(NamedTuple):
    described: str
    fits: Callable[[Any], bool]
    error: type[Exception] = InputError


def _of(*kinds: type) -> Callable[[Any], bool]:
    return lambda result: isinstance(result, kinds)


def _or_none(fits: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda result: result is None or fits(result)


def _mapping(keys: type, values: type) -> Callable[[Any], bool]:
    return lambda result: (
        isinstance(result, Mapping)
        and all(isinstance(key, keys) and isinstance(value, values) for key, value in result.items())
    )


_is_list = _of(list, tuple, range, np.ndarray, pd.Index)


def _is_names_and_width(result: Any) -> bool:
    if not isinstance(result, tuple) or len(result) != 2:
        return False
    names, width = result
    return _or_none(_of(list, tuple))(names) and _or_none(_of(Integral))(width)


_NUMBERS = _Result("a prediction for each row", lambda result: hasattr(result, "__len__"))
_YES_OR_NO = _Result("True or False", _of(bool, np.bool_))
_TEXT = _Result("text", _of(str))
_RESULTS = {
    **dict.fromkeys(["predict", "predict_with_offset", "decide"], _NUMBERS),
    **dict.fromkeys(["handles", "is_fitted", "is_multilabel", "needs_offset", "recognises"], _YES_OR_NO),
    **dict.fromkeys(["gives_probabilities", "predicts_labels"], _YES_OR_NO),
    **dict.fromkeys(["name_of", "package_of", "stored_name"], _TEXT),
    **dict.fromkeys(["state", "saved_by"], _Result("text or None", _or_none(_of(str)))),
    "input_columns": _Result("a pair: a list of names or None, and their number or None", _is_names_and_width),
    "unread_columns": _Result("a set of names", _of(set, frozenset)),
    "constant_column": _Result("a position or None", _or_none(_of(Integral))),
    "column_sources": _Result("a list of positions or None", _or_none(_is_list)),
    "expected": _Result("a dict of Expected by position, or None", _or_none(_mapping(Integral, Expected))),
    "fewest_levels": _Result("a dict of numbers by name", _mapping(str, Integral)),
    "for_many_calls": _Result("a DataFrame", _of(pd.DataFrame)),
    "classes": _Result("a list of labels, which is empty for a regressor", _is_list),
    "held_estimators": _Result("a list of models", _is_list),
    "objective": _Result("an Objective", _of(Objective)),
    "decision_threshold": _Result("a number or None", _or_none(_of(Real))),
    "parameters": _Result("a dict of (value, default) by name", _mapping(str, tuple)),
    "main_settings": _Result("a dict of values by name", _mapping(str, object)),
    "read_trees": _Result("a Reading", _of(Reading), Unreadable),
    "read_linear": _Result("a LinearPredictor or None", _or_none(_of(LinearPredictor)), Unreadable),
    "load": _Result("a LoadedModel", _of(LoadedModel)),
    "lost_labels": _Result("a whole number", _of(Integral)),
}


def hold_to_interface(kind: type, interface: type) -> None:
    """Refuses a name that is nearly one of the interface's, and has each method's results checked."""
    members = vars(interface)
    # A mixin's members count as its own. Those of an adapter that it extends have been checked already.
    sources = [base for base in reversed(kind.__mro__) if base is kind or not issubclass(base, interface)]
    own = {
        name: member
        for base in sources
        for name, member in vars(base).items()
        if not name.startswith("_") and member is getattr_static(kind, name)
    }
    left_out = [name for name in members if name not in own and not name.startswith("_")]
    for name, member in own.items():
        label = f"{kind.__name__}.{name}"
        if name not in members:
            if near := get_close_matches(name.removeprefix("get_"), left_out, 1, _NEAR_ENOUGH_FOR_A_SLIP):
                raise TypeError(
                    f"{label} is not part of Adapter, so nothing would use it. Did you mean {near[0]!r}? "
                    "Start the name of a helper with an underscore."
                )
        elif not callable(default := members[name]):
            if not isinstance(member, type(default) | property):
                raise TypeError(f"{label} must be of type {type(default).__name__}, not {type(member).__name__}.")
        elif not isinstance(member, classmethod) and not callable(member):
            raise TypeError(f"{label} must be a method, not a {type(member).__name__}.")
        elif name in _RESULTS and isinstance(member, staticmethod | classmethod):
            setattr(kind, name, type(member)(_checked(member.__func__, label, _RESULTS[name])))
        elif name in _RESULTS and callable(member):
            setattr(kind, name, _checked(member, label, _RESULTS[name]))


def _checked(method: Callable[..., Any], name: str, wanted: _Result) -> Callable[..., Any]:
    @wraps(method)
    def checked(*args: Any, **kwargs: Any) -> Any:
        result = method(*args, **kwargs)
        if not wanted.fits(result):
            found = "None" if result is None else f"this {type(result).__name__}"
            message = f"The adapter's method {name} must return {wanted.described}, not {found}."
            if wanted.error is Unreadable:  # another route takes over, and may give a reason of its own
                log.warning(message)
            raise wanted.error(message)
        return result

    return checked
