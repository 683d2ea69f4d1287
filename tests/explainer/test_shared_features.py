"""Features made from several columns, against the model's own predict and enumeration over subsets."""

import pickle
from dataclasses import replace
from functools import cache
from itertools import product
from math import factorial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor

import reportgen
from reportgen.explainer.routes import shared_features, symmetric_trees, trees
from reportgen.models import Model, Unreadable, as_frame, read_trees
from reportgen.models.adapters.catboost import CatBoost
from tests import stack
from tests.models.walk import checked_route
from tests.zoo import CASES
from tests.zoo.catboost_cases import text_data, with_statistics
from tests.zoo.common import as_counts, fit_case

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

BY_SUBSETS = ["cat_combinations", "cat_statistics_multiclass", "cat_every_statistic", "cat_target_statistics"]
BY_SWAPS = ["derived_ratio", "derived_products", "derived_in_a_branch", "derived_before_statistics"]
ALL = [*BY_SUBSETS, *BY_SWAPS, "cat_simple_statistics", "cat_depthwise_statistics"]


@cache
def built(name):
    """The explainer of the last output, some held-out rows, and the model's own predict on the raw scale."""
    case = CASES[name]()
    output = {"regression": None, "binary": 1, "multiclass": 2}[case.task]
    explainer = reportgen.Explainer(case.model, case.X_valid, output=output, n_jobs=1)
    assert explainer.route == "trees", explainer.reason

    def raw(rows):
        if case.task == "regression":
            return case.model.predict(rows)
        if name.startswith("cat"):
            return case.model.predict(rows, prediction_type="RawFormulaVal").reshape(len(rows), -1)[:, -1]
        if hasattr(case.model, "decision_function") and case.task == "multiclass":
            return case.model.decision_function(rows.to_numpy())[:, -1]
        return case.model.predict(rows, raw_score=True)

    return explainer, as_frame(case.X_valid)[:30], raw


def mixed(rows, own, donors, columns):
    """Row i is `own[i]`, but with these columns from `donors[i]`."""
    return pd.DataFrame({name: rows[name].array.take(donors if name in columns else own) for name in rows})


def enumerated(raw, rows, explained, references):
    own, other = (grid.ravel() for grid in np.meshgrid(explained, references, indexing="ij"))
    width = rows.shape[1]
    subsets = list(product([False, True], repeat=width))
    batch = pd.concat([mixed(rows, other, own, rows.columns[list(known)]) for known in subsets], ignore_index=True)
    worth = raw(batch).reshape(len(subsets), len(explained), -1).mean(axis=2)
    values = np.zeros((len(explained), width))
    for known, value in zip(subsets, worth, strict=True):
        for column in range(width):
            size = sum(known) - known[column]
            weight = factorial(size) * factorial(width - size - 1) / factorial(width)
            values[:, column] += weight * value if known[column] else -weight * value
    return values


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("cells", [1 << 23, pytest.param(500, marks=pytest.mark.long)])
def test_shuffles_curves_and_dependence_are_the_models_own(name, cells, monkeypatch):
    monkeypatch.setattr(shared_features, "CELLS_AT_ONCE", cells)
    monkeypatch.setattr(trees, "CELLS_AT_ONCE", cells)
    explainer, rows, raw = built(name)
    own, width = np.arange(len(rows)), rows.shape[1]
    donors = np.array([np.random.default_rng(seed).permutation(own) for seed in range(9)])
    groups = [[], *([column] for column in range(width)), [0, 2], list(range(1, width)), list(range(width))]
    shuffles = explainer._route.shuffled(rows, groups, donors)
    for group, found in zip(groups, shuffles, strict=True):
        columns = rows.columns[group]
        expected = explainer.model.predict(mixed(rows, np.tile(own, len(donors)), donors.ravel(), columns))
        np.testing.assert_allclose(found.reshape(expected.shape), expected, atol=1e-9)
        crossed = raw(mixed(rows, np.tile(own, len(own)), own.repeat(len(own)), columns)).reshape(len(own), -1)
        np.testing.assert_allclose(explainer.dependence(rows, list(columns)), crossed.mean(axis=1), atol=1e-9)
        if len(group) == 1:
            np.testing.assert_allclose(explainer.ice(rows, columns[0], rows[columns[0]], "raw"), crossed.T, atol=1e-9)


