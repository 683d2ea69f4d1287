"""The dependence section, against scikit-learn and planted truths."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.inspection import partial_dependence
from sklearn.linear_model import LogisticRegression

import reportgen
from reportgen import Context, Figure, InputError, Table
from reportgen_plugins.dependence import Dependence
from reportgen_plugins.dependence.compute.curves import Sampling, curve_of
from tests import stack
from tests.zoo import CASES

pytestmark = pytest.mark.filterwarnings("error")

BOTH = ["dependence", "interactions"]


def inputs(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({"a": rng.normal(size=rows), "b": rng.normal(size=rows), "flag": 1 * (rng.random(rows) < 0.3)})


def noise(rows=400, size=0.3):
    return np.random.default_rng(9).normal(0, size, rows)


def review(model, X, y=None, plugin=None, **settings):
    return (plugin or Dependence()).section(Context(model, X, y, **settings))


def chart(section, name):
    return next(block.data for block in section.blocks if isinstance(block, Figure) and block.caption == name)


def table(section, name):
    return next(block.data for block in section.blocks if isinstance(block, Table) and block.name == name)


def codes(section):
    return {finding.code: list(finding.features) for finding in section.findings}


def expecting(**directions):
    return {"columns": {name: {"direction": direction} for name, direction in directions.items()}}


def grid_of(values):
    return curve_of(Context(lambda X: np.zeros(len(X)), pd.DataFrame({"x": values})), "x", Sampling(10))


def test_the_curves_equal_scikit_learns_with_weights():
    stack.require("sklearn", "custom grids")
    X, weights = inputs(200).astype(float), np.random.default_rng(1).integers(1, 5, 200)
    model = RandomForestRegressor(5, random_state=0).fit(X, X["a"] * X["b"] + X["a"])
    points = chart(review(model, X.assign(w=weights), weights="w"), "a")
    grid = points["value"].str.replace("−", "-").astype(float).to_numpy()
    expected = partial_dependence(
        model, X, ["a"], custom_values={"a": grid}, method="brute", kind="both", sample_weight=weights
    )
    np.testing.assert_allclose(points["prediction"], expected["average"][0], atol=1e-9)
    # Centring moves each line as a whole, so it leaves the mean's steps alone.
    np.testing.assert_allclose(np.diff(points["mean"]), np.diff(expected["average"][0]), atol=1e-9)


def test_the_median_follows_most_rows_and_the_mean_all():
    X = inputs()
    points = chart(review(lambda X: X["a"] * X["flag"], X), "a")
    assert np.ptp(points["median"]) == 0
    ends = points["value"].str.replace("−", "-").astype(float)
    assert np.ptp(points["mean"]) == pytest.approx(np.ptp(ends) * X["flag"].mean())


@pytest.mark.parametrize(("code", "share", "low", "high"), [(1000, 0.1, 1970, 2010), (999, 0.95, 0, 20)])
def test_a_code_stands_apart_from_the_axis(code, share, low, high):
    rng = np.random.default_rng(0)
    values = np.where(rng.random(2000) < share, code, rng.integers(low, high + 1, 2000))
    curve = grid_of(values)
    *line, apart = curve.grid.numbers
    assert (apart, curve.grid.ordered) == (code, len(line))
    assert low <= line[0] <= low + 2
    assert high - 2 <= line[-1] <= high
    assert curve.shares[-1] == pytest.approx(np.mean(values == code))


def test_wild_values_do_not_stretch_the_grid():
    values = inputs(1000)["a"].to_numpy(copy=True)
    values[:40], values[40:43] = np.geomspace(1e3, 1e9, 40), np.inf
    line = grid_of(values).grid.numbers
    assert -3 < line[0] < -2
    assert 2 < line[-1] < 8


def test_a_mass_at_zero_leaves_room_for_the_rest():
    line = grid_of(np.append(np.zeros(950), np.linspace(100, 5000, 50))).grid.numbers
    assert (line[0], len(line) > 12, line[-1] > 4500) == (0, True, True)


def test_the_grid_stays_inside_the_data_and_covers_it():
    values = np.append(np.linspace(0.63, 1.4, 500), np.linspace(4.95, 4.97, 500))
    curve = grid_of(values)
    assert values.min() <= curve.grid.numbers[0] < curve.grid.numbers[-1] <= values.max()
    assert curve.shares.sum() > 0.97


def test_dates_keep_to_one_weekday():
    dates = grid_of(pd.date_range("2020-01-01", periods=200, tz="UTC")).grid.values
    assert len(dates) > 12
    assert len({date.day_name() for date in dates}) == 1


def test_missing_is_a_point_of_its_own():
    X = inputs()
    X.loc[:39, "a"] = np.nan
    last = chart(review(lambda X: X["a"].fillna(7), X), "a").iloc[-1]
    assert (last["value"], last["prediction"], last["share"]) == ("missing", 7, pytest.approx(0.1))


def test_levels_have_their_effects_and_raw_averages_and_rare_ones_are_left_out():
    X = inputs().assign(city=["Oslo"] * 250 + ["Bern"] * 147 + ["Secret"] * 3)
    y = X["a"] + 2 * (X["city"] == "Bern")
    points = chart(review(lambda X: X["a"] + 2 * (X["city"] == "Bern"), X, y), "city").set_index("value")
    assert list(points.index) == ["Oslo", "Bern"]
    assert points["mean"].diff()["Bern"] == pytest.approx(2)
    assert points["raw"].diff()["Bern"] == pytest.approx(y[250:397].mean() - y[:250].mean())


def test_clusters_are_found_and_named():
    X = inputs()
    section = review(lambda X: X["a"] * (1 - 2 * X["flag"]) + X["b"], X)
    clusters = table(section, "clusters").query("feature == 'a'")
    assert clusters["rule"].tolist() == ["flag = 0", "flag = 1"]
    assert clusters["share"].tolist() == pytest.approx([1 - X["flag"].mean(), X["flag"].mean()])
    assert clusters[["precision", "recall"]].eq(1).all(axis=None)
    assert "a" in codes(section)["mixed-effects"]
    assert "b" not in codes(section)["mixed-effects"]


def test_groups_are_measured_by_the_spread_between_their_curves():
    def model(X):
        return X["a"] * (1 - 2 * X["flag"]) + X["b"]

    X = inputs()
    (finding,) = review(model, X, plugin=Dependence(features=("a",))).findings
    assert finding.value == pytest.approx(2 * X["flag"].std() * X["a"].std() / model(X).std(), rel=0.1)
    assert finding.limit == 0.15


@pytest.mark.parametrize(
    "model",
    [RandomForestRegressor(30, random_state=0), RandomForestClassifier(30, random_state=0), LogisticRegression()],
)
def test_an_additive_truth_raises_nothing(model):
    X = inputs(1900)
    y = X["a"] + X["b"] + X["flag"] + noise(1900)
    if not isinstance(model, RandomForestRegressor):
        y = 1 * (np.random.default_rng(3).random(1900) < expit(2 * y))
    model.fit(X[:1500], y[:1500])
    section = review(model, X[1500:], y[1500:], config=expecting(a="up", b="up", flag="up"))
    assert codes(section) == {}
    assert set(table(section, "directions")["verdict"]) == {"as expected"}


def test_ale_recovers_the_effect_that_impossible_rows_hide():
    X = inputs().assign(b=lambda X: X["a"] + noise(size=0.02))
    section = review(lambda X: X["a"] + 5 * np.maximum((X["a"] - X["b"]).abs() - 0.6, 0) + X["flag"], X)
    points = chart(section, "a")
    steps = np.diff(points["value"].str.replace("−", "-").astype(float))
    np.testing.assert_allclose(np.diff(points["ale"]), steps, atol=1e-6)
    assert np.diff(points["mean"])[0] < 0
    assert "ale" not in chart(review(lambda X: X["a"] + X["b"], inputs()), "a")


def test_simpsons_paradox_is_reported():
    def model(X):
        return 3 * X["b"] - X["a"]

    X = inputs().assign(b=lambda X: X["a"] + 0.5 * X["b"])
    (finding,) = review(model, X, model(X) + noise()).findings
    assert (finding.code, finding.features) == ("raw-trend-misleads", ("a",))
    assert "runs opposite" in finding.message
    assert "other columns, chiefly b" in finding.message
    # The raw slope is 2 and the curve's is -1.
    assert finding.value == pytest.approx(3 * X["a"].std() / model(X).std(), rel=0.15)
    assert finding.limit == 0.2


def test_a_reversed_column_is_found_and_charted_though_it_does_not_lead():
    section = review(
        lambda X: 3 * X["a"] - 0.5 * X["b"], inputs(), plugin=Dependence(top=1), config=expecting(a="up", b="up")
    )
    assert codes(section) == {"unexpected-direction": ["b"]}
    row = table(section, "directions").iloc[0]
    start, end = (float(text.replace("−", "-")) for text in row["between"].split(" to "))
    assert (row["change"], row["share"]) == pytest.approx((-0.5 * (end - start), 1))
    assert 0.6 * -row["change"] < section.findings[0].value <= -row["change"]
    assert section.findings[0].limit == pytest.approx(0.1 * np.std(3 * inputs()["a"] - 0.5 * inputs()["b"]))
    assert section.findings[0].evidence in {block.name for block in section.blocks if isinstance(block, Figure)}


@pytest.mark.parametrize(
    ("effect", "expected", "verdict", "shape"),
    [
        (lambda a: -a, "down", "as expected", "falls"),
        (lambda a: a, "down", "against", "rises"),
        (lambda a: a.abs(), "up", "against", "falls, then rises"),
        (lambda a: a + 0.1 * np.sin(20 * a), "up", "as expected", "rises"),
        (lambda a: -0.001 * a, "up", "no clear direction", "nearly flat"),
    ],
)
def test_verdicts_and_shapes(effect, expected, verdict, shape):
    section = review(lambda X: effect(X["a"]) + X["b"], inputs(), config=expecting(a=expected))
    assert table(section, "directions")["verdict"][0] == verdict
    assert table(section, "effects").set_index("feature")["shape"]["a"] == shape


def test_a_direction_needs_an_order():
    grades = pd.Categorical(np.repeat(["high", "low", "middle"], [200, 120, 80]), ["low", "middle", "high"], True)
    X = inputs().assign(grade=grades, city=np.tile(["Oslo", "Bern"], 200), late=lambda X: X["flag"] > 0)
    section = review(
        lambda X: X["a"] - X["grade"].cat.codes + X["late"], X, config=expecting(grade="up", city="up", late="up")
    )
    assert codes(section) == {"unexpected-direction": ["grade"]}
    assert "direction of city could not be checked" in section.gaps[-1]


def test_columns_can_be_named():
    section = review(lambda X: X["a"] + X["b"], inputs(), plugin=Dependence(features=("flag", "b")))
    assert table(section, "effects")["feature"].tolist() == ["flag", "b"]
    with pytest.raises(InputError, match="'z', which the model does not take"):
        review(lambda X: X["a"], inputs(), plugin=Dependence(features=("z",)))


def test_private_columns_and_single_rows_can_be_kept_out():
    config = {"columns": {"a": {"identifier": True}}, "privacy": {"row_level": False}}
    section = review(lambda X: X["a"] + X["b"], inputs(), config=config)
    assert table(section, "effects")["feature"].tolist() == ["b"]
    assert not section.row_level
    assert review(lambda X: X["a"] + X["b"], inputs()).row_level


def awkward(rows):
    X = inputs(rows)
    return pd.DataFrame(
        {
            "$a_$": X["a"].where(X["b"] < 1.5, np.inf),
            "count": pd.array((3 * X["b"]).round(), "Int64"),
            "maybe": pd.array(X["flag"] > 0, "boolean"),
            "when": pd.date_range("2021-03-01", periods=rows, freq="31h", tz="Europe/Oslo"),
            "text": np.where(X["a"] > 0, "a level with a very long name that goes on and on and on", "_"),
            "same": 1.0,
            "empty": np.nan,
        }
    ).mask(np.random.default_rng(4).random((rows, 7)) < 0.1)


def awkward_model(X):
    size, count = np.tanh(X["$a_$"].astype(float)).fillna(0), X["count"].astype(float).fillna(1)
    return size * count + X["maybe"].astype(float).fillna(2) * X["when"].dt.month.fillna(0) + (X["text"] == "_")


@pytest.mark.parametrize("rows", [1, 6, 20, 150])
def test_awkward_columns_are_drawn(rows):
    X, config = awkward(rows), expecting(count="up", when="down", same="up", empty="up")
    config["privacy"] = {"row_level": rows != 20}
    report = reportgen.explain(awkward_model, X, awkward_model(X), plugins=BOTH, config=config, strict=True)
    first, _ = report.to_dict()["sections"]
    assert first["status"] == "ok"
    assert rows < 150 or {row["feature"] for row in first["tables"]["effects"]} == set(X.columns[:5])


def test_a_constant_model_has_no_curves():
    assert "No column moves" in review(lambda X: np.ones(len(X)), inputs()).summary


@pytest.mark.long
@pytest.mark.parametrize("name", sorted(CASES))
def test_every_model_gets_both_sections(name):
    with warnings.catch_warnings(action="ignore"):
        case = CASES[name]()
    report = reportgen.explain(case.model, case.X_valid, case.y_valid, plugins=BOTH, strict=True).to_dict()
    assert [section["status"] for section in report["sections"]] == ["ok", "ok"]
    assert ("effects" in report["sections"][0]["tables"]) == (name != "lgb_single_leaf")


def test_a_small_table_still_shows_where_all_of_its_rows_lie():
    X = inputs(60)
    points = chart(review(lambda X: X["a"], X), "a")
    above = points["value"].str.replace("−", "-").astype(float) > 0
    assert points["share"].sum() > 0.9
    assert points["share"][above].sum() == pytest.approx((X["a"] > 0).mean(), abs=0.12)


def test_a_curve_that_dips_where_rows_are_few_only_mostly_rises():
    X = pd.DataFrame({"a": np.repeat([0, 1, *range(2, 12)], [300, 8, *[40] * 10])})
    effects = table(review(lambda X: X["a"] - 8 * (X["a"] == 1), X), "effects")
    assert effects["shape"].tolist() == ["mostly rises"]


@pytest.mark.parametrize(("sign", "shape"), [(1, "falls, then rises"), (-1, "rises, then falls")])
def test_a_bumpy_curve_that_comes_all_the_way_back_where_rows_are_few_turns(sign, shape):
    X = pd.DataFrame({"a": np.repeat(range(12), [150, *[40] * 8, 3, 3, 8])})
    heights = sign * np.array([6, 2, 4, 1, 0, 0, 0, 0, 0, 2, 4, 6])
    effects = table(review(lambda X: np.interp(X["a"], range(12), heights), X), "effects")
    assert effects["shape"].tolist() == [shape]
