"""Loads skops files, and checks scikit-learn's trees."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import sklearn

from reportgen.errors import InputError, quoted
from reportgen.kernels.ensemble import LEAF
from reportgen.models.adapters.loading import INSTALL_THERE, LoadedModel, check_links, require, within

_TREE = "sklearn.tree._tree.Tree"
_HIST_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
# These run no code. An imputer holds a dtype, and before 1.7 a ColumnTransformer holds such a list of columns.
_PLAIN_DATA = ("numpy.dtype", "sklearn.compose._column_transformer._RemainderColsList")


def load(path: Path, allowed: Sequence[str]) -> LoadedModel:
    import skops.io

    trusted = [_TREE, _HIST_TREE, *_PLAIN_DATA, *allowed]
    if unknown := [name for name in skops.io.get_untrusted_types(file=path) if name not in trusted]:
        flags = " ".join(f"--allow-type {name}" for name in unknown)
        raise InputError(
            f"{_other_version(path)}{path} holds types that are not trusted by default, as loading them could "
            f"run code: {quoted(unknown, most=len(unknown))}. If you trust each of them, add {flags}"
        )
    return LoadedModel(skops.io.load(path, trusted=trusted))


def _other_version(path: Path) -> str:
    """Said first, as another version's own types are unknown here, and trusting them would not make them load."""
    with zipfile.ZipFile(path) as archive:
        saved = saved_by(archive.read("schema.json"))
    if saved in (None, sklearn.__version__):
        return ""
    return f"The model was saved by scikit-learn {saved}, and this is {sklearn.__version__}. {INSTALL_THERE} Here, "


def saved_by(content: bytes) -> str | None:
    """Each estimator stores it beside its attributes: as a string in a pickle, or as JSON in a skops file."""
    if found := re.search(
        rb"_sklearn_version(?:\x94|q.|r.{4})?(?:\x95.{8})?(?:\x8c(.)|X(.)\0\0\0)", content, re.DOTALL
    ):
        return content[found.end() : found.end() + ord(found[1] or found[2])].decode(errors="replace")
    found = re.search(rb'"_sklearn_version": \{[^{}]*"content": "\\"([\w.+]+)', content)
    return found[1].decode() if found else None


def check(part: Any, width: int) -> None:
    """By the names that `load` trusts, so that no tree is trusted but not checked."""
    names = {f"{kind.__module__}.{kind.__name__}" for kind in type(part).__mro__}
    if _TREE in names:
        _check_tree(part, width)
    elif _HIST_TREE in names:
        _check_hist(part, width)


def _check_tree(tree: Any, width: int) -> None:
    require(0 < tree.node_count <= tree.capacity, "a tree has fewer nodes than it declares")
    splits = tree.children_left != LEAF
    children = np.stack([tree.children_left[splits], tree.children_right[splits]])
    check_links(children, tree.node_count, tree.feature[splits], width)


def _check_hist(predictor: Any, width: int) -> None:
    splits = predictor.nodes[predictor.nodes["is_leaf"] == 0]
    children = np.stack([splits["left"], splits["right"]]).astype(int)
    check_links(children, len(predictor.nodes), splits["feature_idx"], width)
    sets, used = predictor.raw_left_cat_bitsets, splits["bitset_idx"][splits["is_categorical"] != 0]
    require(sets.shape[1] == 8 and within(used, len(sets)), "a tree points to categories that it does not have")
