import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier

import reportgen
from tests.zoo import CASES

pytestmark = pytest.mark.filterwarnings("ignore:Skipping features")


def tables(case, **options):
    config = {"plugins": {"waterfall": options}}
    report = reportgen.explain(
        case.model, case.X_valid, case.y_valid, plugins=["waterfall"], config=config, strict=True
    )
    return report.to_dict()["sections"][0]["tables"]


@pytest.mark.parametrize("name", ["pipe_onehot_impute", "gb_exponential", "wrap_calibrated"])
def test_the_bars_add_up_to_the_models_own_probability(name):
    case = CASES[name]()
    found, expected = tables(case, bars=2), case.model.predict_proba(case.X_valid)[:, 1]
    low = ["low"] if np.quantile(expected, 0.05) < np.median(expected) else []  # equal predictions are not shown twice
    assert [row["case"] for row in found["cases"]] == ["typical", "high", *low, "worst miss"]
    for row in found["cases"]:
        number = int(row["row"].split()[1])
        steps = found[f"row_{number}"]
        assert row["start"] + sum(step["contribution"] for step in steps) == pytest.approx(expected[number], abs=1e-8)
        assert len(steps) <= 3
    misses = np.abs(expected - (case.y_valid == case.model.classes_[1]))
    assert misses.iloc[number] == pytest.approx(misses.max())


def test_an_imputed_value_is_shown_as_missing():
    case = CASES["pipe_onehot_impute"]()
    row = int(case.X_valid["a"].isna().argmax())
    assert {step["feature"]: step["value"] for step in tables(case, rows=[row])[f"row_{row}"]}["a"] == "missing"


def test_each_method_is_listed_beside_the_other():
    case = CASES["rf_plain"]()
    shapley, path = (tables(case, rows=[3], method=method)["row_3"] for method in ("shapley", "path"))
    assert {s["feature"]: s["path"] for s in shapley} == {s["feature"]: s["contribution"] for s in path}
    assert {s["feature"]: s["contribution"] for s in shapley} == {s["feature"]: s["shapley"] for s in path}


def test_a_row_that_is_not_there_is_bad_input():
    with pytest.raises(reportgen.InputError, match="row 80"):
        tables(CASES["rf_plain"](), rows=[80])


def test_with_many_classes_the_typical_case_is_one_of_the_explained_class():
    X, y = load_digits(return_X_y=True)
    model = RandomForestClassifier(10, random_state=0).fit(X[:900], y[:900].astype(float))
    report = reportgen.explain(model, X[900:], y[900:], output=3, plugins=["waterfall"], strict=True).to_dict()
    section = report["sections"][0]
    typical = int(section["tables"]["cases"][0]["row"].split()[1])
    assert model.predict(X[[900 + typical]]) == [3]
    assert "The probability of “3” is" in section["figures"][f"row_{typical}"]["alt"]
