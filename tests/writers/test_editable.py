"""Word and Markdown files say what the record says, and users' text stays text."""

import io
import re
import zipfile
from html import unescape

import docx
import numpy as np
import pandas as pd
import pytest
from docx.shared import Inches, Pt
from markdown_it import MarkdownIt
from PIL import Image
from sklearn.tree import DecisionTreeRegressor

import reportgen
from reportgen import Figure, Finding, Heading, InputError, KeyFigure, Plugin, Section, Table, Text, hookimpl
from reportgen.writers.raster import to_png

AWKWARD = [
    "<script>alert(1)</script> & <b>x</b> &amp;",
    "a | b \\| `c` *d* _e_ snake_case ~~f~~ $1 to $2",
    "![x](http://example.org/x.png) [y](z) www.example.org :smile:",
    "# not a heading",
    "1. not a list",
    "- nor this",
    "===",
]


def lines(ax, data):
    for slope in range(3):
        ax.plot(data["x"], slope * data["x"], color="red", linewidth=4)
    ax.set(xlim=(0, 1), ylim=(0, 1))


class Awkward(Plugin):
    title = "A plugin's <own> *section*"
    charts: int = 3

    @hookimpl
    def section(self, ctx):
        data = pd.DataFrame({"x": [0, 9]})
        charts = [
            Figure(f"line/{n}", data, lines, f"Three [lines] {n}", caption="Lines", across=2)
            for n in range(self.charts)
        ]
        table = Table("odd", pd.DataFrame({"text": AWKWARD, "number": range(len(AWKWARD))}), "Odd cells")
        blocks = [KeyFigure("12%", "Share"), Heading("Below"), *map(Text, AWKWARD), table, *charts]
        return Section("It has an answer.", blocks, [Finding("odd", "warning", AWKWARD[1])])


@pytest.fixture(scope="module")
def inputs():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["a", "b"])
    return DecisionTreeRegressor(max_depth=2).fit(X, X["a"]), X, X["a"]


@pytest.fixture(scope="module")
def report(inputs):
    config = {"owner": {"purpose": "Two\nlines", "sign_off": [{"role": "Validator"}]}, "report": {"clauses": "sr-26-2"}}
    return reportgen.explain(*inputs, plugins=[Awkward()], config=config, strict=True)


def test_markdown_shows_text_as_it_was_given(report, tmp_path):
    path = report.save(tmp_path / "a review.md")
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(path.read_text("utf-8"))
    for tag in ("p", "td"):
        found = [unescape(text) for text in re.findall(f"<{tag}>([^<]*)</{tag}>", page)]
        assert set(AWKWARD) <= set(found)
    assert re.search(r"editable copy of the report with the seal <code>(\w{4}-){3}\w{4}</code>", page)
    sources = re.findall(r'<img src="([^"]*)" alt="Three', page)
    assert len(set(sources)) == 3
    assert all((tmp_path / source.replace("%20", " ")).read_text().startswith("<svg") for source in sources)
    assert set(re.findall(r'href="#([^"]*)"', page)) - {"owner-purpose"} <= set(re.findall(r'id="([^"]*)"', page))


def test_saving_again_takes_away_only_the_earlier_reports_pictures(report, inputs, tmp_path):
    report.save(tmp_path / "review.md")
    (tmp_path / "review_files" / "mine.svg").write_text("kept")
    reportgen.explain(*inputs, plugins=[Awkward(charts=1)]).save(tmp_path / "review.md")
    assert sorted(path.name for path in (tmp_path / "review_files").iterdir()) == ["awkward-line-0.svg", "mine.svg"]


def test_word_has_real_headings_tables_captions_and_alt_text(report, tmp_path):
    file = docx.Document(report.save(tmp_path / "review.docx"))
    styled = {paragraph.text: paragraph.style.name for paragraph in file.paragraphs}
    assert styled["1 A plugin's <own> *section*"] == "Heading 1"
    assert styled["Below"] == "Heading 2"
    assert styled["Table 1. Odd cells"] == "Caption"
    assert set(AWKWARD) <= set(styled)
    odd = next(table for table in file.tables if table.cell(0, 0).text == "Text")
    assert [cell.text for cell in odd.columns[0].cells[1:]] == AWKWARD
    assert odd.rows[0]._tr.xpath("w:trPr/w:tblHeader")
    assert file.element.xpath("//wp:docPr/@descr") == [f"Three [lines] {n}" for n in range(3)]
    assert set(file.element.xpath("//w:hyperlink/@w:anchor")) <= set(file.element.xpath("//w:bookmarkStart/@w:name"))
    footer = file.sections[0].footer
    assert "editable copy of the report with the seal" in footer.paragraphs[0].text
    assert footer._element.xpath("//w:instrText/text()") == ["PAGE", "NUMPAGES"]
    assert report.save(tmp_path / "again.docx").read_bytes() == (tmp_path / "review.docx").read_bytes()


