"""Pairs a model with the rows under review and its training rows, which settle what the model alone leaves open."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.arrays import Ints
from reportgen.explainer import Explainer
from reportgen.explainer.targets import as_series, check_same_order
from reportgen.host.rows import Rows, gather
from reportgen.models import Model, schema
from reportgen.models.layers import unwrap
from reportgen.models.names import entrance, fitted_columns
from reportgen.models.scores import REGRESSION, ScoreMeaning, meaning_of, two_labels

_FEWEST_ROWS_TO_START_FROM = 30
_MOST_ROWS_TO_START_FROM = 50_000


@dataclass(frozen=True, eq=False)
class Scored:
    explainer: Explainer
    rows: Rows
    train: Rows | None
    unjudged: str | None = None  # why the predictions cannot be set against the targets, if they cannot
    notes: tuple[str, ...] = ()  # for the first page


def score(
    model: Any,
    X: Any,
    y: Any,
    *,
    X_train: Any,
    y_train: Any,
    output: Any,
    weights: Hashable | None,
    row_numbers: Ints | None,
) -> Scored:
    """`model` is the user's object, or a `Model` that `interpret` has made of it."""
    check_same_order(X, y)
    check_same_order(X_train, y_train, "X_train", "y_train")
    if not isinstance(model, Model):
        model = interpret(model, X, y, output=output, training_columns=column_names(X_train))
    if model.unjudged:
        y, y_train = (targets if _is_one_number_each(targets) else None for targets in (y, y_train))
    X = _with_training_levels(model, X, X_train)
    explainer = Explainer(model, X, output)
    rows = gather(explainer, X, y, weights=weights, numbers=row_numbers)
    train = None if X_train is None else gather(explainer, X_train, y_train, weights=weights, y_name="y_train")
    explainer = _starting_from_real_rows(explainer, rows, train)
    return Scored(explainer, rows, train, model.unjudged, tuple(_notes(explainer)))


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
    model = Model(fitted, X, meaning)
    one_score = not model.lists_classes and (len(model.outputs) == 1 or model.objective.estimand == "probability")
    if meaning or not one_score or model.objective.estimand not in ("probability", "log-odds", "unknown"):
        return model
    if adverse in ("high", "low"):
        return Model(fitted, X, REGRESSION) if model.task != "regression" else model
    if y is None:
        return _as_adverse_shows(model, X) if str(adverse) in ("0", "1") else model
    rows = model.rows(X)
    targets = as_series(y, model, 0, len(rows))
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
    return Model(model.fitted, X, ScoreMeaning((0, 1), log_odds)) if is_classifier else model


def column_names(X: Any) -> list[Hashable]:
    return list(getattr(X, "columns", ()))


def _is_one_number_each(targets: Any) -> bool:
    """A survival model's targets may be pairs or records instead."""
    return np.ndim(targets) == 1 and np.asarray(targets).dtype.kind in "iufb"


def _with_training_levels(model: Model, X: Any, X_train: Any) -> Any:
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


def _starting_from_real_rows(explainer: Explainer, rows: Rows, train: Rows | None) -> Explainer:
    for group, kind in ((train, "training rows"), (rows, "rows under review")):
        if group is not None and len(group.X) >= _FEWEST_ROWS_TO_START_FROM:
            chosen = np.sort(np.random.default_rng(0).permutation(len(group.X))[:_MOST_ROWS_TO_START_FROM])
            whole = len(chosen) == len(group.X)
            return explainer.starting_from(
                group.X if whole else group.X.iloc[chosen],
                group.weights[chosen],
                f"the {kind}" if whole else f"a sample of {len(chosen):,} {kind}",
                are_training_rows=group is train,
            )
    return explainer


def _notes(explainer: Explainer) -> list[str]:
    model, notes = explainer.model, []
    names, width = fitted_columns(entrance(model.layers))
    if names is None and (width or 0) > 1 and model.columns != tuple(range(len(model.columns))):
        order = words.listed(map(words.visible, map(str, model.columns)), 8)
        notes.append(f"The model does not know its columns' names, so it was given them by position: {order}.")
    if model.task == "binary" and (model.gives_log_odds or model.meaning):
        scale = "log-odds" if model.gives_log_odds else "probability"
        notes.append(f"The model's score is read as the {scale} of “{words.class_name(model.outputs[1])}”.")
    if explainer.unsteadiness:
        notes.append(str(explainer.unsteadiness))
    if model.description.parameters is None:
        notes.append("The model's settings could not be read, so they are not recorded.")
    return notes
