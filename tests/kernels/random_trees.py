"""Seeded random ensembles, and rows that sit on their thresholds."""

import numpy as np
import pandas as pd

from reportgen.explainer.routes.trees import TreeRoute
from reportgen.kernels.ensemble import LEAF, Ensemble, Tree
from reportgen.models.tree_model import Link, TreeModel

IDENTITY = Link("the prediction")
VALUES = [0.0, 1.0, 2.0, 3.0, 33.0, 70.0, np.nan]
THRESHOLDS = [-np.inf, 0.0, 0.5, 1.0, 1.0, 2.0, 2.5, 33.0, np.inf]


def random_tree(rng, n_features, depth, *, width=1, first_margin=0, chain=False, scale=1.0):
    """Has categories, both missing rules, zero covers, nodes out of order and one that nothing reaches."""
    levels, children = [0], []
    for node, level in enumerate(levels):
        splits = node % 2 == 0 if chain else rng.random() < 0.85
        children.append(len(levels) if level < depth and splits else LEAF)
        if children[-1] != LEAF:
            levels += [level + 1] * 2
    size = len(levels) + 1
    name = np.concatenate([[0], 1 + rng.permutation(size - 1)])
    left, right = np.full((2, size), LEAF)
    for node, child in enumerate(children):
        if child != LEAF:
            left[name[node]], right[name[node]] = name[child], name[child + 1]
    return Tree(
        left=left,
        right=right,
        feature=rng.integers(n_features, size=size),
        threshold=rng.choice(THRESHOLDS, size),
        missing_left=rng.random(size) < 0.5,
        cover=rng.integers(5, size=size) * rng.random(size),
        value=scale * rng.normal(size=(size, width)),
        first_margin=first_margin,
        category_set=np.where(rng.random(size) < 0.25, rng.integers(3, size=size), -1),
        left_categories=rng.integers(1 << 32, size=(3, rng.integers(1, 3)), dtype=np.uint32),
    )


class Encoder:
    """A column's second feature is its value plus one, and so on, so that the features of a column differ."""

    def __init__(self, source):
        self.source = source

    def __call__(self, rows):
        shift = [np.sum(self.source[:feature] == column) for feature, column in enumerate(self.source)]
        return rows.to_numpy(float)[:, self.source] + shift


def model_of(trees, source, base=(0.0,), link=IDENTITY, bagged=True):
    source = np.asarray(source)
    return TreeModel(Ensemble(tuple(trees), np.array(base), len(source)), Encoder(source), source, link, bagged)


def random_model(seed, *, n_columns=4, n_trees=4, depth=5, n_margins=1, vector=False, link=IDENTITY, scale=1.0):
    rng = np.random.default_rng(seed)
    source = rng.permutation(np.concatenate([np.arange(n_columns), rng.integers(n_columns, size=2)]))
    shapes = [{"width": n_margins} if vector else {"first_margin": tree % n_margins} for tree in range(n_trees)]
    trees = [random_tree(rng, len(source), depth, scale=scale, **shape) for shape in shapes]
    return model_of(trees, source, rng.normal(size=n_margins), link)


def route_of(model, *, binary=False, n_jobs=1):
    return TreeRoute(model, n_columns=int(model.source.max()) + 1, binary=binary, n_jobs=n_jobs)


def random_rows(seed, n_rows, n_columns=4):
    return pd.DataFrame(np.random.default_rng([seed, n_rows]).choice(VALUES, (n_rows, n_columns)))
