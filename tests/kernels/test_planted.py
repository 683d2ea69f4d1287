"""Trees whose answers are known by construction."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor

from reportgen.kernels.ensemble import LEAF, Tree
from reportgen.kernels.pairs import MOST_COLUMNS
from reportgen.models import Model, read_trees
from tests.kernels import oracles
from tests.kernels.random_trees import model_of, random_rows, random_tree, route_of


def all_of(depth, share):
    """1 if all `depth` columns are positive, and otherwise 0. Each split passes on `share` of its cover."""
    node = np.arange(2 * depth + 1)
    is_split = (node % 2 == 0) & (node < 2 * depth)
    return Tree(
        left=np.where(is_split, node + 1, LEAF),
        right=np.where(is_split, node + 2, LEAF),
        feature=node // 2,
        threshold=np.zeros(len(node)),
        missing_left=np.zeros(len(node), bool),
        cover=share ** (node // 2) * np.where(node % 2, 1 - share, 1),
        value=(node == 2 * depth)[:, None].astype(float),
    )


@pytest.mark.parametrize("share", [0.05, 0.5, 0.999])
def test_two_hundred_interchangeable_columns_share_equally(share):
    route, ones = route_of(model_of([all_of(200, share)], range(200))), pd.DataFrame(np.ones((1, 200)))
    assert_allclose(route.shapley(ones, 0, "raw", None).values, (1 - share**200) / 200, rtol=1e-10)
    assert_allclose(route.shapley(ones, 0, "raw", -ones).values, 1 / 200, rtol=1e-10)


def test_a_path_of_depth_160_equals_enumeration():
    model = model_of([random_tree(np.random.default_rng(0), 4, 160, chain=True)], range(4))
    route, rows = route_of(model), random_rows(0, 12)
    assert route._forest.depth == 160
    for reference in (None, rows[:2], rows):
        expected = oracles.shapley(model, rows, reference)[..., 0]
        assert_allclose(route.shapley(rows, 0, "raw", reference).values, expected, atol=1e-13)


@pytest.mark.parametrize(
    ("estimator", "weight"),
    [(RandomForestRegressor(30, min_samples_leaf=3), 0.7), (HistGradientBoostingRegressor(), 2)],
)
@pytest.mark.parametrize("correlation", [0.0, 0.5])
def test_a_product_scores_above_two_strong_additive_columns(estimator, weight, correlation):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.multivariate_normal(np.zeros(5), correlation + (1 - correlation) * np.eye(5), 2000))
    estimator.set_params(random_state=0).fit(X, weight * (X[0] + X[1]) + X[2] * X[3])
    scores = route_of(read_trees(Model(estimator, X), X)).pair_scores(X[:300], 0)
    assert max(scores, key=scores.get) == (2, 3)


def test_pairs_are_found_among_very_many_columns():
    n_columns = 3 * MOST_COLUMNS
    source = np.roll(np.arange(n_columns), 2)
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(50, n_columns)))
    scores = route_of(model_of([all_of(2, 0.5)], source)).pair_scores(rows, 0)
    assert list(scores) == [(n_columns - 2, n_columns - 1)]
