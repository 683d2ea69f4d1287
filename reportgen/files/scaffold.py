"""Writes a new plugin package from the scaffold's templates."""

import re
from importlib.metadata import entry_points
from pathlib import Path

import jinja2

from reportgen.errors import InputError
from reportgen.host.plugin import PROJECT

_OUR_PACKAGES = ("reportgen_plugins", "reportgen_templates")


def write_plugin(name: str, parent: Path) -> Path:
    """Makes the folder `reportgen-<name>` in `parent`. It never writes into one that exists."""
    if not re.fullmatch("[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise InputError(
            f"{name!r} cannot name a plugin. Start with a letter and join words by - or _, as in my_check."
        )
    parts = re.split("[-_]", name.lower())
    package = "_".join(["reportgen", *parts])
    if package in _OUR_PACKAGES or name in entry_points(group=PROJECT).names:
        raise InputError(f"The name {name!r} is taken by reportgen or an installed plugin. Choose another.")
    values = {
        "name": name,
        "package": package,
        "kind": "".join(map(str.capitalize, parts)) + "Plugin",
        "title": " ".join(parts).capitalize(),
    }
    places = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        "plugin.py": f"src/{package}/__init__.py",
        "test.py": f"tests/test_{package}.py",
    }
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("reportgen_templates", "scaffold"),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
    )
    files = {place: templates.get_template(f"{source}.jinja").render(values) for source, place in places.items()}
    folder = parent / f"reportgen-{name}"
    try:
        folder.mkdir()
        for place, text in (files | {f"src/{package}/py.typed": ""}).items():
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            (folder / place).write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot create {folder}: {error.strerror}. Choose another name or folder.") from error
    return folder
