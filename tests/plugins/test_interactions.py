"""The interactions section and Friedman's H, against their definitions and planted truths."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.special import expit
from sklearn.datasets import load_iris
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from xgboost import XGBClassifier, XGBRegressor

import reportgen
from reportgen import Context, Explainer, Figure
from reportgen_plugins.interactions import Interactions
from reportgen_plugins.interactions.compute.pairs import PartialDependences, clustered_t

pytestmark = pytest.mark.filterwarnings("error")


def inputs(rows=400, kind="normal", columns="abcd", seed=0):
    rng, shape = np.random.default_rng(seed), (rows, len(columns))
    draws = {"normal": rng.normal(size=shape), "centred": rng.uniform(-1, 1, shape), "unit": rng.random(shape)}
    return pd.DataFrame(draws[kind], columns=list(columns))


def planted(X, weight=1):
    return X["a"] + X["b"] + weight * X["c"] * X["d"]


def review(model, X, y=None, plugin=None, **settings):
    section = (plugin or Interactions()).section(Context(model, X, y, **settings))
    return section, section.blocks[-1].data


def named(section):
    return [set(finding.features) for finding in section.findings]


def test_the_pair_that_the_summary_names_is_the_largest_in_the_table():
    X = inputs(600)
    y = 3 * X["a"] + 3 * X["b"] + 0.6 * X["c"] * X["d"]
    section, table = review(RandomForestRegressor(10, min_samples_leaf=3, random_state=0).fit(X, y), X)
    top = table.loc[table["share"].idxmax()]
    assert top.name != 0
    assert f"the largest is {top['first']} and {top['second']}," in section.summary


def fitted_classifier(model, chance):
    X = inputs(2400)
    y = (np.random.default_rng(1).random(len(X)) < chance(X)).astype(int)
    return model.fit(X[:2000], y[:2000]), X[2000:], y[2000:]


def test_h_has_the_published_values_on_iris():
    iris = load_iris(as_frame=True).frame.set_axis(["length", "width", "petal", "petal width", "species"], axis=1)

    def terms(X):
        kinds = np.eye(3)[X["species"].astype(int)]
        return np.column_stack([X[["petal", "petal width"]], kinds[:, 1:], kinds * X[["length"]].to_numpy()])

    X = iris.drop(columns="width")
    explainer = Explainer(make_pipeline(FunctionTransformer(terms), LinearRegression()).fit(X, iris["width"]), X)
    assert explainer.interaction(X, "length").h == pytest.approx(0.4634029, abs=1e-7)
    assert explainer.interaction(X, "length", "species").h == pytest.approx(0.2624154, abs=1e-7)


def effect_by_definition(predict, X, names):
    means = np.array([predict(X.assign(**row[list(names)])).mean() for _, row in X.iterrows()])
    return means - means.mean()


@pytest.mark.parametrize("kind", ["forest", "booster", "function"])
def test_h_and_the_additive_share_equal_their_definitions(kind):
    train, X = inputs(300), inputs(40, seed=1)
    if kind == "forest":
        model = RandomForestRegressor(5, random_state=0).fit(train, planted(train))
        predict = model.predict
    elif kind == "booster":
        model = LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1).fit(train, planted(train) > 0)

        def predict(rows):
            return model.predict(rows, raw_score=True)
    else:
        model = predict = planted
    alone = {name: effect_by_definition(predict, X, name) for name in "abcd"}
    joint = effect_by_definition(predict, X, "cd")
    extra, whole = joint - alone["c"] - alone["d"], np.asarray(predict(X))
    expected = pytest.approx([extra.std() / joint.std(), extra.std(), extra.var() / whole.var()])

    found = Explainer(model, X).interaction(X, "c", "d")
    assert [found.h, found.strength, found.share] == expected
    section, pairs = review(model, X)
    assert pairs.set_index(["first", "second"]).loc[("c", "d"), ["h", "size", "share"]].tolist() == expected
    assert f"explains {1 - (whole - sum(alone.values())).var() / whole.var():.0%}" in section.summary


@pytest.mark.parametrize("kind", ["normal", "centred", "unit"])
@pytest.mark.parametrize(
    "model",
    [
        RandomForestRegressor(40, random_state=0),
        GradientBoostingRegressor(random_state=0),
        XGBRegressor(n_jobs=1),
        LGBMRegressor(verbose=-1, n_jobs=1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_product_is_found_and_a_sum_is_not(model, kind):
    train, X = inputs(1500, kind), inputs(400, kind, seed=1)
    weight = 2 if kind == "centred" else 1  # or the product is so small that a forest hardly learns it
    section, pairs = review(model.fit(train, planted(train, weight)), X, planted(X, weight))
    assert {pairs["first"][0], pairs["second"][0]} == {"c", "d"}
    assert named(section) == [{"c", "d"}]
    assert pairs["strength"].is_monotonic_decreasing

    section, _ = review(model.fit(train, train.sum(axis=1)), X, X.sum(axis=1))
    assert named(section) == []


def test_a_forests_steps_are_not_taken_for_an_interaction():
    train, X = inputs(150, columns="ab"), inputs(400, columns="ab", seed=1)
    model = RandomForestRegressor(30, max_depth=4, random_state=0).fit(train, train.sum(axis=1))
    section, pairs = review(model, X, X.sum(axis=1))
    assert pairs["share"][0] > 0.01
    assert (pairs["reading"][0], named(section)) == ("within allowance", [])


@pytest.mark.parametrize("model", [LogisticRegression(), XGBClassifier(max_depth=1, n_jobs=1)])
def test_a_link_invents_no_pair(model):
    section, pairs = review(*fitted_classifier(model, lambda X: expit(3 * (X["a"] + X["b"]))))
    assert pairs.empty
    said = "None: on" if isinstance(model, LogisticRegression) else "100% of the prediction's variance, judged on"
    assert f"{said} its raw scale (log-odds)" in section.summary


@pytest.mark.parametrize(
    ("chance", "expected"),
    [
        (lambda X: expit(3 * (X["a"] + X["b"])), []),
        (lambda X: expit(4 * planted(X)), [{"c", "d"}]),
        (lambda X: 0.05 + 0.55 * (X["a"] > 0) * (X["b"] > 0), [{"a", "b"}]),
        (lambda X: 1.0 * (X["a"] > 0) * (X["b"] > 0), [{"a", "b"}]),
    ],
)
def test_the_bounds_of_a_forests_probability_are_allowed_for(chance, expected):
    section, _ = review(*fitted_classifier(RandomForestClassifier(40, random_state=0), chance))
    assert named(section) == expected


def test_a_modest_pair_needs_the_outcomes_to_bear_it_out():
    def model(X):
        return X["a"] + X["b"] + 0.25 * X["c"] * X["d"]

    X, noise = inputs(), np.random.default_rng(2).normal(0, 0.1, 400)
    assert named(review(model, X, model(X) + noise)[0]) == [{"c", "d"}]
    assert named(review(model, X, X["a"] + X["b"] + noise)[0]) == []
    assert named(review(model, X)[0]) == []


@pytest.mark.parametrize(("weight", "limit"), [(1, 0.05), (0.25, 0.01)], ids=["strong", "confirmed"])
def test_a_finding_gives_the_net_share_and_the_limit_that_it_passed(weight, limit):
    X = inputs(100)
    y = planted(X, weight)
    (finding,) = review(lambda X: planted(X, weight), X, y)[0].findings
    product = weight * (X["c"] - X["c"].mean()) * (X["d"] - X["d"].mean())
    assert (finding.value, finding.limit) == (pytest.approx(product.var() / y.var()), limit)


def test_the_slopes_error_is_the_jackknifes_over_clusters(rng):
    clusters = rng.integers(30, size=80)
    x = rng.standard_t(3, 30)[clusters]
    x -= x.mean()
    y = x + np.abs(x) * rng.normal(size=30)[clusters]
    y -= y.mean()

    def slope(rows):
        return x[rows] @ y[rows] / (x[rows] @ x[rows])

    whole = slope(slice(None))
    error = np.linalg.norm([slope(clusters != left_out) - whole for left_out in set(clusters)])
    assert clustered_t(x, y, clusters) == pytest.approx(whole / error)


def test_weights_count_as_repeated_rows():
    X = inputs(60)
    light = X.assign(c=100 * X["c"], w=1e-9)
    _, weighted = review(lambda X: planted(X), pd.concat([X.assign(w=1.0), light]), weights="w")
    assert weighted["size"][0] == pytest.approx(review(planted, X)[1]["size"][0])


def test_the_chart_holds_the_models_averages():
    X = inputs().assign(c=np.tile([0, 1], 200), d=np.repeat([1, 2, 3, 4, 5], 80))
    section, _ = review(lambda X: X["c"] * X["d"], X)
    chart = section.blocks[0].data
    assert len(chart) == 10
    np.testing.assert_allclose(chart["prediction"], chart["line"].astype(int) * chart["value"].astype(int))


def test_a_private_column_is_named_but_not_charted():
    section, _ = review(planted, inputs(), config={"columns": {"c": {"identifier": True}}})
    assert named(section) == [{"c", "d"}]
    assert not any(isinstance(block, Figure) for block in section.blocks)


@pytest.mark.parametrize(
    ("model", "X", "words"),
    [
        (planted, inputs(1), "only 1 row"),
        (lambda X: X["a"], inputs(columns="a"), "one column"),
        (lambda X: np.ones(len(X)), inputs(), "the same for every row"),
    ],
)
def test_the_table_exists_when_nothing_can_be_measured(model, X, words):
    (section,) = reportgen.explain(model, X, plugins=["interactions"], strict=True).to_dict()["sections"]
    assert section["tables"]["pairs"] == []
    assert words in section["summary"]


def test_twenty_rows_raise_no_finding():
    section, pairs = review(planted, inputs(20))
    assert (pairs["reading"][0], named(section)) == ("uncertain", [])


def with_timestamps(n_rows=600):
    hours = np.random.default_rng(3).integers(0, 24 * 300, n_rows)
    when = pd.Series(pd.Timestamp("2023-01-02", tz="Europe/Berlin") + pd.to_timedelta(hours, unit="h"))
    return inputs(n_rows, "unit", "ab").assign(when=when.mask(np.arange(n_rows) < 20), on=np.arange(n_rows) % 2)


def test_a_timestamp_is_charted_by_the_hour_that_the_model_reads():
    section, _ = review(lambda X: 5 * (X["when"].dt.hour >= 18) * X["on"], with_timestamps())
    chart = section.blocks[0]
    assert "along when (hour of the day)" in chart.alt
    assert chart.data["value"].unique().tolist() == [*map(str, range(24)), "missing"]
    is_evening = pd.to_numeric(chart.data["value"], errors="coerce") >= 18
    np.testing.assert_allclose(chart.data["prediction"], 5 * is_evening * chart.data["line"].astype(int))


def test_of_two_cycles_the_chart_takes_the_one_that_interacts():
    def model(X):
        return 5 * (X["when"].dt.hour >= 18) + 6 * (X["when"].dt.day_of_week >= 5) * X["a"]

    chart = review(model, with_timestamps())[0].blocks[0]
    assert "when (weekday)" in chart.alt
    assert {"Saturday", "Sunday"} & {*chart.data["line"], *chart.data["value"]}


def confirmation(model, X, y, **use):
    ctx = Context(model, X, y, config={"use": use})
    dependences = PartialDependences(ctx, np.arange(len(X)))
    return dependences.residual_t(dependences.pairs(1)[0])


def test_the_chance_effects_of_a_few_entities_confirm_nothing():
    rng = np.random.default_rng(0)
    stores = inputs(12).assign(store=np.arange(12))
    X = stores.loc[np.repeat(stores.index, 15)].reset_index(drop=True)
    outcomes = [X.a + X.b + rng.normal(size=12)[X.store] for _ in range(20)]
    assert max(confirmation(planted, X, y) for y in outcomes) > 3.5
    assert max(confirmation(planted, X, y, entity="store") for y in outcomes) < 3.5


def test_the_outcomes_of_training_rows_confirm_nothing():
    X = inputs()
    y = planted(X, 0.25)

    def model(rows):
        return planted(rows, 0.25)

    assert review(model, X, y)[1]["reading"][0] == "confirmed"
    assert review(model, X.assign(given=y), y, config={"use": {"predictions": "given"}})[1]["reading"][0] == "modest"


def test_a_model_fitted_in_logs_is_confirmed_through_long_tailed_noise():
    X = inputs(200)
    logs = planted(X, 0.5) + np.random.default_rng(1).normal(size=200)
    assert confirmation(lambda rows: planted(rows, 0.5), X, np.exp(logs), target_transform="log") > 3.5


def test_what_no_pair_explains_is_said_and_traced_to_its_columns():
    X = inputs(120, "centred", "abcde")
    section, _ = review(lambda X: X["a"] + X["b"] + 3 * X["c"] * X["d"] * X["e"], X)
    tables = {block.name: block.data for block in section.blocks if isinstance(block, reportgen.Table)}
    left = tables["variance"].set_index("part")["share"]["unexplained"]
    product = 3 * X["c"] * X["d"] * X["e"]
    assert left == pytest.approx(product.var() / (X["a"] + X["b"] + product).var(), abs=0.04)
    assert f"The other {left:.0%} may lie" in section.summary
    assert set(tables["columns"]["feature"][:3]) == set("cde")
    assert "most involved" in section.summary and "a (" not in section.summary


def test_a_measured_pair_that_explains_the_rest_leaves_nothing_to_trace():
    section, _ = review(planted, inputs(120))
    assert section.summary.endswith("the rest.") and "overall H" not in section.methods
