"""Every kernel against its definition, on random trees."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.kernels import oracles
from tests.kernels.random_trees import model_of, random_model, random_rows, random_tree, route_of

seeded = settings(derandomize=True, deadline=None, max_examples=30, database=None)
seeds = st.integers(0, 2**32)
models = st.builds(
    random_model,
    seeds,
    n_trees=st.integers(0, 5),
    depth=st.sampled_from([5, 3, 7, 1, 0]),
    n_margins=st.sampled_from([1, 3]),
    vector=st.booleans(),
)


def assert_same(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-12)


def last_output(model):
    return len(model.ensemble.base) - 1


@seeded
@given(models, seeds)
def test_predictions_equal_a_plain_walk(model, seed):
    rows = random_rows(seed, 40)
    assert_same(route_of(model).predict(rows, "raw"), oracles.margins(model, rows))


@seeded
@given(models, seeds)
def test_path_contributions_equal_a_plain_walk(model, seed):
    rows = random_rows(seed, 6)
    shares = route_of(model).path(rows, last_output(model), "raw")
    assert_same(shares.values, oracles.path_contributions(model, rows)[..., -1])
    assert_same(shares.base + shares.values.sum(axis=1), oracles.margins(model, rows)[:, -1])


@seeded
@given(models, seeds)
def test_shapley_by_covers_equals_enumeration(model, seed):
    rows = random_rows(seed, 70)
    shares = route_of(model).shapley(rows, last_output(model), "raw", None)
    assert_same(shares.values[[0, 45, 69]], oracles.shapley(model, rows.iloc[[0, 45, 69]])[..., -1])
    assert_same(shares.base + shares.values.sum(axis=1), oracles.margins(model, rows)[:, -1])


@seeded
@given(models, seeds, st.sampled_from([1, 5, 12]))
def test_shapley_against_references_equals_enumeration(model, seed, n_references):
    rows, reference = random_rows(seed, 3), random_rows(seed + 1, n_references)
    shares = route_of(model).shapley(rows, last_output(model), "raw", reference)
    assert_same(shares.values, oracles.shapley(model, rows, reference)[..., -1])
    assert_same(shares.base, oracles.margins(model, reference)[:, -1].mean())


@pytest.mark.parametrize(("n_columns", "depth"), [(5, 6), (14, 12), (30, 25), (60, 60)])
def test_many_references_give_the_mean_over_each_alone(n_columns, depth):
    rng = np.random.default_rng(depth)
    trees = [random_tree(rng, n_columns, depth, chain=depth > 12) for _ in range(3)]
    route = route_of(model_of(trees, range(n_columns)))
    rows, reference = random_rows(0, 50, n_columns), random_rows(1, 135, n_columns)
    each = [route.shapley(rows, 0, "raw", reference.iloc[[row]]).values for row in range(len(reference))]
    assert_same(route.shapley(rows, 0, "raw", reference).values, np.mean(each, axis=0))


@pytest.mark.parametrize("n_references", [3, 65, 128, 135])
def test_walking_equals_counting_on_paths_of_over_sixteen_columns(monkeypatch, n_references):
    rng = np.random.default_rng(0)
    trees = [random_tree(rng, 28, depth, chain=depth > 8) for depth in (8, 30, 60)]
    route = route_of(model_of(trees, range(28)))
    rows, reference = random_rows(0, 50, 28), random_rows(1, n_references, 28)
    assert route._forest.breadth > 16
    found = []
    for nodes_per_reference in (0, 10_000):
        for name in ("_NODES_PER_REFERENCE", "_BROAD_NODES_PER_ROOT"):
            monkeypatch.setattr(f"reportgen.kernels.reference.{name}", nodes_per_reference)
        found.append(route.shapley(rows, 0, "raw", reference).values)
    assert_same(*found)


@seeded
@given(models, seeds, st.sampled_from([1, 5, 11]))
def test_shuffling_equals_predicting_shuffled_rows(model, seed, n_repeats):
    rows, route = random_rows(seed, 300), route_of(model)
    donors = np.random.default_rng(seed).integers(len(rows), size=(n_repeats, len(rows)))
    groups = [[0], [2], [1, 3], [0, 1, 2, 3], [], [3]]
    for group, actual in zip(groups, route.shuffled(rows, groups, donors), strict=True):
        tables = [oracles.replaced(rows, group, rows.to_numpy()[donor][:, group]) for donor in donors]
        assert_same(actual, [route.predict(table, "output") for table in tables])


@seeded
@given(models, seeds, st.integers(0, 3))
def test_ice_equals_predicting_each_grid_point(model, seed, column):
    rows, grid = random_rows(seed, 15), pd.Series([3, np.nan, 0, 70, 1, 33, 1, 2, 4, 5], index=range(5, 15))
    expected = [oracles.margins(model, oracles.replaced(rows, [column], value))[:, -1] for value in grid]
    assert_same(route_of(model).ice(rows, column, grid, last_output(model), "output"), np.transpose(expected))


@seeded
@given(models, seeds, st.lists(st.integers(0, 3), unique=True))
def test_dependence_equals_its_definition(model, seed, columns):
    rows = random_rows(seed, 14)
    tables = [oracles.replaced(rows, columns, row[columns]) for row in rows.to_numpy()]
    expected = [oracles.margins(model, table)[:, -1].mean() for table in tables]
    assert_same(route_of(model).dependence(rows, [columns], last_output(model))[0], expected)


@pytest.mark.parametrize("vector", [False, True])
def test_each_tree_is_a_prediction_of_its_own(vector):
    model, rows = random_model(1, n_trees=6, n_margins=2, vector=vector), random_rows(0, 20)
    trees = model.ensemble.trees if vector else model.ensemble.trees[1::2]
    leaves = [[tree.value[oracles.path_of(tree, row)[-1], -1] for tree in trees] for row in model.encode(rows)]
    expected = model.ensemble.base[1] + len(trees) * np.array(leaves)
    assert_same(route_of(model).tree_spread(rows, 1), expected.std(axis=1))
