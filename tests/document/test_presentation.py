"""Statuses, lists, emphasis, links and folded rows, in every format. All other text stays text."""

import re
from html import unescape
from pathlib import Path

import docx
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from markupsafe import Markup

import reportgen
from reportgen import Bullets, Emphasis, Figure, Finding, Heading, KeyFigure, Link, Section, Table, Text
from reportgen.writers.html import to_html
from tests.document.released import study
from tests.host.plugins import plugin
from tests.support import visible_text

POLICY = Link("the [policy]", "HTTPS://example.org/a b?c=(1)&copy;")
URL = "https://example.org/a%20b?c=(1)&copy;"
RULES = pd.DataFrame({"rule": [POLICY, "b", "c"], "value": [0.9, None, 0.1], "result": ["pass", None, "fail"]})
STATUSES = {"result": "result", "value": lambda row: "pass" if row["value"] > 0.5 else "warn"}


def explain(*blocks, loader=None):
    own = plugin("Own", lambda ctx: Section("Answer.", blocks), loader)
    return reportgen.explain(*study()[0], plugins=[own], strict=True)


def printed(report):
    return visible_text(to_html(report._document, for_print=True))


@pytest.fixture(scope="module")
def report():
    return explain(
        KeyFigure("0.61", "Ratio", status="fail"),
        Bullets(["1. one", ["two", Emphasis("(2)"), "s"]]),
        Bullets(["first", "second"], numbered=True),
        Bullets(["again"], numbered=True),
        Text(["See!", POLICY, ", ", Emphasis("now"), ":", "smile:"]),
        Table("rules", RULES, statuses=STATUSES, most=2),
    )


def test_the_record_holds_them(report):
    key_figure, bullets, _, _, text, table = report.to_dict()["sections"][0]["blocks"]
    assert key_figure["status"] == "fail"
    assert [item["text"] for item in bullets["items"]] == ["1. one", "two(2)s"]
    assert text["text"] == "See!the [policy], now:smile:"
    assert text["spans"][1] == {"text": "the [policy]", "emphasis": False, "url": URL}
    assert table["statuses"] == {"result": ["pass", None, "fail"], "value": ["pass", "warn", "warn"]}
    assert table["styled"] == [{"row": 0, "key": "rule", "spans": [text["spans"][1]]}]


@pytest.mark.parametrize("suffix", ["html", "md"])
def test_a_page_shows_them(report, suffix, tmp_path):
    page = report.save(tmp_path / f"r.{suffix}").read_text("utf-8")
    page = MarkdownIt().enable("table").render(page) if suffix == "md" else page
    assert [unescape(url) for url in re.findall(r'href="(http[^"]*)"', page)] == [URL, URL]
    assert "two<strong>(2)</strong>s" in page
    assert re.search(r"<ol[^>]*>\s*<li>again</li>", page)
    assert re.search(r"0\.61 (Fail Ratio|Ratio Fail) 1\. one", visible_text(page))
    assert "See! the [policy] , now :smile:" in visible_text(page)
    assert "the [policy] 0.900 Pass Pass b – Warn –" in visible_text(page)
    assert "1 more row, with 1 marked Fail" in visible_text(page)


def test_word_has_real_links_and_lists(report, tmp_path):
    file = docx.Document(report.save(tmp_path / "r.docx"))
    lines = {line.text: line for line in file.paragraphs}
    assert [link.address for link in lines["See!the [policy], now:smile:"].hyperlinks] == [URL]
    assert [run.text for run in lines["two(2)s"].runs if run.bold] == ["(2)"]
    lists = [lines[text]._p.pPr.numPr.numId.val for text in ("1. one", "first", "second", "again")]
    assert lists[0] != lists[1] == lists[2] != lists[3]
    rules = next(table for table in file.tables if table.cell(0, 0).text == "Rule")
    assert [cell.text.split() for cell in rules.rows[1].cells[1:]] == [["0.900", "Pass"], ["Pass"]]


@pytest.mark.parametrize(
    "url",
    ["javascript:x()", "file:///a", "data:,a", "//example.org", "#a", "http:", "https://a:b@example.org", "ht\ntp://a"],
)
def test_a_link_leads_only_to_the_web_or_to_mail(url):
    with pytest.raises(ValueError, match="A link's url"):
        Link("here", url)


def test_slips_are_named():
    with pytest.raises(ValueError, match="not 'ok'"):
        KeyFigure("1", "One", status="ok")
    with pytest.raises(ValueError, match="not True"):
        explain(Table("rules", RULES, statuses={"value": lambda row: True}))
    with pytest.raises(ValueError, match="name verdict, which is not a column"):
        Table("rules", RULES, statuses={"value": "verdict"})
    with pytest.raises(TypeError, match="not one string"):
        Bullets("one")


