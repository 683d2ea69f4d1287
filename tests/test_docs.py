"""The manual's code runs, its links lead somewhere, and nothing that users can set or see is missing from it."""

import ast
import dataclasses
import re
import tomllib
from pathlib import Path

import pytest
import typer.main

import reportgen
import reportgen_plugins
from reportgen.cli import app
from reportgen.host.config import ColumnSettings, Config, PrivacySettings, ReportSettings, load_config
from reportgen.host.discovery import installed
from tests.zoo import CASES

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]
BUILT_IN = [entry for entry in installed() if entry.origin == "reportgen"]


def read(name):
    return (ROOT / name).read_text("utf-8")


def code(name, language):
    return re.findall(rf"```{language}\n(.*?)```", read(name), re.DOTALL)


def test_the_python_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(code("docs/python.md", "python")), {})
    assert "What drives the model?" in (tmp_path / "review.html").read_text("utf-8")


def test_the_page_on_comparing_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(code("docs/comparing.md", "python")), {})
    assert "Which model is better" in (tmp_path / "comparison.html").read_text("utf-8")


def test_the_page_on_monitoring_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(code("docs/monitoring.md", "python")), {})
    assert "in another unit" in (tmp_path / "monitoring.html").read_text("utf-8")


def test_the_readme_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case = CASES["rf_plain"]()
    given = {
        "model": case.model,
        "X": case.X_valid,
        "y": case.y_valid,
        "X_train": case.X_train,
        "y_train": case.y_train,
    }
    exec(code("README.md", "python")[0], given)
    assert (tmp_path / "review.pdf").read_bytes().startswith(b"%PDF")


def test_the_example_configuration_loads():
    assert load_config(tomllib.loads(code("docs/command-line.md", "toml")[0])).columns["area"].direction == "up"


@pytest.mark.parametrize("entry", BUILT_IN, ids=lambda entry: entry.name)
def test_every_option_and_finding_code_is_on_its_sections_page(entry):
    folder = Path(reportgen_plugins.__file__).with_name(entry.name.replace("-", "_"))
    nodes = [node for path in folder.rglob("*.py") for node in ast.walk(ast.parse(path.read_text("utf-8")))]
    firsts = [n.args[0] for n in nodes if isinstance(n, ast.Call) and getattr(n.func, "id", "") == "Finding"]
    codes = {node.value for first in firsts for node in ast.walk(first) if isinstance(node, ast.Constant)}
    names = {code for code in codes if re.fullmatch(r"\w+(-\w+)+|drift|overfit|miscalibrated", str(code))}
    assert firsts or entry.name == "causes"  # which only describes
    page = read(f"docs/sections/{entry.name}.md")
    assert not [name for name in (*names, *(f.name for f in dataclasses.fields(entry.kind))) if f"`{name}`" not in page]
    assert not [name for name in names if f"`{name}`" not in read("docs/findings.md")]


def test_every_flag_setting_and_public_name_is_documented():
    manual = "\n".join(page.read_text("utf-8") for page in PAGES)
    commands = typer.main.get_command(app).commands
    flags = {flag for c in commands.values() for p in c.params for flag in p.opts if flag.startswith("--")}
    settings = {
        name for kind in (Config, ReportSettings, PrivacySettings, ColumnSettings) for name in kind.model_fields
    }
    wanted = [*commands, *flags, *settings, *reportgen.__all__]
    assert not [name for name in wanted if not re.search(rf"`[^`\n]*(?<![\w-]){name}\b", manual)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, heading in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
