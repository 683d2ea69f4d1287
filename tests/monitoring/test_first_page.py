"""What page one must say, and must not, when little has changed."""

import numpy as np
import pytest
from sklearn.metrics import recall_score

import reportgen
from tests.monitoring.portfolio import applicants, dated, found, outcomes, review, signed, watched
from tests.support import section


def test_scores_that_were_always_too_low_are_noted(rng):
    model, (before, after) = signed()[1], (applicants(rng, 4000)[0] for _ in range(2))
    then, now = (outcomes(rng, X.assign(debt=X.debt + 0.5)) for X in (before, after))
    report = reportgen.monitor(review(model, before, then), model, after, now, plugins=["outlook"], strict=True)
    assert found(report) == [("biased", "note", [])]
    assert report.findings[0]["value"] == pytest.approx(now.mean() - model.predict_proba(after)[:, 1].mean())
    assert "too low" in section(report, "outlook")["summary"]
    assert not watched(*applicants(rng, 4000), "outlook").findings


def test_a_narrow_pass_is_on_page_one(rng):
    X, y = applicants(rng, 1000)
    recall = recall_score(y, signed()[1].predict_proba(X)[:, 1] >= 0.4)
    given = signed(auc=0.6, recall=round(recall - 0.01, 3))
    page = reportgen.monitor(*given, X, y, plugins=["outlook"], strict=True).to_html()
    assert "for AUC and recall are met, though for recall within sampling error" in page
    page = reportgen.monitor(*signed(auc=0.6), X, plugins=["outlook"], strict=True).to_html()
    assert "threshold for AUC is expected to be met." in page


def test_a_month_is_held_to_what_a_signed_month_can_show(rng):
    def year(rows, north_in_january):
        X = dated(applicants(rng, rows)[0])
        place = np.arange(rows) % 20 / 20
        north = np.where(X.day.dt.month == 1, north_in_january, 0.3)
        return X.assign(region=np.where(place < north, "north", np.where(np.arange(rows) % 2, "south", "east")))

    model = signed()[1]
    thin = review(model, year(1200, 0.4), time="day")
    assert not reportgen.monitor(thin, model, year(2400, 0.55), plugins=["stability"], strict=True).findings
    [finding] = reportgen.monitor(thin, model, year(2400, 0.75), plugins=["stability"], strict=True).findings
    assert finding["features"] == ["region"] and "may be a season" in finding["message"]
