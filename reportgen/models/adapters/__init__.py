"""One adapter for each model library. No other code asks which library a model comes from."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import pluggy

from reportgen.data.frames import library_of
from reportgen.errors import InputError
from reportgen.models.adapters.base import Adapter
from reportgen.models.adapters.catboost import CatBoost
from reportgen.models.adapters.glum import Glum
from reportgen.models.adapters.lightgbm import LightGBM
from reportgen.models.adapters.mlflow import MLflow
from reportgen.models.adapters.optbinning import BinningProcess, Scorecard
from reportgen.models.adapters.scikit_learn import ScikitLearn
from reportgen.models.adapters.statsmodels import Statsmodels
from reportgen.models.adapters.xgboost import XGBoost

__all__ = ["Adapter", "adapter_for", "all_adapters", "using"]

log = logging.getLogger("reportgen")

PROJECT = "reportgen"
_ADAPTERS_ONLY = f"{PROJECT}.adapters"  # the entry-point group of plugins that add nothing else
_PLAIN = Adapter()
# No plugin is imported for the sake of these packages' own objects.
_SPOKEN_FOR = {
    *(kind.package for kind in (XGBoost, LightGBM, CatBoost, ScikitLearn, MLflow)),
    "builtins",
    "functools",
    "numpy",
    "scipy",
    "pandas",
    PROJECT,
}
_given: ContextVar[tuple[Adapter, ...]] = ContextVar("adapters", default=())


def adapter_for(estimator: Any) -> Adapter:
    others = () if library_of(estimator) in _SPOKEN_FOR else _from_plugins()
    return next((adapter for adapter in (*others, *_BUILT_IN) if adapter.handles(estimator)), _PLAIN)


# Most libraries extend scikit-learn's classes, so they are asked before it.
_BUILT_IN = (
    CatBoost(),  # before XGBoost, which takes any JSON file for its own
    XGBoost(),
    LightGBM(),
    Statsmodels(),
    Glum(),
    BinningProcess(),
    Scorecard(adapter_for),
    ScikitLearn(),
    MLflow(),
)


def all_adapters() -> Iterator[Adapter]:
    """Plugins are imported only if the caller goes on past the built-in ones."""
    yield from _BUILT_IN
    yield from _from_plugins()


@contextmanager
def using(*plugins: Any) -> Iterator[None]:
    """Within the block, these plugins' adapters come before the installed ones."""
    token = _given.set((*(adapter for plugin in plugins for adapter in _adapters_of(plugin)), *_given.get()))
    try:
        yield
    finally:
        _given.reset(token)


def _from_plugins() -> tuple[Adapter, ...]:
    return (*_given.get(), *_installed(tuple(sys.path)))


@cache
def _installed(search_path: tuple[str, ...]) -> list[Adapter]:
    found = []
    points = [point for point in entry_points(group=PROJECT) if not _is_ours(point)]
    points += entry_points(group=_ADAPTERS_ONLY)
    for point in sorted(points, key=lambda point: (_is_ours(point), point.name)):
        try:
            kind = point.load()
            found += _adapters_of(kind()) if hasattr(kind, "adapters") else []
        except (Exception, SystemExit) as error:  # one broken plugin must not stop the others
            log.warning("The plugin %s could not be asked for adapters: %r", point.name, error)
    return found


def _is_ours(point: EntryPoint) -> bool:
    return point.dist is not None and point.dist.name == PROJECT


def _adapters_of(plugin: Any) -> list[Adapter]:
    manager = pluggy.PluginManager(PROJECT)
    manager.register(plugin)
    results = manager.hook.adapters() if hasattr(manager.hook, "adapters") else []
    for listed in results:
        if not isinstance(listed, list | tuple) or not all(isinstance(adapter, Adapter) for adapter in listed):
            raise InputError(
                f"{type(plugin).__name__}.adapters must return a list of instances of Adapter, not {listed!r}."
            )
    return [adapter for listed in results for adapter in listed]
