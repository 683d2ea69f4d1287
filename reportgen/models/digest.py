"""A hash of what a model is, whatever file it was kept in and however many threads it runs on."""

import hashlib
import inspect
import json
from functools import partial
from types import MethodType
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.model_selection._search import BaseSearchCV
from sklearn.tree._tree import Tree

from reportgen.models.description import RUN_SETTINGS
from reportgen.models.frames import library_of
from reportgen.models.layers import booster_library
from reportgen.models.model import Model
from reportgen.models.readers import catboost_trees, lightgbm_trees, xgboost_trees

# What these packages' objects do follows from their state. Anyone else's code could do anything.
_KNOWN_PACKAGES = ("sklearn", "numpy", "scipy", "reportgen")
_IGNORED = RUN_SETTINGS | {"n_threads"}


def fingerprint(model: Model, rows: pd.DataFrame) -> str:
    """SHA-256, in hex. The rows count only for a model that holds the user's own code, through its predictions."""
    digest = _Digest()
    digest.add(model.fitted)
    # A booster's own file keeps no labels but 0, 1, 2 and so on.
    digest.add(None if model.outputs == tuple(range(len(model.outputs))) else model.outputs)
    if digest.met_unknown_code:
        digest.add(model.predict(rows).astype(np.float32))
    return digest.sha.hexdigest()


class _Digest:
    def __init__(self) -> None:
        self.sha = hashlib.sha256()
        self.met_unknown_code = False
        self._open: set[int] = set()

    def add(self, thing: Any) -> None:
        if isinstance(thing, np.generic):
            thing = thing.item()
        if thing is None or isinstance(thing, str | bytes | int | float | slice | range | np.dtype):
            self.sha.update(f"{thing!r};".encode())
        elif isinstance(thing, np.ndarray) and thing.dtype.kind in "biufM":
            self.add(f"{thing.dtype.kind}{thing.shape}")
            self.sha.update(np.ascontiguousarray(thing).tobytes())
        elif id(thing) not in self._open:  # an object may refer back to its owner
            self._open.add(id(thing))
            parts = self._parts(thing)
            self.add(len(parts))
            for part in parts:
                self.add(part)
            self._open.remove(id(thing))

    def _parts(self, thing: Any) -> list[Any]:
        if library := booster_library(thing):
            self.met_unknown_code |= library_of(thing) != library
            return [library, _booster_state(library, thing)]
        match thing:
            case list() | tuple() | pd.Index():
                return list(thing)
            case dict():
                return sorted(thing.items(), key=lambda item: str(item[0]))
            case set() | frozenset():
                return sorted(thing, key=str)
            case np.ndarray():
                # Field by field: the padding between a record's fields holds whatever was in memory.
                return [thing[name] for name in thing.dtype.names] if thing.dtype.names else thing.ravel().tolist()
            case pd.Series() | pd.DataFrame():
                return [*thing.axes, thing.to_numpy()]
            case Tree():
                state = thing.__getstate__()
                return [state["nodes"], state["values"]]
            case BaseSearchCV():
                return [thing.best_estimator_]
            case MethodType():
                return [thing.__self__, thing.__func__]
            case partial():
                return [thing.func, thing.args, thing.keywords]
            case np.ufunc():
                return [thing.__name__]
            case _ if sparse.issparse(thing):
                return list(sparse.find(thing))
        if inspect.isroutine(thing) or isinstance(thing, type):
            package = (getattr(thing, "__module__", None) or "").partition(".")[0]
            self.met_unknown_code |= package not in _KNOWN_PACKAGES and not isinstance(thing, type)
            return [thing.__name__]
        known = library_of(thing) in _KNOWN_PACKAGES
        self.met_unknown_code |= not known
        state = getattr(thing, "__dict__", {}) if known or isinstance(thing, BaseEstimator) else {}
        kept = {name: value for name, value in state.items() if name not in _IGNORED and (known or name[0] != "_")}
        return [type(thing).__name__, kept]


def _booster_state(library: str, model: Any) -> str:
    """What the library's own file holds, without the settings and notes of the training run."""
    if library == "lightgbm":
        booster = lightgbm_trees.booster_of(model)
        header, trees = lightgbm_trees.parse(booster.model_to_string())
        state: list[Any] = [header.get("objective"), "average_output" in header, header["feature_names"], trees]
        state.append(booster.pandas_categorical or None)
    elif library == "catboost":
        state = [catboost_trees.exported(model) | {"model_info": None}, catboost_trees.loss_of(model)]
        state.append(model.get_metadata().get("binclass_probability_threshold"))
    else:
        learner = xgboost_trees.learner_of(model)
        forest, weights = xgboost_trees.forest_of(learner)
        if "trees" in forest:
            count = xgboost_trees.trees_in_use(model, forest)
            forest = {name: forest[name][:count] for name in ("trees", "tree_info")} | {"cats": forest.get("cats")}
        state = [forest, weights, learner["objective"]["name"], learner["learner_model_param"]["base_score"]]
        state += [learner["feature_names"], float(getattr(model, "missing", np.nan))]
    return json.dumps(state, sort_keys=True, default=str)
