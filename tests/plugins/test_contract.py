"""What every built-in plugin shares with any other."""

import ast
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

import pytest

import reportgen
from reportgen.host.plugin import option_fields
from reportgen.testing import check_plugin

BUILT_IN = {point.name: point for point in distribution("reportgen").entry_points.select(group="reportgen")}
MODULES = {
    "arrays",
    "charts",
    "columns",
    "conformal",
    "errors",
    "impact",
    "metrics",
    "privacy",
    "digits",
    "kinds",
    "rivalry",
    "rules",
    "shared",
    "slicing",
    "stats",
    "words",
}
# Without them, these plugins have nothing to say.
OPTIONS = {"levers": {"goal": "raise", "changes": [{"column": "amount", "multiply": 1.1}]}}
USE = {"fairness": {"protected": ["region", "age"]}}


@pytest.mark.long
@pytest.mark.filterwarnings("error", "ignore:unclosed file.*weasyprint:ResourceWarning")
@pytest.mark.parametrize("name", BUILT_IN)
def test_it_keeps_the_contract(name):
    reports = check_plugin(name, config={"plugins": {name: OPTIONS.get(name, {})}, "use": USE.get(name, {})})
    statuses = {case: [s["status"] for s in report.to_dict()["sections"]] for case, report in reports.items()}
    assert statuses.pop("no target") in (["ok"], ["skipped"])
    assert statuses == {case: ["ok"] for case in statuses}


@pytest.mark.parametrize("name", BUILT_IN)
def test_it_imports_only_public_names_and_no_other_plugin(name):
    imported = set()
    for path in Path(str(files(BUILT_IN[name].module))).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                imported |= {tuple(f"{prefix}{alias.name}".split(".")[:2]) for alias in node.names}
    assert {parts[-1] for parts in imported if parts[0] == "reportgen"} <= {"reportgen", *dir(reportgen), *MODULES}
    assert {parts[-1] for parts in imported if parts[0] == "reportgen_plugins"} <= {name.replace("-", "_")}


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_option_is_documented(name):
    page = (Path(__file__).parents[2] / "docs/sections" / f"{name}.md").read_text(encoding="utf-8")
    assert [field.name for field in option_fields(BUILT_IN[name].load()) if f"`{field.name}`" not in page] == []
