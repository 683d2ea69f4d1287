import numpy as np
import pandas as pd
import pytest
from reportgen_stability import Stability
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

import reportgen
from reportgen.testing import check_plugin

X = pd.DataFrame(np.random.default_rng(0).uniform(size=(2000, 2)), columns=["rough", "calm"])


def review(model, y, rows=X):
    return reportgen.explain(model.fit(rows, y), rows, plugins=[Stability()], strict=True).to_dict()


def test_it_keeps_the_plugin_contract():
    reports = check_plugin(Stability())
    assert all("What was nudged" in report.to_html() for report in reports.values())


def test_a_line_moves_by_its_slope_times_the_mean_error():
    record = review(LinearRegression(), 10 * X["rough"] + X["calm"])
    moves = {row["feature"]: row["move"] for row in record["sections"][0]["tables"]["columns"]}
    mean_error = 0.02 * 0.5 * np.sqrt(2 / np.pi)
    assert moves == pytest.approx({"rough": 10 * mean_error, "calm": mean_error}, rel=0.08)
    assert record["findings"] == []


def test_a_jagged_model_gets_a_warning_that_names_the_column():
    record = review(DecisionTreeRegressor(random_state=0), np.sin(100 * X["rough"]))
    (finding,) = record["findings"]
    assert (finding["code"], finding["features"]) == ("unstable-predictions", ["rough"])
    # An error e moves sin(100x) by 2|sin(50e)cos(100x + 50e)|, and the sine's own standard deviation is 1/sqrt(2).
    errors = np.random.default_rng(1).normal(0, 0.02 * 0.5, 10_000)
    expected = 2 * np.abs(np.sin(50 * errors)).mean() * 2 / np.pi * np.sqrt(2)
    assert (finding["value"], finding["limit"]) == (pytest.approx(expected, rel=0.1), 0.1)


def test_codes_are_not_nudged():
    assert review(LinearRegression(), X["rough"], (3 * X).round())["sections"][0]["status"] == "skipped"
