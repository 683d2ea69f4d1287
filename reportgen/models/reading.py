"""Reads a whole model: its steps, its trees and the wrappers around them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from reportgen.arrays import Ints
from reportgen.kernels.ensemble import LEAF, Ensemble
from reportgen.models import links
from reportgen.models.branches import by_branches
from reportgen.models.features import Encoder
from reportgen.models.model import Model
from reportgen.models.probing import MIXED, UNTRACED
from reportgen.models.quiet import quietly
from reportgen.models.readers import read_estimator
from reportgen.models.readers.parts import Reading
from reportgen.models.sources import known_sources, trace
from reportgen.models.tree_model import TreeModel, Unreadable

_TRACED_ROWS = 128


def read_trees(model: Model, rows: pd.DataFrame) -> TreeModel:
    """The model as a sum of trees, not yet checked against its predict. Raises Unreadable, with the reason."""
    try:
        with quietly():
            return _read(model, rows)
    except (Unreadable, MemoryError):
        raise
    except Exception as error:
        # Readers rely on private layouts, which any release may change; the model's own predict still works.
        raise Unreadable(f"The model is stored in a layout that could not be read ({type(error).__name__}).") from error


def _read(model: Model, rows: pd.DataFrame) -> TreeModel:
    layers = model.layers
    sample = rows.iloc[:: -(-len(rows) // _TRACED_ROWS)] if layers.steps else rows.iloc[:1]
    data, column_of_input = trace(layers.steps, model.feed(sample.reset_index(drop=True)))
    reading = read_estimator(layers.estimator, data)
    for wrapper in reversed(layers.wrappers):
        reading = _behind(wrapper, reading)
    reading = _without_unused_features(reading)

    source = column_of_input[reading.features.inputs]
    _require_one_column_each(source)
    importance = None
    if reading.importance is not None:
        traced = column_of_input >= 0
        importance = np.bincount(column_of_input[traced], reading.importance[traced], len(model.columns))
    encoder = by_branches(Encoder(model.feed, layers.steps, reading.features, len(column_of_input)), source, rows)
    return TreeModel(
        Ensemble(tuple(reading.trees), np.asarray(reading.base, np.float64), len(source)),
        encoder,
        source,
        reading.link,
        reading.bagged,
        importance,
        encoder.only_for,
    )


def _behind(wrapper: Any, reading: Reading) -> Reading:
    if isinstance(wrapper, CalibratedClassifierCV):
        return replace(reading, link=links.behind_calibration(reading.link, wrapper))
    if not isinstance(wrapper, TransformedTargetRegressor):
        return reading
    transformer, n_targets = wrapper.transformer_, len(reading.base)
    if n_targets > 1 and known_sources(transformer, n_targets) is None:
        raise Unreadable("The model transforms its targets together.")
    linear = type(transformer) in (StandardScaler, MinMaxScaler, RobustScaler, MaxAbsScaler)
    if not linear or reading.link.function is not None:
        return replace(reading, link=links.behind_target_transform(reading.link, transformer))
    # A change of units goes into the leaves, so that the trees add up to the prediction itself.
    shift, far = transformer.inverse_transform(np.outer([0.0, 2.0**30], np.ones(n_targets)))
    slope = (far - shift) / 2.0**30
    share = shift / len(reading.trees) if reading.bagged else np.zeros(n_targets)
    trees = []
    for tree in reading.trees:
        own = slice(tree.first_margin, tree.first_margin + tree.value.shape[1])
        trees.append(replace(tree, value=tree.value * slope[own] + share[own]))
    return replace(reading, trees=trees, base=reading.base * slope + (0 if reading.bagged else shift))


def _without_unused_features(reading: Reading) -> Reading:
    # The spare last entry is the one that leaves point at.
    used = np.zeros(len(reading.features.inputs) + 1, bool)
    for tree in reading.trees:
        used[tree.feature] = True
    if used[:-1].all():
        return reading
    place = np.append(np.cumsum(used[:-1]) - 1, LEAF)
    trees = [replace(tree, feature=place[tree.feature]) for tree in reading.trees]
    return replace(reading, trees=trees, features=reading.features.keep(np.flatnonzero(used[:-1])))


def _require_one_column_each(source: Ints) -> None:
    if MIXED in source:
        raise Unreadable("A step of the pipeline mixes several columns into one feature.")
    if UNTRACED in source:
        raise Unreadable("A step of the pipeline makes a feature whose column could not be told from these rows.")
