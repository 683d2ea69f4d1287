import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from tests.comparison.contest import compared, loans, prices, table
from tests.support import LIGHTGBM, section


def test_the_gap_between_linear_models_is_their_coefficients(rng):
    X, y = prices(rng, 100)
    old, new = (
        LinearRegression().fit(X[names], X.full if "b" in names else X.partial) for names in (["a", "c"], ["b", "a"])
    )
    report = compared(X, y, "causes", models={"old": old, "new": new})
    sizes = table(report, "causes", "columns").set_index("feature")["size"]
    assert sizes.index[0] == "b"
    assert sizes["b"] == pytest.approx(3 * (X.b - X.b.mean()).abs().mean(), rel=0.03)
    assert sizes[["a", "c"]].tolist() == pytest.approx([0, 0], abs=1e-9)
    curves = pd.DataFrame(section(report, "causes")["figures"]["curve:b"]["data"])
    slopes = {model: np.polyfit(curve["at"], curve["value"], 1)[0] for model, curve in curves.groupby("model")}
    assert slopes == pytest.approx({"old": 0, "new": 3}, abs=0.02)
    assert table(report, "causes", "cases")["case"][0] == f"row {X.b.abs().idxmax()}"
    assert "b (100%; only “new” takes it)" in section(report, "causes")["summary"]


def test_the_parts_add_up_across_libraries_and_a_link_is_no_cause(rng):
    X, y = loans(rng, 300)
    X = X[["a", "b"]] - 1
    y = y * (X.a > -1.5)
    booster = lightgbm.LGBMClassifier(**LIGHTGBM).fit(X, y)
    models = {
        "old": booster,
        "new": LogisticRegression().fit(X[["a"]], y),
        "same": lambda rows: booster.predict_proba(rows),
    }
    report = compared(X, y, "causes", models=models)
    cases = table(report, "causes", "cases")
    assert set(cases["model"]) == {"new"}
    gaps = (cases["challenger"] - cases["incumbent"]).tolist()
    assert (cases["first_part"] + cases["second_part"] + cases["rest"]).tolist() == pytest.approx(gaps)
    assert cases["rest"].abs().max() < 0.025  # with two columns, it is the gap between the starts
    assert "“same” and “old” give the same predictions" in section(report, "causes")["summary"]


def test_an_arrays_columns_are_matched_by_position(rng):
    X, y = prices(rng, 100)
    X = X[["a", "b"]]
    models = {"old": LinearRegression().fit(X, X.a), "new": LinearRegression().fit(X.to_numpy(), X.a + X.b)}
    sizes = table(compared(X.to_numpy(), y, "causes", models=models), "causes", "columns")
    assert sizes["feature"].tolist() == ["b", "a"]
    assert sizes["size"][1] == pytest.approx(0, abs=1e-9)


def test_scores_cannot_be_split_and_the_report_says_so(rng):
    X, y = prices(rng, 100)
    assert section(compared(X, y, "causes"), "causes")["status"] == "skipped"
    old, new = (LinearRegression().fit(X[names], y) for names in (["a"], ["a", "b"]))
    causes = section(compared(X, y, "causes", models={"old": old, "vendor": "full", "new": new}), "causes")
    assert causes["gaps"] == ["“vendor” is a column of scores, so its gap is not split."]


def test_no_identifier_or_single_row_leaks(rng):
    X, y = prices(rng, 100)
    X = X[["a"]].assign(account_id=rng.integers(10**8, 10**9, len(X)))
    models = {"old": lambda rows: rows.a + 50, "new": lambda rows: rows.a + 50 + rows.account_id % 7}
    report = compared(X, y, models=models)
    assert table(report, "causes", "cases")["first_value"].tolist() == ["(withheld)"] * 5
    assert not [number for number in X.account_id if str(number) in str(report.to_dict())]
    hidden = section(compared(X, y, "causes", models=models, config={"privacy": {"row_level": False}}), "causes")
    assert (hidden["tables"]["cases"], hidden["row_level"]) == ([], "")


def test_no_line_crosses_a_stretch_with_no_data(rng):
    X = pd.DataFrame({"x": rng.uniform(0, 10, 200) + 90 * (np.arange(200) % 2), "z": rng.normal(size=200)})
    models = {name: LinearRegression().fit(X, slope * X.x + X.z) for name, slope in (("old", 1), ("new", 2))}
    line = compared(X, X.x, "causes", models=models).figure("causes", "x").axes[0].lines[0].get_xdata()
    assert np.isnan(line).sum() == 1 and np.nanmax(np.diff(line)) < 5
