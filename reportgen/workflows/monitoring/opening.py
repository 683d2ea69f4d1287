"""Sets a model up as a record says that it is used, and counts the new rows against that record's profile."""

import logging
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import sparse

from reportgen.data.profile import ColumnProfile, Profile
from reportgen.data.use import Use
from reportgen.document.plain import plain
from reportgen.errors import InputError, quoted
from reportgen.files.model_inputs import ModelInputs, model_inputs
from reportgen.files.tables import ReadOptions, read_table
from reportgen.host.config import ColumnSettings, Config, ModelSettings, PrivacySettings
from reportgen.host.context import Context, Origin
from reportgen.host.fingerprints import fingerprints
from reportgen.models import Schema, schema
from reportgen.models.interpretation import interpret
from reportgen.models.scores import REGRESSION, ScoreMeaning
from reportgen.workflows.monitoring.identity import identity_of
from reportgen.workflows.monitoring.periods import Periods, Span
from reportgen.workflows.monitoring.profiling import profile_of
from reportgen.workflows.monitoring.rows import has_column, is_path, open_rows
from reportgen.workflows.monitoring.tally import Tallier, known_levels
from reportgen.workflows.monitoring.windows import Monitoring
from reportgen.workflows.recorded import recorded_columns, recorded_model_settings, recorded_reading, recorded_use

log = logging.getLogger("reportgen")

Json = Mapping[str, Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class Watch:
    """What was given. Rows are frames, arrays or paths, and outcomes are values or the name of their column."""

    model: Any
    X: Any
    y: Any = None
    time: Hashable | None = None
    reference_rows: Any = None
    reference_y: Any = None
    X_train: Any = None
    config: Config = field(default_factory=Config)
    seed: int = 0
    scheduler: str | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)


def open_monitoring(record: Json, watch: Watch) -> Monitoring:
    made = record["provenance"]
    if (made["route"] == "given") != (watch.model is None):
        raise InputError(
            "The signed report is on a model. Give that model too."
            if watch.model is None
            else f"The signed report is on the scores in {made['use']['predictions']!r}. Give those, and no model."
        )
    reading = recorded_reading(made, watch.reading)
    config = _config(record, watch.config)
    known = _inputs(made, watch, reading)
    reference = None if record["profile"] else _reference(record, watch, known, config, reading)
    if reference is None and watch.reference_rows is not None:
        raise InputError(
            "The signed report holds a profile of its rows, so it needs no reference rows. Leave them out."
        )
    profile = Profile.model_validate(record["profile"]) if reference is None else profile_of(reference)

    log.info("Reading the new rows")
    use = _use(made, watch, reading)
    rows = open_rows(watch.X, watch.y, known, use.names(), reading, made["output"])
    flags = {flag: value for flag, value in vars(reading).items() if value not in (None, ())} | known.recorded()
    origin = Origin(known.notes(), target=made["target"], reading=flags if is_path(watch.X) else None)
    ctx = _context(made, known, rows.first, None, config, use, _meaning(made, profile), origin, watch.seed)
    columns = _matched(made, ctx, profile)
    periods = Periods() if use.time is None else Periods.over(rows.total(partial(Span.of, use.time)))
    log.info("Scoring and counting the new rows")
    tallier = Tallier(ctx.explainer, profile, columns, known_levels(ctx), use, periods, rows.target)
    tally = rows.total(tallier, watch.scheduler)
    is_other = reference is not None and _is_other_data(made, reference)
    identity = identity_of(record, reference or ctx, profile, columns, has_signed_rows=bool(reference) and not is_other)
    return Monitoring(ctx, config.model_copy(update={"use": use}), record, identity, is_other, tallier, tally)


def _config(record: Json, given: Config) -> Config:
    """What was signed stands. A configuration can add to it, and sets the look and the plugins."""
    columns = {name: ColumnSettings.model_validate(said) for name, said in record["columns"].items()}
    signed = {
        "columns": columns | given.columns,
        "thresholds": given.thresholds | record["thresholds"],
        "privacy": PrivacySettings(row_level=record["provenance"]["privacy"]["row_level"]),
    }
    if not given.owner.monitoring_plan and "monitoring_plan" not in record["placeholders"]:
        plan = record["owner"].get("monitoring_plan", "")
        signed["owner"] = given.owner.model_copy(update={"monitoring_plan": plan})
    return given.model_copy(update=signed)


def _use(made: Json, watch: Watch, reading: ReadOptions) -> Use:
    """Rows in use often come without the time, sampling weights, entities or benchmark that the signed ones had."""
    use, is_there = recorded_use(made), has_column(watch.X, reading)
    absent = [role for role in ("time", "weights", "entity", "benchmark") if not is_there(getattr(use, role))]
    unused = [] if made["route"] == "given" else ["predictions"]
    use = use.model_copy(update=dict.fromkeys([*absent, *unused]) | {"groups": (), "protected": ()})
    time = watch.config.use.time if watch.time is None and is_there(watch.config.use.time) else watch.time
    if not isinstance(time, Hashable):
        raise InputError("time takes the name of a column of X, not its values. Add them to X as a column.")
    return use if time is None else use.model_copy(update={"time": time})


