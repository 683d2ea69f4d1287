"""The commented configuration that `reportgen init` writes."""

import json
from importlib.resources import files
from typing import Any

import jinja2

from reportgen.document.plain import plain
from reportgen.host.clauses import shipped_maps
from reportgen.host.config import Config, OwnerSettings
from reportgen.host.discovery import select
from reportgen.metrics import metrics_for


def starter_config() -> str:
    """It lists the installed plugins' options, and changes nothing until it is edited."""
    templates = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    templates.filters["toml"] = lambda value: _as_toml(plain(value))
    # Plugins that share a name share its table, which is listed for the one with more options.
    entries = [entry for entry in select(None, Config(), report_kind=None) if entry.plugin]
    listed = {entry.name: entry for entry in sorted(entries, key=lambda entry: len(entry.options))}
    return templates.from_string(
        files("reportgen_templates").joinpath("reportgen.toml.jinja").read_text("utf-8")
    ).render(
        statements={name: field for name, field in OwnerSettings.model_fields.items() if field.annotation is str},
        maps=list(shipped_maps()),
        metrics={task: list(metrics_for(task)) for task in ("regression", "binary")},
        plugins=[entry for entry in entries if entry is listed[entry.name]],
    )


def _as_toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{_as_toml(key)} = {_as_toml(item)}" for key, item in value.items() if item is not None)
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_as_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)
