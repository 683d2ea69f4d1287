"""What a report was made from, so that it can be made again and checked."""

import datetime
import hashlib
import os
import platform
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from reportgen.data.use import RECORDED
from reportgen.host.config import ReportSettings
from reportgen.host.context import Context
from reportgen.host.discovery import Entry, switched_off
from reportgen.host.fingerprints import fingerprints
from reportgen.host.holding import held
from reportgen.host.left_out import left_out
from reportgen.host.plugin import PROJECT
from reportgen.host.running import PluginRun, Subject
from reportgen.host.unfamiliar import Unfamiliar
from reportgen.models import schema
from reportgen.models.adapters import adapter_for
from reportgen.models.interpretation import by_position_note
from reportgen.models.layers import every_part

DRAWING_LIBRARIES = ("matplotlib", "weasyprint")  # which change the pages, but no number
_LIBRARIES = ("reportgen", "numpy", "pandas", "scipy", "scikit-learn", "numba", *DRAWING_LIBRARIES)
_PATH = re.compile(r"(~|\.\.?|[A-Za-z]:|[a-z0-9]+:/)?[/\\].*[/\\]")
_MOSTLY_LATER = 0.9


def report_date() -> datetime.date:
    """Today, unless SOURCE_DATE_EPOCH fixes the date."""
    if (seconds := os.environ.get("SOURCE_DATE_EPOCH", "")).isdigit():
        return datetime.datetime.fromtimestamp(int(seconds), datetime.UTC).date()
    return datetime.date.today()


def provenance(ctx: Context) -> dict[str, Any]:
    """Of one model and its rows."""
    explainer, description = ctx.explainer, ctx.explainer.model.description
    found = fingerprints(ctx)
    unhashed = ["The model's fingerprint could not be taken, so verify cannot tell it from another."]
    roles = [name for role, name in ctx.use.columns() if role != "groups"]
    return {
        "date": report_date(),
        "seed": ctx.seed,
        "model": replace(description, parameters=_without_folders(description.parameters or {})),
        "baseline": ctx.origin.baseline,
        "task": ctx.task,
        "target": ctx.target_name,
        "classes": [] if ctx.task == "regression" else list(explainer.model.outputs),
        "output": explainer.output,
        "route": explainer.route,
        "route_reason": explainer.reason,
        "tolerance": explainer.tolerance,
        "rows": ctx.n_rows,
        "rows_set_aside": ctx.set_aside + ctx.origin.set_aside,
        "training_rows": len(ctx.X_train) if ctx.has_train else None,
        "has_y": ctx.dataset.rows.y is not None,
        "has_y_train": ctx.dataset.train is not None and ctx.dataset.train.y is not None,
        "columns": ctx.features,
        "sparse": explainer.model.feed.container == "sparse",
        "dropped": ctx.origin.dropped,
        "reading": ctx.origin.reading,
        "time": ctx.time and ctx.time.name,
        "training_roles": [name for name in roles if ctx.column(name).train is not None],
        "after_training": _after_training(ctx),
        "groups": ctx.groups,
        "weights": ctx.weights_name,
        "use": {fact: getattr(ctx.use, fact) for fact in RECORDED} | {"adverse": ctx.predicts.adverse},
        "notes": [*ctx.origin.notes, *_notes(ctx), *([] if found["model"] or not ctx.has_model else unhashed)],
        "versions": versions(ctx),
        "privacy": ctx.config.privacy,
        "fingerprints": found,
        "version_mismatch": ctx.origin.version_mismatch,
        "held": held(ctx),
    }


def plugins_run(subject: Subject, plugin_runs: Sequence[PluginRun], signed_gates: Sequence[str]) -> dict[str, Any]:
    """The rest of the provenance."""
    absent = left_out(subject.config, subject.report_kind, [one.entry for one in plugin_runs], signed_gates)
    return {
        "switched_off": switched_off(subject.config, subject.report_kind),
        "left_out": [one.model_dump() for one in absent],
        "plugins": [plugin_record(one.entry) for one in plugin_runs if one.section is not None],
        "silent_plugins": [
            plugin_record(one.entry) for one in plugin_runs if one.section is None and one.entry.origin != PROJECT
        ],
        "style": style_record(subject.config.report),
    }


def plugin_record(entry: Entry) -> dict[str, Any]:
    return {
        "name": entry.name,
        "origin": entry.origin,
        "version": entry.version,
        "options": _without_folders(entry.options),
        "files": {option: file.sha256 for option, file in entry.files.items()},
        "concludes": entry.concludes,
    }


def style_record(settings: ReportSettings) -> dict[str, Any]:
    return {
        "colours": settings.colours,
        "paper": settings.paper,
        "pdf": settings.pdf,
        "logo": settings.logo and hashlib.sha256(settings.logo.read_bytes()).hexdigest(),
        "css": settings.css and hashlib.sha256(settings.css.read_text("utf-8-sig").encode()).hexdigest(),
        "templates": settings.templates is not None,
        "clauses": [Path(name).name for name in settings.clauses],
    }


def versions(ctx: Context) -> dict[str, str]:
    """Of Python, of what made the report, and of the libraries that the model's parts come from."""
    found = {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}
    for part in every_part(ctx.explainer.model.layers):
        package = adapter_for(part).package_of(part)
        if package != "sklearn" and (number := getattr(sys.modules.get(package), "__version__", None)):
            found[package] = str(number)
    return found


def _notes(ctx: Context) -> list[str]:
    model = ctx.scored.model
    notes = [] if ctx.config.model.columns else by_position_note(model)
    # Rows from files have been counted already, and with training rows the sections weigh each new level.
    if ctx.origin.reading is None and not ctx.has_train:
        notes += Unfamiliar.count(ctx.X, schema(model.fitted)).sentences()
    return [*notes, *ctx.scored.notes()]


def _after_training(ctx: Context) -> bool:
    """Whether the rows under review follow the training rows. A split by time may cut through one day."""
    if ctx.time is None or ctx.time.train is None:
        return False
    reviewed, trained = (pd.Series(ctx.time.numbers(times)) for times in (ctx.time.values, ctx.time.train))
    return bool(reviewed.min() >= trained.max() and (reviewed.dropna() > trained.max()).mean() >= _MOSTLY_LATER)


def _without_folders(setting: Any) -> Any:
    """A path that was given as text keeps only its last part."""
    if isinstance(setting, Mapping):
        return {key: _without_folders(value) for key, value in setting.items()}
    if isinstance(setting, list | tuple):
        return [_without_folders(value) for value in setting]
    return setting[folders.end() :] if isinstance(setting, str) and (folders := _PATH.match(setting)) else setting
