"""Checks a saved report against a model and its rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal

import pandas as pd

from reportgen.data.frames import as_frame
from reportgen.data.use import Use
from reportgen.document.plain import plain
from reportgen.errors import InputError, quoted
from reportgen.host.config import Config
from reportgen.host.context import Context
from reportgen.host.fingerprints import fingerprints, hashed_columns, model_fingerprint
from reportgen.host.provenance import versions
from reportgen.models.interpretation import interpret
from reportgen.models.scores import REGRESSION
from reportgen.workflows.record import headline_metrics, owners_record
from reportgen.workflows.report import Report
from reportgen.writers.saved import read_record

# Fingerprints let the eighth digit of an input move, so the metrics must be let move a little too.
_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Check:
    subject: str
    status: Literal["same", "differs", "unchecked"]
    message: str


@dataclass(frozen=True)
class Verification:
    """True if nothing that was checked differs."""

    checks: tuple[Check, ...]
    notes: tuple[str, ...] = ()  # changes of version, which may explain a difference but are not one

    @property
    def differences(self) -> list[Check]:
        return [check for check in self.checks if check.status == "differs"]

    def __bool__(self) -> bool:
        return not self.differences


def verify(
    report: Report | str | PathLike[str], model: Any, X: Any, y: Any = None, *, X_train: Any = None, y_train: Any = None
) -> Verification:
    """Compares a report, or its saved HTML, PDF or JSON, with a model and rows given as `explain` takes them."""
    record = report.to_dict() if isinstance(report, Report) else read_record(report)
    return compare(record, recreate(record, model, X, y, X_train, y_train))


def recreate(record: Mapping[str, Any], model: Any, X: Any, y: Any, X_train: Any, y_train: Any) -> Context:
    """The context in which the report's columns have the roles that they had then."""
    made = record["provenance"]
    if made["has_y"] and y is None:
        raise InputError("The report was made with the true outcomes. Give y too.")
    if made["has_y_train"] and X_train is not None and y_train is None:
        raise InputError("The report was made with the training outcomes. Give y_train too.")
    # Format 1 scored rankers and single probabilities as regressions, so they are scored that way again.
    meaning = REGRESSION if record["original_format"] == 1 and made["task"] == "regression" else None
    known = y if made["has_y"] else None
    use = recorded_use(made)
    if (made["route"] == "given") != (model is None):
        raise InputError(
            f"The report was made {'with' if model is None else 'without'} a model, so verify it that way."
        )
    if model is None:  # any other column would be taken to describe the rows
        X = _only(X, [*made["columns"], *use.names()])
    return Context(
        interpret(model, X, known, use=use, output=made["output"], training_columns=made["columns"], meaning=meaning),
        X,
        known,
        X_train=X_train,
        y_train=y_train if made["has_y_train"] else None,
        output=made["output"],
        config=Config(use=use),
    )


def recorded_use(made: Mapping[str, Any]) -> Use:
    return Use(**made["use"], time=made["time"], groups=made["groups"], weights=made["weights"])


def _only(X: Any, names: Sequence[Any]) -> pd.DataFrame:
    frame = X if isinstance(X, pd.DataFrame) else as_frame(X)
    return frame[[name for name in dict.fromkeys(names) if name in frame]]


def compare(record: Mapping[str, Any], ctx: Context, config: Config | None = None) -> Verification:
    made, found = record["provenance"], fingerprints(ctx)
    # Format 1 took a classifier's decisions from its probabilities.
    measured = headline_metrics(ctx, made["metrics"], own_decisions=record["original_format"] > 1)
    metrics = _metrics(made["metrics"], measured)
    data = _rows(made, found, ctx, "data", metrics_agree=metrics.status == "same")
    checks = [
        _model(record, ctx, same_rows=data.status == "same"),
        data,
        *_training_rows(made, found, ctx),
        metrics,
        *([] if config is None else [_configuration(record, config)]),
    ]
    notes = [
        f"The report was made with {name} {made['versions'][name]}, and this is {number}."
        for name, number in versions(ctx).items()
        if made["versions"].get(name, number) != number and name not in ("matplotlib", "weasyprint")
    ]
    return Verification(tuple(checks), tuple(notes))


