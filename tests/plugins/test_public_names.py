"""The built-in plugins touch only what the docs name: no other import, and no other attribute of the host's objects."""

import ast
import re
from importlib import import_module
from pathlib import Path

import pytest

import reportgen
import reportgen.adapters
import reportgen_plugins

DOCS = Path(__file__).parents[2] / "docs"
PLUGINS = sorted(path.parent for path in Path(reportgen_plugins.__file__).parent.glob("*/__init__.py"))
MODULES = {"rivalry", "shared", *(path.stem for path in Path(reportgen.__file__).parent.glob("[a-z]*.py"))}


def names_in_table(page, opening):
    """The names in code in the first column of the table whose first heading is this."""
    table = (DOCS / page).read_text("utf-8").partition(f"| {opening} |")[2].partition("\n\n")[0]
    first_cells = " ".join(line.split("|")[1] for line in table.splitlines()[1:])
    return set(re.findall(r"`(\w+)", first_cells))


def module_row(module):
    rows = (DOCS / "plugins.md").read_text("utf-8").partition("| Module | Holds |")[2].splitlines()
    return " ".join(row for row in rows[1:] if row.startswith("|") and f"`{module}`" in row.split("|")[1])


# The plugins call each of the host's objects by one name, perhaps after an underscore.
MEMBERS = {
    "ctx": names_in_table("plugins.md", "Member of `Context`"),
    "explainer": names_in_table("python.md", "Name"),
    "predicts": names_in_table("plugins.md", "Member of `Outcome`"),
    "capabilities": names_in_table("python.md", "Capability"),
    "column": names_in_table("plugins.md", "Member of `Column`"),
    "metric": names_in_table("plugins.md", "Member of `Metric`"),
} | {module: set(re.findall(r"`(\w+)", module_row(module))) for module in MODULES}
MEMBERS["adapters"] = set(reportgen.adapters.__all__)  # which a test of their own page holds it to

# Only in files that import Comparison or Contender do these names stand for the host's objects.
OF_COMPARISONS = {
    "comparison": names_in_table("plugins.md", "Member of `Comparison`"),
    **dict.fromkeys(("contender", "challenger", "incumbent"), names_in_table("plugins.md", "Member of `Contender`")),
}
OF_MONITORING = {
    "monitoring": names_in_table("plugins.md", "Member of `Monitoring`"),
    "window": names_in_table("plugins.md", "Member of `Window`"),
    "shift": names_in_table("plugins.md", "Member of `Shift`"),
}


def is_member(owner, name):
    if owner in MODULES:
        return hasattr(import_module(f"reportgen.{owner}"), name)
    # A variable called column or metric may also hold a Series or a name.
    kinds = {"column": reportgen.Column, "metric": import_module("reportgen.metrics").Metric}
    return owner not in kinds or hasattr(kinds[owner], name)


def undocumented(source):
    found = set()
    members = (
        MEMBERS | OF_COMPARISONS if re.search("from reportgen import .*(Comparison|Contender)", source) else MEMBERS
    )
    if re.search("from reportgen import .*Monitoring", source):
        members = members | OF_MONITORING
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "reportgen":
            module = node.module.partition(".")[2]
            known = MEMBERS.get(module, set()) if module else {*reportgen.__all__, *MODULES}
            found |= {f"{node.module}.{alias.name}" for alias in node.names if alias.name not in known}
        elif isinstance(node, ast.Attribute):
            holder = node.value.func if isinstance(node.value, ast.Call) else node.value
            owner = getattr(holder, "attr", getattr(holder, "id", "")).lstrip("_")
            is_private = re.match("_[a-z]", node.attr) and owner != "self" and node.attr not in ("_asdict", "_replace")
            if is_private or (owner in members and is_member(owner, node.attr) and node.attr not in members[owner]):
                found.add(f"{owner}.{node.attr}")
    return found


@pytest.mark.parametrize("plugin", PLUGINS, ids=lambda path: path.name)
def test_it_touches_only_documented_names(plugin):
    assert {name for path in plugin.rglob("*.py") for name in undocumented(path.read_text("utf-8"))} == set()


@pytest.mark.parametrize(
    "line",
    [
        "ctx.explainer.model.fitted",
        "self._ctx.scored",
        "from reportgen import Comparison\ncomparison.dataset",
        "ctx.column(name)._values",
        "shared._importance(ctx)",
        "from reportgen.host.context import Context",
        "from reportgen.shared import Groups",
    ],
)
def test_an_undocumented_name_is_seen(line):
    assert undocumented(line)
