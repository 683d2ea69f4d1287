"""What the rows settle that a model alone leaves open: the order of its columns, and the meaning of its score."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.data.targets import as_series
from reportgen.models.expectations import schema
from reportgen.models.layers import unwrap
from reportgen.models.model import Model
from reportgen.models.names import entrance, fitted_columns
from reportgen.models.scores import REGRESSION, ScoreMeaning, meaning_of, two_labels


def interpret(
    fitted: Any,
    X: Any,
    y: Any = None,
    *,
    output: Any = None,
    training_columns: Sequence[Hashable] = (),
    meaning: ScoreMeaning | None = None,
    adverse: Any = None,
) -> Model:
    """The model, with its columns in their training order and, unless it is given, the meaning of its score.

    `y` shows that meaning. So does `adverse`: "high" and "low" speak of a number, and 0 and 1 of a class.
    """
    names, width = fitted_columns(entrance(unwrap(fitted)))
    if names is None and len(training_columns) == width and set(training_columns) <= set(column_names(X)):
        X = X[list(training_columns)]
    model = Model(fitted, X, meaning, y)
    if model.hidden_classes and model.hidden_classes.could_be_amounts and adverse in ("high", "low"):
        return Model(fitted, X, REGRESSION)
    one_score = not model.lists_classes and (len(model.outputs) == 1 or model.objective.estimand == "probability")
    if meaning or not one_score or model.objective.estimand not in ("probability", "log-odds", "unknown"):
        return model
    if adverse in ("high", "low"):
        return Model(fitted, X, REGRESSION) if model.task != "regression" else model
    if y is None:
        return _as_adverse_shows(model, X) if str(adverse) in ("0", "1") else model
    rows = model.rows(X)
    targets = as_series(y, len(rows))
    known = targets.notna().to_numpy()
    if (labels := two_labels(targets[known])) is None:
        return model if model.task == "regression" else Model(fitted, X, REGRESSION)
    scores = model.predict(rows)[:, -1]
    known = known & np.isfinite(scores)
    log_odds = model.objective.estimand == "log-odds"
    return Model(fitted, X, meaning_of(scores[known], targets[known], labels, output, log_odds))


def _as_adverse_shows(model: Model, X: Any) -> Model:
    scores = model.predict(model.rows(X))[:, -1]
    log_odds = model.objective.estimand == "log-odds"
    is_classifier = log_odds or not ((scores < 0) | (scores > 1)).any()
    return Model(model.packed, X, ScoreMeaning((0, 1), log_odds)) if is_classifier else model


def column_names(X: Any) -> list[Hashable]:
    return list(getattr(X, "columns", ()))


def with_training_levels(model: Model, X: Any, X_train: Any) -> Any:
    """A model that does not record its levels reads a category's codes, which must then be those of training."""
    if not (isinstance(X, pd.DataFrame) and isinstance(X_train, pd.DataFrame)):
        return X
    shared = [name for name in X.select_dtypes("category") if name in X_train and X_train[name].dtype == "category"]
    differing = [name for name in shared if not X[name].cat.categories.equals(X_train[name].cat.categories)]
    expected = schema(model.fitted).columns if differing else {}
    for name in differing:
        if name in expected and expected[name].kind == "category" and not expected[name].levels:
            trained = X_train[name].cat.categories
            X = X.copy()
            X[name] = X[name].cat.set_categories(trained.append(X[name].cat.categories.difference(trained)))
    return X


def by_position_note(model: Model) -> list[str]:
    """Said where the rows have names, and so could have been mistaken for one another."""
    names, width = fitted_columns(entrance(model.layers))
    if (
        names is not None
        or model.layers.signature
        or (width or 0) < 2
        or model.columns == tuple(range(len(model.columns)))
    ):
        return []
    order = words.listed(map(words.visible, map(str, model.columns)), 8)
    return [f"The model does not know its columns' names, so it was given them by position: {order}."]


def meaning_note(model: Model) -> list[str]:
    if model.hidden_classes:
        classes = words.listed((f"“{words.class_name(label)}”" for label in model.outputs), 8)
        return [f"The model does not say what it predicts. By its results, it is a classifier of {classes}."]
    if model.task != "binary" or not (model.gives_log_odds or model.meaning):
        return []
    scale = "log-odds" if model.gives_log_odds else "probability"
    return [f"The model's score is read as the {scale} of “{words.class_name(model.outputs[1])}”."]
