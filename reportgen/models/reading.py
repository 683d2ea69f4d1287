"""Reads a whole model: its steps, its trees and the wrappers around them."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.multioutput import MultiOutputRegressor

from reportgen.arrays import Floats, Ints
from reportgen.kernels.ensemble import LEAF, Ensemble, Tree, map_trees
from reportgen.kernels.lookups import pack_lookups
from reportgen.models import links
from reportgen.models.adapters import adapter_for
from reportgen.models.adapters.parts import Reading
from reportgen.models.branches import by_branches
from reportgen.models.features import Encoder, Features, Levels
from reportgen.models.layers import Layers
from reportgen.models.model import Model
from reportgen.models.probing import MIXED, UNTRACED
from reportgen.models.quiet import reading_layout
from reportgen.models.sources import known_sources, rows_to_trace, trace_several
from reportgen.models.tree_model import BuiltinImportance, LookingUp, TreeModel, Unreadable

_MOST_SHARING = 4  # columns in one feature of a pipeline


def read_trees(model: Model, rows: pd.DataFrame) -> TreeModel:
    """The model as a sum of trees, not yet checked against its predict. Raises Unreadable, with the reason."""
    with reading_layout():
        return _read(model, rows)


def _read(model: Model, rows: pd.DataFrame) -> TreeModel:
    if model.offset and model.offset.constant is None:
        raise Unreadable("The offset differs from row to row, so it is an input beside the trees.")
    layers = model.layers
    sample = rows_to_trace(rows if layers.steps else rows.iloc[:1])
    data, columns_of_input = trace_several(layers.steps, model.feed(sample), _MOST_SHARING)
    reading = _of_estimator(layers, data)
    reading = _for_classes(_with_offset(reading, model), model)
    reading = _behind_wrappers(reading, model)
    reading = _without_unused_features(reading)

    features, n_columns = reading.features, len(model.columns)
    columns_of_feature = columns_of_input[features.inputs]
    _require_few_columns_each(columns_of_feature)
    source, shared = _sources(columns_of_feature, features, n_columns)
    importance = None
    if reading.importance is not None:
        by_column = _by_column(reading.importance, columns_of_input, n_columns)
        importance = BuiltinImportance(by_column, reading.importance_measure)
    encoder = Encoder(model.feed, layers.steps, features, len(columns_of_input))
    encoder = by_branches(encoder, source[: len(features.inputs)], rows)
    encode = LookingUp(encoder, pack_lookups(features.lookups, len(features.inputs))) if features.lookups else encoder
    return TreeModel(
        Ensemble(reading.trees, np.asarray(reading.base, np.float64), len(source)),
        encode,
        source,
        reading.link,
        reading.bagged,
        importance,
        None if features.lookups else encoder.only_for,
        reading.covers_count_rows,
        shared,
        tuple(feature for feature, levels in features.levels.items() if not levels.takes_missing),
    )


def _sources(columns_of_feature: Ints, features: Features, n_columns: int) -> tuple[Ints, dict[int, tuple[int, ...]]]:
    """A tree model's `source` and `shared`."""
    numbers: dict[tuple[int, ...], int] = {}

    def source_of(columns: Ints) -> int:
        distinct = tuple(sorted({*columns.ravel().tolist()}))
        return distinct[0] if len(distinct) == 1 else numbers.setdefault(distinct, n_columns + len(numbers))

    plain = columns_of_feature[:, 0].copy()
    for feature in np.flatnonzero(np.ptp(columns_of_feature, axis=1)):
        plain[feature] = source_of(columns_of_feature[feature])
    of_tables = [source_of(columns_of_feature[lookup.terms["feature"]]) for lookup in features.lookups]
    looked_up = np.array(of_tables, int).repeat([lookup.values.shape[1] for lookup in features.lookups] or 0)
    return np.concatenate([plain, looked_up]), {source: columns for columns, source in numbers.items()}


def _by_column(amounts: Floats, columns_of_input: Ints, n_columns: int) -> Floats:
    """An input's amount goes to its columns in equal parts."""
    columns = np.sort(columns_of_input, axis=1)
    distinct = (np.diff(columns, prepend=-1) > 0) & (columns >= 0)
    counts = distinct.sum(axis=1)
    return np.bincount(columns[distinct], (amounts / np.maximum(counts, 1)).repeat(counts), n_columns)


