"""Which input columns each output column of a pipeline's steps is computed from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn import preprocessing as prep
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.pipeline import FeatureUnion
from sklearn.utils import _safe_indexing

from reportgen.arrays import Bools, Ints
from reportgen.models.adapters import adapter_for
from reportgen.models.layers import flatten
from reportgen.models.probing import MIXED, UNTRACED, probe, probe_each

_MOST_COLUMNS_PROBED_SINGLY = 300
_ONE_TO_ONE = (
    prep.Binarizer,
    prep.MaxAbsScaler,
    prep.MinMaxScaler,
    prep.OrdinalEncoder,
    prep.PowerTransformer,
    prep.QuantileTransformer,
    prep.RobustScaler,
    prep.StandardScaler,
)
_TRACED_ROWS = 128


def rows_to_trace(rows: pd.DataFrame) -> pd.DataFrame:
    """A few, evenly spread."""
    return rows.iloc[:: -(-len(rows) // _TRACED_ROWS)].reset_index(drop=True)


def trace(steps: Sequence[Any], data: Any) -> tuple[Any, Ints]:
    """The steps' output on `data`, and for each of its columns a position in `data`, MIXED or UNTRACED."""
    result, sources = trace_several(steps, data, 1)
    return result, sources[:, 0]


def trace_several(steps: Sequence[Any], data: Any, most: int) -> tuple[Any, Ints]:
    """`trace`, with a row of `most` positions for each output, repeated if it has fewer. With more it is MIXED."""
    sources = _alone(np.arange(_width(data)), most)
    for step in steps:
        result = step.transform(_copy(data))
        single = np.zeros((_width(result), most), int)
        own = single if len(sources) == 1 else _step_sources(step, data, _width(result), most)
        data, sources = result, _through(sources, own)
    return data, sources


def known_sources(step: Any, width: int) -> Ints | None:
    """The map that a transformer's fitted structure shows, which holds for rare levels as well as common ones."""
    if hasattr(step, "column_sources"):
        return np.asarray(step.column_sources())
    if (stated := adapter_for(step).column_sources(step, width)) is not None:
        return np.asarray(stated)
    if not type(step).transform.__module__.startswith("sklearn."):
        return None
    each = np.arange(width)
    match step:
        case _ if isinstance(step, _ONE_TO_ONE):
            return each
        case prep.FunctionTransformer() if step.func is None or isinstance(step.func, np.ufunc):
            return each
        case prep.OneHotEncoder():
            return each.repeat(step._n_features_outs)
        case prep.TargetEncoder():
            return each.repeat(len(step.encodings_) // width)
        case prep.KBinsDiscretizer():
            return each if step.encode == "ordinal" else each.repeat(step.n_bins_)
        case prep.SplineTransformer():
            return each.repeat(step.n_features_out_ // width)
        case prep.PolynomialFeatures():
            return np.where((step.powers_ > 0).sum(axis=1) > 1, MIXED, step.powers_.argmax(axis=1))
        case SelectorMixin():
            return step.get_support(indices=True)
        case MissingIndicator():
            return step.features_
        case SimpleImputer():
            names = getattr(step, "feature_names_in_", each.astype(str))
            flagged = step.indicator_.features_ if step.add_indicator else each[:0]
            outputs = step.get_feature_names_out(names)
            kept = set(outputs[: len(outputs) - len(flagged)])
            return np.concatenate([each[[name in kept for name in names]], flagged])
    return None


def _step_sources(step: Any, data: Any, n_outputs: int, most: int) -> Ints:
    sources = known_sources(step, _width(data))
    if sources is not None:
        is_product = isinstance(step, prep.PolynomialFeatures)
        return _with_mixed(sources, step.powers_ > 0, most) if is_product else _alone(sources, most)
    if isinstance(step, ColumnTransformer):
        return _branch_sources(step, data, n_outputs, most)
    if isinstance(step, FeatureUnion):
        parts = [part for _, part in step.transformer_list if part != "drop"]
        return np.concatenate([trace_several(list(flatten(part)), data, most)[1] for part in parts])
    if type(step).__module__.startswith("sklearn.") and not isinstance(step, prep.FunctionTransformer):
        # Projections, row norms and neighbour imputers. Probing would miss an imputer that had nothing to fill.
        return np.full((n_outputs, most), MIXED)
    sources = probe(step, data)
    if most == 1 or MIXED not in sources or _width(data) > _MOST_COLUMNS_PROBED_SINGLY:
        return _alone(sources, most)
    return _with_mixed(sources, probe_each(step, data), most)


def _branch_sources(step: Any, data: Any, n_outputs: int, most: int) -> Ints:
    sources = np.full((n_outputs, most), UNTRACED)
    by_name = hasattr(step, "feature_names_in_") and hasattr(data, "columns")
    place = {name: position for position, name in enumerate(data.columns)} if by_name else {}
    for name, part, _ in step.transformers_:
        outputs = step.output_indices_[name]
        if outputs.start == outputs.stop:
            continue
        inputs = step._transformer_to_input_indices[name]
        inputs = [place[column] for column in step.feature_names_in_[inputs]] if by_name else list(inputs)
        if len(inputs) == 1:
            sources[outputs] = inputs[0]
        else:
            own = trace_several(list(flatten(part)), _safe_indexing(data, inputs, axis=1), most)[1]
            sources[outputs] = _through(_alone(np.array(inputs), most), own)
    return sources


def _alone(sources: Ints, most: int) -> Ints:
    return sources[:, None].repeat(most, axis=1)


def _with_mixed(sources: Ints, reads: Bools, most: int) -> Ints:
    """`reads` is outputs by inputs. An output that is MIXED, yet shows fewer than two inputs there, stays MIXED."""
    table, counts = _alone(sources, most), reads.sum(axis=1)
    for output in np.flatnonzero((counts > 1) & ((sources != MIXED) | (counts <= most))):
        table[output] = _together(np.flatnonzero(reads[output]), most)
    return table


def _together(positions: Ints, most: int) -> Ints:
    distinct = np.unique(positions)
    if distinct[0] < 0:
        return np.full(most, MIXED if MIXED in distinct else UNTRACED)
    return np.resize(distinct, most) if len(distinct) <= most else np.full(most, MIXED)


def _through(earlier: Ints, later: Ints) -> Ints:
    sources = np.where(later < 0, later, earlier[np.maximum(later[:, 0], 0)])
    for output in np.flatnonzero(np.ptp(later, axis=1)):
        sources[output] = _together(earlier[later[output]], later.shape[1])
    return sources


def _width(data: Any) -> int:
    return data.shape[1] if len(data.shape) > 1 else 1


def _copy(data: Any) -> Any:
    return data.clone() if hasattr(data, "clone") else data.copy()
