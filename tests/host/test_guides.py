"""The code in the guides runs, and the plugin guide names the whole public interface."""

import dataclasses
import re
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata

import pytest

from reportgen import Context, Plugin, adapters, charts, shared, words
from reportgen.document import blocks, findings
from reportgen.host import discovery
from reportgen.host.plugin import PROJECT, Hooks
from tests.host.guide import DOCS, examples
from tests.host.plugins import First, first_page


@pytest.mark.long
def test_the_code_in_the_plugin_guide_runs(monkeypatch):
    monkeypatch.setattr(discovery, "entry_points", metadata.entry_points)  # it uses a built-in section
    notebook = {"__name__": "__main__"}
    for cell in examples("plugins.md", "python"):
        exec(cell, notebook)
    assert len(notebook["reports"]) == 10
    (points,) = examples("plugins.md", "toml")
    assert tomllib.loads(points)["project"]["entry-points"][PROJECT]["missing"].partition(":")[2] in notebook


@pytest.mark.long
def test_the_guide_s_policy_gate_passes_a_strict_type_check(tmp_path):
    (gate,) = (cell for cell in examples("plugins.md", "python") if "def conclude" in cell)
    (tmp_path / "gate.py").write_text(gate, encoding="utf-8")
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", tmp_path / "gate.py"]
    checked = subprocess.run(command, cwd=DOCS.parent, capture_output=True, text=True, check=False)
    assert checked.returncode == 0, checked.stdout


def test_the_styling_guide_s_configuration_and_template_work(explain, tmp_path):
    folder = shutil.copytree(DOCS.parent / "examples/branded", tmp_path / "branded")
    (folder / "guide.toml").write_text(examples("styling.md", "toml")[0])
    (folder / "templates/report.html").write_text(*examples("styling.md", "jinja"))
    assert "Internal: 1 finding" in first_page(explain([First()], config=folder / "guide.toml"))


def test_the_plugin_guide_names_the_whole_interface(study):
    ctx = Context(*study)
    kinds = [kind for kind in (vars(blocks) | vars(findings)).values() if dataclasses.is_dataclass(kind)]
    public = {
        *vars(Hooks),
        *vars(Plugin),
        *(kind.__name__ for kind in kinds),
        *set(dir(ctx)) - {"dataset", "scored"},  # which are the host's own
        *dir(ctx.predicts),
        *dir(ctx.column("size")),
        *(field.name for kind in kinds for field in dataclasses.fields(kind)),
        *(
            name
            for module in (shared, words, charts)
            for name, value in vars(module).items()
            if getattr(value, "__module__", "") == module.__name__ and name.islower()
        ),
    }
    guide = "".join((DOCS / page).read_text(encoding="utf-8") for page in ("plugins.md", "blocks.md", "metrics.md"))
    code = " ".join(re.findall("`+([^`]*)`+", guide))
    assert {name for name in public if not name.startswith("_")} - set(re.findall(r"\w+", code)) == set()


def test_the_adapter_guide_runs_and_names_the_whole_interface():
    exec(*examples("adapters.md", "python"), {"__name__": "__main__"})
    code = " ".join(re.findall("`+([^`]*)`+", (DOCS / "adapters.md").read_text(encoding="utf-8")))
    public = {name for name in (*vars(adapters.Adapter), *adapters.__all__) if not name.startswith("_")}
    assert public - set(re.findall(r"\w+", code)) == set()
