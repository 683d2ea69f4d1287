"""A hash of what a model is, whatever file it was kept in and however many threads it runs on."""

import hashlib
import inspect
import logging
import math
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import MethodType
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator

from reportgen.data.frames import library_of
from reportgen.errors import InputError
from reportgen.models.adapters import Adapter, adapter_for
from reportgen.models.description import RUN_SETTINGS
from reportgen.models.layers import BaseSearchCV
from reportgen.models.model import Model
from reportgen.models.probing import take_each

log = logging.getLogger("reportgen")

# What these packages' objects do follows from their state. Anyone else's code could do anything.
_KNOWN_PACKAGES = ("sklearn", "numpy", "scipy", "reportgen")
_IGNORED = RUN_SETTINGS | {"n_threads", "_stop_words_id"}  # the last is a memory address
_FIRST_ROWS = 500
_MOST_ROWS = 20_000


@dataclass(frozen=True)
class Fingerprint:
    """SHA-256, in hex. Both are None if the model could not be hashed."""

    sha256: str | None = None
    of_format_1: str | None = None  # which took in fewer predictions
    uses_rows: bool = False


def fingerprint(model: Model, rows: pd.DataFrame) -> str | None:
    return take_fingerprint(model, rows).sha256


def take_fingerprint(model: Model, rows: pd.DataFrame) -> Fingerprint:
    """The rows count only for a model that holds the user's own code, through its predictions."""
    try:
        return _fingerprint(model, rows)
    except Exception as error:  # a model can hold anything, and a report is of use without this
        log.warning("The model could not be fingerprinted: %r", error)
        return Fingerprint()


def _fingerprint(model: Model, rows: pd.DataFrame) -> Fingerprint:
    digest = _Digest()
    digest.add(model.fitted)
    # A booster's own file keeps no labels but 0, 1, 2 and so on.
    digest.add(None if model.outputs == tuple(range(len(model.outputs))) else model.outputs)
    if not digest.met_unknown_code:
        return Fingerprint(digest.sha.hexdigest(), digest.sha.hexdigest())
    digest.add(model.predict(rows.head(_FIRST_ROWS)).astype(np.float32))
    of_format_1 = digest.sha.hexdigest()
    if len(rest := rows.iloc[_FIRST_ROWS :: math.ceil(len(rows) / _MOST_ROWS)]):
        digest.add(model.predict(rest).astype(np.float32))
    # A report also rests on rows that are made up of others' values.
    picks = np.random.RandomState(0).randint(len(rows), size=(_FIRST_ROWS, rows.shape[1]))  # numpy freezes this stream
    with suppress(InputError):
        digest.add(np.nan_to_num(model.predict(take_each(rows, picks))).astype(np.float32))
    return Fingerprint(digest.sha.hexdigest(), of_format_1, uses_rows=True)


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
            case _ if library_of(thing) == "sklearn" and hasattr(thing, "children_left"):
                state = thing.__getstate__()
                return [state["nodes"], state["values"]]
            case BaseSearchCV():
                return [getattr(thing, "best_estimator_", None)]
            case MethodType():
                return [thing.__self__, thing.__func__]
            case partial():
                return [thing.func, thing.args, thing.keywords]
            case np.ufunc():
                self.met_unknown_code |= thing.__name__.endswith("(vectorized)")
                return [thing.__name__]
            case _ if sparse.issparse(thing):
                return list(sparse.find(thing))
        if inspect.isroutine(thing) or isinstance(thing, type):
            package = (getattr(thing, "__module__", None) or "").partition(".")[0]
            self.met_unknown_code |= package not in _KNOWN_PACKAGES and not isinstance(thing, type)
            return [thing.__name__]
        adapter = adapter_for(thing)
        # A wrapper keeps the unfitted estimator that it was given, which has no say in its predictions.
        if type(adapter).state is not Adapter.state and not adapter.is_fitted(thing):
            return [adapter.package]
        if (stored := adapter.state(thing)) is not None:
            self.met_unknown_code |= library_of(thing) != adapter.package
            return [adapter.package, stored]
        known = library_of(thing) in _KNOWN_PACKAGES
        self.met_unknown_code |= not known
        state = getattr(thing, "__dict__", {}) if known or isinstance(thing, BaseEstimator) else {}
        kept = {name: value for name, value in state.items() if name not in _IGNORED and (known or name[0] != "_")}
        return [type(thing).__name__, kept]