@pytest.mark.parametrize("name", [*BY_SUBSETS, "cat_simple_statistics"])
@pytest.mark.parametrize("references", [[29], [*range(8, 30), 9, 9]])
def test_symmetric_trees_give_exact_shapley_values_against_references(name, references):
    explainer, rows, raw = built(name)
    found = explainer.contributions(rows[:12], reference=rows.iloc[references], scale="raw")
    assert bool(explainer._route.trees.shared) == (name in BY_SUBSETS)
    assert found.exact and found.approximation is None
    np.testing.assert_allclose(found.values, enumerated(raw, rows, np.arange(12), references), atol=1e-10)


@pytest.mark.parametrize("name", ALL)
def test_contributions_add_up_and_are_called_exact_only_if_they_are(name):
    explainer, rows, raw = built(name)
    is_shared = bool(explainer._route.trees.shared)
    assert explainer.capabilities.exact != is_shared
    for settings in ({}, {"method": "path"}, {"reference": rows[20:]}):
        found = explainer.contributions(rows, scale="raw", **settings)
        np.testing.assert_allclose(found.base + found.values.sum(axis=1), raw(rows), atol=1e-9)
        falls_short = is_shared and not (name in BY_SUBSETS and "reference" in settings)
        assert (found.exact, found.approximation is not None, found.error) == (not falls_short, falls_short, None)
        linked = explainer.contributions(rows, **settings)
        np.testing.assert_allclose(linked.base + linked.values.sum(axis=1), explainer.predict(rows), atol=1e-9)
        alone = explainer.contributions(rows[3:4], scale="raw", **settings)
        np.testing.assert_array_equal(alone.values, found.values[3:4])


@pytest.mark.parametrize("name", ALL)
def test_a_column_that_equals_the_references_gets_nothing(name):
    explainer, rows, _ = built(name)
    for column in rows:
        alike = mixed(rows, np.arange(len(rows)), np.zeros(len(rows), int), [column])
        values = explainer.contributions(alike, reference=rows[:1]).values
        assert not values[column].any()
        assert values.to_numpy().any()


@pytest.mark.parametrize("name", ["cat_combinations", "cat_statistics_multiclass"])
def test_tables_by_leaf_equal_the_walks_also_with_fresh_covers_and_after_pickling(name, monkeypatch):
    explainer, rows, _ = built(name)
    explainer.contributions(rows)
    recounted = explainer.starting_from(rows[:9], np.arange(1.0, 10) ** 4, "some rows", are_training_rows=True)
    route = pickle.loads(pickle.dumps(explainer._route))
    route.__setstate__((np.random.default_rng(0).random(len(route._forest.nodes.split)), "some rows"))
    routes = [explainer._route, recounted._route, route, pickle.loads(pickle.dumps(route))]

    def shares():
        return [[one.shapley(rows, 0, "raw", None).values, one.path(rows, 0, "raw").values] for one in routes]

    tabled = shares()
    monkeypatch.setattr(symmetric_trees, "_MOST_TABLED_DEPTH", 0)
    np.testing.assert_allclose(tabled, shares(), atol=1e-12)
    assert not np.allclose(tabled[0], tabled[2])


def burden(frame):
    return pd.DataFrame({"burden": frame["debt"] / frame["income"], "age": frame["age"]})