def _of_estimator(layers: Layers, data: Any) -> Reading:
    if isinstance(layers.estimator, MultiOutputRegressor):
        return _side_by_side([adapter_for(member).read_trees(member, data) for member in layers.estimator.estimators_])
    return layers.adapter.read_trees(layers.estimator, data)


def _side_by_side(readings: list[Reading]) -> Reading:
    """Copies of one estimator, each fitted on the same columns for a target of its own."""
    first = readings[0]
    if any(type(levels) is not Levels for reading in readings for levels in reading.features.levels.values()):
        raise Unreadable("Each target's model codes the categories in its own way.")
    codes = frozenset().union(*(reading.features.category_codes for reading in readings))
    importances = [reading.importance for reading in readings if reading.importance is not None]
    return Reading(
        [replace(tree, first_margin=target) for target, reading in enumerate(readings) for tree in reading.trees],
        np.concatenate([reading.base for reading in readings]),
        replace(first.features, category_codes=codes),
        first.link,
        np.mean(importances, axis=0) if importances else None,
        covers_count_rows=all(reading.covers_count_rows for reading in readings),
        importance_measure=first.importance_measure,
    )


def _with_offset(reading: Reading, model: Model) -> Reading:
    if model.offset is None or model.offset.constant is None:
        return reading
    intercept = 0 * reading.base if model.layers.adapter.offset_replaces_intercept else reading.base
    return replace(reading, base=intercept + model.offset.constant)


def _for_classes(reading: Reading, model: Model) -> Reading:
    """Makes the trees give a classifier's probabilities, with one margin if there are two classes."""
    link = links.for_classes(reading.link, model.task, len(reading.base), gives_log_odds=model.gives_log_odds)
    reading = replace(reading, link=link)
    if model.task != "binary" or reading.link is not links.SOFTMAX:
        return reading
    # The log-odds of the second class are its margin less the first's.
    signs = np.array([[-1.0], [1.0]])
    trees = [
        replace(tree, value=tree.value @ signs[tree.first_margin :][: tree.value.shape[1]], first_margin=0)
        for tree in reading.trees
    ]
    return replace(reading, trees=trees, base=reading.base @ signs, link=links.LOG_ODDS)


def _behind_wrappers(reading: Reading, model: Model) -> Reading:
    wrappers, n_targets = model.layers.wrappers, len(reading.base)
    transformers = [wrapper.transformer_ for wrapper in wrappers if isinstance(wrapper, TransformedTargetRegressor)]
    if n_targets > 1 and any(known_sources(transformer, n_targets) is None for transformer in transformers):
        raise Unreadable("The model transforms its targets together.")
    link, slope, shift = links.behind_wrappers(reading.link, wrappers, model.target_transform, n_targets)
    reading = replace(reading, link=link)
    if (slope == 1).all() and not shift.any():
        return reading
    # A change of units goes into the leaves, so that the trees add up to the prediction itself.
    share = shift / len(reading.trees) if reading.bagged else np.zeros(n_targets)
    trees = map_trees(partial(_in_other_units, slope=slope, share=share), reading.trees)
    return replace(reading, trees=trees, base=reading.base * slope + (0 if reading.bagged else shift))


def _in_other_units(tree: Tree, slope: Floats, share: Floats) -> Tree:
    own = slice(tree.first_margin, tree.first_margin + tree.value.shape[1])
    return replace(tree, value=tree.value * slope[own] + share[own])


def _without_unused_features(reading: Reading) -> Reading:
    if reading.features.lookups:  # whose keys read features that no split does
        return reading
    # The spare last entry is the one that leaves point at.
    used = np.zeros(len(reading.features.inputs) + 1, bool)
    for tree in reading.trees:
        used[tree.feature] = True
        if used[:-1].all():
            return reading
    place = np.append(np.cumsum(used[:-1]) - 1, LEAF)
    trees = map_trees(partial(_renumbered, place=place), reading.trees)
    return replace(reading, trees=trees, features=reading.features.keep(np.flatnonzero(used[:-1])))


def _renumbered(tree: Tree, place: Ints) -> Tree:
    return replace(tree, feature=place[tree.feature])


def _require_few_columns_each(sources: Ints) -> None:
    if MIXED in sources:
        raise Unreadable("A step of the pipeline mixes several columns into one feature.")
    if UNTRACED in sources:
        raise Unreadable("A step of the pipeline makes a feature whose column could not be told from these rows.")