def test_sharing_a_clip_changes_no_pixel(report, tmp_path):
    import resvg_py

    report.save(tmp_path / "review.md")
    svg = re.sub("<text.*?</text>", "", (tmp_path / "review_files" / "awkward-line-0.svg").read_text(), flags=re.DOTALL)
    ours = Image.open(io.BytesIO(to_png(svg, 2)))
    plain = Image.open(io.BytesIO(resvg_py.svg_to_bytes(svg, width=ours.width, dpi=96)))
    assert (np.abs(np.asarray(ours, int) - np.asarray(plain, int)).max(axis=2) > 40).mean() < 1e-3
    assert (np.asarray(ours)[..., 1] < 50).any()


def test_a_companys_template_keeps_its_look(inputs, tmp_path):
    own = docx.Document()
    own.add_paragraph("Cover page")
    own.add_paragraph()
    own.sections[0].header.paragraphs[0].text = "House header"
    own.sections[0].page_width = Inches(6)
    own.styles["Heading 1"].font.size = Pt(31)
    own.styles["Caption"].delete()
    own.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(tmp_path / "house.dotx", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b".document.main+xml", b".template.main+xml"))
    (tmp_path / "reportgen.toml").write_text('[report]\nword_template = "house.dotx"')

    report = reportgen.explain(*inputs, plugins=[Awkward(charts=1)], config=tmp_path / "reportgen.toml")
    file = docx.Document(report.save(tmp_path / "review.docx"))
    assert (file.paragraphs[0].text, file.sections[0].header.paragraphs[0].text) == ("Cover page", "House header")
    assert (file.styles["Heading 1"].font.size, file.sections[0].page_width) == (Pt(31), Inches(6))
    assert file.paragraphs[1].paragraph_format.page_break_before
    assert file.paragraphs[1].text.startswith("Model review")
    assert "Caption" in {paragraph.style.name for paragraph in file.paragraphs}


def test_a_template_that_is_no_word_file_is_refused_before_the_work(inputs, tmp_path):
    (tmp_path / "house.docx").write_text("plain text")
    with pytest.raises(InputError, match=r"is not a \.docx or \.dotx file"):
        reportgen.explain(*inputs, config={"report": {"word_template": tmp_path / "house.docx"}})


def test_a_case_is_written_in_both(inputs, tmp_path):
    page = reportgen.case(*inputs[:2], 3)
    summary = page.to_dict()["summary"]
    assert summary in [paragraph.text for paragraph in docx.Document(page.save(tmp_path / "case.docx")).paragraphs]
    assert summary in unescape(MarkdownIt().render(page.save(tmp_path / "case.md").read_text("utf-8")))


def test_a_template_from_libreoffice_keeps_its_styles_and_gives_a_sound_file(inputs, tmp_path):
    docx.Document().save(saved := io.BytesIO())
    quirks = {
        b"/package/2006/relationships/metadata/": b"/officedocument/2006/relationships/metadata/",
        b'w:val="heading 1"': b'w:val="Heading 1"',
        b'w:type="paragraph" w:default="1"': b'w:type="paragraph"',
        b"/relationships/numbering": b"/relationships/unused",
        b"numbering.xml": b"unused.xml",
    }
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(tmp_path / "house.docx", "w") as target:
        for name in source.namelist():
            content = re.sub(b"|".join(map(re.escape, quirks)), lambda found: quirks[found[0]], source.read(name))
            target.writestr(name.replace("numbering", "unused"), content)
    config = {"report": {"word_template": tmp_path / "house.docx"}}
    path = reportgen.explain(*inputs, plugins=[Awkward(charts=0)], config=config).save(tmp_path / "review.docx")
    names, file = zipfile.ZipFile(path).namelist(), docx.Document(path)
    assert names.count("docProps/core.xml") == names.count("word/numbering.xml") == 1
    assert [style.name for style in file.styles].count("Heading 1") == 1
    assert file.styles["Report Answer"].base_style.name == "Normal"
    assert not any(paragraph.paragraph_format.page_break_before for paragraph in file.paragraphs[:2])


def test_no_output_overwrites_the_word_template(inputs, tmp_path):
    docx.Document().save(template := tmp_path / "house.docx")
    content, config = template.read_bytes(), {"report": {"word_template": template}}
    report = reportgen.explain(*inputs, plugins=[Awkward(charts=0)], config=config)
    for written in (report, reportgen.case(*inputs[:2], 3, config=config)):
        with pytest.raises(InputError, match="would overwrite the input"):
            written.save(template)
    assert template.read_bytes() == content
