import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeRegressor

import reportgen
from tests.support import normal_table, visible_text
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


def review(model, X, y=None, **options):
    config = {"plugins": {"waterfall": options}}
    return reportgen.explain(model, X, y, plugins=["waterfall"], config=config, strict=True).to_dict()


def test_an_amounts_outcome_is_exported_as_a_rounded_number(rng):
    X = pd.DataFrame({"a": rng.uniform(0, 200, 100)})
    y = X["a"] + 0.123456
    (case,) = review(lambda rows: rows["a"], X, y, rows=[7])["sections"][0]["tables"]["cases"]
    assert case["outcome"] == round(y[7])


@pytest.mark.parametrize("method", ["shapley", "path"])
def test_a_disagreement_gives_the_smaller_of_the_two_ratios(method):
    X = pd.DataFrame([(a, b) for a in (0, 1) for b in (0, 1)] * 10, columns=["a", "b"])
    tree = DecisionTreeRegressor(random_state=0).fit(X, np.tile([4, 16, 20, 8], 10))
    # From the mean of 12, a then b gives -2 and -6, as the path does, and b then a gives -8 and 0. Shapley: -5 and -3.
    (finding,) = review(tree, X, rows=[0], method=method)["findings"]
    assert (finding["features"], finding["value"], finding["limit"]) == (["a", "b"], pytest.approx(5 / 3), 1.5)


def timestamps(rng, n_rows, days, zone=None):
    seconds = pd.to_timedelta(rng.integers(0, days * 86400, n_rows), unit="s")
    return pd.DataFrame({"when": pd.Timestamp("2023-01-02", tz=zone) + seconds, "b": rng.normal(size=n_rows)})


def years_on(when):
    return when.dt.year - 2023 + when.dt.day_of_year / 365


@pytest.mark.parametrize(
    ("effect", "n_rows", "label"),
    [
        (lambda when: 9 * (when.dt.hour >= 18), 400, "%H:00 to %H:59"),
        (lambda when: 9 * (when.dt.day_of_week >= 5), 400, "a %A"),
        (lambda when: 9 * years_on(when), 400, "%b %Y"),
        (lambda when: 9 * (when.dt.hour >= 18) + 5 * (when.dt.day_of_week >= 5), 3000, "%H:00 to %H:59, a %A"),
        (lambda when: 20 * years_on(when) + 5 * (when.dt.day_of_week >= 5), 3000, "%b %Y, a %A"),
        # Too few rows share both parts, and a day with its month would give the date away.
        (lambda when: 9 * (when.dt.hour >= 18) + 5 * (when.dt.day_of_week >= 5), 240, "%H:00 to %H:59"),
        (lambda when: 20 * years_on(when) + 9 * (when.dt.day >= 15), 8000, "%b %Y"),
    ],
)
def test_a_timestamp_is_given_by_the_parts_that_the_model_reads(effect, n_rows, label):
    X = timestamps(np.random.default_rng(0), n_rows, 500, "Europe/Berlin")
    section = review(lambda rows: effect(rows["when"]) + rows["b"], X, rows=[3])["sections"][0]
    expected = X["when"][3].strftime(label)
    assert {step["feature"]: step["value"] for step in section["tables"]["row_3"]}["when"] == expected
    assert f"when = {expected} " in section["figures"]["row_3"]["alt"]


def as_used(model, X, y, **use):
    report = reportgen.explain(model, X, y, plugins=["waterfall"], strict=True, **use)
    cases = pd.DataFrame(report.to_dict()["sections"][0]["tables"]["cases"]).set_index("case")
    return cases.assign(row=[int(name.split()[1]) for name in cases["row"]]), visible_text(report.to_html())


def test_the_worst_miss_is_by_deviance_and_not_the_tiniest_exposure(rng):
    X, claims = normal_table(rng, 200, "ab").assign(years=1.0), np.zeros(200)
    X.loc[3, "years"], claims[3], claims[7] = 0.01, 1, 6
    cases, _ = as_used(lambda rows: 0.1 * np.exp(0.1 * rows.a), X, claims, exposure="years")
    assert cases.loc["worst miss", "row"] == 7


def test_out_of_fold_the_miss_is_theirs_and_the_bars_are_the_models(rng):
    X = normal_table(rng, 200, "ab")
    given = np.where(X.index == 9, 50, -X.a)
    model = DecisionTreeRegressor(random_state=0).fit(X, X.a)
    cases, text = as_used(model, X.assign(given=given), X.a, predictions="given")
    assert cases.loc["worst miss", "row"] == 9 and "out of fold, the prediction is 50" in text
    np.testing.assert_allclose(cases["prediction"], X.a[cases["row"]], atol=1e-6)
    assert cases.loc["high", "prediction"] > 1 > -1 > cases.loc["low", "prediction"]


@pytest.mark.parametrize(("adverse", "side"), [("high", "at or above"), ("low", "below")])
def test_each_case_is_put_on_its_side_of_the_cut_off(rng, adverse, side):
    X = normal_table(rng, 200, "ab")
    cases, text = as_used(lambda rows: rows.a, X, X.a + X.b, threshold=1, adverse=adverse)
    assert (cases["selected"] == ((cases["prediction"] >= 1) == (adverse == "high"))).all()
    assert f"{side} the cut-off, so selected" in text and f"{side} the cut-off, so not" not in text
