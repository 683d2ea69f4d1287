"""Reads several models so that they speak of the same thing: one task, the same classes, and one explained class."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from reportgen import shared, words
from reportgen.arrays import Floats
from reportgen.data.dataset import require
from reportgen.data.frames import as_frame
from reportgen.data.targets import as_series, check_same_order
from reportgen.errors import InputError, quoted
from reportgen.host.context import Context
from reportgen.models import Model
from reportgen.models.interpretation import column_names, interpret
from reportgen.models.scores import ScoreMeaning, two_labels
from reportgen.workflows.comparison.contenders import Comparison
from reportgen.workflows.given import Given

_EVEN_CHANCE = "(an even chance)"
_TASKS = {"regression": "a number", "binary": "one of two classes", "multiclass": "one of several classes"}


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Says which model a refusal is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"With the model {name!r}: {error}") from error.__cause__ or error


def aligned(sides: Mapping[str, Given]) -> Comparison:
    """The model that says most of the outcome is read first, and the others are read in its terms."""
    not_inputs = [name for side in sides.values() for name in side.config.use.names()]
    models = {}
    for name, side in sides.items():
        with naming(name):
            models[name] = _interpreted(side, not_inputs)
    first = min(models, key=lambda name: _doubts(models[name]))
    are_all_points = all(model.unjudged and model.meaning for model in models.values())
    with naming(first):
        lead = (
            _of_classes(sides[first], models[first]) if are_all_points else replace(sides[first], model=models[first])
        )
        common = lead.context()
    contexts = dict.fromkeys(sides, common)
    for name in sides:
        if name != first or are_all_points:
            with naming(name):
                contexts[name] = _in_terms_of(common, sides[name], models[name], not_inputs).context()
                _require_same_outcome(contexts[name], common, first)
    return Comparison(contexts, common)


def _doubts(model: Model) -> tuple[bool, ...]:
    """A classifier names its classes, and a model knows its objective. A bare score does neither."""
    is_amount = model.task == "regression"
    return is_amount, bool(model.unjudged), model.is_given, is_amount and model.objective.estimand == "unknown"


def _interpreted(side: Given, not_inputs: Sequence[Hashable], meaning: ScoreMeaning | None = None) -> Model:
    """A model that knows no names must not take another's column of scores for an input."""
    use, frame = side.config.use, as_frame(side.X)
    for role, name in use.columns():
        require(frame, name, "It" if side.model is None and role == "predictions" else role)
    check_same_order(side.X, side.y)
    others = set(not_inputs) - set(use.names())
    order = side.config.model.columns or [
        name for name in column_names(side.X_train) or column_names(side.X) if name not in others
    ]
    return interpret(side.model, side.X, side.y, use=use, output=side.output, training_columns=order, meaning=meaning)


def _of_classes(side: Given, points: Model) -> Given:
    """Scores in points name no classes. With no classifier beside them, an even chance for every row speaks for y."""
    frame, use = as_frame(side.X), side.config.use
    targets = as_series(side.y, len(frame))
    labels = two_labels(targets.dropna())
    assert labels is not None
    adverse = use.adverse if use.adverse_class is None else use.adverse_class
    if adverse in ("high", "low") and adverse not in labels:
        known = targets.notna().to_numpy()
        rises = _rises_with(points.predict(points.rows(side.X))[known, -1], targets[known] == labels[1])
        adverse = labels[1] if rises == (adverse == "high") else labels[0]
    use = use.model_copy(update={"adverse": adverse, "predictions": _EVEN_CHANCE, "threshold": None, "offset": None})
    frame = pd.concat([frame, pd.Series(0.5, frame.index, name=_EVEN_CHANCE)], axis=1)
    model = interpret(None, frame, use=use, meaning=ScoreMeaning(labels))
    config = side.config.model_copy(update={"use": use})
    return replace(side, model=model, X=frame, y=targets, X_train=None, y_train=None, config=config)


def _in_terms_of(common: Context, side: Given, model: Model, not_inputs: Sequence[Hashable]) -> Given:
    """With the `Model` in place of the fitted object."""
    if not common.predicts.is_class:
        return replace(side, model=model)
    side = replace(side, output=common.explainer.output)
    if model.lists_classes or common.task != "binary":
        return replace(side, model=model)
    scores = model.predict(model.rows(side.X))[:, -1]
    meaning = None
    if side.y is None and not model.gives_log_odds and not ((scores < 0) | (scores > 1)).any():
        # A column holds the explained class's probability, and a model's one score the later class's.
        is_reversed = model.is_given and common.predicts.index == 0
        meaning = ScoreMeaning(common.predicts.classes[:: -1 if is_reversed else 1])
    model = _interpreted(side, not_inputs, meaning)
    if model.task == "regression":
        side = _as_points(common, side, model, scores)
        model = _interpreted(side, not_inputs)
    return replace(side, model=model)


def _as_points(common: Context, side: Given, model: Model, scores: Floats) -> Given:
    """A score on a scale of its own selects at whichever end goes with the class. No probability's cut-off suits it."""
    position = common.predicts.selected_class
    is_of_class = common.truth == position if common.has_y else shared.predictions_all(common)[:, position]
    rises = _rises_with(scores[common.X.index], is_of_class)
    threshold = side.config.use.threshold
    is_own_scale = bool(model.unjudged) or side.y is None
    if is_own_scale and threshold == common.use.threshold:
        threshold = None
    use = side.config.use.model_copy(update={"adverse": "high" if rises else "low", "threshold": threshold})
    return replace(side, output=None, config=side.config.model_copy(update={"use": use}))


def _rises_with(scores: Floats, shares: ArrayLike) -> bool:
    ranks = pd.Series(scores).rank().to_numpy()
    return bool(np.dot(ranks - ranks.mean(), np.asarray(shares, float)) >= 0)


def _require_same_outcome(ctx: Context, common: Context, first: str) -> None:
    if (ctx.task, common.task) == ("regression", "binary"):
        return
    if ctx.task != common.task:
        raise InputError(
            f"It predicts {_TASKS[ctx.task]}, and {first!r} predicts {_TASKS[common.task]}. "
            "Compare models of the same target."
        )
    if _class_names(ctx) != _class_names(common):
        raise InputError(
            f"Its classes are {quoted(ctx.predicts.classes)}, and those of {first!r} are "
            f"{quoted(common.predicts.classes)}. Fit both on the same labels."
        )
    if ctx.scored.model.unjudged and not common.scored.model.unjudged:
        raise InputError(f"Its scores are not on the scale of those of {first!r}. {ctx.scored.model.unjudged}")


def _class_names(ctx: Context) -> set[str]:
    return {words.class_name(int(label) if label in (0, 1) else label) for label in ctx.predicts.classes}
