"""What a saved report shows by itself."""

import hashlib
import io
import json
import re

import pytest
from pypdf import PdfReader

import reportgen
from reportgen import InputError
from tests.document.released import FOLDER
from tests.samples import FORMATS, command
from tests.verifying import editing


def failed(verification):
    assert bool(verification) == (not verification.differences)
    return [check.subject for check in verification.differences]


@pytest.mark.long
def test_every_format_has_the_one_seal(review, pdf, verified):
    record, seal = review.report.to_dict(), review.report.seal
    assert record["seal"].startswith(seal.replace("-", ""))
    assert f"Seal {seal}" in review.html
    assert all(f"Seal {seal}" in page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages)
    for content in (record, review.html, pdf):
        found = verified(content, seal=seal.upper())
        assert (failed(found), found.seal) == ([], seal)
        assert found.summary.endswith("Not checked: the model, the data and a new run.")


@pytest.mark.long
def test_a_house_footer_does_not_displace_the_seal(study, tmp_path):
    (tmp_path / "brand.css").write_text('@page { @bottom-left { content: "Internal" } }')
    report = study.explain(config={"report": {"css": tmp_path / "brand.css"}})
    for page in PdfReader(report.save(tmp_path / "r.pdf")).pages:
        assert f"Seal {report.seal}" in page.extract_text()
        assert "Internal" in page.extract_text()


