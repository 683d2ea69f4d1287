"""The commented configuration that `reportgen init` writes."""

import json
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from typing import Any

import jinja2

from reportgen.document.plain import plain
from reportgen.host.clauses import shipped_maps
from reportgen.host.config import Config
from reportgen.host.discovery import Entry, select
from reportgen.host.option_files import holds_paths
from reportgen.host.options import default_of, is_required, wanted_by
from reportgen.host.plugin import option_fields
from reportgen.host.statements import OwnerSettings
from reportgen.metrics import metrics_for


def starter_config() -> str:
    """It lists the installed plugins' options, and changes nothing until it is edited."""
    templates = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    templates.filters["toml"] = lambda value: _as_toml(plain(value))
    # Plugins that share a name share its table, which is listed for the one with more options.
    entries = [entry for entry in select(None, Config(), report_kind=None) if entry.kind]
    listed = {entry.name: entry for entry in sorted(map(_with_defaults, entries), key=lambda entry: len(entry.options))}
    return templates.from_string(
        files("reportgen_templates").joinpath("reportgen.toml.jinja").read_text("utf-8")
    ).render(
        statements={name: field for name, field in OwnerSettings.model_fields.items() if field.annotation is str},
        maps=list(shipped_maps()),
        metrics={task: list(metrics_for(task)) for task in ("regression", "binary")},
        plugins=[listed[entry.name] for entry in entries if entry.kind is listed[entry.name].kind],
        notes={name: _notes(name, entries) for name in listed},
    )


def _with_defaults(entry: Entry) -> Entry:
    """Even if a required option keeps it from being made. A default path is left out, as it counts from elsewhere."""
    assert entry.kind is not None
    defaults = {field.name: default_of(field) for field in option_fields(entry.kind) if not is_required(field)}
    options = {name: entry.options.get(name, value) for name, value in defaults.items() if not holds_paths(value)}
    return replace(entry, options=options)


def _notes(name: str, entries: Sequence[Entry]) -> list[str]:
    """The lines on options for which there is no value to show."""
    notes = []
    for kind in (entry.kind for entry in entries if entry.name == name and entry.kind):
        for field in option_fields(kind):
            if is_required(field):
                notes += [f"## {field.name} is required. It takes {wanted_by(kind, field.name)}.", f"# {field.name} ="]
            elif holds_paths(default := default_of(field)):
                notes.append(f"## {field.name} takes {wanted_by(kind, field.name)}. Its default is {plain(default)}.")
    return notes


def _as_toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{_as_toml(key)} = {_as_toml(item)}" for key, item in value.items() if item is not None)
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_as_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)
