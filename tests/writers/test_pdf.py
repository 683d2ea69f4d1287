"""The PDF as a document for an archive."""

import re
import subprocess

import pytest
from pypdf import PdfReader

from tests.samples import charts, program


@pytest.fixture(scope="module")
def reader(full):
    return PdfReader(full.pdf)


@pytest.fixture(scope="module")
def bookmarks(reader):
    """The page of each section and appendix, counted from 1."""
    return {
        mark.title: reader.get_destination_page_number(mark) + 1 for mark in reader.outline[1] if isinstance(mark, dict)
    }


def assert_passes_verapdf(path, flavour):
    arguments = [program("verapdf"), "--flavour", flavour, "--format", "text", "--verbose", path]
    verdict = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert verdict.stdout.startswith("PASS"), verdict.stdout + verdict.stderr


def test_it_is_pdf_a_even_with_rasterized_scatters(full):
    assert any("data:image/png" in chart for chart in charts(full.html.read_text("utf-8")))
    assert_passes_verapdf(full.pdf, "3a")


@pytest.mark.long
def test_it_is_pdf_ua_when_that_is_chosen(study, full_settings, tmp_path):
    program("verapdf")
    config = full_settings["config"] | {"report": {"pdf": "pdf/ua-1", "clauses": "sr-26-2"}}
    path = study.explain(**full_settings | {"config": config}).save(tmp_path / "ua.pdf")
    assert_passes_verapdf(path, "ua1")
    assert list(PdfReader(path).attachments) == ["report.json"]


def test_the_json_is_attached(reader, full):
    assert reader.attachments["report.json"] == [full.json.read_bytes()]


def test_contents_and_bookmarks_give_each_sections_page(reader, bookmarks, full):
    contents = " ".join(reader.pages[bookmarks["Contents"] - 1].extract_text().split())
    sections = [section for section in full.record["sections"] if section["status"] == "ok"]
    assert len(sections) >= 8
    for number, section in enumerate(sections, 1):
        page = bookmarks[f"{number} {section['title']}"]
        assert section["question"] in " ".join(reader.pages[page - 1].extract_text().split())
        assert re.search(rf"{re.escape(section['question'])}[ .]*{page}\b", contents)


def test_later_pages_have_running_heads(reader, bookmarks, full):
    for number, page in enumerate(reader.pages[1:], 2):
        text = page.extract_text()
        running_on = [title for title, start in bookmarks.items() if start < number][-1:]
        begun = [title for title, start in bookmarks.items() if start == number][:1]
        assert re.search(rf"{full.record['title']}\s*({'|'.join(map(re.escape, running_on + begun))})", text)
        assert f"Page {number} of {len(reader.pages)}" in text


def test_a_chart_that_the_pdf_drops_is_reported(study, tmp_path, monkeypatch):
    report = study.explain(plugins=["importance"])
    monkeypatch.setattr("weasyprint.svg.SVG.draw", lambda *_: 1 / 0)
    with pytest.warns(UserWarning, match="leaves something out"):
        report.save(tmp_path / "r.pdf")
