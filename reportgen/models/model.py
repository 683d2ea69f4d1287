"""The user's model behind one calling convention."""

import logging
from collections.abc import Callable, Hashable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from reportgen.arrays import Floats, Ints
from reportgen.data.frames import Feed, as_frame, is_one_column, library_of
from reportgen.data.outcome import Task
from reportgen.data.use import Use
from reportgen.errors import InputError, quoted
from reportgen.metrics import decided
from reportgen.models.adapters import Adapter, adapter_for
from reportgen.models.calling import decision_rule, known_classes, objective_of, predicts_labels, several_targets
from reportgen.models.description import describe
from reportgen.models.features import cause_of, refusal
from reportgen.models.hidden_classes import HiddenClasses, find_classes
from reportgen.models.layers import members, only_passes_on, unpack, unwrap
from reportgen.models.links import INVERSES, transforms_by_logs
from reportgen.models.names import (
    check_width,
    entrance,
    fitted_columns,
    is_numbered,
    match_columns,
    missing_columns,
    takes_one_column_of_text,
)
from reportgen.models.objective import Objective, name_of_score, why_unjudged
from reportgen.models.offset import Offset
from reportgen.models.quiet import quietly
from reportgen.models.scores import ScoreMeaning

_TRIAL_ROWS = 32
_ROUNDING = 1e-5

log = logging.getLogger("reportgen")


