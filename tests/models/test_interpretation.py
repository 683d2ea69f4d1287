"""What the rows settle that a model alone leaves open."""

import numpy as np
import pandas as pd
import pytest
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
