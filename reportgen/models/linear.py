"""Reads a linear model, with its pipeline and wrappers, as one term for each of the user's columns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion

from reportgen.arrays import Floats, Ints
from reportgen.data.frames import library_of
from reportgen.models import links
from reportgen.models.adapters.parts import LinearPredictor
from reportgen.models.features import refusal
from reportgen.models.layers import flatten
from reportgen.models.model import Model
from reportgen.models.quiet import quietly, reading_layout
from reportgen.models.sources import known_sources, rows_to_trace, trace
from reportgen.models.tree_model import Link, Unreadable

Matrix = Any  # rows by features: an array, or a sparse matrix


@dataclass(frozen=True, eq=False)
class AdditiveModel:
    """`link(base + encode(rows) @ coefficients)` is the model's prediction, and each feature comes from one column."""

    encode: Callable[[pd.DataFrame], Matrix]
    coefficients: Floats  # features by margins
    base: Floats
    source: Ints  # for each feature, the position of its column
    link: Link
    proven: bool  # by the model's structure; otherwise only experiments bear it out
    is_bare: bool = False  # its features are its columns, as they are
    points: Callable[[pd.DataFrame, int], Floats] | None = None  # a scorecard's own, for one column


def read_linear(model: Model, rows: pd.DataFrame) -> AdditiveModel | None:
    """Not yet checked against the model's predict. Raises Unreadable for a linear model that is no such sum."""
    with reading_layout():
        sample = rows_to_trace(rows)
        layers = model.layers
        predictor = layers.adapter.read_linear(layers.estimator, _estimator_input(model, sample))
        return None if predictor is None else _as_terms(model, predictor, sample)


def _as_terms(model: Model, predictor: LinearPredictor, sample: pd.DataFrame) -> AdditiveModel:
    steps = model.layers.steps
    column_of_input = trace(steps, model.feed(_without_offset(model, sample)))[1]
    source = column_of_input
    if predictor.inputs is not None:
        source = np.where(predictor.inputs < 0, -1, column_of_input[predictor.inputs])
    coefficients = np.array(predictor.coefficients, np.float64)
    base = np.array(predictor.base, np.float64).ravel()
    if model.offset and model.offset.constant is None:
        coefficients = np.vstack([coefficients, np.ones(len(base))])
        source = np.append(source, model.columns.index(model.offset.input_name))
    elif model.offset and model.offset.constant:
        base += model.offset.constant

    encode = _Design(model, predictor.design)
    shared = np.flatnonzero((source < 0) & coefficients.any(axis=1))
    if len(shared):
        values = as_array(encode(sample)[:, shared])
        if (values != values[0]).any():
            raise Unreadable("The model is linear, but some of its features are made from several columns.")
        base += values[0] @ coefficients[shared]
        coefficients[shared] = 0

    link = links.for_classes(predictor.link, model.task, len(base), gives_log_odds=model.gives_log_odds)
    if model.task == "binary" and link is links.SOFTMAX:
        coefficients, base, link = np.diff(coefficients), np.diff(base), links.LOG_ODDS
    link, slope, shift = links.behind_wrappers(link, model.layers.wrappers, model.target_transform, len(base))
    return AdditiveModel(
        encode,
        coefficients * slope,
        base * slope + shift,
        np.maximum(source, 0),
        link,
        proven=not len(shared) and (len(model.columns) == 1 or all(map(_has_known_sources, steps))),
        is_bare=not steps and predictor.design is None,
        points=None if predictor.points is None else _Points(model, predictor.points, column_of_input),
    )


def as_array(matrix: Matrix) -> Floats:
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)


@dataclass(frozen=True, eq=False)
class _Design:
    """The design matrix. An offset that differs from row to row is its last feature."""

    model: Model
    design: Callable[[Any], Matrix] | None

    def __call__(self, rows: pd.DataFrame) -> Matrix:
        try:
            with quietly():
                data = _estimator_input(self.model, rows)
                features = _numbers(data if self.design is None else self.design(data))
        except MemoryError:
            raise
        except Exception as error:
            raise refusal(error, rows) from error
        if not np.isfinite(features.sum()):
            self.model.predict(rows)  # most models refuse a gap, and say so
        offset = self.model.offset
        if offset is None or offset.constant is not None:
            return features
        amounts = rows[[offset.input_name]].to_numpy(float)
        if sparse.issparse(features):
            return sparse.hstack([features, amounts], format="csr")
        return np.hstack([features, amounts])


@dataclass(frozen=True, eq=False)
class _Points:
    model: Model
    of_inputs: Callable[[Any], Floats]
    column_of_input: Ints

    def __call__(self, rows: pd.DataFrame, column: int) -> Floats:
        with quietly():
            points = np.asarray(self.of_inputs(_estimator_input(self.model, rows)), np.float64)
        return points[:, self.column_of_input == column].sum(axis=1)


def _without_offset(model: Model, rows: pd.DataFrame) -> pd.DataFrame:
    width = len(model.feed.dtypes)
    return rows if rows.shape[1] == width else rows.iloc[:, :width]


def _estimator_input(model: Model, rows: pd.DataFrame) -> Any:
    data = model.feed(_without_offset(model, rows))
    for step in model.layers.steps:
        data = step.transform(data)
    return data


def _numbers(data: Any) -> Matrix:
    if sparse.issparse(data):
        return sparse.csr_matrix(data, dtype=np.float64)
    if library_of(data) == "polars":
        data = data.to_pandas()
    if isinstance(data, pd.DataFrame):
        return data.to_numpy(np.float64, na_value=np.nan)
    return np.asarray(data, np.float64).reshape(len(data), -1)


def _has_known_sources(step: Any) -> bool:
    """Whether its fitted structure shows which column each of its outputs comes from, with no need to experiment."""
    if isinstance(step, ColumnTransformer):
        inputs = step._transformer_to_input_indices
        parts = [part for name, part, _ in step.transformers_ if len(inputs[name]) > 1]
    elif isinstance(step, FeatureUnion):
        parts = [part for _, part in step.transformer_list]
    else:
        return known_sources(step, getattr(step, "n_features_in_", 1)) is not None
    return all(_has_known_sources(inner) for part in parts for inner in flatten(part))
