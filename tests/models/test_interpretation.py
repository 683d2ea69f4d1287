"""What the rows settle that a model alone leaves open."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.linear_model import LinearRegression

import reportgen
from tests.support import metric, normal_table, provenance


@pytest.fixture
def line(rng):
    X = normal_table(rng, 200, "ab")
    y = 2 * X.a + X.b + rng.normal(size=200)
    return LinearRegression().fit(X, y), X, y


@pytest.mark.parametrize(
    "index", [np.arange(200), np.arange(200) // 2, pd.MultiIndex.from_product([range(100), ["p", "q"]])]
)
def test_targets_in_another_order_are_refused_with_the_cure(line, index):
    model, X, y = line
    X, y = X.set_axis(index), y.set_axis(index)
    shuffled = y.sample(frac=1, random_state=0)
    calls = [
        lambda: reportgen.explain(model, X, shuffled),
        lambda: reportgen.case(model, X, 0, y=shuffled),
        lambda: reportgen.Explainer(model, X).permutation_importance(X, shuffled),
    ]
    for call in calls:
        with pytest.raises(reportgen.InputError, match=r"y\.loc\[X\.index\]"):
            call()
    with pytest.raises(reportgen.InputError, match=r"y_train\.loc\[X_train\.index\]"):
        reportgen.explain(model, X, y, X_train=X, y_train=shuffled)


def test_targets_with_other_labels_or_the_same_order_go_by_position(line):
    model, X, y = line
    X = X.sample(frac=1, random_state=0)
    y = y.loc[X.index]
    for targets in (y, y.to_numpy(), y.set_axis(y.index + 1000)):
        assert metric(reportgen.explain(model, X, targets, plugins=["performance"]), "r2") == pytest.approx(
            model.score(X, y)
        )
        assert reportgen.case(model, X, 0, y=targets).to_dict()["certainty"]["rows"] == 199


def test_a_model_without_names_gets_its_columns_in_the_training_order(line):
    _, X, y = line
    model = LinearRegression().fit(X.to_numpy(), y)
    swapped = X[["b", "a"]].assign(region="north")
    report = reportgen.explain(model, swapped, y, X_train=X, groups=["region"], plugins=["performance"])
    assert metric(report, "r2") == pytest.approx(model.score(X.to_numpy(), y))
    assert "by position: a and b" in report.to_dict()["introduction"]
    assert reportgen.verify(report, model, swapped, y)
    assert reportgen.case(model, swapped, 0, X_train=X).to_dict()["prediction"] == pytest.approx(
        model.predict(X.to_numpy())[0]
    )


def test_nothing_is_said_of_positions_where_there_are_no_names_to_mistake(line):
    model, X, y = line
    nameless = LinearRegression().fit(X.to_numpy(), y)
    for fitted, rows in [(model, X), (nameless, X.to_numpy()), (lambda given: given.a, X)]:
        assert provenance(reportgen.explain(fitted, rows, y, plugins=["performance"]))["notes"] == []


def test_the_configuration_can_state_the_order_in_python_too(line):
    _, X, y = line
    model, config = LinearRegression().fit(X.to_numpy(), y), {"model": {"columns": ["a", "b"]}}
    swapped = X[["b", "a"]].assign(region="north")
    report = reportgen.explain(model, swapped, y, groups=["region"], config=config, plugins=["performance"])
    assert metric(report, "r2") == pytest.approx(model.score(X.to_numpy(), y))
    assert provenance(report)["notes"] == []
    page = reportgen.case(model, swapped, 0, config=config).to_dict()
    assert page["prediction"] == pytest.approx(model.predict(X.to_numpy())[0])


def test_a_model_that_knows_only_codes_gets_those_of_the_training_rows():
    # It was fitted to a + 0, 10, 20 or 30 for east, north, south or west.
    model = xgboost.Booster(model_file=Path(__file__).parents[1] / "cli/xgboost_2_1_categories.json")
    X_train = pd.DataFrame({"a": 0.0, "region": pd.Categorical(["east", "north", "south", "west"])})
    X = pd.DataFrame({"a": 0.0, "region": pd.Categorical(["north", "south", "west"])})
    made = provenance(reportgen.explain(model, X, X_train=X_train, plugins=["data"]))
    assert (made["route"], made["metrics"]["mean_prediction"]) == ("trees", pytest.approx(20, abs=1))


def test_a_bare_booster_can_be_told_what_stands_for_missing(rng):
    X = normal_table(rng, 400, "ab").mask(rng.random((400, 2)) < 0.2, -999)
    model = xgboost.XGBRegressor(missing=-999, n_estimators=10).fit(X, X.a.replace(-999, 5) + X.b.replace(-999, 0))
    config = {"model": {"missing": -999}}
    page = reportgen.case(model.get_booster(), X, int(X.a.argmin()), config=config).to_dict()
    assert page["prediction"] == pytest.approx(model.predict(X)[X.a.argmin()], abs=1e-5)