def _model(record: Mapping[str, Any], ctx: Context, *, same_rows: bool) -> Check:
    made = record["provenance"]
    which = "The baseline, fitted again," if made["baseline"] else "The model"
    recorded, found = made["fingerprints"]["model"], model_fingerprint(ctx)
    if made["route"] == "given":
        return Check("model", "unchecked", "The report was made from predictions alone, which count as data.")
    if recorded is None:
        return Check("model", "unchecked", "The report holds no fingerprint of its model.")
    if recorded == (found.of_format_1 if record["original_format"] == 1 else found.sha256):
        return Check("model", "same", f"{which} has the recorded fingerprint.")
    if found.uses_rows and not same_rows:
        return Check("model", "unchecked", "The model's fingerprint takes in predictions, so it needs the same rows.")
    then, now = made["model"], ctx.explainer.model.description
    message = f"{which} is not the one in the report: its fingerprint differs."
    if then["steps"] != list(now.steps):
        message += f" The report describes {' → '.join(then['steps'])}, and this is {' → '.join(now.steps)}."
    elif changed := _changed_keys(then["parameters"], now.parameters or {}):
        message += f" So do the settings {quoted(changed)}."
    return Check("model", "differs", message)


def _training_rows(made: Mapping[str, Any], found: Mapping[str, Any], ctx: Context) -> Iterator[Check]:
    if made["training_rows"] and ctx.has_train:
        yield _rows(made, found, ctx, "train")
    elif made["training_rows"]:
        yield Check(
            "train", "unchecked", f"The report also used {made['training_rows']:,} training rows, not given here."
        )
    elif ctx.has_train:
        yield Check("train", "differs", "Training rows were given, but the report was made without any.")


def _rows(
    made: Mapping[str, Any], found: Mapping[str, Any], ctx: Context, subject: str, *, metrics_agree: bool = False
) -> Check:
    train = subject == "train"
    then, now, columns = made["fingerprints"][subject], found[subject], hashed_columns(ctx, train=train)
    rows, recorded = len(columns[0][1]), made["training_rows" if train else "rows"]
    which = "training data" if train else "data under review"
    if then["sha256"] == now["sha256"]:
        return Check(subject, "same", f"The {which} has the recorded fingerprint. Rows: {rows:,}.")
    if rows != recorded:
        return Check(subject, "differs", f"The {which} has another number of rows: {rows:,}, not {recorded:,}.")
    message = f"The {which} has the recorded number of rows, but other values"
    if len(then["columns"]) == len(now["columns"]):
        marks = zip(columns, then["columns"], now["columns"], strict=False)
        if changed := list(dict.fromkeys(name for (name, _), old, new in marks if old != new)):
            message += f" in {quoted(changed)}"
        if len(changed) > len(columns) / 2 and metrics_agree:
            message += ". The metrics agree, so these may be the same rows in another order"
    return Check(subject, "differs", f"{message}.")


def _metrics(recorded: Mapping[str, float | None], found: Mapping[str, float]) -> Check:
    pairs = {name: (math.nan if old is None else old, found.get(name, math.nan)) for name, old in recorded.items()}
    changed = [
        f"{name} is {new:.6g}, not {old:.6g}"
        for name, (old, new) in pairs.items()
        if not math.isclose(old, new, rel_tol=_TOLERANCE, abs_tol=1e-12) and (math.isfinite(old) or math.isfinite(new))
    ]
    if changed:
        return Check("metrics", "differs", f"The metrics are not as recorded: {'; '.join(changed)}.")
    return Check("metrics", "same", f"The metrics are as recorded: {', '.join(recorded)}.")


def _configuration(record: Mapping[str, Any], config: Config) -> Check:
    tables = owners_record(config)
    if record["original_format"] == 1:  # which did not record known_too_late = false
        tables["columns"] = {name: _without_false(said) for name, said in tables["columns"].items()}
    changed = [f"{table}.{key}" for table, now in tables.items() for key in _changed_keys(record[table], now)]
    stated = config.use.model_dump(exclude_defaults=True)
    recorded = plain(recorded_use(record["provenance"]).model_dump())
    changed += [f"use.{fact}" for fact, said in plain(stated).items() if str(said) != str(recorded[fact])]
    if changed:
        return Check("config", "differs", f"The configuration is not as recorded in {quoted(changed)}.")
    return Check("config", "same", "The owner's fields, columns, thresholds and responses are as recorded.")


def _without_false(said: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in said.items() if (key, value) != ("known_too_late", False)}


def _changed_keys(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    return [key for key in {**then, **now} if then.get(key) != plain(now.get(key))]