class Model:
    """A fitted estimator, pipeline, booster or plain function, which is never changed.

    Give `X` as the user gave it: the model is handed its rows in the same kind of container. `meaning` says how to
    read a model that lists no classes, and `y` helps to name those that a model hides. `reviewed_columns` are
    those of a stored report, which may include some that the model does not read.
    """

    columns: tuple[Hashable, ...]  # the user's names, in the model's order
    knows_names: bool  # if not, it takes its columns by position
    outputs: tuple[Any, ...]  # class labels, or the positions of the targets
    task: Task
    positive: int | None = None  # the position of a binary model's positive class
    threshold: float | None = None  # its cut-off on that class's probability
    offset: Offset | None = None
    target_transform: str | None = None  # which is undone
    is_given = False  # whether there is no model, only a column of its predictions

    def __init__(
        self,
        fitted: Any,
        X: Any,
        meaning: ScoreMeaning | None = None,
        y: Any = None,
        reviewed_columns: Sequence[Hashable] = (),
    ) -> None:
        self.layers = unwrap(fitted)
        self.fitted = fitted = unpack(fitted)[0]
        if isinstance(fitted, type) or not _can_predict(fitted):
            raise InputError(
                f"The model is a {type(fitted).__name__}, which has no predict method to call. "
                "Pass a fitted estimator, a booster, or a function of the rows."
            )
        self._adapter = adapter_for(fitted)
        self.objective = self._objective()
        self.description = describe(self.layers, self.objective)
        frame = as_frame(X)
        self.columns, self.knows_names = match_columns(self.layers, frame)
        if reviewed_columns and {*self.columns} <= {*reviewed_columns} <= {*frame.columns}:
            self.columns = tuple(reviewed_columns)
        self._labels = pd.Index(self.columns)
        rows = frame if frame.columns.equals(self._labels) else self.rows(X)
        first = entrance(self.layers)
        series = takes_one_column_of_text(first) or (is_one_column(X) and fitted_columns(first)[1] is None)
        self.feed = Feed.like(X, rows, named=self.knows_names, series=series)
        if len(self.layers.outline) == 1 and library_of(fitted) == "sklearn" and not members(fitted):
            self.feed = replace(self.feed, is_lenient=True)

        self.meaning = meaning
        self.unjudged = meaning.unjudged if meaning else why_unjudged(self.objective)
        self._classes = () if meaning else known_classes(self.layers)
        self._predicts_labels = bool(self._classes) and predicts_labels(self.layers)
        self._gives_scores = not self._predicts_labels or self._adapter.gives_probabilities(fitted)
        self.hidden_classes = self._find_classes(rows, y) if self._adapter.hides_classes and not meaning else None
        if hidden := self.hidden_classes:
            self._classes, self._gives_scores = hidden.labels, hidden.has_probabilities
            self._predicts_labels = not hidden.has_probabilities
        self.lists_classes = bool(self._classes)
        self.gives_log_odds = self.lists_classes and self.objective.estimand == "log-odds"
        trial = self._numbers(rows.iloc[:_TRIAL_ROWS])
        if meaning is None and not self.layers.steps:
            self._check_predictions(rows)
        if not self.lists_classes:
            meaning = meaning or ScoreMeaning(self._unnamed_classes(trial))
            self._classes, self.gives_log_odds = meaning.classes, meaning.log_odds
        self.outputs = self._classes or tuple(range(trial.shape[1]))
        self.task = "regression" if not self._classes else "binary" if len(self._classes) == 2 else "multiclass"
        if self._classes:
            self._check_probabilities(trial)
        if self.task == "binary":
            self.positive, cut = decision_rule(self.layers, self._classes, default=0.0 if self.gives_log_odds else 0.5)
            self.threshold = float(expit(cut)) if self.gives_log_odds and cut is not None else cut

    @property
    def score_name(self) -> str | None:
        """What to call a prediction that is not in the target's units."""
        if not self.unjudged:
            return None
        return "score" if self.meaning else name_of_score(self.objective)

    @property
    def tree_word(self) -> str:
        return self.layers.adapter.tree_word

    @property
    def n_targets(self) -> int:
        return len(self.outputs) if self.task == "regression" else 1

    @property
    def is_fitted_in_logs(self) -> bool:
        transformers = (getattr(wrapper, "transformer_", None) for wrapper in self.layers.wrappers)
        return self.target_transform is not None or any(map(transforms_by_logs, transformers))

    def in_use(self, use: Use, X: Any) -> Self:
        """The same model, called with its offset and giving natural units."""
        if use.offset is None and use.target_transform is None:
            return self
        if use.target_transform and self.task != "regression":
            raise InputError("target_transform is for a model of amounts, and this is a classifier. Leave it out.")
        model = copy(self)
        if use.target_transform:
            model.target_transform = use.target_transform
            model.objective = replace(self.objective, power=None)
        if use.offset is not None:
            model.offset = Offset.of(use, as_frame(X))
            if model.offset.constant is None:
                model.columns = tuple(dict.fromkeys([*self.columns, model.offset.input_name]))
                model._labels = pd.Index(model.columns)
            model._check_offset(self.rows(X).iloc[:_TRIAL_ROWS])
        return model

    def with_own_names(self, X: Any) -> pd.DataFrame:
        """All the columns of X. If it does not name the model's, as an array does not, they get the model's names."""
        inputs, frame = self.rows(X), self._with_offset_input(as_frame(X))
        return frame if set(self.columns) <= set(frame.columns) else inputs

    def rows(self, X: Any) -> pd.DataFrame:
        """The model's columns of X, in its order, with a RangeIndex. Arrays are matched by position."""
        frame = self._with_offset_input(as_frame(X))
        if frame.columns.equals(self._labels):
            return frame
        positions = frame.columns.get_indexer(self._labels)
        if (positions >= 0).all() and not isinstance(X, np.ndarray):
            return frame.take(positions, axis=1)
        if is_numbered(frame) or (not self.knows_names and self.columns == tuple(range(len(self.columns)))):
            check_width(frame, len(self.columns))
            return frame.set_axis(self._labels, axis=1)
        raise missing_columns(self._labels[positions < 0].tolist(), frame.columns.difference(self._labels).tolist())

    def for_many_calls(self, rows: pd.DataFrame) -> pd.DataFrame:
        """In the types that the model takes quickest."""
        return self._adapter.for_many_calls(self.fitted, rows) if self.feed.container == "pandas" else rows

    def predict(self, rows: pd.DataFrame) -> Floats:
        """Rows by outputs: predictions, or the probability of each class."""
        numbers = self._numbers(rows)
        if self.gives_log_odds:
            numbers = expit(numbers[:, -1:]) if self.task == "binary" else softmax(numbers, axis=1)
        if self.target_transform:
            with np.errstate(over="ignore"):
                return INVERSES[self.target_transform](numbers)
        if self.task == "regression":
            return numbers
        if numbers.shape[1] == 1:
            return np.hstack([1 - numbers, numbers])
        # Scores of one class against the rest need not add up. Sums that differ by rounding alone are left as they are.
        totals = numbers.sum(axis=1, keepdims=True)
        return np.divide(numbers, totals, out=numbers, where=(np.abs(totals - 1) > _ROUNDING) & (totals > 0))

    def has_probabilities(self, rows: pd.DataFrame) -> bool:
        """False for a classifier that only names a class, whose ones and zeros are no claim of certainty."""
        if self.task == "regression" or not self._gives_scores:
            return False
        parts = (rows.iloc[:_TRIAL_ROWS], rows)
        return hasattr(self.fitted, "predict_proba") or any(
            not np.isin(self.predict(part), (0, 1)).all() for part in parts
        )

    def decide(self, rows: pd.DataFrame) -> Ints:
        """The position in `outputs` of the class that the model decides on, by its own rule."""
        if self._predicts_labels and self.offset is None:
            return self._decisions(rows)
        return decided(self.predict(rows), self.positive, self.threshold)

    def _decisions(self, rows: pd.DataFrame) -> Ints:
        decide = self._adapter.predict if self.hidden_classes else self._adapter.decide
        labels = np.asarray(self._call(partial(decide, self.fitted), rows))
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
        if not self._gives_scores:
            return np.eye(len(self._classes))[self._decisions(rows)]
        if self.offset is None:
            result = self._call(partial(self._adapter.predict, self.fitted), rows)
        else:
            amounts = rows[self.offset.input_name] if self.offset.constant is None else self.offset.constant
            result = self._offset_by(rows, amounts)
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

    def _with_offset_input(self, frame: pd.DataFrame) -> pd.DataFrame:
        if self.offset is None or self.offset.input_name in frame.columns:
            return frame
        if self.offset.constant is not None:
            self.offset.check(frame)
            return frame
        amounts = pd.Series(self.offset.amounts(frame), frame.index, name=self.offset.input_name)
        return pd.concat([frame, amounts], axis=1)

    def _offset_by(self, rows: pd.DataFrame, amounts: Any) -> Any:
        def predict(data: Any) -> Any:
            for step in self.layers.steps:
                data = step.transform(data)
            offsets = np.broadcast_to(np.asarray(amounts, float), len(rows)).copy()
            return self.layers.adapter.predict_with_offset(self.layers.estimator, data, offsets)

        return self._call(predict, rows.iloc[:, : len(self.feed.dtypes)])

    def _check_offset(self, rows: pd.DataFrame) -> None:
        assert self.offset is not None
        cure = "Pass a function that applies the offset itself, and leave offset out."
        if self.task == "multiclass" or self.n_targets > 1 or not all(map(only_passes_on, self.layers.wrappers)):
            raise InputError(f"An offset is for a model of one amount or two classes, bare or in a pipeline. {cure}")
        try:
            lower, higher = (np.asarray(self._offset_by(rows, amount), float) for amount in (0, 1))
        except InputError as error:
            raise InputError(f"The model takes no offset ({cause_of(error.__cause__ or error)}). {cure}") from error
        if np.array_equal(lower, higher):
            raise InputError(f"The model takes no notice of an offset. {cure}")
        if self.offset.exposure is not None and not np.allclose(higher, np.exp(1) * lower, rtol=1e-4):
            raise InputError(
                "An offset together with exposure needs a model with a log link, such as a Poisson or Tweedie one. "
                "Give only one of the two."
            )

    def _call(self, method: Callable[[Any], Any], rows: pd.DataFrame) -> Any:
        try:
            # A threaded forest adds its trees up in any order. The last bit then moves, and with it ties and ranks.
            with quietly(), joblib.parallel_config(backend="sequential"):
                return method(self.feed(rows))
        except (MemoryError, InputError):
            raise
        except Exception as error:
            raise refusal(error, rows) from error

    def _check_predictions(self, rows: pd.DataFrame) -> None:
        if type(self.layers.adapter).check_predictions is not Adapter.check_predictions:
            self._call(partial(self.layers.adapter.check_predictions, self.layers.estimator), rows)

    def _objective(self) -> Objective:
        try:
            return objective_of(self.layers)
        except Exception as error:  # it is read from the libraries' own records, which any release may change
            log.warning("The model's objective could not be read: %r", error)
            return Objective()

    def _find_classes(self, rows: pd.DataFrame, y: Any) -> HiddenClasses | None:
        results = self._call(partial(self._adapter.predict, self.fitted), rows)
        return find_classes(results, y, self._adapter.held_estimators(self.fitted))

    def _unnamed_classes(self, trial: Floats) -> tuple[int, ...]:
        """Classes 0, 1, 2 and so on, for a model that does not list any but gives probabilities."""
        if hasattr(self.fitted, "predict_proba") and self._adapter.gives_probabilities(self.fitted):
            return tuple(range(max(trial.shape[1], 2)))
        # A library's regressor is taken at its word, unless that library has no other class for a classifier.
        is_regressor = hasattr(self.fitted, "fit") and self.objective.name != "binomial"
        if trial.shape[1] == 1 and self.objective.estimand == "probability" and not is_regressor:
            return (0, 1)
        shares = trial.shape[1] > 1 and (trial >= 0).all() and np.allclose(trial.sum(axis=1), 1)
        return tuple(range(trial.shape[1])) if shares and not hasattr(self.fitted, "predict") else ()

    def _check_probabilities(self, trial: Floats) -> None:
        if len(self._classes) == 1:
            raise InputError(f"The classifier knows only the class {quoted(self._classes)}. Fit it on two or more.")
        if trial.shape[1] != len(self._classes) and (self.task, trial.shape[1]) != ("binary", 1):
            raise several_targets()
        if not self.gives_log_odds and (np.abs(trial - 0.5) > 0.5 + 1e-6).any():
            raise InputError(
                "The classifier's predict_proba gives scores outside 0 to 1. "
                "Pass a function that turns them into a column of probabilities for each class."
            )


def _can_predict(fitted: Any) -> bool:
    has_own_way = type(adapter_for(fitted)).predict is not Adapter.predict
    return has_own_way or callable(fitted) or hasattr(fitted, "predict") or hasattr(fitted, "predict_proba")
