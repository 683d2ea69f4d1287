import gc

import numpy as np
import pytest

from reportgen.kernels import reference_count, reference_tallies
from tests.kernels.random_trees import model_of, random_rows, random_tree, route_of
from tests.kernels.test_oracles import assert_same


def route_and_rows(n_columns, depth):
    rng = np.random.default_rng(depth)
    trees = [random_tree(rng, n_columns, depth, chain=depth > 8) for _ in range(3)]
    route = route_of(model_of(trees, range(n_columns)))
    return route, random_rows(0, 40, n_columns), random_rows(1, 3000, n_columns)


def in_small_batches(route, rows, reference):
    batches = (reference[start : start + 200] for start in range(0, len(reference), 200))
    return np.mean([route.shapley(rows, 0, "raw", batch).values for batch in batches], axis=0)


@pytest.mark.parametrize(("n_columns", "depth"), [(5, 6), (14, 8), (30, 25)])
def test_a_tallied_group_gives_the_mean_over_its_parts_whichever_rows_come(n_columns, depth):
    route, rows, reference = route_and_rows(n_columns, depth)
    for group in (reference, reference[:400], reference[400:800]):
        found = route.shapley(rows, 0, "raw", group).values
        assert_same(found, in_small_batches(route, rows, group))
        assert np.array_equal(route.shapley(rows[7:8], 0, "raw", group).values, found[7:8])


def test_a_tally_that_does_not_fit_is_done_without(monkeypatch):
    monkeypatch.setattr(reference_count, "_LONGEST_TALLY", 50)
    route, rows, reference = route_and_rows(5, 6)
    assert_same(route.shapley(rows, 0, "raw", reference).values, in_small_batches(route, rows, reference))


def test_a_tally_is_made_once_and_goes_with_its_forest(monkeypatch):
    made = []

    def counted(forest, references):
        made.append(id(forest.nodes.split))
        return reference_count.tally_references(forest, references)

    monkeypatch.setattr(reference_tallies, "tally_references", counted)
    route, rows, reference = route_and_rows(5, 6)
    for start in range(8):
        route.shapley(rows[start:], 0, "raw", reference.copy())
    assert len(made) == 1 and made[0] in reference_tallies._by_splits
    del route
    gc.collect()
    assert made[0] not in reference_tallies._by_splits
