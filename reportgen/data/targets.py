"""Targets and weights as users give them, checked and turned into plain arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.errors import InputError, quoted, suggest


def as_series(y: Any, rows: int, targets: int = 1, output: int = 0, name: str = "y") -> pd.Series:
    """The one at position `output` of a model's `targets`, with a value for each row, matched by position."""
    y = y.to_pandas() if hasattr(y, "to_pandas") else y
    if np.ndim(y) not in (1, 2):
        raise InputError(f"{name} must hold a value for each row, such as a column of the table; it is {y!r:.40}.")
    if np.ndim(y) == 2:
        table = pd.DataFrame(y)
        if table.shape[1] != targets:
            raise InputError(f"{name} has {table.shape[1]} columns, but the model predicts {targets}.")
        y = table.iloc[:, output if targets > 1 else 0]
        y = y if isinstance(y.name, str) else y.rename(None)
    series = pd.Series(y).reset_index(drop=True)
    if len(series) != rows:
        raise InputError(f"{name} has {len(series):,} values for {rows:,} rows. Give one for each row, in order.")
    return series


def check_same_order(X: Any, y: Any, X_name: str = "X", y_name: str = "y") -> None:
    """Rows are matched by position. An index with the same labels in another order says that they should not be."""
    if not (isinstance(X, pd.DataFrame | pd.Series) and isinstance(y, pd.DataFrame | pd.Series)):
        return
    if len(X) == len(y) and not X.index.equals(y.index) and X.index.nlevels == y.index.nlevels:
        codes = pd.factorize(X.index.append(y.index), use_na_sentinel=False)[0].reshape(2, -1)
        if (codes[0] != codes[1]).any() and np.array_equal(*np.sort(codes)):
            raise InputError(
                f"The index of {y_name} holds the labels of {X_name} in another order, but rows are matched by "
                f"position. Pass {y_name}.loc[{X_name}.index], or {y_name}.to_numpy() if its order is right already."
            )


def as_amounts(y: pd.Series, name: str) -> Floats:
    _require_filled(y, name)
    numbers = pd.to_numeric(y.astype(object) if y.dtype.kind not in "iufb" else y, errors="coerce").to_numpy(float)
    if not np.isfinite(numbers).all():
        wrong = quoted(y[~np.isfinite(numbers)].unique(), 3)
        raise InputError(f"The model predicts numbers, but {name} holds {wrong}. Give finite numbers.")
    return numbers


def as_class_positions(y: pd.Series, classes: Sequence[Any], name: str) -> Ints:
    _require_filled(y, name)
    codes, labels = pd.factorize(y)
    position = {label: index for index, label in enumerate(classes)}
    if unknown := [label for label in labels if label not in position]:
        raise InputError(
            f"{name} holds {quoted(unknown, 5)}, but the model's classes are {quoted(classes)}. "
            "Code the labels as they were in training, or leave those rows out."
        )
    return np.array([position[label] for label in labels])[codes]


def _require_filled(y: pd.Series, name: str) -> None:
    if y.isna().any():
        raise InputError(f"{name} is empty in {y.isna().sum():,} rows. Leave those rows out.")


def as_finite(column: pd.Series, role: str) -> Floats:
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    if unusable := np.count_nonzero(~np.isfinite(numbers)):
        raise InputError(
            f"The {role} in {column.name!r} must be a finite number in every row, and in {unusable:,} it is not. "
            "Leave those rows out, or give their true values: a code such as 9999 would be taken for one."
        )
    return numbers


def as_weights(weights: Any, rows: int, name: str = "weights") -> Floats:
    numbers = pd.to_numeric(pd.Series(weights), errors="coerce").to_numpy(float, na_value=np.nan)
    if len(numbers) != rows or not (np.isfinite(numbers).all() and numbers.min() >= 0 and numbers.max() > 0):
        raise InputError(f"The {name} must be a number for each row: none empty or negative, and not all zero.")
    return numbers


def find_output(wanted: Any, outputs: Sequence[Any], task: str) -> int:
    """A label typed on a command line arrives as text, so text matches too."""
    for same in (lambda label: label == wanted, lambda label: str(label).removesuffix(".0") == str(wanted)):
        if found := [position for position, label in enumerate(outputs) if same(label)]:
            return found[0]
    kind = "target at position" if task == "regression" else "class"
    raise InputError(f"The model has no {kind} {wanted!r}. {suggest(wanted, outputs)}")
