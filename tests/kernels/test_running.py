"""The answers do not depend on how the work is cut, shared, stored or compiled."""

import os
import pickle
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reportgen import kernels
from reportgen.explainer.routes import trees as tree_route
from reportgen.explainer.routes.encoding import encoded_rows
from reportgen.kernels import dependence, forest, pairs, permutation, predict, reference_count, reference_walk, shapley
from reportgen.kernels.tasks import in_order, stages
from tests.kernels.random_trees import random_model, random_rows, route_of

MODEL = random_model(0, n_columns=6, n_trees=30, depth=8)
ROWS = random_rows(0, 1300, 6)


def by_row(route, rows):
    return [
        route.predict(rows, "raw"),
        route.path(rows, 0, "raw").values,
        route.shapley(rows, 0, "raw", None).values,
        route.shapley(rows, 0, "raw", ROWS[:3]).values,
        route.shapley(rows, 0, "raw", ROWS[:30]).values,
        route.ice(rows, 1, ROWS[1][:9], 0, "raw"),
        route.tree_spread(rows, 0),
    ]


def everything(route, rows=ROWS):
    donors = np.random.default_rng(0).permuted(np.tile(np.arange(len(rows)), (3, 1)), axis=1)
    return [
        *by_row(route, rows),
        *route.shuffled(rows, [[0], [1, 2]], donors),
        *route.dependence(rows, [[0, 3]], 0),
        list(route.pair_scores(rows[:150], 0).values()),
    ]


def assert_all_equal(actual, expected):
    for one, other in zip(actual, expected, strict=True):
        assert_array_equal(one, other)


@pytest.fixture(scope="module")
def expected():
    return everything(route_of(MODEL))


@pytest.mark.parametrize("n_jobs", [2, 5])
def test_the_number_of_threads_changes_no_bit(expected, n_jobs):
    assert_all_equal(everything(route_of(MODEL, n_jobs=n_jobs)), expected)


def test_a_row_does_not_depend_on_its_company(expected):
    assert_all_equal(by_row(route_of(MODEL), ROWS[777:778]), [values[777:778] for values in expected[:7]])


def test_rows_may_be_encoded_a_few_at_a_time(expected, monkeypatch):
    monkeypatch.setattr(tree_route, "CELLS_AT_ONCE", 3000)
    assert_all_equal(everything(route_of(MODEL)), expected)


def test_trees_may_be_taken_a_few_at_a_time(expected, monkeypatch):
    monkeypatch.setattr(forest, "STEPS_PER_TASK", 20_000)
    assert_all_equal(everything(route_of(MODEL)), expected)
    monkeypatch.setattr(dependence, "_NODES_PER_TASK", 300)
    monkeypatch.setattr(dependence, "_POINTS_PER_TASK", 5)
    for actual, whole in zip(everything(route_of(MODEL, n_jobs=2)), expected, strict=True):
        assert_allclose(actual, whole, rtol=0, atol=1e-12)


def test_a_pickled_route_serves_several_threads(expected):
    route = pickle.loads(pickle.dumps(route_of(MODEL, n_jobs=2)))
    with ThreadPoolExecutor(3) as pool:
        for actual in pool.map(everything, [route] * 3):
            assert_all_equal(actual, expected)


def test_a_reference_changed_in_place_is_read_again():
    route, reference = route_of(MODEL), ROWS[:10].copy()
    route.shapley(ROWS[:5], 0, "raw", reference)
    reference.iloc[:, 0] = 1.0
    fresh = route_of(MODEL).shapley(ROWS[:5], 0, "raw", reference)
    assert_array_equal(route.shapley(ROWS[:5], 0, "raw", reference).values, fresh.values)


@pytest.mark.parametrize(
    "columns",
    [
        [pd.Series(["a", missing], dtype=object) for missing in (None, np.nan)],
        [pd.Categorical(["a", "b"], categories=order) for order in (["a", "b"], ["b", "a"])],
    ],
)
def test_only_identical_rows_share_an_encoding(columns):
    encode = encoded_rows(lambda rows: np.zeros((len(rows), 6)), 6)
    first, second = (pd.DataFrame({"x": column}) for column in columns)
    assert encode(first) is encode(first.copy())
    assert encode(first) is not encode(second)


def test_no_rows_give_no_results(expected):
    shapes = [(0, *values.shape[1:]) for values in expected[:7]]
    assert [values.shape for values in by_row(route_of(MODEL), ROWS[:0])] == shapes


def test_each_kernel_is_compiled_for_one_signature(expected):
    def awkward(rows):
        encoded = np.asfortranarray(MODEL.encode(rows), np.float32)
        encoded.flags.writeable = False
        return encoded

    trees = [
        replace(tree, left=tree.left.astype(np.int32), value=np.asfortranarray(tree.value))
        for tree in MODEL.ensemble.trees
    ]
    for tree in trees:
        tree.left.flags.writeable = False
    route = route_of(replace(MODEL, ensemble=replace(MODEL.ensemble, trees=tuple(trees)), encode=awkward))
    assert_all_equal(everything(route), expected)
    everything(route, ROWS[:1])
    everything(route_of(random_model(0, n_columns=6, n_margins=3, vector=True)), ROWS[:2])
    modules = (dependence, forest, pairs, permutation, predict, reference_count, reference_walk, shapley)
    compiled = [item for module in modules for item in vars(module).values() if hasattr(item, "targetoptions")]
    assert [len(item.signatures) for item in compiled if item.targetoptions.get("nogil")] == [1] * 8


def test_an_interruption_drops_the_tasks_not_yet_started():
    started = []

    def work(task):
        started.append(task)
        if task == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(in_order(work, range(1000), 2))
    assert len(started) < 20


def test_an_interruption_ends_a_running_task_at_its_next_stage():
    running, done = threading.Event(), []

    def work(task):
        if task == 0:
            running.wait()
            raise KeyboardInterrupt
        for stage in stages(1000, 1):
            running.set()
            done.append(stage)
            threading.Event().wait(0.01)

    with pytest.raises(KeyboardInterrupt):
        list(in_order(work, range(2), 2))
    assert 0 < len(done) < 1000


PACK_A_LEAF = """
import logging
import numpy as np
from reportgen.kernels.ensemble import Ensemble, Tree
from reportgen.kernels.forest import pack
logging.basicConfig(level=logging.INFO)
leaf = Tree(*np.full((5, 1), -1), np.ones(1), np.full((1, 1), 7.0))
print(pack(Ensemble((leaf,), np.zeros(1), 1), np.zeros(1), 1, 1).start[0])
"""


@pytest.mark.long
@pytest.mark.parametrize(("can_cache", "announcements"), [(True, [1, 0]), (False, [1, 1])])
def test_compiling_is_announced_and_cached_where_it_can_be(tmp_path, can_cache, announcements):
    source, copy = Path(kernels.__file__).parent, tmp_path / "reportgen" / "kernels"
    shutil.copytree(source, copy, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(source.with_name("arrays.py"), copy.parent)
    (copy.parent / "__init__.py").touch()
    # A file in a folder's place stops even the superuser.
    blocked = tmp_path / "blocked"
    blocked.touch()
    if not can_cache:
        (copy / "__pycache__").touch()
    environment = os.environ | {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked), "NUMBA_CACHE_DIR": ""}
    for count in announcements:
        command = [sys.executable, "-c", PACK_A_LEAF]
        run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)
        assert (run.stdout, run.stderr.count("happens once")) == ("7.0\n", count)
