"""The user's model behind one calling convention."""

from collections.abc import Callable, Hashable
from typing import Any, Literal

import joblib
import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.errors import InputError, quoted
from reportgen.models.calling import bare_predict, decision_rule, is_bare_booster, known_classes, several_targets
from reportgen.models.description import describe
from reportgen.models.features import refusal
from reportgen.models.frames import Feed, as_frame
from reportgen.models.layers import booster_library, unwrap
from reportgen.models.names import check_width, is_numbered, match_columns, missing_columns
from reportgen.models.quiet import quietly

Task = Literal["regression", "binary", "multiclass"]

_TRIAL_ROWS = 32


class Model:
    """A fitted estimator, pipeline, booster or plain function, which is never changed.

    Give `X` as the user gave it: the model is handed its rows in the same kind of container.
    """

    columns: tuple[Hashable, ...]  # the user's names, in the model's order
    outputs: tuple[Any, ...]  # class labels, or the positions of the targets
    task: Task
    positive: int | None = None  # the position of a binary model's positive class
    threshold: float | None = None  # its cut-off on that class's probability

    def __init__(self, fitted: Any, X: Any) -> None:
        self.fitted = fitted
        self.layers = unwrap(fitted)
        if isinstance(fitted, type) or not (
            callable(fitted) or hasattr(fitted, "predict") or hasattr(fitted, "predict_proba")
        ):
            raise InputError(
                f"The model is a {type(fitted).__name__}, which has no predict method to call. "
                "Pass a fitted estimator, a booster, or a function of the rows."
            )
        self.description = describe(self.layers)
        frame = as_frame(X)
        self.columns, self._named = match_columns(self.layers, frame)
        self._labels = pd.Index(self.columns)
        rows = self.rows(X) if frame.shape[1] != len(self.columns) or self._named else frame
        self.feed = Feed.like(X, rows, named=self._named)

        self._classes = known_classes(self.layers)
        self._predicts_labels = bool(self._classes) and hasattr(fitted, "predict") and not is_bare_booster(fitted)
        trial = self._numbers(rows.iloc[:_TRIAL_ROWS])
        self._classes = self._classes or self._unnamed_classes(trial)
        self.outputs = self._classes or tuple(range(trial.shape[1]))
        self.task = "regression" if not self._classes else "binary" if len(self._classes) == 2 else "multiclass"
        if self._classes:
            self._check_probabilities(trial)
        if self.task == "binary":
            self.positive, self.threshold = decision_rule(self.layers, self._classes)

    def rows(self, X: Any) -> pd.DataFrame:
        """The model's columns of X, in its order, with a RangeIndex. Arrays are matched by position."""
        frame = as_frame(X)
        if frame.columns.equals(self._labels):
            return frame
        positions = frame.columns.get_indexer(self._labels)
        if (positions >= 0).all() and not isinstance(X, np.ndarray):
            return frame.take(positions, axis=1)
        if is_numbered(frame) or (not self._named and self.columns == tuple(range(len(self.columns)))):
            check_width(frame, len(self.columns))
            return frame.set_axis(self._labels, axis=1)
        raise missing_columns(self._labels[positions < 0].tolist(), frame.columns.difference(self._labels).tolist())

    def for_many_calls(self, rows: pd.DataFrame) -> pd.DataFrame:
        """In the types that the model takes quickest. CatBoost hashes every cell of text, but a category only once."""
        if booster_library(self.fitted) != "catboost" or self.feed.container != "pandas":
            return rows
        levelled = rows.iloc[:0, self.fitted.get_cat_feature_indices()].select_dtypes(exclude="category")
        texts = [name for name in levelled if pd.api.types.infer_dtype(rows[name], skipna=False) == "string"]
        return rows.astype(dict.fromkeys(texts, "category"))

    def predict(self, rows: pd.DataFrame) -> Floats:
        """Rows by outputs: predictions, or the probability of each class."""
        numbers = self._numbers(rows)
        return np.hstack([1 - numbers, numbers]) if self.task == "binary" and numbers.shape[1] == 1 else numbers

    def decide(self, rows: pd.DataFrame) -> Ints:
        """The position in `outputs` of the class that the model decides on, by its own rule."""
        if self._predicts_labels:
            return self._decisions(rows)
        return self.predict(rows).argmax(axis=1)

    def _decisions(self, rows: pd.DataFrame) -> Ints:
        labels = np.asarray(self._call(self.fitted.predict, rows))
        if labels.size != len(rows):
            raise several_targets()
        positions = pd.Index(self._classes).get_indexer(labels.ravel())
        if (positions < 0).any():
            # CatBoost names some classes by their text.
            positions = pd.Index(map(str, self._classes)).get_indexer(labels.ravel().astype(str))
        if (positions < 0).any():
            raise InputError(f"The model predicts labels that are not among its classes, {quoted(self._classes)}.")
        return positions

    def _numbers(self, rows: pd.DataFrame) -> Floats:
        fitted = self.fitted
        if is_bare_booster(fitted):
            result = self._call(lambda data: bare_predict(fitted, data), rows)
        elif hasattr(fitted, "predict_proba"):
            result = self._call(fitted.predict_proba, rows)
        elif self._predicts_labels:
            return np.eye(len(self._classes))[self._decisions(rows)]
        else:
            result = self._call(getattr(fitted, "predict", fitted), rows)
        try:
            numbers = np.array(result, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The model must return numbers ({error}). For classes, return a column of probabilities for each."
            ) from error
        if numbers.ndim not in (1, 2) or len(numbers) != len(rows):
            raise InputError(
                f"The model returned a result of shape {numbers.shape} for {len(rows):,} rows. "
                "It must return one number, or one row of numbers, for each row."
            )
        return numbers.reshape(len(rows), -1)

    def _call(self, method: Callable[[Any], Any], rows: pd.DataFrame) -> Any:
        try:
            # A threaded forest adds its trees up in any order. The last bit then moves, and with it ties and ranks.
            with quietly(), joblib.parallel_config(backend="sequential"):
                return method(self.feed(rows))
        except MemoryError:
            raise
        except Exception as error:
            raise refusal(error, rows) from error

    def _unnamed_classes(self, trial: Floats) -> tuple[int, ...]:
        """Classes 0, 1, 2 and so on, for a model that does not list any but gives probabilities."""
        if hasattr(self.fitted, "predict_proba"):
            return tuple(range(max(trial.shape[1], 2)))
        shares = trial.shape[1] > 1 and (trial >= 0).all() and np.allclose(trial.sum(axis=1), 1)
        return tuple(range(trial.shape[1])) if shares and not hasattr(self.fitted, "predict") else ()

    def _check_probabilities(self, trial: Floats) -> None:
        if len(self._classes) == 1:
            raise InputError(f"The classifier knows only the class {quoted(self._classes)}. Fit it on two or more.")
        if trial.shape[1] != len(self._classes) and (self.task, trial.shape[1]) != ("binary", 1):
            raise several_targets()
        if (np.abs(trial - 0.5) > 0.5 + 1e-6).any():
            raise InputError(
                "The classifier's predict_proba gives scores outside 0 to 1, as it does with a raw or custom "
                "objective. Pass a function that turns them into a column of probabilities for each class."
            )
