"""Whether a scikit-learn forest was grown on the rows under review, as told by its own leaves."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from scipy.special import pdtr

from reportgen import Context, shared
from reportgen.arrays import Floats, Ints

_MOST_TREES = 20
_MOST_ROWS_PLACED = 200_000
_SAMPLED_ROWS = 2_000
_FEWEST_ROWS = 30
_SMALL_LEAF = 15  # training rows
_FEWEST_SHORT_LEAVES, _FEWEST_SHORT_LEAVES_PER_TREE = 30, 3  # that new rows would be expected to leave
_MOSTLY = 0.5
_DOUBTFUL_VOTE = 0.8  # under this, most of the trees that did not draw a training row get it wrong
_FEWEST_DOUBTFUL = 20
_MOST_LOST = 0.25  # of the doubtful votes
_FEWEST_LEAVES_MET = 80  # of each kind, by doubtful rows
_LEAD_OF_LONE_LEAVES = 0.05  # in the share that are right
_KAPPA_OF_RECALL = 0.6  # a tree draws 63% of the training rows


def sign_of_training_rows(ctx: Context) -> str | None:
    """The evidence, as a clause. None if there is none, or the model is no such forest."""
    from sklearn import ensemble
    from sklearn.pipeline import Pipeline

    kinds = (
        ensemble.RandomForestClassifier,
        ensemble.RandomForestRegressor,
        ensemble.ExtraTreesClassifier,
        ensemble.ExtraTreesRegressor,
    )
    model: Any = ctx.model
    forest = model[-1] if isinstance(model, Pipeline) else model
    if not isinstance(forest, kinds) or forest.n_outputs_ > 1 or ctx.n_rows < _FEWEST_ROWS:
        return None
    first_trees = copy(forest)
    first_trees.estimators_ = forest.estimators_[:_MOST_TREES]
    trees = [estimator.tree_ for estimator in first_trees.estimators_]
    could_be_all = trees[0].n_node_samples[0] <= ctx.n_rows <= _MOST_ROWS_PLACED
    rows = np.arange(ctx.n_rows) if could_be_all else ctx.sample("forest leaves", _SAMPLED_ROWS)
    inputs = ctx.for_model(ctx.X.iloc[rows])
    if forest is not model and len(model) > 1:
        inputs = model[:-1].transform(inputs)
    reached = first_trees.apply(inputs).T  # each row's leaf, trees by rows
    outcomes = _as_fitted(ctx)[rows]

    if could_be_all and _fill_every_leaf(trees, reached, outcomes):
        return "every leaf of the trees checked finds among them the rows and outcomes that it was grown on"
    if ctx.predicts.is_class:
        if _wins_doubtful_votes(ctx) and _recall_classes(trees, reached[:, :_SAMPLED_ROWS], outcomes[:_SAMPLED_ROWS]):
            return "the forest is right even where its trees disagree, and so are its leaves grown on one row"
    elif _recall_outcomes(trees, reached[:, :_SAMPLED_ROWS], outcomes[:_SAMPLED_ROWS]):
        return "most of the forest's trees give their outcomes exactly"
    return None


def _as_fitted(ctx: Context) -> Floats | Ints:
    if ctx.use.target_transform is None:
        return ctx.truth
    with np.errstate(all="ignore"):
        return np.log(ctx.truth) if ctx.use.target_transform == "log" else np.log1p(ctx.truth)


def _fill_every_leaf(trees: Sequence[Any], reached: Ints, outcomes: Floats | Ints) -> bool:
    """The training rows, in any order, give each leaf at least the rows that it was grown on. New rows do not."""
    expected_short = 0.0
    for tree, places in zip(trees, reached, strict=True):
        leaves = np.flatnonzero(tree.children_left < 0)
        grown_on = tree.n_node_samples[leaves]
        if (np.bincount(places, minlength=tree.node_count)[leaves] < grown_on).any():
            return False
        if not _could_give_values(tree, leaves, places, outcomes):
            return False
        small = grown_on[grown_on <= _SMALL_LEAF]
        expected_short += pdtr(small - 1, small * len(places) / tree.n_node_samples[0]).sum()
    return bool(expected_short >= max(_FEWEST_SHORT_LEAVES, _FEWEST_SHORT_LEAVES_PER_TREE * len(trees)))


def _could_give_values(tree: Any, leaves: Ints, places: Ints, outcomes: Floats | Ints) -> bool:
    """New rows may have the training rows' inputs, as when the same stores recur, but not their outcomes too."""
    values = tree.value[:, 0]
    if values.shape[1] > 1:
        is_present = np.zeros(values.shape, bool)
        is_present[places, np.asarray(outcomes, np.intp)] = True
        return bool((is_present | (values == 0))[leaves].all())
    gaps = outcomes - values[places, 0]
    gaps[np.isclose(outcomes, values[places, 0], rtol=1e-6)] = 0
    return all(np.isin(leaves, places[side]).all() for side in (gaps <= 0, gaps >= 0))


def _recall_outcomes(trees: Sequence[Any], reached: Ints, outcomes: Floats | Ints) -> bool:
    """A fully grown tree has a leaf of its own for each row that it drew, which is 63% of them."""
    if len(np.unique(outcomes)) < _MOSTLY * len(outcomes):
        return False
    recalled = []
    for tree, places in zip(trees, reached, strict=True):
        is_exact = np.isclose(tree.value[places, 0, 0], outcomes, rtol=1e-9, atol=0)
        recalled.append(is_exact & (tree.n_node_samples[places] == 1))
    return bool(np.mean(recalled) > _MOSTLY)


def _wins_doubtful_votes(ctx: Context) -> bool:
    """The trees that drew a row all but always outvote the rest. On new rows, a forest loses many close votes."""
    votes = shared.predictions_all(ctx)[np.arange(ctx.n_rows), np.asarray(ctx.truth, np.intp)]
    doubtful = votes[votes < _DOUBTFUL_VOTE]
    return len(doubtful) >= _FEWEST_DOUBTFUL and bool(np.mean(doubtful < _MOSTLY) <= _MOST_LOST)


def _recall_classes(trees: Sequence[Any], reached: Ints, outcomes: Floats | Ints) -> bool:
    """Many weak columns also win close votes. But a leaf of one row is the least reliable, unless it meets that row."""
    placed = list(zip(trees, reached, strict=True))
    is_right = np.array([tree.value[places, 0].argmax(axis=1) == outcomes for tree, places in placed])
    is_lone = np.array([tree.n_node_samples[places] == 1 for tree, places in placed])
    is_doubtful = is_right.mean(axis=0) < _DOUBTFUL_VOTE
    lone, others = (is_right[leaves & is_doubtful] for leaves in (is_lone, ~is_lone))
    if min(len(lone), len(others)) < _FEWEST_LEAVES_MET:
        return False
    by_chance = np.square(np.unique(outcomes, return_counts=True)[1] / len(outcomes)).sum()
    beats_chance = is_right[is_lone].mean() - by_chance > _KAPPA_OF_RECALL * (1 - by_chance)
    return bool(beats_chance or lone.mean() >= others.mean() + _LEAD_OF_LONE_LEAVES)