def test_a_long_table_unfolds_on_a_screen_up_to_a_limit():
    short, long = (explain(Table("rows", pd.DataFrame({"n": range(rows)}), most=2)) for rows in (5, 5000))
    assert "N 0 1 3 more rows N 2 3 4 " in visible_text(short.to_html())
    assert "JSON holds" not in visible_text(short.to_html())
    assert "N 0 1 The report's JSON holds 3 more rows." in printed(short)
    assert "200 of 4,998 more rows N 2 3" in visible_text(long.to_html())
    assert "200 201 The report's JSON holds the other 4,798 rows." in visible_text(long.to_html())
    wordy = explain(Table("rows", pd.DataFrame({"n": ["word " * 200] * 300}), most=2))
    assert 20 < wordy.to_html().count('<td class="long">') < 30


def test_a_format_need_not_suit_the_folded_rows():
    data = pd.DataFrame({"n": [1, 2, 0, 4]})
    report = explain(Table("rows", data, formats={"n": lambda n: f"{8 // n}"}, most=1))
    assert "N 8 1 of 3 more rows N 4 The report's JSON holds the other 2 rows." in visible_text(report.to_html())


def test_a_cell_says_no_more_than_the_json():
    report = explain(Table("rows", pd.DataFrame({"what": [object(), Path("/home/someone/a.csv")]}), most=1))
    assert "What object 1 more row What a.csv" in visible_text(report.to_html())


@pytest.mark.long
def test_unfolded_columns_line_up(visit, tmp_path):
    data = pd.DataFrame({"name": ["a", "b", "a far longer name " * 3], "value": [1, 2, 1e9], "kind": list("xyz")})
    path = explain(Table("rows", data, most=2)).save(tmp_path / "r.html")
    for width in (375, 1100):
        page, _ = visit(path, width)
        assert not page.get_by_text("1,000,000,000", exact=True).is_visible()
        page.click(".rest summary")
        edges = page.evaluate("[...document.querySelectorAll('.table th')].map(th => th.getBoundingClientRect().x)")
        assert edges[:3] == edges[3:]
        lines = "td => { const text = new Range(); text.selectNodeContents(td); return text.getClientRects().length }"
        assert page.locator(".rest td.n").evaluate(lines) == 1
        assert page.get_by_text("1,000,000,000", exact=True).is_visible()


class Html:
    def __html__(self):
        return "<blink>"

    __str__ = __html__


READS_EVERYTHING = """{% extends "section.html" %}{% block content %}{{ super() }}
{{ section.methods }}{{ section.row_level }}{{ section.findings[0].message }}{{ section.findings[0].features[0] }}
{% for block in section.blocks %}{% for key in ("text", "caption", "note", "alt", "value", "label") %}
{{ block[key]|default("") }}{% endfor %}{% endfor %}
{% for name, table in tables.items() %}{{ name }}{% for key in table %}{{ key }}{{ key|label }}{{ table[key][0] }}
{% endfor %}{% endfor %}{{ section.blocks[0].headers.values()|first }}{{ config.report.title }}{% endblock %}"""
READS_THE_RECORD = """{% extends "default/report.html" %}{% block front %}{{ super() }}
{% for rows in report.sections[0].tables.values() %}{% for key, cell in rows[0].items() %}{{ key }}{{ cell }}
{% endfor %}{% endfor %}{{ report.findings[0].features[0] }}{{ report.provenance.columns[0] }}{% endblock %}"""


@pytest.mark.parametrize("loader", [None, {"sections/own.html": READS_EVERYTHING, "report.html": READS_THE_RECORD}])
def test_markup_is_text_wherever_it_is_given(loader):
    mark = Markup("<blink>")
    cells = {mark: [mark], "feature": [mark], "other": [Html()], "level": pd.Categorical([mark]), "n": [1]}
    data = pd.DataFrame(cells | {"object": pd.Series([mark], dtype=object)})
    blocks = [
        Table(mark, data, mark, headers=dict.fromkeys(data, mark), formats={"n": lambda _: mark}, note=mark),
        Figure(mark, data, lambda ax, _: ax.plot([1, 2]), mark, caption=mark, note=mark),
        Heading(mark),
        Text(mark),
        Text(Html()),
        Bullets([mark, [mark, Emphasis(mark), Link(mark, "https://example.org")]]),
        KeyFigure(mark, mark, mark),
    ]
    findings = [Finding(mark, "warning", mark, [mark], evidence=mark)]
    section = Section(mark, blocks, findings, front=blocks[2:], gaps=[mark], methods=mark, row_level=mark)
    own = plugin("Own", lambda ctx: section, loader)
    type(own).title = type(own).question = mark
    (model, X, y), _ = study()
    X, y = X.rename(columns={"area": mark}), y.rename(mark)
    config = {"report": {"title": mark}, "owner": {"purpose": mark}, "columns": {"rooms": {"label": mark}}}
    predict = lambda rows: model.predict(rows.set_axis(["area", "rooms"], axis=1))  # noqa: E731
    page = reportgen.explain(predict, X, y, plugins=[own], config=config, strict=True).to_html()
    assert re.findall(".{0,40}<blink>", page) == []
    assert page.count("&lt;blink&gt;") > 30
    assert "<blink>" not in reportgen.case(predict, X, 3, config=config).to_html()
