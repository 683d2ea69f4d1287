"""LightGBM, from its text format. Rows stay float64, and each split has one of three rules for missing values."""

import re
from typing import Any

import numpy as np
import pandas as pd

from reportgen.kernels.ensemble import LEAF, Tree
from reportgen.models import links
from reportgen.models.adapters.parts import Reading, category_columns, shares
from reportgen.models.features import Features, Levels
from reportgen.models.schema import Expected
from reportgen.models.tree_model import Link, Unreadable

Fields = dict[str, str]

# The bits of a split's `decision_type`; the two above these hold its rule for missing values.
CATEGORICAL, _DEFAULT_LEFT = 1, 2
_NAN_IS_ZERO, _ZERO_IS_MISSING = 0, 1

_DRAWS_ROWS_UNEVENLY = re.compile(r"\[((boosting|data_sample_strategy): goss|(pos|neg)_bagging_fraction: 0)")

_LINKS = {
    "binary": links.LOG_ODDS,
    "cross_entropy": links.LOG_ODDS,
    "multiclassova": links.LOG_ODDS,
    "cross_entropy_lambda": links.SOFTPLUS,
    "multiclass": links.SOFTMAX,
    "poisson": links.LOG,
    "gamma": links.LOG,
    "tweedie": links.LOG,
}


def booster_of(model: Any) -> Any:
    return getattr(model, "booster_", model)


def parse(text: str) -> tuple[Fields, list[Fields]]:
    """The header's fields, and each tree's."""
    blocks = text.partition("\nend of trees")[0].split("\nTree=")
    header, *trees = (dict(line.partition("=")[::2] for line in block.split("\n")[1:] if line) for block in blocks)
    return header, trees


def numbers(fields: Fields, name: str, dtype: type = int) -> Any:
    return np.array(fields.get(name, "").split(), dtype)


def expected(model: Any) -> dict[int, Expected]:
    """The model lists the levels of the frame's category columns in order, but not which columns they were."""
    booster = booster_of(model)
    all_levels = booster.pandas_categorical or []
    ranges = parse(booster.model_to_string(num_iteration=1))[0]["feature_infos"].split()
    unordered = [j for j, text in enumerate(ranges) if text != "none" and not text.startswith("[")]
    if not all_levels:
        return {}
    # An ordered category is split as a number from 0; an unused column shows nothing at all.
    possible = [
        j for j, text in enumerate(ranges) if j in unordered or text == "none" or _spans_codes(text, all_levels)
    ]
    for columns in (unordered, possible):
        if len(columns) == len(all_levels):
            return {
                j: Expected("category", tuple(levels), ordered=ranges[j].startswith("["))
                for j, levels in zip(columns, all_levels, strict=True)
            }
    return {j: Expected("category" if j in unordered else "unknown") for j in possible}


def _spans_codes(text: str, all_levels: list[list[Any]]) -> bool:
    return any(text == f"[0:{len(levels) - 1}]" for levels in all_levels)


def read(model: Any, data: Any) -> Reading:
    booster = booster_of(model)
    text = booster.model_to_string()  # like predict, this stops at the best iteration
    header, stored = parse(text)
    if any(fields.get("is_linear") == "1" for fields in stored):
        raise Unreadable("The model's leaves are linear models, not constants.")
    n_margins, width = int(header["num_tree_per_iteration"]), int(header["max_feature_idx"]) + 1
    averaged = "average_output" in header
    link, scale = link_of(header.get("objective", "custom").split())
    scale /= len(stored) // n_margins if averaged else 1
    trees = [_tree(fields, i % n_margins, scale, width) for i, fields in enumerate(stored)]

    # Each column is offered twice: as it is, and with zero counted as missing.
    columns = category_columns(data)
    known = dict(zip(columns, booster.pandas_categorical or (), strict=bool(columns)))
    codes = {int(j) for tree in trees if tree.category_set is not None for j in tree.feature[tree.category_set >= 0]}
    features = Features(
        np.tile(np.arange(width), 2),
        np.float64,
        {j + offset: Levels(pd.Index(levels)) for j, levels in known.items() for offset in (0, width)},
        category_codes=frozenset(codes - set(known)),
        zero_is_missing=frozenset(range(width, 2 * width)),
        zero_width=float(np.float32(1e-35)),
        integer_arrays_as_float32=True,
    )
    measure = getattr(model, "importance_type", "split")
    importance = shares(booster.feature_importance(measure))
    bagged = averaged and n_margins == 1
    counts_rows = not _DRAWS_ROWS_UNEVENLY.search(text.rpartition("end of trees")[2])
    return Reading(trees, np.zeros(n_margins), features, link, importance, bagged, counts_rows, measure)


def link_of(objective: list[str]) -> tuple[Link, float]:
    """The link, and the factor that takes the leaves to its scale."""
    name, *settings = objective
    slope = next((float(text.partition(":")[2]) for text in settings if text.startswith("sigmoid:")), 1.0)
    return links.SQUARE_ROOT if "sqrt" in settings else _LINKS.get(name, links.PREDICTION), slope


def _tree(fields: Fields, margin: int, scale: float, width: int) -> Tree:
    """Splits come first and leaves after them; the text numbers leaf k as -k - 1."""
    values = numbers(fields, "leaf_value", float)
    n_splits = len(values) - 1
    decision, threshold = numbers(fields, "decision_type"), numbers(fields, "threshold", float)
    categorical, rule = decision & CATEGORICAL > 0, decision >> 2
    missing_left = np.where(rule == _NAN_IS_ZERO, threshold >= 0, decision & _DEFAULT_LEFT > 0) & ~categorical
    feature = numbers(fields, "split_feature") + width * ((rule == _ZERO_IS_MISSING) & ~categorical)

    def then_leaves(of_splits: Any, filler: Any = LEAF) -> Any:
        return np.concatenate([of_splits, np.full(len(values), filler)])

    def children(name: str) -> Any:
        child = numbers(fields, name)
        return then_leaves(np.where(child < 0, n_splits + ~child, child))

    sizes = np.diff(numbers(fields, "cat_boundaries"))
    sets = np.zeros((len(sizes), sizes.max(initial=0)), np.uint32)
    sets[np.arange(sets.shape[1]) < sizes[:, None]] = numbers(fields, "cat_threshold", np.uint32)
    counts = numbers(fields, "leaf_count", float) if n_splits else np.ones(1)
    return Tree(
        left=children("left_child"),
        right=children("right_child"),
        feature=then_leaves(feature),
        threshold=then_leaves(threshold, 0.0),
        missing_left=then_leaves(missing_left, False),
        cover=np.concatenate([np.zeros(n_splits), counts]),
        value=np.concatenate([np.zeros(n_splits), values * scale])[:, None],
        first_margin=margin,
        category_set=then_leaves(np.where(categorical, threshold, -1).astype(int)) if len(sets) else None,
        left_categories=sets,
    )
