"""What a report says a model is."""

import logging
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline

from reportgen.models.adapters import adapter_for
from reportgen.models.layers import Layers
from reportgen.models.objective import Objective

log = logging.getLogger("reportgen")

# These say how and where a model was run, not what it is.
RUN_SETTINGS = frozenset(
    {"n_jobs", "nthread", "num_threads", "thread_count", "device", "task_type", "memory", "pre_dispatch"}
    | {"verbose", "verbosity", "silent", "logging_level", "allow_writing_files", "train_dir", "snapshot_file"}
)

_OF_ONE_KIND = (
    *(ensemble.BaggingClassifier, ensemble.BaggingRegressor, ensemble.AdaBoostClassifier, ensemble.AdaBoostRegressor),
    OneVsRestClassifier,
)


@dataclass(frozen=True)
class Description:
    name: str  # of the final estimator
    library: str
    steps: tuple[str, ...]  # wrappers and pipeline steps, outermost first, then the final estimator
    parameters: dict[str, Any] | None  # the final estimator's settings that differ from the defaults, if it tells
    objective: str | None = None


def describe(layers: Layers, objective: Objective) -> Description:
    estimator, adapter = layers.estimator, layers.adapter
    package = adapter.package_of(estimator)
    library = "Python" if package in ("builtins", "functools", "__main__") else package
    return Description(
        adapter.name_of(estimator),
        adapter.library if package == adapter.package else library,
        tuple(adapter_for(part).name_of(part) for part in layers.outline),
        _parameters(layers),
        objective.name,
    )


def main_settings(layers: Layers) -> dict[str, Any]:
    """The final estimator's size, learning rate and regularisation, also where they are the defaults."""
    try:
        settings = {name: _plain(value) for name, value in _with_members(layers.estimator).items()}
    except Exception as error:  # as for the other settings
        log.warning("The model's main settings could not be read: %r", error)
        return {}
    return {name: value for name, value in settings.items() if value is not ...}


def _with_members(estimator: Any) -> dict[str, Any]:
    """A vote or a stack adds those of each model in it, and a bag those of its first, which the others share."""
    members = dict(getattr(estimator, "named_estimators_", {}))
    if hasattr(estimator, "final_estimator_"):
        members["final"] = estimator.final_estimator_
    if isinstance(estimator, _OF_ONE_KIND):
        members["each"] = estimator.estimators_[0]
    settings = adapter_for(estimator).main_settings(estimator)
    for prefix, member in members.items():
        final = member[-1] if isinstance(member, Pipeline) else member
        settings |= {f"{prefix}: {name}": value for name, value in _with_members(final).items()}
    return settings


def _parameters(layers: Layers) -> dict[str, Any] | None:
    try:
        given = sorted(layers.adapter.parameters(layers.estimator).items())
        settings = {name: (_plain(value), _plain(default)) for name, (value, default) in given}
    except Exception as error:  # a user's own estimator can fail in any way, and the report does not need this
        log.warning("The model's settings could not be read: %r", error)
        return None
    return {
        name: value
        for name, (value, default) in settings.items()
        if value is not ... and name not in RUN_SETTINGS and value != default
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