def _inputs(made: Json, watch: Watch, reading: ReadOptions) -> ModelInputs:
    if watch.model is None:
        return ModelInputs(None, Schema(), None, {}, None)
    stated, expected = recorded_model_settings(made, watch.config.model), schema(watch.model)
    # An offset may be listed after the model's own columns.
    names, is_there = recorded_columns(made)[: expected.width], has_column(watch.X, reading)
    are_names = all(isinstance(name, str) for name in names) and any(map(is_there, names))
    if not (expected.columns or stated.columns) and are_names and expected.width in (None, len(names)):
        stated = stated.model_copy(update={"columns": names})
    return model_inputs(watch.model, stated, watch.X, watch.X_train, reading)


def _meaning(made: Json, profile: Profile) -> ScoreMeaning | None:
    if profile.reading is None:
        return None
    return ScoreMeaning(tuple(made["classes"]), profile.reading.log_odds, profile.reading.unjudged)


def _context(
    made: Json,
    known: ModelInputs,
    X: Any,
    y: Any,
    config: Config,
    use: Use,
    meaning: ScoreMeaning | None,
    origin: Origin,
    seed: int,
) -> Context:
    names = recorded_columns(made)
    if isinstance(X, pd.DataFrame) and known.fitted is None:  # any other column would be taken to describe the rows
        X = X[[name for name in dict.fromkeys([*names, *use.names()]) if name in X]]
    elif isinstance(X, pd.DataFrame) and made["sparse"] and origin.reading is not None:
        X = sparse.csr_matrix(X.to_numpy(float))  # to XGBoost, a zero that it leaves out is a missing value
    model = interpret(known.fitted, X, y, use=use, output=made["output"], training_columns=names, meaning=meaning)
    classes = [] if model.task == "regression" else plain(list(model.outputs))
    if classes != made["classes"]:
        then, now = (f"the classes {quoted(own)}" if own else "an amount" for own in (made["classes"], classes))
        raise InputError(f"The signed model predicts {then}, and this one {now}. Give the model that was signed.")
    # Of what the owner says of a column, only the words and the privacy matter here.
    present = {*map(str, getattr(X, "columns", ())), *map(str, model.columns), made["target"]}
    columns = {
        name: ColumnSettings(label=said.label, unit=said.unit, identifier=said.identifier, levels=levels)
        for name, said in config.columns.items()
        for levels in [said.levels if y is not None or name == made["target"] else {}]
        if name in present
    }
    own = Config(use=use, columns=columns, thresholds=config.thresholds, privacy=config.privacy)
    own = own.model_copy(update={"model": ModelSettings.model_construct(columns=names)})
    return Context(model, X, y, output=made["output"], config=own, seed=seed, origin=origin)


def _reference(record: Json, watch: Watch, known: ModelInputs, config: Config, reading: ReadOptions) -> Context:
    """A report of format 1 has no profile, so one is made from the rows that it reviewed."""
    made, X, y = record["provenance"], watch.reference_rows, watch.reference_y
    if X is None:
        raise InputError(
            "The signed report was saved in format 1, which keeps no profile of its rows. Give the rows that it "
            "reviewed as reference rows: reference_rows= and reference_y=, or --reference-rows FILE."
        )
    use = recorded_use(made)
    if y is None and made["has_y"]:
        named = (made["target"], watch.y if isinstance(watch.y, str) else None)
        y = next(filter(has_column(X, reading), filter(None, named)), None)
    target = y if isinstance(y, str) else None
    if is_path(X):
        X = read_table(Path(X), schema=known.schema, named=[*map(str, use.names())], target=target, options=reading)
    if target is not None:
        X, y = X.drop(columns=[target]), X[target]
    X = known.arranged(X, use.names()) if isinstance(X, pd.DataFrame) else X
    meaning = REGRESSION if made["task"] == "regression" else None  # as format 1 read rankers and probabilities
    origin = replace(Origin(), target=made["target"], reading={} if is_path(watch.reference_rows) else None)
    return _context(made, known, X, y, config, use, meaning, origin, made["seed"])


def _is_other_data(made: Json, reference: Context) -> bool:
    """Without their outcomes, the rows can be checked only column by column."""
    then, now = made["fingerprints"]["data"], fingerprints(reference)["data"]
    if made["has_y"] == (reference.dataset.rows.y is not None):
        return bool(then["sha256"] != now["sha256"])
    width = len(made["columns"])
    return bool(then["columns"][:width] != now["columns"][:width])


def _matched(made: Json, ctx: Context, profile: Profile) -> dict[Hashable, ColumnProfile]:
    """By name or, where one side is an array, by position."""
    names = plain(list(ctx.features))
    is_array = list(range(len(names))) in (names, made["columns"]) and len(names) == len(made["columns"])
    own = dict(zip(map(str, made["columns"] if is_array else names), ctx.features, strict=True))
    return {own[str(bins.name)]: bins for bins in profile.columns if str(bins.name) in own}
