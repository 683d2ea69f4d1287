"""What the rows settle that a model alone leaves open: the order of its columns, and the meaning of its score."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.data.frames import as_frame
from reportgen.data.targets import as_finite, as_series, find_output
from reportgen.data.use import Use
from reportgen.errors import InputError
from reportgen.models.expectations import schema
from reportgen.models.given import ColumnOfPredictions, GivenPredictions
from reportgen.models.layers import unwrap
from reportgen.models.model import Model
from reportgen.models.names import columns_taken, entrance, fitted_columns
from reportgen.models.scores import REGRESSION, ScoreMeaning, meaning_of, two_labels, why_no_estimate

_PLAIN_USE = Use()


def interpret(
    fitted: Any,
    X: Any,
    y: Any = None,
    *,
    use: Use = _PLAIN_USE,
    output: Any = None,
    training_columns: Sequence[Hashable] = (),
    meaning: ScoreMeaning | None = None,
    reviewed_columns: Sequence[Hashable] = (),
) -> Model:
    """The model as it is used, with its columns in their training order and, unless that is given, its score's meaning.

    `y` shows that meaning. So does the adverse side: "high" and "low" speak of a number, and 0 and 1 of a class.
    """
    make: Callable[[ScoreMeaning | None], Model]
    if fitted is None:
        if use.predictions is None:
            raise InputError("There is no model. Pass one, or name the column that holds its predictions.")
        if use.offset is not None:
            raise InputError("An offset needs the model itself. Give predictions that include it, and leave it out.")
        as_finite(as_frame(X)[use.predictions], "predictions")
        make = partial(GivenPredictions, ColumnOfPredictions(use.predictions), X)
        use = use.only("adverse")  # given predictions are in natural units
    else:
        make = partial(
            Model, fitted, _own_columns(fitted, X, use, training_columns), y=y, reviewed_columns=reviewed_columns
        )
    model = make(meaning)
    if meaning is None:
        _require_offset(model, y, use)
        meaning = _meaning(model.in_use(use, X), X, y, use, output)
        model = model if meaning is None else make(meaning)
    return model.in_use(use, X)


def _require_offset(model: Model, y: Any, use: Use) -> None:
    """Without it, predictions for one unit of exposure would be set against totals. With weights, y may be a rate."""
    is_undeclared = use.offset is None and use.exposure is None and use.weights is None
    if y is not None and is_undeclared and model.layers.adapter.needs_offset(model.layers.estimator):
        raise InputError(
            "The model was fitted with an offset or an exposure, so its predictions cannot be judged without it. "
            "Name its column with exposure= or offset= (--exposure or --offset)."
        )


def _own_columns(fitted: Any, X: Any, use: Use, training_columns: Sequence[Hashable]) -> Any:
    """For a model that does not know its columns' names, those of X that can be its inputs, in order."""
    first = entrance(unwrap(fitted))
    given = column_names(X)
    if fitted_columns(first)[0] is not None or not given:
        return X
    width = columns_taken(first, as_frame(X))[1]
    if width is None:  # it may read any column, but neither its own predictions nor what is added to them
        inputs = [name for name in given if name not in (use.predictions, use.offset)]
        return X if inputs == given else X[inputs]
    without_roles = ([name for name in order if name not in use.names()] for order in (training_columns, given))
    for order in (list(training_columns), next(without_roles), given, next(without_roles)):
        if len(order) == width and set(order) <= set(given):
            return X if order == given else X[order]
    return X


def _meaning(model: Model, X: Any, y: Any, use: Use, output: Any) -> ScoreMeaning | None:
    """None if the model's own word stands."""
    is_amount = use.adverse in ("high", "low") or use.exposure is not None or use.target_transform is not None
    if is_amount and model.hidden_classes and model.hidden_classes.could_be_amounts:
        return REGRESSION
    estimand = model.objective.estimand
    one_score = not model.lists_classes and (len(model.outputs) == 1 or estimand == "probability")
    if not one_score or estimand not in ("probability", "log-odds", "unknown"):
        return None
    as_regression = None if model.task == "regression" else REGRESSION
    if is_amount and (y is None or use.exposure is not None or use.target_transform is not None):
        return as_regression
    if y is None and use.adverse is None:
        return None
    rows = model.rows(X)
    if y is None:
        scores = model.predict(rows)[:, -1]
        is_classifier = estimand == "log-odds" or not ((scores < 0) | (scores > 1)).any()
        is_digit = str(use.adverse) in ("0", "1")
        if model.is_given and is_classifier:
            return ScoreMeaning((1 - int(use.adverse), int(use.adverse)) if is_digit else ("other", use.adverse))
        return ScoreMeaning((0, 1), estimand == "log-odds") if is_classifier and is_digit else None
    targets = as_series(y, len(rows))
    known = targets.notna().to_numpy()
    if (labels := two_labels(targets[known])) is None:
        return as_regression
    scores = model.predict(rows)[:, -1]
    known = known & np.isfinite(scores)
    names_a_class = use.adverse in labels and not ((scores < 0) | (scores > 1)).any()
    if is_amount and not names_a_class:  # an adverse side does not make points an estimate of the target
        reason = why_no_estimate(scores[known], targets[known], labels)
        return ScoreMeaning(unjudged=reason) if reason else as_regression
    named = use.adverse if output is None else output
    if model.is_given and named is not None and find_output(named, labels, "binary") == 0:
        # A column of predictions is of the explained class, whichever that is.
        flipped = meaning_of(scores[known], targets[known] == labels[0], (False, True), None, log_odds=False)
        return replace(flipped, classes=labels[::-1]) if flipped.classes else flipped
    return meaning_of(scores[known], targets[known], labels, named, estimand == "log-odds")


def column_names(X: Any) -> list[Hashable]:
    return list(getattr(X, "columns", ()))


def with_training_levels(model: Model, X: Any, X_train: Any) -> Any:
    """A model that does not record its levels reads a category's codes, which must then be those of training."""
    if model.is_given or not (isinstance(X, pd.DataFrame) and isinstance(X_train, pd.DataFrame)):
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
    order = words.listed(map(words.visible, map(str, model.columns[: len(model.feed.dtypes)])), 8)
    return [f"The model does not know its columns' names, so it was given them by position: {order}."]


def meaning_note(model: Model) -> list[str]:
    if model.hidden_classes:
        classes = words.listed((f"“{words.class_name(label)}”" for label in model.outputs), 8)
        return [f"The model does not say what it predicts. By its results, it is a classifier of {classes}."]
    if model.task != "binary" or not (model.gives_log_odds or model.meaning):
        return []
    scale = "log-odds" if model.gives_log_odds else "probability"
    return [f"The model's score is read as the {scale} of “{words.class_name(model.outputs[1])}”."]
