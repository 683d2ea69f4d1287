"""Names, levels, labels and the owner's words appear as typed, and nothing in them is ever run or fetched."""

import html
import json
import re
import subprocess
import threading
import warnings
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

import reportgen
from tests.samples import FORMATS, charts, command, everything_in, forest, program

TEXTS = [
    "<b>x</b> &amp; <!--",
    "{{ 7*7 }} {% y %}",
    '"}</style>*{top:0}',
    "$1 to $2 \\alpha",
    "_[red]z[/red] {0} %s",
]
CONTROL, ESCAPED = "a\x1b[31m\x07\x00b\u202ec", "a\\x1b[31m\\x07\\x00b\\u202ec"
CJK, HEBREW = "年収と地域", "הכנסה"


def rows_named(texts):
    """Each text names a column that matters. The last column and the classes have them as levels."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, len(texts))), columns=texts)
    levels = rng.integers(0, len(texts), len(X))
    score = X.sum(axis=1) + levels + X.iloc[:, 0] * X.iloc[:, 1]
    y = pd.Series(np.where(score > score.median(), texts[0], texts[1]), name=f"{texts[-1]}?")
    return X.assign(level=np.array(texts, object)[levels]), y


def saved(texts, folder):
    (X, y), said = rows_named(texts), " | ".join(texts)
    config = {
        "report": {"title": said},
        "owner": {"purpose": said, "sign_off": [{"role": said, "name": said}]},
        "columns": {"level": {"label": f"{texts[0]}!"}, texts[0]: {"unit": texts[-1]}},
        "responses": {said: said},
    }
    training = {"X_train": X[:200], "y_train": y[:200], "groups": ["level"], "config": config, "strict": True}
    with warnings.catch_warnings(action="error", category=UserWarning):
        report = reportgen.explain(forest(X[:200], y[:200]), X[200:], y[200:], **training)
        return SimpleNamespace(**{kind: report.save(folder / f"r.{kind}") for kind in FORMATS})


def chart_texts(path):
    """Parsing also shows that each chart is well formed."""
    drawn = [ElementTree.fromstring(chart) for chart in charts(path.read_text("utf-8"))]
    return [text.text for chart in drawn for text in chart.iterfind(".//{*}text")]


def pdf_text(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


@pytest.fixture(scope="module")
def marked_up(tmp_path_factory):
    return saved([*TEXTS, CONTROL], tmp_path_factory.mktemp("text"))


def test_in_the_browser(marked_up, visit):
    page, events = visit(marked_up.html)
    assert events == []
    assert (
        page.title() == page.inner_text("h1") == page.inner_text("#owner-purpose td") == " | ".join([*TEXTS, ESCAPED])
    )
    assert set(TEXTS) <= set(page.locator("td").all_text_contents())
    assert page.locator("b").count() == 0


def test_in_charts(marked_up):
    assert {*TEXTS, ESCAPED} <= set(chart_texts(marked_up.html))


def test_in_the_pdf(marked_up):
    text = pdf_text(marked_up.pdf)
    assert [typed for typed in (*TEXTS, ESCAPED) if text.count(typed) < 5] == []
    assert PdfReader(marked_up.pdf).metadata.title == " | ".join([*TEXTS, ESCAPED])


def test_the_json_keeps_names_exactly_and_the_page_no_control_character(marked_up):
    assert json.loads(marked_up.json.read_bytes())["provenance"]["columns"] == [*TEXTS, CONTROL, "level"]
    assert not re.search("[\x00\x07\x1b\u202e]", everything_in(marked_up.html))


def test_in_the_terminal(tmp_path):
    for name, shown in ((TEXTS[-1], TEXTS[-1]), ("a\x1b[31m\x07b", "a\\x1b[31m\\x07b")):
        pd.DataFrame({"x": np.arange(40) % 7, name: np.arange(40) / 3}).to_parquet(tmp_path / "rows.parquet")
        flags = ["--target", name, "--plugin", "interactions", "-o", tmp_path / "r.json"]
        assert f"to predict {shown}." in command("run", tmp_path / "rows.parquet", *flags)[1]


@pytest.mark.long
def test_other_scripts(tmp_path):
    if not subprocess.run([program("fc-list"), ":lang=ja"], capture_output=True, check=True).stdout:
        pytest.skip("No installed font has Japanese.")
    files = saved([CJK, HEBREW, "مرحبا"], tmp_path)
    page = files.html.read_text("utf-8")
    assert f">{HEBREW}<" in page
    assert pdf_text(files.pdf).count(CJK) > 5
    # Left as text in a chart, right-to-left script would be drawn backwards.
    assert HEBREW not in chart_texts(files.html)
    # A label drawn as outlines is named in a comment.
    assert any(f"<!-- {HEBREW} -->" in chart and f">{CJK}<" in chart for chart in charts(page))
    assert not re.search(f"{HEBREW} (&lt;|&gt;|≤|≥|=) ", page)


def test_a_character_that_no_font_has_is_reported(study, tmp_path):
    with pytest.warns(UserWarning, match="no installed font"):
        study.explain(config={"owner": {"purpose": "\U0010fffd"}}).save(tmp_path / "r.pdf")


@pytest.fixture
def server():
    """A local address that notes who calls."""
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            calls.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=[0.01], daemon=True).start()
        yield SimpleNamespace(address=f"http://127.0.0.1:{listening.server_port}", calls=calls)
        listening.shutdown()


def test_nothing_that_a_value_or_a_style_sheet_names_is_read(study, server, tmp_path):
    (secret := tmp_path / "secret.css").write_text('h1::after { content: "zqsecret" }')
    named = f'<link rel="attachment" href="{secret.as_uri()}"><img src="{server.address}/a"> {{% include "{secret}" %}}'
    (tmp_path / "house.css").write_text(f"@import url({secret.as_uri()}); h1 {{ background: url({server.address}/b) }}")
    config = {
        "report": {"title": named, "css": tmp_path / "house.css"},
        "owner": {"purpose": named},
        "columns": {"area": {"label": named}},
    }
    report = study.explain(config=config, plugins=["importance"], strict=True)
    with pytest.warns(UserWarning, match="leaves something out"):
        report.save(tmp_path / "r.pdf")
    assert server.calls == []
    assert named in html.unescape(report.to_html())
    assert "zqsecret" not in everything_in(tmp_path / "r.pdf")
    assert list(PdfReader(tmp_path / "r.pdf").attachments) == ["report.json"]
