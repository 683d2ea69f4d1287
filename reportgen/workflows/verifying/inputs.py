"""Checks a model, its rows and a configuration against what a record says of them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from reportgen.data.frames import as_frame
from reportgen.document.plain import plain
from reportgen.errors import InputError, quoted
from reportgen.host.config import Config, ModelSettings
from reportgen.host.context import Context
from reportgen.host.fingerprints import fingerprints, hashed_columns, model_fingerprint
from reportgen.host.provenance import DRAWING_LIBRARIES, versions
from reportgen.metrics import Metric, is_reserved
from reportgen.models.interpretation import interpret
from reportgen.models.scores import REGRESSION
from reportgen.workflows.comparison.alignment import aligned
from reportgen.workflows.comparison.contenders import Comparison
from reportgen.workflows.comparison.run import is_column
from reportgen.workflows.given import Given
from reportgen.workflows.monitoring import cover
from reportgen.workflows.monitoring.opening import Watch
from reportgen.workflows.monitoring.windows import Monitoring
from reportgen.workflows.record import headline_metrics, owners_record
from reportgen.workflows.recorded import recorded_columns, recorded_use
from reportgen.workflows.verifying.checks import Check, Json, Verification
from reportgen.workflows.verifying.differences import TOLERANCE


def recreate(record: Json, given: Given) -> Context:
    """The context in which the report's columns have the roles that they had then. `given` is `as_recorded`."""
    made = record["provenance"]
    # Format 1 scored rankers and single probabilities as regressions, so they are scored that way again.
    meaning = REGRESSION if record["original_format"] == 1 and made["task"] == "regression" else None
    model = interpret(
        given.model,
        given.X,
        given.y,
        use=given.config.use,
        output=given.output,
        training_columns=given.config.model.columns,
        meaning=meaning,
        # In format 1, every column given counted as an input of a formula or a scorecard.
        reviewed_columns=made["columns"] if record["original_format"] == 1 else (),
    )
    return replace(given, model=model).context()


def of_each_model(record: Json) -> dict[str, dict[str, Any]]:
    """For each model of a comparison, the record with that model's provenance."""
    made = record["provenance"]
    return {own["name"]: {**record, "provenance": made | own} for own in made["models"]}


def compared_models(record: Json, models: Any) -> dict[str, Any]:
    """A column of scores is data, so it need not be named again."""
    recorded = record["provenance"]["models"]
    needed = [own["name"] for own in recorded if own["route"] != "given"]
    given = {str(name): model for name, model in models.items()} if isinstance(models, Mapping) else {}
    if {name for name, model in given.items() if not is_column(model)} != set(needed):
        raise InputError(
            f"The report compares {quoted(own['name'] for own in recorded)}. Give the models in a mapping by those "
            "names, as compare took them."
        )
    return {own["name"]: given[own["name"]] if own["name"] in needed else None for own in recorded}


def as_recorded(made: Json, given: Given) -> Given:
    if made["has_y"] and given.y is None:
        raise InputError("The report was made with the true outcomes. Give y too.")
    if made["has_y_train"] and given.X_train is not None and given.y_train is None:
        raise InputError("The report was made with the training outcomes. Give y_train too.")
    if (made["route"] == "given") != (given.model is None):
        raise InputError(
            f"The report was made {'with' if given.model is None else 'without'} a model, so verify it that way."
        )
    use = recorded_use(made)
    columns = recorded_columns(made)
    return replace(
        given,
        # With no model, any other column would be taken to describe the rows.
        X=_only(given.X, [*columns, *use.names()]) if given.model is None else given.X,
        y=given.y if made["has_y"] else None,
        y_train=given.y_train if made["has_y_train"] else None,
        output=made["output"],
        config=Config(use=use, model=ModelSettings.model_construct(columns=columns)),
    )


