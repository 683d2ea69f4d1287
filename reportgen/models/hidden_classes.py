"""The classes of a model that is called in one way whatever it predicts, and so lists none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import has_fractions
from reportgen.errors import InputError, quoted

_MOST_NUMBERED_CLASSES = 50  # with more different whole numbers, the target is taken for an amount


@dataclass(frozen=True)
class HiddenClasses:
    labels: tuple[Any, ...]
    has_probabilities: bool = False
    could_be_amounts: bool = False  # nothing but their being a few whole numbers makes them classes


def find_classes(results: Any, targets: Any, held: Sequence[Any]) -> HiddenClasses | None:
    """From the model's `results`, the true `targets` if any, and the estimators that it holds. None for a number."""
    table = pd.DataFrame(results).infer_objects() if np.ndim(results) in (1, 2) else pd.DataFrame()
    if table.empty:
        return None
    known = [] if targets is None or np.ndim(targets) not in (1, 2) else _distinct(np.asarray(targets).ravel())
    listed = [np.asarray(part.classes_).tolist() for part in held if hasattr(part, "classes_")]
    if table.shape[1] > 1 and _are_shares(table):
        return HiddenClasses(_of_columns(table.columns.tolist(), [*listed, known]), has_probabilities=True)
    labels = [_labels(column, known, listed, bool(held) and not listed) for _, column in table.items()]
    if table.shape[1] > 1 and any(labels):
        raise InputError(
            f"The model gives the columns {quoted(table.columns)}, of which some hold classes. "
            "Pass a function that returns only its probabilities, or the classifier inside it."
        )
    are_numbered = not listed and all(type(label) is int for label in labels[0])
    return HiddenClasses(labels[0], could_be_amounts=are_numbered) if labels[0] else None


def _labels(results: pd.Series, known: list[Any], listed: list[list[Any]], holds_regressor: bool) -> tuple[Any, ...]:
    is_number = results.dtype.kind in "iuf"
    if is_number and has_fractions(results):
        return ()
    if not is_number and pd.api.types.infer_dtype(results) not in ("string", "boolean", "categorical"):
        return ()
    given = _distinct(results)
    if own := next((classes for classes in listed if {*given} <= {*classes}), None):
        return tuple(own)
    if not is_number:
        alike = [label for label in known if isinstance(label, str) == isinstance(given[0], str)]
        return (False, True) if isinstance(given[0], bool) else tuple(_distinct([*given, *alike]))
    if holds_regressor or not all(isinstance(label, int | float) and not label % 1 for label in known):
        return ()
    labels = _distinct([*given, *known])
    return tuple(map(int, labels)) if 1 < len(labels) <= _MOST_NUMBERED_CLASSES else ()


def _are_shares(table: pd.DataFrame) -> bool:
    if not all(dtype.kind in "iuf" for dtype in table.dtypes):
        return False
    return bool((table >= 0).all(axis=None) and np.allclose(table.sum(axis=1), 1, atol=1e-3))


def _of_columns(names: list[Any], candidates: list[list[Any]]) -> tuple[Any, ...]:
    """Columns are known by a label that their names end in. Unnamed ones are in scikit-learn's order."""
    for labels in (labels for labels in candidates if len(labels) == len(names)):
        if names == [*range(len(names))]:
            return tuple(labels)
        longest_first = sorted(labels, key=lambda label: -len(str(label)))
        named = [next((label for label in longest_first if str(name).endswith(str(label))), None) for name in names]
        if {*named} == {*labels}:
            return tuple(named)
    return tuple(names)


def _distinct(values: Any) -> list[Any]:
    labels = pd.Series(values).dropna().drop_duplicates().tolist()
    return sorted(labels, key=lambda label: (isinstance(label, str), label))
