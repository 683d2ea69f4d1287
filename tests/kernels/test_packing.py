"""What packing refuses, what it keeps exactly, and what it can tell without rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from reportgen.explainer.routes.trees import TreeRoute
from reportgen.kernels.ensemble import LEAF, Tree
from reportgen.models.tree_model import Link
from tests.kernels import oracles
from tests.kernels.random_trees import model_of, route_of

# Node 5 cannot be reached.
SOUND = Tree(
    left=np.array([1, LEAF, 3, LEAF, LEAF, 99]),
    right=np.array([2, LEAF, 4, LEAF, LEAF, 99]),
    feature=np.array([0, -2, 2, -2, -2, 1]),
    threshold=np.array([0.5, 7, -1.5, 7, 7, 9]),
    missing_left=np.array([True, False, False, False, False, False]),
    cover=np.array([np.nan, 2, np.nan, 1, 1, 1]),
    value=np.array([[np.nan], [1], [np.nan], [-2], [6], [100]]),
)


def with_entry(name, node, value):
    array = getattr(SOUND, name).copy()
    array[node] = value
    return replace(SOUND, **{name: array})


@pytest.mark.parametrize(
    ("tree", "fault"),
    [
        (with_entry("left", 2, 6), "child does not exist"),
        (with_entry("right", 0, LEAF), "child does not exist"),
        (with_entry("left", 2, 0), "reached in two ways"),
        (with_entry("right", 2, 1), "reached in two ways"),
        (with_entry("right", 2, 3), "reached in two ways"),
        (with_entry("feature", 2, 3), "feature that does not exist"),
        (with_entry("feature", 0, -1), "feature that does not exist"),
        (with_entry("cover", 1, -1), "cover is negative"),
        (with_entry("value", 3, np.inf), "not finite"),
        (replace(SOUND, category_set=np.zeros(6, int)), "set of categories"),
        (replace(SOUND, first_margin=1), "margin that does not exist"),
        (replace(SOUND, threshold=np.zeros(3)), "shapes do not agree"),
        (replace(SOUND, value=np.zeros((6, 2))), "shapes do not agree"),
    ],
)
def test_an_unsound_tree_is_refused(tree, fault):
    with pytest.raises(ValueError, match=f"Tree 1 .*{fault}"):
        route_of(model_of([SOUND, tree], range(3)))


def test_features_and_rows_must_fit_the_columns():
    model = model_of([SOUND], range(3))
    with pytest.raises(ValueError, match="one of the columns"):
        TreeRoute(model, n_columns=2, binary=False, n_jobs=1)
    with pytest.raises(ValueError, match="encoded with shape"):
        route_of(replace(model, encode=np.asarray)).predict(pd.DataFrame([[0.0]]), "raw")


def test_facts_come_from_the_reachable_nodes():
    route = route_of(
        model_of([SOUND, with_entry("threshold", 0, -3), with_entry("threshold", 2, np.inf)], range(3), [10])
    )
    assert (route.n_trees, route._forest.n_nodes, route._forest.depth, route.used_columns) == (3, 15, 2, [0, 2])
    assert [route.thresholds[feature].tolist() for feature in range(3)] == [[-3, 0.5], [], [-1.5]]
    assert route.bounds(0) == (4, 28)
    assert route.path(pd.DataFrame(np.zeros((1, 3))), 0, "raw").base == 10 + 3 * 1.5


def test_a_model_without_trees_is_its_base():
    route = route_of(model_of([], range(2), [3.0]))
    assert (route.bounds(0), route.used_columns, route.thresholds[1].tolist()) == ((3, 3), [], [])


@pytest.mark.parametrize("missing_left", [False, True])
def test_the_split_test_is_exact_at_the_extremes(missing_left):
    tiny, huge = 5e-324, np.finfo(float).max
    edges = [
        -np.inf,
        -huge,
        -1,
        -tiny,
        -0.0,
        0.0,
        tiny,
        np.nextafter(1, 0),
        1,
        np.nextafter(1, 2),
        huge,
        np.inf,
        np.nan,
    ]
    rows = pd.DataFrame(dict.fromkeys(range(3), edges))
    for edge in edges:
        tree = replace(with_entry("threshold", 0, edge), missing_left=np.full(6, missing_left))
        model = model_of([tree], range(3))
        route = route_of(model)
        assert_array_equal(route.predict(rows, "raw"), oracles.margins(model, rows))
        assert route.thresholds[0].tolist() == ([edge] if np.isfinite(edge) else [])


def test_boosted_trees_are_not_predictions():
    with pytest.raises(ValueError, match="boosted"):
        route_of(model_of([SOUND], range(3), bagged=False)).tree_spread(pd.DataFrame(np.zeros((1, 3))), 0)


@pytest.mark.parametrize(
    ("link", "expected"), [(np.square, (0, 36)), (np.negative, (-6, 2)), (np.log, (-np.inf, np.inf))]
)
def test_bounds_hold_behind_a_link_that_turns_falls_or_fails(link, expected):
    assert route_of(model_of([SOUND], range(3), link=Link("a scale", link))).bounds(0) == expected