def _only(X: Any, names: Sequence[Any]) -> pd.DataFrame:
    frame = X if isinstance(X, pd.DataFrame) else as_frame(X)
    return frame[[name for name in dict.fromkeys(names) if name in frame]]


def realign(record: Json, sides: Mapping[str, Given]) -> Comparison:
    """`sides` are `as_recorded`."""
    # A score in points is recorded as a model's only output, whose position must not be taken for a class.
    models = record["provenance"]["models"]
    scores = [own["name"] for own in models if not own["classes"] and sides[own["name"]].output == 0]
    return aligned({**sides, **{name: replace(sides[name], output=None) for name in scores}})


def check_comparison(record: Json, comparison: Comparison, added: Sequence[Metric]) -> Verification:
    """Each model is checked as in a review of its own."""
    records = of_each_model(record)
    checks: list[Check] = []
    notes: list[str] = []
    for contender in comparison.contenders:
        found = check_review(records[contender.name], contender.ctx, added)
        label = contender.label
        checks += [
            replace(check, message=f"{label}: {check.message}", part=f"{check.scope} of {label}")
            for check in found.checks
        ]
        notes += found.notes
    return Verification(tuple(checks), tuple(dict.fromkeys(notes)))


def watch_as_recorded(made: Json, watch: Watch) -> Watch:
    if made["has_y"] and watch.y is None:
        raise InputError("The report was made with outcomes. Give y too, or name their column with --target.")
    config = Config().model_copy(update={"model": watch.config.model})
    return replace(watch, y=watch.y if made["has_y"] else None, seed=made["seed"], config=config)


def check_monitoring(record: Json, again: Monitoring, added: Sequence[Metric]) -> Verification:
    made = record["provenance"]
    again.ctx.scored.add_metrics(added)
    known, unchecked = _measurable(made["metrics"], again.ctx)
    metrics = _metrics(known, cover.headline_metrics(again))
    found = cover.data_fingerprint(again)
    data = _same_rows(made, "data", found, again.tallier.marked, again.whole.rows, metrics.status == "same")
    model = _model(record, again.ctx, same_rows=data.status == "same")
    return Verification((model, data, metrics, *unchecked), _changed_versions(made, again.ctx))


def check_review(record: Json, ctx: Context, added: Sequence[Metric]) -> Verification:
    made, found = record["provenance"], fingerprints(ctx)
    ctx.scored.add_metrics(added)
    known, unchecked = _measurable(made["metrics"], ctx)
    # Format 1 took a classifier's decisions from its probabilities.
    measured = headline_metrics(ctx, known, own_decisions=record["original_format"] > 1)
    metrics = _metrics(known, measured)
    data = _rows(made, found, ctx, "data", metrics_agree=metrics.status == "same")
    checks = [
        _model(record, ctx, same_rows=data.status == "same"),
        data,
        *_training_rows(made, found, ctx),
        metrics,
        *unchecked,
    ]
    return Verification(tuple(checks), _changed_versions(made, ctx))


def _changed_versions(made: Json, ctx: Context) -> tuple[str, ...]:
    return tuple(
        f"The report was made with {name} {made['versions'][name]}, and this is {number}."
        for name, number in versions(ctx).items()
        if made["versions"].get(name, number) != number and name not in DRAWING_LIBRARIES
    )


def _model(record: Json, ctx: Context, *, same_rows: bool) -> Check:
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


def _training_rows(made: Json, found: Mapping[str, Any], ctx: Context) -> Iterator[Check]:
    if made["training_rows"] and ctx.has_train:
        yield _rows(made, found, ctx, "train")
    elif made["training_rows"]:
        yield Check(
            "train", "unchecked", f"The report also used {made['training_rows']:,} training rows, not given here."
        )
    elif ctx.has_train:
        yield Check("train", "differs", "Training rows were given, but the report was made without any.")


def _rows(made: Json, found: Mapping[str, Any], ctx: Context, subject: str, *, metrics_agree: bool = False) -> Check:
    names, columns = zip(*hashed_columns(ctx, train=subject == "train"), strict=True)
    return _same_rows(made, subject, found[subject], names, len(columns[0]), metrics_agree)