@cache
def lender():
    """A model of the ratio alone."""
    rows = pd.DataFrame(np.random.default_rng(0).uniform(1, 4, (300, 4)), columns=["debt", "age", "income", "spare"])
    model = make_pipeline(FunctionTransformer(burden), DecisionTreeRegressor(max_depth=4))
    return model.fit(rows, rows["debt"] / rows["income"] // 0.5), rows


def test_a_lone_ratio_is_split_by_shapley_values_against_references_and_otherwise_equally():
    model, rows = lender()
    explainer = reportgen.Explainer(model, rows)
    assert explainer.used_columns == ["debt", "income"]
    found = explainer.contributions(rows[:40], reference=rows[40:50])
    np.testing.assert_allclose(
        found.values, enumerated(model.predict, rows, np.arange(40), np.arange(40, 50)), atol=1e-12
    )
    assert (found.values["debt"] * found.values["income"] < 0).any()
    own = explainer.contributions(rows)
    half = (model.predict(rows) - own.base) / 2
    np.testing.assert_allclose(own.values, np.outer(half, [1, 0, 1, 0]), atol=1e-12)
    assert explainer.builtin_importance().tolist() == pytest.approx([0.5, 0, 0.5, 0])
    assert explainer.candidate_pairs(rows) == [("debt", "income")]
    assert explainer.split_range(rows, "debt") is None


def test_the_report_says_how_a_shared_feature_is_split():
    model, rows = lender()
    report = reportgen.explain(model, rows, model.predict(rows) + rows["age"] / 9, plugins=["importance", "waterfall"])
    methods = [section["methods"] for section in report.to_dict()["sections"]]
    assert all("split equally" in text and "exactly" not in text and "sampled" not in text for text in methods)
    assert len(methods) == 2


def of_five(frame):
    return frame.assign(total=frame.sum(axis=1))


def ratio_to_the_batch(frame):
    return frame.assign(ratio=frame["x0"] / frame["x1"] / frame["x2"].mean())


@pytest.mark.parametrize(("step", "reason"), [(of_five, "mixes"), (ratio_to_the_batch, "")])
def test_features_of_many_columns_or_of_other_rows_are_not_read(step, reason):
    rows = pd.DataFrame(np.random.default_rng(0).uniform(1, 4, (200, 5))).add_prefix("x")
    model = make_pipeline(FunctionTransformer(step), DecisionTreeRegressor()).fit(rows, step(rows).iloc[:, -1])
    explainer = reportgen.Explainer(model, rows)
    assert explainer.route != "trees"
    assert reason in explainer.reason


def test_the_self_check_finds_a_column_missing_from_a_shared_feature():
    fitted, rows = lender()
    model = Model(fitted, rows)
    read = read_trees(model, rows)
    assert read.shared == {4: (0, 2)}
    with pytest.raises(Unreadable, match="depends on"):
        checked_route(model, replace(read, shared={4: (0, 1)}), rows)


def test_the_self_check_finds_a_wrong_statistic_for_unseen_levels():
    case = CASES["cat_simple_statistics"]()
    rows = case.X_train
    model = Model(case.model, rows)
    read = read_trees(model, rows)
    for table in read.lookups.tables[read.lookups.reading(np.flatnonzero(read.plain_source == 2))]:
        read.lookups.values[table["first_value"] :][: table["n_features"]] = 99
    with pytest.raises(Unreadable, match="differ from the model's own"):
        checked_route(model, read, rows)


def test_a_missing_level_is_refused_as_catboost_refuses_it():
    explainer, rows, _ = built("cat_combinations")
    with pytest.raises(reportgen.InputError, match="missing values in 'city'"):
        explainer.predict(rows.assign(city=rows["city"].mask(rows.index == 4)))


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_catboost_is_never_handed_a_missing_level_in_polars_which_would_crash_it(in_pipeline):
    stack.require("catboost", "polars")
    explainer, rows, raw = built("cat_combinations")
    fitted, given = explainer.model.fitted, pl.from_pandas(rows)
    if not in_pipeline:
        with pytest.raises(reportgen.InputError, match="missing values in 'city'"):
            reportgen.Explainer(fitted, given.with_columns(pl.col("city").shift()))
    model = make_pipeline(FunctionTransformer(), fitted) if in_pipeline else fitted
    np.testing.assert_allclose(reportgen.Explainer(model, given).predict(given), raw(rows), atol=1e-9)


def test_the_outermost_splits_take_in_those_within_combinations():
    explainer, rows, _ = built("cat_combinations")
    borders = explainer.model.fitted.get_borders()[0]
    assert explainer.split_range(rows, "a") == pytest.approx(
        (min(borders), max(b for b in borders if b < 1e38)), abs=1e-5
    )
    assert explainer.split_range(rows, "k") is None


@pytest.mark.long
@pytest.mark.parametrize(
    "loss",
    [
        *("MAE", "Quantile:alpha=0.8", "Poisson", "Tweedie:variance_power=1.5", "Huber:delta=1", "MAPE"),
        *("Expectile:alpha=0.7", "LogLinQuantile", "CrossEntropy", "MultiClassOneVsAll"),
    ],
)
def test_statistics_are_read_under_every_loss(loss):
    task = {"CrossEntropy": "binary", "MultiClassOneVsAll": "multiclass"}.get(loss)
    X, y = text_data(task or "regression")
    kind = "CatBoostClassifier" if task in ("binary", "multiclass") else "CatBoostRegressor"
    case = fit_case(with_statistics(kind, loss_function=loss, learning_rate=0.03), X, y if task else as_counts(y))
    explainer = reportgen.Explainer(case.model, case.X_valid)
    assert explainer.route == "trees", explainer.reason
    assert explainer._route.trees.lookups is not None


def test_statistics_of_several_targets_are_left_to_predict():
    X, y = text_data("multioutput")
    explainer = reportgen.Explainer(with_statistics(loss_function="MultiRMSE").fit(X, y), X)
    assert "only one of the model's targets" in explainer.reason


@pytest.mark.long
@pytest.mark.parametrize("kind", ["cbm", "json"])
def test_a_file_gives_the_same_contributions_as_the_object(kind, tmp_path):
    explainer, rows, _ = built("cat_statistics_multiclass")
    path = tmp_path / f"model.{kind}"
    explainer.model.fitted.save_model(str(path), format=kind)
    assert CatBoost().recognises(path.read_bytes()[:16])
    loaded = reportgen.Explainer(CatBoost().load(path, ()).fitted, rows, output=2)
    np.testing.assert_allclose(loaded.contributions(rows).values, explainer.contributions(rows).values, atol=1e-9)


@pytest.mark.long
def test_thousands_of_levels():
    rng = np.random.default_rng(0)
    levels = rng.integers([3000, 40, 3], size=(8000, 3))
    rows = pd.DataFrame(levels, columns=["city", "k", "side"]).astype({"city": str}).assign(a=rng.normal(size=8000))
    y = np.sin(levels[:, 0]) + np.sin(levels[:, 1] * levels[:, 2]) * (rows["a"] > 0)
    model = with_statistics(depth=6).fit(rows[:7000], y[:7000])
    explained, references = np.arange(6700, 7300), np.arange(6990, 7010)
    found = reportgen.Explainer(model, rows).contributions(rows.iloc[explained], reference=rows.iloc[references])
    assert found.exact
    np.testing.assert_allclose(found.values, enumerated(model.predict, rows, explained, references), atol=1e-10)


@pytest.mark.long
def test_deep_trees_of_many_columns_and_threads():
    X, y = text_data()
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(X), 30))).add_prefix("noise")
    X, y = X.join(noise), y + 9 * np.sin(X["k"] * X["city"].str[0].map(ord))
    model = with_statistics(depth=12, iterations=10, border_count=8).fit(X, y)
    one, several = (reportgen.Explainer(model, X, n_jobs=n_jobs) for n_jobs in (1, 3))
    for settings in ({}, {"reference": X[:20]}):
        found = one.contributions(X, **settings)
        assert found.approximation
        np.testing.assert_allclose(found.base + found.values.sum(axis=1), model.predict(X), atol=1e-9)
        np.testing.assert_array_equal(several.contributions(X, **settings).values, found.values)
    pd.testing.assert_frame_equal(one.permutation_importance(X, y), several.permutation_importance(X, y))
