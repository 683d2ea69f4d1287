"""Models that have no answer for made-up rows, or not always the same one."""

import re

import pytest

import reportgen
from tests.support import (
    caveats,
    failures,
    normal_table,
    refusal_accepted,
    section,
)

pytestmark = pytest.mark.usefixtures("own_folder")


def test_nan_predictions_on_made_up_rows_do_not_spoil_the_ranking(rng):
    X = normal_table(rng, 400)
    X["b"] = X.a + 0.3 * X.b
    y = 3 * X.a + X.c + rng.normal(size=400) / 2

    def model(rows):
        """Like a radius-neighbours model, it has an answer for every real row but none far from them."""
        return (3 * rows.a + rows.c).where((rows.a - rows.b).abs() < 2)

    assert model(X).notna().all()
    with refusal_accepted():
        importance = section(reportgen.explain(model, X, y, plugins=["importance"]), "importance")
        if importance["status"] != "skipped" and not importance["gaps"]:
            assert importance["status"] == "ok", importance["summary"]
            first = importance["tables"]["permutation"][0]
            assert first["feature"] == "a" and first["importance"] is not None, importance["summary"]


def test_a_model_that_predicts_at_random_is_pointed_out(rng):
    X = normal_table(rng, 300)
    y = 2 * X.a + X.b + rng.normal(size=300) / 2

    def steady(rows):
        return 2 * rows.a + rows.b

    def unsteady(rows):
        return steady(rows) + rng.normal(size=len(rows))

    usual = caveats(reportgen.explain(steady, X, y, plugins=["performance", "data"]))
    with refusal_accepted():
        assert caveats(reportgen.explain(unsteady, X, y, plugins=["performance", "data"])) - usual


def near_real_rows_only(rows):
    return (3 * rows.a + rows.c).where((rows.a - rows.b).abs() < 2)


def test_no_section_draws_on_predictions_that_are_missing(rng):
    X = normal_table(rng, 400).assign(b=lambda rows: rows.a + 0.3 * rows.b)
    report = reportgen.explain(near_real_rows_only, X, 3 * X.a + rng.normal(size=400))
    assert not failures(report)
    assert section(report, "performance")["status"] == "ok"
    for name in ("importance", "dependence", "interactions", "waterfall"):
        assert "no finite prediction" in section(report, name)["summary"]


def test_real_rows_with_no_prediction_are_refused(rng):
    X = normal_table(rng, 400)
    unanswered = near_real_rows_only(X).isna()
    with pytest.raises(reportgen.InputError, match=f"{unanswered.sum()} rows.* row {unanswered.argmax()}"):
        reportgen.explain(near_real_rows_only, X, X.a)


@pytest.mark.parametrize(("noise", "status"), [(0.05, "ok"), (1, "skipped")])
def test_noise_is_measured_and_not_put_down_to_columns(rng, noise, status):
    X = normal_table(rng, 2000)
    report = reportgen.explain(lambda rows: rows.a + noise * rng.normal(size=len(rows)), X, X.a, plugins=["importance"])
    said = re.search(r"one call to the next, typically by ([\d.]+)%", report.to_dict()["introduction"])
    assert float(said[1]) / 100 == pytest.approx(noise * (2 / (1 + noise**2)) ** 0.5, rel=0.1)
    assert section(report, "importance")["status"] == status


def test_a_model_that_reads_the_row_before_gives_no_reasons(rng):
    X = normal_table(rng, 300)

    def model(rows):
        return rows.a.diff().fillna(0)

    assert "other rows" in reportgen.explain(model, X, plugins=["data"]).to_dict()["introduction"]
    with pytest.raises(reportgen.InputError, match="same prediction"):
        reportgen.reasons(model, X, adverse="high")
