"""A plain walk down the trees as `Tree` documents it, independent of the kernels."""

import numpy as np

from reportgen.explainer.routes.trees import TreeRoute
from reportgen.explainer.self_check import check
from reportgen.kernels.ensemble import LEAF


def goes_left(tree, node, x):
    if np.isnan(x):
        return tree.missing_left[node]
    if tree.category_set is None or tree.category_set[node] < 0:
        return x <= tree.threshold[node]
    words = tree.left_categories[tree.category_set[node]]
    word, bit = divmod(int(x), 32)
    return word < len(words) and int(words[word]) >> bit & 1


def walk(trees, rows, *, binary):
    """Rows by outputs."""
    encoded = trees.encode(rows)
    margins = np.tile(trees.ensemble.base, (len(rows), 1))
    for tree in trees.ensemble.trees:
        for row, margin in zip(encoded, margins, strict=True):
            node = 0
            while tree.left[node] != LEAF:
                node = (tree.left if goes_left(tree, node, row[tree.feature[node]]) else tree.right)[node]
            margin[tree.first_margin : tree.first_margin + tree.value.shape[1]] += tree.value[node]
    outputs = margins if trees.link.function is None else trees.link.function(margins)
    return np.hstack([1 - outputs, outputs]) if binary else outputs


def checked_route(model, trees, rows):
    """The tolerance within which the kernels, given these trees, pass the self-check."""
    return check(model, TreeRoute(trees, n_columns=len(model.columns), binary=model.task == "binary", n_jobs=1), rows)