def test_the_seal_is_made_as_documented(review):
    whole = lambda digits: int(float(digits)) if float(digits).is_integer() else float(digits)  # noqa: E731
    record = json.loads(json.dumps(review.report.to_dict()), parse_float=whole)
    seal = record.pop("seal")
    assert seal == hashlib.sha256(json.dumps(record, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


@pytest.mark.long
def test_the_commands_print_the_seal_and_take_one(review, tmp_path):
    model, X, y = review.given
    X.assign(dear=y, score=model.predict_proba(X)[:, 1]).to_csv(tmp_path / "rows.csv", index=False)
    flags = ["--target", "dear", "--predictions", "score", "--plugin", "data", "-o", tmp_path / "r.json"]
    (seal,) = re.findall(r"^Seal (\S+)$", command("run", tmp_path / "rows.csv", *flags)[1], re.MULTILINE)
    status, said = command("verify", tmp_path / "r.json", "--seal", seal)
    assert (status, f"matches its seal {seal}. Passed" in said.splitlines()[-1]) == (0, True)
    status, said = command("verify", tmp_path / "r.json", "--seal", review.report.seal)
    assert (status, "Failed: the quoted seal." in said.splitlines()[-1]) == (1, True)
    with pytest.raises(InputError, match="is not a seal"):
        command("verify", tmp_path / "r.json", "--seal", seal[:9])
    with pytest.raises(InputError, match="with --data too"):
        command("verify", tmp_path / "r.json", "--model", "m.skops")


HTML_EDITS = {
    "digit": lambda page, auc: page.replace(auc, "0.999", 1),
    "finding": lambda page, _: re.sub(r'(<ol class="findings">)\s*<li.*?</li>', r"\1", page, count=1, flags=re.DOTALL),
    "chart": lambda page, _: editing.with_charts_swapped(page),
    "part": lambda page, _: re.sub(r"<section.*?</section>", "", page, count=1, flags=re.DOTALL),
    "hidden": lambda page, _: page.replace("</style>", "#finding-1 { display: none }</style>", 1),
}


@pytest.mark.parametrize("edit", HTML_EDITS)
def test_an_edit_to_the_html_fails(review, verified, edit):
    assert failed(verified(HTML_EDITS[edit](review.html, review.auc))) == ["pages"]


def test_html_fails_with_more_at_its_end_no_digest_or_anothers_record(review, study, verified):
    assert failed(verified(review.html + "<style>li { display: none }</style>")) == ["pages"]
    assert failed(verified(review.html[: review.html.rindex("<!--")])) == ["pages"]
    paired = editing.with_record(review.html, study.explain().to_dict()).encode()
    assert failed(verified(paired)) == ["pages"]
    assert "another report" in verified(editing.redigested(paired)).differences[0].message


def test_line_endings_and_a_tool_that_reformats_json_are_no_edit(review, verified):
    assert verified("\ufeff" + review.html.replace("\n", "\r\n") + "\r\n")
    assert verified(re.sub(r"(?<=\d)\.0(?=,?\n)", "", json.dumps(review.report.to_dict(), indent=2, sort_keys=True)))


def swap_figures(record):
    figures = record["sections"][0]["figures"]
    first, second, *_ = figures
    figures[first], figures[second] = figures[second], figures[first]


RECORD_EDITS = {
    "digit": lambda record: record["sections"][0]["tables"]["metrics"][0].update(value=0.999),
    "finding": lambda record: record["findings"].pop(0),
    "chart": swap_figures,
    "part": lambda record: record["sections"].pop(),
}


@pytest.mark.parametrize("edit", RECORD_EDITS)
def test_an_edit_to_the_json_fails(review, verified, edit):
    record = review.report.to_dict()
    RECORD_EDITS[edit](record)
    found = verified(record)
    assert (failed(found), found.seal) == (["seal"], None)
    assert failed(verified(editing.resealed(record), seal=review.report.seal)) == ["expected"]


def test_a_repeated_key_is_refused(review, verified):
    with pytest.raises(InputError, match="holds no record"):
        verified('{"findings": [],' + json.dumps(review.report.to_dict())[1:])


def test_neither_stripping_the_seal_nor_claiming_format_1_passes(review, verified):
    record = review.report.to_dict()
    unsealed = {key: value for key, value in record.items() if key != "seal"}
    for forged in (unsealed, unsealed | {"format": 1}, editing.resealed(record | {"original_format": 1})):
        assert failed(verified(forged)) == ["seal"]
    old = json.loads((FOLDER / "report.json").read_bytes())
    assert failed(verified(editing.with_record(review.html[: review.html.rindex("<!--")], old))) == ["pages"]
    assert failed(verified(old, seal=review.report.seal)) == ["expected"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_report_of_the_release_passes_and_says_what_was_not_checked(suffix):
    status, said = command("verify", FOLDER / f"report.{suffix}")
    assert (status, "Passed" in said) == (0, False)
    assert f"Not checked: the record, which has no seal; {'the model' if suffix == 'json' else 'the pages'}" in said


@pytest.mark.parametrize("name", ["r.docx", "r.md"])
def test_an_editable_copy_is_told_apart(study, name, tmp_path):
    with pytest.raises(InputError, match="editable copy, which holds no record"):
        reportgen.verify(study.explain().save(tmp_path / name))


def test_monitoring_names_the_signed_seal_and_refuses_a_broken_one(review, tmp_path):
    record = reportgen.monitor(review.report, *review.given, plugins=[]).to_dict()
    assert record["provenance"]["signed"]["seal"] == review.report.to_dict()["seal"]
    assert review.report.seal in record["introduction"]
    (tmp_path / "r.json").write_text(json.dumps(review.report.to_dict() | {"thresholds": {}}))
    with pytest.raises(InputError, match=r"seal of .* is broken"):
        reportgen.monitor(tmp_path / "r.json", *review.given)


def pdf_edits(pdf):
    """Each as the objects of an update."""
    reader = PdfReader(io.BytesIO(pdf))
    tree, (first, second, *_) = reader.trailer["/Root"].raw_get("/Pages"), reader.pages
    number, drawn = first.raw_get("/Contents").idnum, first["/Contents"].get_data()
    texts = list(re.finditer(rb"BT\b.*?\bET\b", drawn, re.DOTALL))
    glyph = re.search(rb"<([0-9a-f]{4})", drawn[texts[3].start() :])
    kids = " ".join(f"{page.indirect_reference.idnum} 0 R" for page in reader.pages[1:])
    return {
        "digit": {number: editing.stream(drawn.replace(glyph[0], b"<%04x" % (int(glyph[1], 16) + 1), 1))},
        "finding": {number: editing.stream(drawn[: texts[-8].start()] + drawn[texts[-6].end() :])},
        "chart": {
            second.raw_get("/Contents").idnum: editing.stream(drawn),
            number: editing.stream(second["/Contents"].get_data()),
        },
        "page": {tree.idnum: editing.source(tree.get_object(), Kids=f"[{kids}]", Count=len(reader.pages) - 1)},
        "overlay": {number: editing.stream(drawn + b"\n1 g 0 0 600 400 re f")},
        "deletion": {number: None},
    }


@pytest.mark.long
def test_an_edit_to_the_pdf_fails_even_beside_a_signature(pdf, verified):
    for name, objects in pdf_edits(pdf).items():
        assert failed(verified(editing.updated(pdf, objects))) == ["pages"], name
        assert failed(verified(editing.updated(pdf, editing.signature(pdf) | objects))) == ["pages"], name
    signed = editing.updated(pdf, editing.signature(pdf))
    note = b"<</Type /Annot /Subtype /FreeText /Rect [50 700 90 712] /Contents (0.999)>>"
    for content in (
        editing.updated(pdf, editing.annotation(pdf, note)),
        editing.updated(signed, editing.annotation(signed, note)),
        editing.updated(pdf, editing.signature(pdf, box="0 0 600 400")),
        editing.rewritten(pdf, lambda writer: writer.remove_page(1)),
        pdf.replace(b"%PDF-1.7", b"%PDF-1.6"),
    ):
        assert failed(verified(content)) == ["pages"]


@pytest.mark.long
def test_a_signature_is_no_edit(pdf, verified):
    signed = editing.updated(pdf, editing.signature(pdf))
    found = verified(signed)
    assert (failed(found), [check.subject for check in found.unchecked]) == ([], ["signature", "inputs"])
    found = verified(editing.updated(signed, editing.signature(signed, box="50 50 200 90")))
    assert found
    assert "what the signature on page 1 shows or covers" in found.summary.partition("Not checked")[2]
