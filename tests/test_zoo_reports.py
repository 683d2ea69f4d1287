"""Every model in the zoo, and every awkwardly small input, gives a full report."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import reportgen
from tests.zoo import CASES

CORE = {"importance", "confidence", "waterfall", "dependence", "interactions", "extrapolation"}


def statuses(model, X, y, **more):
    record = reportgen.explain(model, X, y, strict=True, **more).to_dict()
    json.dumps(record, allow_nan=False)
    return {section["name"]: section["status"] for section in record["sections"]}


@pytest.mark.long
@pytest.mark.parametrize("name", CASES)
def test_a_full_report_has_no_failed_section(name):
    case = CASES[name]()
    found = statuses(case.model, case.X_valid, case.y_valid, X_train=case.X_train, y_train=case.y_train)
    assert "failed" not in found.values()
    assert {found[section] for section in CORE} == {"ok"}


@pytest.mark.parametrize("shape", ["20 rows", "one row", "one column", "constant target", "absent class"])
def test_tiny_inputs_work(shape):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(60, 1 if shape == "one column" else 3))).add_prefix("x")
    y = pd.Series(5.0, X.index) if shape == "constant target" else X.x0 + rng.normal(size=60)
    model, held = RandomForestRegressor(5, random_state=0), X.index[40 : 41 if shape == "one row" else 60]
    if shape == "absent class":
        model, y = RandomForestClassifier(5, random_state=0), pd.qcut(y, 3, ["low", "mid", "high"]).astype(str)
        held = held[y[held] != "high"]
    found = statuses(model.fit(X[:40], y[:40]), X.loc[held], y[held], X_train=X[:40], y_train=y[:40])
    assert "failed" not in found.values() and found["importance"] == "ok"
