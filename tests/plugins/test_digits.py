"""An outcome that varies little around a large value, in every place that prints it."""

import re

import numpy as np
import pytest

import reportgen
from tests.support import fit_and_explain, forest_regressor, normal_table, section, visible_text


@pytest.fixture
def filling(rng):
    X = normal_table(rng, 600, ["nozzle", "speed"])
    return X, (2000 + 1.5 * X.nozzle + 0.7 * X.speed + 0.4 * rng.normal(size=600)).rename("grams")


def numbers_near_2000(text):
    return [float(number.replace(",", "")) for number in re.findall(r"[12],\d{3}(?:\.\d+)?", text)]


def test_the_ends_of_an_effect_and_the_cases_are_printed_to_a_hundredth_of_the_spread(filling):
    report = fit_and_explain(forest_regressor(), *filling, "dependence", "waterfall")
    curve, widest = section(report, "dependence"), section(report, "dependence")["tables"]["effects"][0]
    assert numbers_near_2000(curve["summary"]) == pytest.approx([widest["lowest"], widest["highest"]], abs=0.0051)
    cases = section(report, "waterfall")["tables"]["cases"]
    printed = np.array(numbers_near_2000(visible_text(report.to_html())))
    assert all(np.abs(printed - case["prediction"]).min() <= 0.0051 for case in cases)


def test_a_cases_page_gives_its_range_and_its_own_values_in_enough_digits(filling):
    X, y = filling
    X = X.assign(nozzle=(X.nozzle + 1500).round(2))
    page = reportgen.case(forest_regressor().fit(X[:300], y[:300]), X[300:], 0, y=y[300:])
    text, sure = visible_text(page.to_html()), page.to_dict()["certainty"]
    assert numbers_near_2000(text.partition("lie between")[2])[:2] == pytest.approx(sure["interval"], abs=0.0051)
    assert X.nozzle[300] in numbers_near_2000(text)
