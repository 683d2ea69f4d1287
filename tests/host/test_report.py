import html
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reportgen import Figure, Finding, Heading, InputError, KeyFigure, Section, Table, Text
from tests.host.plugins import Chart, First, plugin


def test_json_is_to_dict_and_has_no_nan(explain, tmp_path):
    odd = pd.DataFrame(
        {
            "float": [np.nan, np.inf, 1.5],
            "small": np.array([np.nan, -np.inf, 0.5], np.float32),
            "nullable": pd.array([None, 1, 2], "Int64"),
            "date": pd.to_datetime([None, "2020-01-02", None]),
            "pair": [(np.nan, 1), None, np.array([np.inf])],
        }
    )
    finding = Finding("odd", "note", "Odd.", [np.int64(3)])
    report = explain([plugin("Odd", lambda ctx: Section("Odd.", [Table("odd", odd)], [finding]))], strict=True)
    path = report.save(str(tmp_path / "report.json"))
    record = json.loads(path.read_text(), parse_constant=pytest.fail)
    assert record == report.to_dict()
    assert record["format"] == 2
    assert record["findings"][0].items() >= {"code": "odd", "level": "note", "section": "odd", "features": [3]}.items()
    assert [list(row.values()) for row in record["sections"][0]["tables"]["odd"]] == [
        [None, None, None, None, [None, 1]],
        [None, None, 1, "2020-01-02T00:00:00", None],
        [1.5, 0.5, 2, None, [None]],
    ]


def test_every_text_is_escaped(explain):
    tag = '"><script>x</script>'
    data = pd.DataFrame({tag: [tag]})
    figure = Figure(tag, data, lambda ax, data: (ax.set_title(tag), ax.text(0, 0, tag)), tag, caption=tag, note=tag)
    blocks = [Table(tag, data, tag, note=tag), figure, Heading(tag), Text(tag), KeyFigure(tag, tag, tag)]
    section = Section(tag, blocks, [Finding(tag, "note", tag, evidence=tag)], gaps=[tag], methods=tag, row_level=tag)
    page = explain([plugin("Tags", lambda ctx: section)], config={"report": {"title": tag}}, strict=True).to_html()
    assert "<script" not in page
    assert "&lt;script&gt;" in page


def test_the_page_needs_nothing_else_and_its_links_lead_somewhere(explain):
    page = explain([First(), Chart()]).to_html()
    targets = re.findall(r'(?:src="|href="|url\()([^")]*)', page)
    assert all(target.startswith(("data:", "#")) for target in targets)
    assert {target[1:] for target in targets if target[0] == "#"} <= set(re.findall(r'id="([^"]*)"', page))


def test_a_notebook_shows_the_whole_page_in_a_frame(explain):
    report = explain([First()])
    shown = re.fullmatch(r'<iframe [^<>]*srcdoc="([^"<>]*)"[^<>]*></iframe>', report._repr_html_())
    assert html.unescape(shown[1]).endswith(report.to_html().partition("<head>")[2])
    assert len(repr(report)) < 80


def test_a_report_is_a_value(explain):
    report = explain([First()])
    report.to_dict()["findings"].clear()
    report.findings.clear()
    report.to_dict()["provenance"]["model"]["parameters"]["edited"] = True
    assert "edited" not in report.to_dict()["provenance"]["model"]["parameters"]
    assert len(pickle.loads(pickle.dumps(report)).findings) == 1


@pytest.mark.parametrize("suffix", [".html", ".json"])
def test_a_failed_save_leaves_the_earlier_file_whole(explain, tmp_path, monkeypatch, suffix):
    def fill_the_disk(path, content):
        with path.open("wb") as file:
            file.write(content[:10])
        raise OSError(28, "No space left on device")

    (folder := tmp_path / "out").mkdir()
    (earlier := folder / f"report{suffix}").write_text("earlier")
    report = explain([])
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        report.save(earlier)
    assert earlier.read_text() == "earlier"
    assert list(folder.iterdir()) == [earlier]
