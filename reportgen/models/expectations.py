"""Reads, from a fitted model alone, what each input column must hold."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.pipeline import FeatureUnion
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder

from reportgen.models.adapters import adapter_for
from reportgen.models.calling import known_classes
from reportgen.models.layers import flatten, members, unwrap
from reportgen.models.names import dropped_names, entrance, fitted_columns
from reportgen.models.schema import Expected, Schema, with_levels
from reportgen.models.sources import known_sources

UNKNOWN, NUMBER = Expected(), Expected("number")


def schema(fitted: Any) -> Schema:
    """Columns that the model drops unread are left out, as it does not ask for them."""
    layers = unwrap(fitted)
    first = entrance(layers)
    names, width = fitted_columns(first)
    classes = known_classes(layers)
    if hasattr(first, "expected_columns"):
        declared = first.expected_columns()
        return Schema(declared, len(declared), classes)
    if names is None:
        return Schema(dict.fromkeys(layers.signature, UNKNOWN), width, classes)
    try:
        expected = _before(layers.steps, _of_estimator(layers.estimator), len(names))
    except (AttributeError, KeyError):  # levels are read from private records, which any release may change
        expected = [UNKNOWN] * len(names)
    unread = dropped_names(first)
    columns: dict[Hashable, Expected] = {
        name: kind for name, kind in zip(names, expected, strict=True) if name not in unread
    }
    return Schema(columns, len(columns), classes)


def _of_estimator(estimator: Any) -> list[Expected] | None:
    width = fitted_columns(estimator)[1]
    if width is None:
        return None
    if not (inside := members(estimator)):
        special = adapter_for(estimator).expected(estimator)
        return None if special is None else [special.get(position, NUMBER) for position in range(width)]
    expected = [UNKNOWN] * width
    for layers in map(unwrap, inside):
        _merge(expected, range(width), _before(layers.steps, _of_estimator(layers.estimator), width))
    return expected


def _before(steps: Sequence[Any], after: list[Expected] | None, width: int) -> list[Expected]:
    """What the steps' `width` input columns must hold, given what their output must (None if nobody says)."""
    if not steps:
        return after if after is not None and len(after) == width else [UNKNOWN] * width
    step, rest = steps[0], steps[1:]
    if rest:
        next_width = fitted_columns(rest[0])[1]
        after = None if next_width is None else _before(rest, after, next_width)
    if hasattr(step, "expected_columns"):
        return list(step.expected_columns().values())
    match step:
        case OneHotEncoder() | OrdinalEncoder() | TargetEncoder():
            return [with_levels(levels) for levels in step.categories_]
        case ColumnTransformer():
            expected = [UNKNOWN] * width
            for name, part, _ in step.transformers_:
                positions = step._transformer_to_input_indices[name]
                if part != "drop" and len(positions):
                    own = None if after is None else after[step.output_indices_[name]]
                    _merge(expected, positions, _before(list(flatten(part)), own, len(positions)))
            return expected
        case FeatureUnion():
            expected = [UNKNOWN] * width
            for _, part in step.transformer_list:
                _merge(expected, range(width), _before(list(flatten(part)), None, width))
            return expected
        case SimpleImputer() if step.strategy not in ("mean", "median"):
            return _before_filling(step, after, width)
        case FunctionTransformer():
            return _before((), after if step.func is None else None, width)
        case MissingIndicator():
            return [UNKNOWN] * width
    module = type(step).__module__
    if not module.startswith("sklearn.") and (stated := adapter_for(step).expected(step)) is not None:
        return [stated.get(position, NUMBER) for position in range(width)]
    numeric = module.startswith("sklearn.") and not module.startswith("sklearn.feature_extraction")
    return [NUMBER if numeric else UNKNOWN] * width


def _before_filling(imputer: Any, after: list[Expected] | None, width: int) -> list[Expected]:
    expected = [UNKNOWN] * width
    sources = known_sources(imputer, width)
    if after is not None and sources is not None and len(after) == len(sources):
        filled = len(sources) - (len(imputer.indicator_.features_) if imputer.add_indicator else 0)
        _merge(expected, sources[:filled].tolist(), [replace(one, takes_missing=True) for one in after[:filled]])
    by_filler = [Expected("text") if isinstance(filler, str) else UNKNOWN for filler in imputer.statistics_]
    _merge(expected, range(width), by_filler)
    return expected


def _merge(expected: list[Expected], positions: Sequence[int], found: list[Expected]) -> None:
    for position, new in zip(positions, found, strict=True):
        if expected[position] == UNKNOWN or (new.levels and not expected[position].levels):
            expected[position] = new