def _same_rows(
    made: Json, subject: str, now: Mapping[str, Any], names: Sequence[Any], rows: int, metrics_agree: bool
) -> Check:
    train = subject == "train"
    then, recorded = made["fingerprints"][subject], made["training_rows" if train else "rows"]
    which = "training data" if train else "data under review"
    if then["sha256"] == now["sha256"]:
        return Check(subject, "same", f"The {which} has the recorded fingerprint. Rows: {rows:,}.")
    if rows != recorded:
        return Check(subject, "differs", f"The {which} has another number of rows: {rows:,}, not {recorded:,}.")
    message = f"The {which} has the recorded number of rows, but other values"
    if len(then["columns"]) == len(now["columns"]):
        marks = zip(names, then["columns"], now["columns"], strict=False)
        if changed := list(dict.fromkeys(name for name, old, new in marks if old != new)):
            message += f" in {quoted(changed)}"
        if len(changed) > len(names) / 2 and metrics_agree:
            message += ". The metrics agree, so these may be the same rows in another order"
    return Check(subject, "differs", f"{message}.")


def _measurable(recorded: Mapping[str, float | None], ctx: Context) -> tuple[dict[str, float | None], list[Check]]:
    """Without the metrics of a plugin that is not here, for which there is a check that says so."""
    absent = [name for name in recorded if name not in ctx.predicts.metrics and not is_reserved(name)]
    message = f"No plugin here adds {quoted(absent)}. Install the one that the report lists, with any file it reads."
    known = {name: value for name, value in recorded.items() if name not in absent}
    return known, [Check("plugin metrics", "unchecked", message)] if absent else []


def _metrics(recorded: Mapping[str, float | None], found: Mapping[str, float]) -> Check:
    pairs = {name: (math.nan if old is None else old, found.get(name, math.nan)) for name, old in recorded.items()}
    changed = [
        f"{name} is {new:.6g}, not {old:.6g}"
        for name, (old, new) in pairs.items()
        if not math.isclose(old, new, rel_tol=TOLERANCE, abs_tol=1e-12) and (math.isfinite(old) or math.isfinite(new))
    ]
    if changed:
        return Check("metrics", "differs", f"The metrics are not as recorded: {'; '.join(changed)}.")
    return Check("metrics", "same", f"The metrics are as recorded: {', '.join(recorded)}.")


def check_configuration(record: Json, config: Config) -> Check:
    tables = owners_record(config)
    if record["original_format"] == 1:  # which did not record known_too_late = false
        tables["columns"] = {name: _without_false(said) for name, said in tables["columns"].items()}
    if record["kind"] == "monitoring":  # which takes these from the signed report, and only adds to them
        tables |= {
            "columns": record["columns"] | tables["columns"],
            "thresholds": tables["thresholds"] | record["thresholds"],
        }
    changed = [f"{table}.{key}" for table, now in tables.items() for key in _changed_keys(record[table], now)]
    unused = {"benchmark", "predictions"} if record["kind"] == "comparison" else set()
    stated = {} if record["kind"] == "monitoring" else config.use.model_dump(exclude_defaults=True, exclude=unused)
    made = record["provenance"]
    uses = [plain(recorded_use(made | own).model_dump()) for own in made["models"] or [made]]
    changed += [
        f"use.{fact}" for fact, said in plain(stated).items() if all(str(said) != str(use[fact]) for use in uses)
    ]
    if changed:
        return Check("config", "differs", f"The configuration is not as recorded in {quoted(changed)}.")
    return Check("config", "same", "The owner's fields, columns, thresholds and responses are as recorded.")


def _without_false(said: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in said.items() if (key, value) != ("known_too_late", False)}


def _changed_keys(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    return [key for key in {**then, **now} if then.get(key) != plain(now.get(key))]
