"""Making a report again finds an editor who renews its digests, and accuses nobody else."""

import re
from pathlib import Path

import pandas as pd
import pytest

import reportgen
from reportgen import Plugin, Section, hookimpl
from reportgen.writers.html import to_html
from tests.samples import Counts, forest
from tests.verifying import editing
from tests.verifying.test_seal import HTML_EDITS, RECORD_EDITS, failed

pytestmark = pytest.mark.long


class Policy(Plugin):
    rules: Path | None = None

    @hookimpl
    def section(self, ctx):
        return Section(self.rules.read_text())


def is_clean(verification):
    return [check.message for check in verification.checks if check.status != "same"] == []


def test_an_honest_report_is_made_again_to_the_byte_on_another_day(review, pdf, verified, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    model, X, y = review.given
    for content in (review.html, pdf):
        found = verified(content, model, X.assign(spare=range(len(X))), y.rename("other"), seal=review.report.seal)
        assert is_clean(found)
        assert "same to the byte" in found.checks[-1].message
        assert found.summary.endswith("Nothing was left unchecked.")
    assert "switched off" in verified(review.html, *review.given, remake=False).unchecked[0].message


@pytest.mark.parametrize("edit", RECORD_EDITS)
def test_a_record_that_was_sealed_anew_fails(review, verified, edit):
    record = review.report.to_dict()
    RECORD_EDITS[edit](record)
    assert verified(editing.resealed(record))
    assert failed(verified(editing.resealed(record), *review.given)) == ["results"]


@pytest.mark.parametrize("edit", HTML_EDITS)
def test_html_with_a_new_digest_fails(review, verified, edit):
    forged = editing.redigested(HTML_EDITS[edit](review.html, review.auc).encode())
    assert verified(forged, seal=review.report.seal)
    assert failed(verified(forged, *review.given)) == ["text"]


@pytest.mark.parametrize("edit", HTML_EDITS)
def test_html_that_keeps_its_old_digest_is_not_the_same_as_a_new_run(review, verified, edit):
    assert "text" in failed(verified(HTML_EDITS[edit](review.html, review.auc), *review.given))


def test_what_follows_the_end_of_a_file_is_not_passed_with_it(review, verified):
    assert "less what was added to the file" in verified(f"{review.html}<p>Approved.</p>", *review.given).summary


def test_a_bent_curve_fails_but_noise_in_its_coordinates_does_not(review, verified):
    start = re.search(r'<svg\b.*? d="M ?(\d+\.?\d*)', review.html, re.DOTALL)
    for shift, expected in ((5, ["text"]), (1e-5, [])):
        page = f"{review.html[: start.start(1)]}{float(start[1]) + shift:f}{review.html[start.end(1) :]}"
        assert failed(verified(editing.redigested(page.encode()), *review.given)) == expected


def test_a_pdf_with_a_new_digest_fails(review, pdf, verified, monkeypatch, tmp_path):
    assert failed(verified(editing.redigested(editing.rewritten(pdf, lambda w: w.remove_page(1))), *review.given)) == [
        "text"
    ]

    with monkeypatch.context() as patch:
        patch.setattr("reportgen.writers.pdf.to_html", lambda *a, **k: to_html(*a, **k).replace(review.auc, "0.999", 1))
        forged = review.report.save(tmp_path / "forged.pdf").read_bytes()
    assert "0.999" in verified(forged, *review.given).differences[0].message


def test_a_pdf_that_broke_its_pages_elsewhere_is_not_accused(review, verified, monkeypatch, tmp_path):
    larger = "html { font-size: 10.4pt }</style>"
    with monkeypatch.context() as patch:
        patch.setattr("reportgen.writers.pdf.to_html", lambda *a, **k: to_html(*a, **k).replace("</style>", larger, 1))
        other = review.report.save(tmp_path / "other.pdf").read_bytes()
    found = verified(other, *review.given)
    assert (failed(found), [check.subject for check in found.unchecked]) == ([], ["text"])


def test_noise_in_the_last_digits_is_no_difference(review, verified):
    record = review.report.to_dict()
    for row in record["sections"][0]["tables"]["metrics"]:
        row["value"] *= 1 + 1e-9
    assert is_clean(verified(editing.resealed(record), *review.given))
    model, X, y = review.given
    assert verified(review.html, model, X.astype({"area": "float32", "district": "category"}), y)


def test_a_house_style_is_compared_as_far_as_it_is_at_hand(review, verified, tmp_path):
    (tmp_path / "brand.css").write_text("h1 { color: teal }")
    config = review.config | {"report": {"css": tmp_path / "brand.css", "colours": ["#aa3333"], "paper": "Letter"}}
    page = reportgen.explain(*review.given, plugins=["performance"], config=config).to_html()
    assert is_clean(verified(page, *review.given, config=config))
    (left,) = verified(page, *review.given).unchecked
    assert "style sheet of its own" in left.message
    assert failed(verified(editing.redigested(page.replace(review.auc, "0.999", 1).encode()), *review.given)) == [
        "text"
    ]


def test_under_another_version_a_difference_is_told_but_is_no_failure(review, verified):
    record = review.report.to_dict()
    record["provenance"]["versions"]["reportgen"] = "0.0.9"
    assert is_clean(verified(editing.resealed(record), *review.given))
    record["findings"].pop(0)
    found = verified(editing.resealed(record), *review.given)
    assert failed(found) == []
    assert re.search(r"threshold-missed.*made with reportgen 0\.0\.9", found.unchecked[0].message)


def test_no_library_version_excuses_a_missing_critical_finding(review, verified):
    record = review.report.to_dict()
    record["provenance"]["versions"]["numpy"] = "0.1"
    record["findings"].pop(0)
    assert failed(verified(editing.resealed(record), *review.given)) == ["results"]


def test_without_a_plugin_the_other_sections_are_still_compared(review, verified):
    record = reportgen.explain(
        *review.given, plugins=["performance", Counts(source="x")], config=review.config
    ).to_dict()
    assert is_clean(verified(record, *review.given, plugins=[Counts()]))
    assert "Not checked: the counts section" in verified(record, *review.given).summary
    RECORD_EDITS["digit"](record)
    assert failed(verified(editing.resealed(record), *review.given)) == ["results"]


def test_without_a_plugin_the_other_pages_are_searched(review, verified, tmp_path):
    report = reportgen.explain(*review.given, plugins=["performance", Counts()], config=review.config)
    for content in (report.to_html(), report.save(tmp_path / "r.pdf").read_bytes()):
        assert "for losses" in verified(content, *review.given).summary.partition("Not checked")[0]
    forged = editing.redigested(report.to_html().replace(review.auc, "0.999", 1).encode())
    assert review.auc in verified(forged, *review.given).unchecked[-1].message


def test_a_plugins_file_is_checked_where_it_is_found(review, verified, tmp_path):
    (tmp_path / "away").mkdir()
    (rules := tmp_path / "away" / "rules.txt").write_text("No loans on Sundays.")
    page = reportgen.explain(*review.given, plugins=[Policy(rules=rules)]).to_html()
    assert "Not checked: the file rules.txt of the policy plugin" in verified(page).summary
    assert is_clean(verified(page, *review.given, plugins=[Policy()], config={"plugins": {"policy": {"rules": rules}}}))
    beside = rules.rename(tmp_path / "rules.txt")
    assert is_clean(verified(page, *review.given, plugins=[Policy()]))
    beside.write_text("Loans on any day.")
    assert failed(verified(page)) == ["files"]
    said = " ".join(check.message for check in verified(page, *review.given, plugins=[Policy()]).checks)
    assert "a file that it read has changed" in said
    assert "not at hand" not in said


@pytest.mark.parametrize("kind", ["comparison", "monitoring"])
def test_the_other_kinds_of_report_are_made_again_too(review, verified, kind):
    model, X, y = review.given
    if kind == "comparison":
        given = ({"old": model, "new": forest(X[["rooms"]], y)}, X, y)
        report = reportgen.compare(*given, threshold=0.4, seed=2)
    else:
        later = X.assign(area=X.area * 0.8, day=pd.date_range("2021-01-01", periods=len(X)))
        given = (forest(X, y), later, y)
        report = reportgen.monitor(review.report, *given, time="day", seed=2)
        assert report.findings[0]["level"] == "critical"
    found = verified(report.to_html(), *given)
    assert is_clean(found)
    assert "same to the byte" in found.checks[-1].message
    record = report.to_dict()
    assert record["findings"]
    assert failed(verified(editing.resealed(record | {"findings": record["findings"][1:]}), *given)) == ["results"]
