"""What a report says a model is."""

import inspect
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.models.frames import library_of
from reportgen.models.layers import Layers, booster_library

_LIBRARY_NAMES = {"sklearn": "scikit-learn", "xgboost": "XGBoost", "lightgbm": "LightGBM", "catboost": "CatBoost"}

# These say how and where a model was run, not what it is.
RUN_SETTINGS = frozenset(
    {"n_jobs", "nthread", "num_threads", "thread_count", "device", "task_type", "memory", "pre_dispatch"}
    | {"verbose", "verbosity", "silent", "logging_level", "allow_writing_files", "train_dir", "snapshot_file"}
)


@dataclass(frozen=True)
class Description:
    name: str  # of the final estimator
    library: str
    steps: tuple[str, ...]  # wrappers and pipeline steps, outermost first, then the final estimator
    parameters: dict[str, Any]  # the final estimator's plain settings that differ from the defaults


def describe(layers: Layers) -> Description:
    estimator = layers.estimator
    package = booster_library(estimator) or library_of(estimator)
    library = _LIBRARY_NAMES.get(package, "Python" if package in ("builtins", "functools", "__main__") else package)
    return Description(_name(estimator), library, tuple(map(_name, layers.outline)), _parameters(estimator))


def _name(part: Any) -> str:
    return part.__name__.replace("<lambda>", "function") if inspect.isroutine(part) else type(part).__name__


def _parameters(estimator: Any) -> dict[str, Any]:
    if not hasattr(estimator, "get_params"):
        return {}
    defaults = {
        name: parameter.default
        for kind in reversed(type(estimator).__mro__[:-1])
        for name, parameter in inspect.signature(kind.__init__).parameters.items()  # type: ignore[misc]
    }
    settings = {name: _plain(value) for name, value in sorted(estimator.get_params(deep=False).items())}
    return {
        name: value
        for name, value in settings.items()
        if value is not ... and name not in RUN_SETTINGS and value != _plain(defaults.get(name))
        if not name.endswith(("_file", "_filename", "_dir"))
    }


def _plain(value: Any) -> Any:
    """The value as JSON holds it, or Ellipsis if it cannot."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return ... if math.isnan(value) else str(value)
    if isinstance(value, list | tuple):
        items = [_plain(item) for item in value]
        return ... if ... in items else items
    if isinstance(value, dict):
        entries = {str(key): _plain(item) for key, item in value.items()}
        return ... if ... in entries.values() else entries
    return value if value is None or isinstance(value, bool | int | float | str) else ...
