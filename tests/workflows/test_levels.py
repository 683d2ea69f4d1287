"""The owner's words for codes reach every page."""

import re

import numpy as np
import pandas as pd
import pytest

import reportgen
from tests.support import events, failures, forest_classifier, halves, input_type, visible_text

CONFIG = {
    "columns": {
        "status": {"levels": {70: "repaid", 71: "<i>lapsed"}},
        "home": {"levels": {7001: "rents", 7002: "owns $1$"}},
        "late": {"levels": {-2: "no account"}, "unit": "months"},
    }
}


@pytest.fixture
def loans(rng):
    X = pd.DataFrame({"home": rng.choice([7001, 7002], 1200), "late": rng.integers(-2, 5, 1200)})
    X["income"] = rng.normal(size=1200)
    y = events(rng, (X["home"] == 7001) * (2 + X["income"]) + 0.5 * X["late"] - 2)
    return X, (70 + y).rename("status")


def test_a_report_shows_no_code_that_has_a_word(loans):
    X_train, X, y_train, y = halves(*loans)
    model = forest_classifier().fit(X_train, y_train)
    report = reportgen.explain(model, X, y, X_train=X_train, config=CONFIG, adverse=71, groups=["home"])
    assert failures(report) == {}
    assert [input_type(report, name) for name in ("home", "late")] == ["category", "number"]
    text = visible_text(report.to_html())
    assert not re.search(r"7,?00[12]|“7[01]”|(is|=|Actually) 7[01]\b(?![.%,]\S|%)", text)
    assert all(word in text for word in ("status is <i>lapsed", "owns $1$", "rents", "−2 (no account) to 4 months"))
    assert "<i>lapsed" not in report.to_html()
    assert report.to_dict()["provenance"]["classes"] == [70, 71]


def test_a_case_page_speaks_in_words(loans):
    X_train, X, y_train, y = halves(*loans)
    row = int(np.argmax((X["late"] == -2) & (X["home"] == 7001)))
    page = reportgen.case(forest_classifier().fit(X_train, y_train), X, row, y=y, config=CONFIG)
    text = visible_text(page.to_html())
    assert all(word in text for word in ("<i>lapsed", "rents", "no account"))
    assert not re.search(r"7,?00[12]|“7[01]”|is 7[01] |no account months", text)
