import base64
import pickle
import shutil
from pathlib import Path

import matplotlib
import pytest
from pypdf import PdfReader

from reportgen import InputError, Section
from tests.host.plugins import Chart, First, charts, first_page, plugin, statuses

LOGO = '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="10"><rect width="20" height="10"/></svg>'


@pytest.fixture
def folder(tmp_path):
    """Writes templates, and gives the configuration that uses them."""

    def folder(templates):
        (tmp_path / "templates/sections").mkdir(parents=True, exist_ok=True)
        for name, text in templates.items():
            (tmp_path / "templates" / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return {"report": {"templates": tmp_path / "templates"}}

    return folder


def mine(templates):
    return plugin("Mine", lambda ctx: Section("a < b"), templates)


def test_the_user_comes_before_plugins_and_a_named_template_before_the_generic(explain, folder):
    own = {"sections/mine.html": "From the plugin: {{ section.summary }}"}
    assert '<p class="answer">a &lt; b' in explain([mine({})]).to_html()
    page = explain([mine(own), First()], config=folder({"section.html": "Generic: {{ name }}"})).to_html()
    assert "From the plugin: a &lt; b" in page
    assert "Generic: first" in page
    page = explain([mine(own)], config=folder({"sections/mine.html": "From the user"})).to_html()
    assert "From the user" in page
    assert "From the plugin" not in page


def test_a_plugin_with_only_templates_restyles_the_report(explain):
    report = explain([First(), plugin("Theme", loader={"contents.html": "<nav>Themed</nav>"})])
    assert "<nav>Themed</nav>" in report.to_html()
    assert statuses(report.to_dict()) == {"first": "ok"}


def test_a_template_extends_the_default_of_its_own_name(explain, folder):
    extended = '{% extends "default/report.html" %}{% block front %}<p>Confidential</p>{{ super() }}{% endblock %}'
    report = explain([First()], config=folder({"report.html": extended}))
    assert first_page(report).index("Confidential") < first_page(report).index("A note.")
    assert "First answer." in report.to_html()


@pytest.mark.parametrize(
    ("templates", "message"),
    [
        ({"front.html": "\n{% if %}"}, r"front\.html failed at line 2"),
        ({"front.html": "\n\n{{ nothing }}"}, r"front\.html failed at line 3.*'nothing' is undefined"),
        ({"section.html": "{{ 1 / 0 }}"}, r"section\.html failed at line 1: ZeroDivisionError"),
        ({"blocks.html": "{% macro show(a, b) %}\n{{ a.b.c }}{% endmacro %}"}, r"blocks\.html failed at line 2"),
        ({"report.html": '{% extends "report.html" %}'}, 'extend "default/report.html"'),
        ({"front.html": b"caf\xe9"}, r"front\.html as UTF-8"),
    ],
)
def test_a_fault_in_the_user_s_template_is_bad_input_that_names_the_place(explain, folder, templates, message):
    with pytest.raises(InputError, match=message):
        explain([First()], config=folder(templates))


def test_the_user_s_template_for_one_section_costs_only_that_section(explain, folder):
    report = explain([First(), mine({})], config=folder({"sections/mine.html": "{{ nothing }}"}))
    assert statuses(report.to_dict()) == {"first": "ok", "mine": "failed"}


def test_the_innermost_template_is_to_blame(explain, folder):
    wrapper = '{% extends "default/report.html" %}{% block front %}{{ super() }}{% endblock %}'
    broken = {"front.html": "{{ nothing }}"}
    report = explain([First(), mine(broken)], config=folder({"report.html": wrapper}))
    assert statuses(report.to_dict()) == {"first": "ok", "mine": "failed"}
    (folder({})["report"]["templates"] / "report.html").unlink()
    with pytest.raises(InputError, match=r"front\.html failed"):
        explain([First(), mine({"report.html": wrapper})], config=folder(broken))


def test_a_report_keeps_its_style_after_the_files_have_gone(explain, folder):
    config = folder({"contents.html": "<nav>{{ 'size'|label }} in {{ shown|length }}</nav>"})
    plain, labelled = (
        explain([First()], config=config | more) for more in ({}, {"columns": {"size": {"label": "Area"}}})
    )
    shutil.rmtree(config["report"]["templates"])
    assert "<nav>size in 1</nav>" in plain.to_html()
    assert "<nav>Area in 1</nav>" in pickle.loads(pickle.dumps(labelled)).to_html()


def test_title_logo_colours_paper_and_css_with_paths_counted_from_the_file(explain, tmp_path):
    (tmp_path / "logo.svg").write_text(LOGO)
    (tmp_path / "extra.css").write_text('h1 > b::after { content: "</style>" } h1::before { content: "Draft: " }')
    (tmp_path / "brand.toml").write_text(
        '[report]\ntitle = "R&D <review>"\nlogo = "logo.svg"\ncss = "extra.css"\npaper = "letter"\n'
        'colours = ["#0a7d55"]'
    )
    report = explain([Chart()], config=tmp_path / "brand.toml")
    page, (chart,) = report.to_html(), charts(report)
    assert "<h1>R&amp;D &lt;review&gt;</h1>" in page
    assert f"data:image/svg+xml;base64,{base64.b64encode(LOGO.encode()).decode()}" in page
    assert "--accent: #0a7d55" in page
    assert ("#0a7d55" in chart, "#1c5687" in chart, "#e08a2e" in chart) == (True, False, True)
    assert "h1 > b" in page
    assert page.count("</style>") == 1
    assert str(tmp_path) not in page + str(report.to_dict())
    sheet = PdfReader(report.save(tmp_path / "branded.pdf")).pages[0]
    assert (sheet.mediabox.width, sheet.mediabox.height) == (612, 792)
    assert "Draft: R&D <review>" in sheet.extract_text()


def test_a_path_given_as_a_flag_counts_from_the_working_folder(run):
    Path("elsewhere").mkdir()
    Path("elsewhere/brand.toml").write_text('[report]\ntitle = "Branded"')
    Path("extra.css").write_text(".mine {}")
    assert run("--config", "elsewhere/brand.toml", "--set", "report.css=extra.css", "-o", "out.html")[0] == 0
    assert ".mine {}" in Path("out.html").read_text()


def test_the_user_s_matplotlib_settings_neither_show_nor_change(explain):
    usual = charts(explain([Chart()]))
    with matplotlib.rc_context({"lines.linewidth": 9, "axes.facecolor": "red", "text.usetex": True}):
        before = matplotlib.rcParams.copy()
        assert charts(explain([Chart()], strict=True)) == usual
        assert dict.items(matplotlib.rcParams) == dict.items(before)
