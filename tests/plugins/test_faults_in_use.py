"""Faults that entities, exposure or logs could hide."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import reportgen
from tests.support import normal_table, warning_codes


def warnings_of(section, model, X, y, **use):
    return warning_codes(reportgen.explain(model, X, y, plugins=[section], strict=True, **use))


def test_a_weak_slice_is_found_among_entities(rng):
    X = normal_table(rng, 1000, "ab").assign(store=rng.integers(0, 60, 1000))
    y = X.a + rng.normal(0, np.where(X.b > 1, 3, 0.5))
    report = reportgen.explain(lambda rows: rows.a + 0 * rows.b, X, y, entity="store", plugins=["segments"])
    assert [(finding["code"], finding["features"][0]) for finding in report.to_dict()["findings"]] == [
        ("weak-segment", "b")
    ]


def test_a_group_with_long_tailed_errors_is_found_among_entities(rng):
    X = normal_table(rng, 1000, "a").assign(person=np.arange(1000) // 5, group=np.where(np.arange(1000) % 25, "x", "y"))
    errors = rng.lognormal(0, 0.5, 1000) * np.where(X.group == "y", 8, 1)
    errors[0] = 60
    y = X.a + errors * rng.choice([-1, 1], 1000)
    assert "group-gap" in warnings_of("segments", lambda rows: rows.a, X, y, entity="person", groups=["group"])


def test_a_level_that_is_off_is_found_where_the_bands_alone_leave_doubt(rng, monkeypatch):
    """Each of 100 people has ten rows, and 12 points fewer events than stated."""
    monkeypatch.setattr("reportgen_plugins.performance.compute.calibration.chdtrc", lambda *_: 0.01)
    person = np.arange(1000) // 10
    X = normal_table(rng, 1000, "a").assign(person=person)
    own = rng.permutation(np.linspace(-1.8, 1.8, 100))[person]
    y = rng.random(1000) < expit(X.a + own)
    shift = 0.12 + y.mean() - expit(0.8 * X.a).mean()

    def model(rows):
        stated = np.clip(expit(0.8 * rows.a) + shift, 0.01, 0.99)
        return np.column_stack([1 - stated, stated])

    assert "miscalibrated" in warnings_of("performance", model, X, y, entity="person")


def test_two_parts_of_a_total_leak_under_exposure(rng):
    X = normal_table(rng, 1500, ["a", "part"]).assign(years=rng.uniform(0.1, 1, 1500))
    y = pd.Series(rng.poisson(X.years * np.exp(2 + 0.5 * X.a)))
    X["rest"] = y - X.part * 5
    model = lambda rows: np.exp(2 + 0.5 * rows.a + 0.01 * (rows.part + rows.rest))  # noqa: E731
    assert "target-leak" in warnings_of("leakage", model, X, y, exposure="years")


@pytest.mark.parametrize("code", ["target-leak", "missingness-leak"])
def test_a_leak_of_the_log_is_found(rng, code):
    X = normal_table(rng, 1500, ["a", "part"])
    filled = rng.random(1500) < 0.5
    logs = 0.3 * X.a + 0.3 * rng.normal(size=1500) + 4 * filled
    X["late"] = logs - 2 * X.part if code == "target-leak" else X.part.where(filled)
    model = lambda rows: 0.3 * rows.a + rows.part + rows.late.fillna(0)  # noqa: E731
    assert code in warnings_of("leakage", model, X, np.exp(logs), target_transform="log")
