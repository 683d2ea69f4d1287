"""A level or range that settles the outcome for some rows is told, with the score on the others."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import reportgen
from tests.support import codes, events, normal_table, section, visible_text

ROWS = 900


def review(X, y, is_settled, **options):
    def model(rows):
        return np.where(is_settled(rows), 0.99, 1 / (1 + np.exp(1 - rows.a)))

    return reportgen.explain(model, X, y, plugins=["leakage"], strict=True, **options), model(X)


@pytest.mark.parametrize("level", ["nk", "unknown"])
def test_a_level_is_told_with_the_score_on_the_other_rows(rng, level):
    X = normal_table(rng, ROWS, "ab").assign(history=rng.choice(["y", "n", level], ROWS, p=[0.4, 0.45, 0.15]))
    part = (X.history == level).to_numpy()
    y = np.where(part, 1, events(rng, X.a - 1))
    report, predicted = review(X, y, lambda rows: rows.history == level)
    (finding,) = report.findings
    assert finding["code"] == "settled-rows" and f"history is “{level}”" in finding["message"]
    assert f"in all {part.sum()} rows" in finding["message"]
    rest, overall = roc_auc_score(y[~part], predicted[~part]), roc_auc_score(y, predicted)
    assert f"other {(~part).sum()} rows the AUC is {rest:.3f}, against {overall:.3f}" in finding["message"]
    text = visible_text(report.to_html())
    assert "sign of it" not in text and "No column gives" not in text


def test_a_range_is_told_and_the_owners_word_is_taken(rng):
    X = normal_table(rng, ROWS, "a").assign(days=rng.integers(0, 10, ROWS))
    y = np.where(X.days > 6, 1, events(rng, X.a - 1))
    report, _ = review(X, y, lambda rows: rows.days > 6)
    assert f"days is above 6, the target is “1” in all {(X.days > 6).sum()} rows" in report.findings[0]["message"]
    vouched, _ = review(X, y, lambda rows: rows.days > 6, config={"columns": {"days": {"known_too_late": False}}})
    assert "Check that" not in vouched.findings[0]["message"]
    assert "all but settled where days is above 6" in section(vouched, "leakage")["summary"]


def test_one_amount_can_be_settled(rng):
    X = normal_table(rng, ROWS, "ab").assign(plan=rng.choice(["flat", "metered"], ROWS, p=[0.3, 0.7]))
    y = np.where(X.plan == "flat", 50, 50 + 10 * X.a + rng.normal(0, 5, ROWS))
    report = reportgen.explain(lambda rows: 50 + 10 * rows.a * (rows.plan != "flat"), X, y, plugins=["leakage"])
    assert "plan is “flat”" in report.findings[0]["message"]


@pytest.mark.parametrize(("start", "slope"), [(0, 1.5), (-5, 2)])
def test_the_tail_of_an_ordinary_input_settles_nothing(rng, start, slope):
    X = normal_table(rng, 4000, "ab")
    y = events(rng, start + slope * X.a)
    report = reportgen.explain(lambda rows: 1 / (1 + np.exp(-start - slope * rows.a)), X, y, plugins=["leakage"])
    assert "settled-rows" not in codes(report)


def test_the_pure_end_of_an_input_to_an_easy_problem_is_not_told(rng):
    X = normal_table(rng, 2000, "ab")
    y = events(rng, 8 * X.a + 4 * X.b)
    assert y[X.a > 1].mean() > 0.95
    report = reportgen.explain(lambda rows: 1 / (1 + np.exp(-8 * rows.a - 4 * rows.b)), X, y, plugins=["leakage"])
    assert "settled-rows" not in codes(report)
