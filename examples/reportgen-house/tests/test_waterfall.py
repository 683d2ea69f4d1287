import base64
import re

import numpy as np
import pandas as pd
import pytest
from reportgen_house import ShapWaterfall
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import RidgeClassifier

import reportgen
from reportgen.testing import check_plugin

# A quarter are in arrears, and exactly those default.
X = pd.DataFrame({"arrears": np.tile([1, 0, 0, 0], 25), "account": 73_105_519 + 7_919 * np.arange(100)})
Y = pd.Series(np.where(X["arrears"], "bad", "good"), name="status")
FOREST = RandomForestClassifier(3, bootstrap=False, max_features=None, random_state=0)


def review(model, **config):
    return reportgen.explain(
        model.fit(X, Y), X, Y, adverse="bad", plugins=[ShapWaterfall()], config=config, strict=True
    )


def test_it_keeps_the_plugin_contract():
    check_plugin(ShapWaterfall())


@pytest.mark.parametrize("model", [FOREST, GradientBoostingClassifier(random_state=0)])
def test_the_planted_cause_takes_the_whole_rise(model):
    summary = review(model).to_dict()["sections"][0]["summary"]
    assert "a mean of 25.0%" in summary
    assert summary.endswith("arrears: +75.0 points.")


def test_an_identifier_is_withheld():
    page = review(FOREST, columns={"account": {"identifier": True}}).to_html()
    pictures = re.findall(r"data:image/svg\+xml;base64,([\w+/=]+)", page)
    text = "".join(base64.b64decode(picture).decode() for picture in pictures)
    assert "(withheld)" in text
    assert "73105519" not in text.replace(",", "")


@pytest.mark.parametrize(
    ("model", "config", "reason"),
    [(RidgeClassifier(), {}, "cannot call"), (FOREST, {"privacy": {"row_level": False}}, "row_level")],
)
def test_it_skips_with_the_reason(model, config, reason):
    (section,) = review(model, **config).to_dict()["sections"]
    assert section["status"] == "skipped"
    assert reason in section["summary"]
