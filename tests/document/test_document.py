"""The record holds a section's blocks in order, and the document all that a writer needs."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from markupsafe import Markup

import reportgen
from reportgen import Figure, Finding, Heading, KeyFigure, Section, Table, Text, words
from reportgen.document.clauses import answered
from reportgen.document.record import Record
from reportgen.host.clauses import ClauseMap
from reportgen.workflows import record as review
from reportgen.writers.html import to_html
from tests.document.released import CONFIG, study
from tests.host.plugins import plugin
from tests.support import visible_text

SHARES = pd.DataFrame({"feature": ["area", "rooms"], "share": [0.123456, 0.5], "hidden": [1, 2]})


def every_block(ctx):
    headers = {"feature": "Input", "share": "Empty"}
    blocks = [
        Heading("First"),
        Table("shares", SHARES, "Caption", headers=headers, formats={"share": words.percent}, most=1, note="Note."),
        Text("Small print.", small=True),
        Figure("line", SHARES, lambda ax, data: ax.plot(data["share"]), "Rises.", caption="Line", across=2),
    ]
    findings = [Finding("high", "warning", "High.", value=np.float32(0.5), limit=0), Finding("odd", "note", "Odd.")]
    return Section("Answer.", blocks, findings, front=[KeyFigure(7, "Count")], gaps=["Not all."])


def explain(section=every_block, **options):
    given, _ = study()
    return reportgen.explain(*given, plugins=[plugin("Own", section)], config=CONFIG, strict=True, **options)


def test_blocks_keep_their_order_and_words_and_tables_their_numbers():
    report = explain()
    (section,) = report.to_dict()["sections"]
    columns = [{"key": "feature", "heading": "Input"}, {"key": "share", "heading": "Empty"}]
    rows = {"rows_shown": 1, "statuses": {}, "styled": []}
    assert section["blocks"] == [
        {"type": "heading", "text": "First"},
        {"type": "table", "name": "shares", "caption": "Caption", "note": "Note.", "columns": columns, **rows},
        {"type": "text", "text": "Small print.", "small": True, "spans": []},
        {
            "type": "figure",
            "name": "line",
            "alt": "Rises.",
            "caption": "Line",
            "note": "",
            "across": 2,
            "folded": False,
        },
    ]
    assert section["front"] == [{"type": "key_figure", "value": "7", "label": "Count", "detail": "", "status": None}]
    assert section["tables"]["shares"] == SHARES.to_dict("records")
    assert "12%" not in str(section)
    assert "Input Empty floor area 12% 1 more row Input Empty rooms 50% Note." in visible_text(report.to_html())


def test_findings_carry_their_value_and_limit():
    assert [(found["value"], found["limit"]) for found in explain().findings] == [(0.5, 0), (None, None)]
    with pytest.raises(TypeError, match="value is a number"):
        Finding("high", "note", "High.", value="12%")


def test_page_one_is_worded_in_the_document():
    front = explain()._document.pages.front
    assert [(one.tag, one.reference) for one in front.findings] == [
        ("1 · Warning", "high, section 1"),
        ("2 · Note", "odd, section 1"),
    ]
    assert front.all_clear == ""
    assert ["".join(span.text for span in gap) for gap in front.unchecked] == ["Own. Not all."]


def test_on_a_crowded_page_one_the_notes_come_after_what_was_not_checked(tmp_path):
    findings = [Finding("high", "warning", "High. " * 450), Finding("odd", "note", "An odd thing.")]
    report = explain(lambda ctx: Section("Answer.", [], findings, gaps=["Not all."]))
    report.save(tmp_path / "report.md")
    for text in (visible_text(report.to_html()), (tmp_path / "report.md").read_text()):
        assert text.index("High.") < text.index("Not all.") < text.index("2 · Note") < text.index("An odd thing.")


def test_sections_that_are_skipped_for_one_reason_share_a_line():
    X = pd.DataFrame({"score": np.linspace(0, 1, 50)})
    report = reportgen.explain(None, X, predictions="score", plugins=["importance", "interactions"])
    assert "Importance and Interactions were skipped. Each needs the model" in visible_text(report.to_html())


def test_a_writer_needs_only_the_document():
    report = explain()
    assert [field.name for field in dataclasses.fields(report)] == ["_document", "_inputs"]
    assert to_html(pickle.loads(pickle.dumps(report._document))) == report.to_html()


@pytest.mark.parametrize(("text", "shown"), [(Markup("<i>a</i>"), "&lt;i&gt;a"), ("a\udc80", "a\\udc80")])
def test_any_text_stays_text(text, shown, tmp_path):
    table = Table("t", pd.DataFrame({"a": pd.Series([text], dtype=object)}), text)
    report = explain(lambda ctx: Section(text, [Text(text), table], [Finding("c", "note", text)]))
    assert report.save(tmp_path / "r.html").read_text("utf-8").count(shown) == 5


def test_an_objective_notes_and_a_missing_fingerprint_are_printed(monkeypatch):
    def provenance(ctx, real=review.provenance):
        made = review.plain(real(ctx))
        made["model"]["objective"] = "poisson"
        made["fingerprints"]["model"] = None
        return made | {"notes": ["Its columns go by position."]}

    monkeypatch.setattr(review, "provenance", provenance)
    text = visible_text(explain().to_html())
    assert "Objective poisson" in text
    assert "120 rows. Its columns go by position." in text
    assert text.count("could not be fingerprinted") == 2


def test_outcomes_that_measured_no_error_answer_a_clause_only_through_a_section():
    record = explain().to_dict()
    needs = [["provenance"], ["own"], ["performance"]]
    clauses = [{"reference": "1", "asks": "This.", "given": ["y"], "computed": computed} for computed in needs]
    clause_map = ClauseMap(title="Own", edition="", date="2026-01-01", clauses=clauses)

    def statuses():
        return [clause.status for clause in answered(clause_map, Record.model_validate(record)).clauses]

    assert statuses() == ["computed", "computed", "missing"]
    record["provenance"]["metrics"] = {"mean_prediction": 1.0}
    assert statuses() == ["missing", "computed", "missing"]
