"""Reads the files that a saved report is to be checked against, in the way that its provenance says."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import sparse

from reportgen.errors import InputError, quoted
from reportgen.files.cells.text import ABSENT
from reportgen.files.model_files import blaming_version
from reportgen.files.model_inputs import ModelInputs, model_inputs
from reportgen.files.read_options import ReadOptions
from reportgen.files.tables import read_table
from reportgen.host.config import Config, ModelSettings
from reportgen.host.context import Context
from reportgen.host.fingerprints import column_hash
from reportgen.models import Schema, schema
from reportgen.models.adapters.loading import LoadedModel
from reportgen.workflows.comparison.alignment import naming
from reportgen.workflows.comparison.facts import suited_to
from reportgen.workflows.given import Given
from reportgen.workflows.monitoring.opening import Watch
from reportgen.workflows.recorded import (
    Provenance,
    load_recorded,
    recorded_model_settings,
    recorded_reading,
    recorded_use,
)
from reportgen.workflows.signed_metrics import recorded_metrics
from reportgen.workflows.study import Study, open_study
from reportgen.workflows.verify import (
    Verification,
    check_comparison,
    check_monitoring,
    check_review,
    of_each_model,
    recreate,
)
from reportgen.writers.saved import read_record


def verify_files(
    report: Path,
    *,
    data: Path,
    models: Sequence[Path],
    train: Path | None,
    target: str | None,
    config: Config,
    check_config: bool,
    trust_pickle: bool,
    allow_types: Sequence[str],
    reading: ReadOptions,
) -> Verification:
    record = read_record(report)
    made = record["provenance"]
    checked_config = config if check_config else None
    added = recorded_metrics(record, config=config)
    load = partial(load_recorded, trust_pickle=trust_pickle, allow_types=allow_types)

    def read(made: Provenance, loaded: LoadedModel | None, config: Config) -> Given:
        known = ModelInputs(None, Schema(), None, {}, None)
        if loaded is not None:
            known = _recorded_inputs(made, loaded.fitted, config.model, data, train, reading)
        training = _read_rows(made, train, known, target, reading, train=True) if train else (None, None)
        return Given(known.fitted, *_read_rows(made, data, known, target, reading), *training)

    if record["kind"] == "monitoring":
        fitted = load(models[-1], made).fitted if models else None
        y = target or made["target"]
        return check_monitoring(
            record, Watch(model=fitted, X=data, y=y, X_train=train, config=config, reading=reading), added
        )
    if record["kind"] == "comparison":
        sides, paths = {}, _paths_by_name(made, models)
        for name, own in of_each_model(record).items():
            with naming(name):
                loaded = load(paths[name], own["provenance"]) if name in paths else None
                sides[name] = read(own["provenance"], loaded, suited_to(loaded.fitted, config) if loaded else config)
        return check_comparison(record, sides, checked_config, added)
    if made["baseline"]:
        if models or train:
            raise InputError("The report is on a baseline fitted to --data. Leave out --model and --train.")
        ctx = _refit_baseline(made, data, target, reading)
    elif made["route"] == "given" and not models:
        ctx = recreate(record, read(made, None, config))
    elif not models:
        raise InputError("The report is on a model that it was given. Give that model's file with --model.")
    else:
        loaded = load(models[-1], made)  # as with any flag that takes one value
        with blaming_version(loaded):
            ctx = recreate(record, read(made, loaded, config))
    return check_review(record, ctx, checked_config, added)


def _paths_by_name(made: Provenance, flags: Sequence[Path]) -> dict[str, Path]:
    """The flags are as `reportgen compare` took them. Those for columns of scores may be left out."""
    scores = {own["name"]: own["use"]["predictions"] for own in made["models"] if own["route"] == "given"}
    names = [own["name"] for own in made["models"] if own["name"] not in scores]
    of_scores = {text for name, column in scores.items() for text in (str(column), f"{name}={column}")}
    named, unnamed = {}, []
    for flag in flags:
        name, _, path = str(flag).partition("=")
        if path and name in names and name not in named:
            named[name] = Path(path)
        elif str(flag) not in of_scores:
            unnamed.append(flag)
    if len(named) + len(unnamed) != len(names):
        cure = f"Give --model once for each of {quoted(names)}, in that order." if names else "Leave out --model."
        raise InputError(f"The report is a comparison. {cure}")
    return named | dict(zip((name for name in names if name not in named), unnamed, strict=True))


def _refit_baseline(made: Provenance, data: Path, target: str | None, reading: ReadOptions) -> Context:
    study = Study(
        data=data,
        target=target or made["target"],
        drop=tuple(made["dropped"]),
        # What it read then, it took for no entity. A baseline of format 1 took none for one.
        not_entities=tuple(made["columns"]),
        output=made["output"],
        task="regression" if made["task"] == "regression" else "classification",
        seed=made["seed"],
        reading=recorded_reading(made, reading),
    )
    return open_study(study, Config(use=recorded_use(made)))


def _recorded_inputs(
    made: Provenance, fitted: Any, stated: ModelSettings, data: Path, train: Path | None, reading: ReadOptions
) -> ModelInputs:
    stated = recorded_model_settings(made, stated)
    # A nameless model's report lists its columns, so the training rows are asked only for levels.
    return model_inputs(
        fitted, stated, data, train if schema(fitted).columns else None, recorded_reading(made, reading)
    )


def _read_rows(
    made: Provenance, path: Path, known: ModelInputs, target: str | None, reading: ReadOptions, *, train: bool = False
) -> tuple[Any, pd.Series | None]:
    """X and y. A report made in Python may have had no y, or no names for y and for the model's columns."""
    roles = [*map(str, recorded_use(made).names())]
    named = made["training_roles"] if train else roles
    has_y = made["has_y_train" if train else "has_y"]
    options = recorded_reading(made, reading)
    expected = known.schema
    if made["reading"] is None:
        expected = _with_levels_as_written(expected, path, options)

    def read(target: str | None) -> pd.DataFrame:
        return read_table(path, schema=expected, named=named, target=target, options=options)

    target = target or made["target"]
    if has_y and target is None:
        target = _find_target(made, read(None), [*(expected.columns or made["columns"]), *roles], train)
    table = read(target if has_y else None)
    if known.order_from:
        inputs = known.arranged(table, keep=named)
    elif not expected.columns and {*map(str, made["columns"])} <= {*table.columns}:
        inputs = table[list(dict.fromkeys([*map(str, made["columns"]), *named]))]
    else:
        # The file may have a time or weights that the report's training rows came without.
        unseen = [name for name in roles if name not in named and name not in made["columns"]]
        inputs = table.drop(columns=[target, *unseen], errors="ignore")
    # To XGBoost, a zero that a sparse matrix leaves out is a missing value.
    return sparse.csr_matrix(inputs.to_numpy(float)) if made["sparse"] else inputs, table[target] if has_y else None


def _with_levels_as_written(expected: Schema, path: Path, options: ReadOptions) -> Schema:
    """The reader would mend a level's case and spacing. Rows that were given in Python reached the model unmended."""
    texts = {
        str(name): column
        for name, column in expected.columns.items()
        if column.kind == "text" and any(isinstance(level, str) for level in column.levels)
    }
    if not texts:
        return expected
    others = replace(expected, columns={name: one for name, one in expected.columns.items() if name not in texts})
    written = read_table(path, schema=others, verbatim=list(texts), options=options)
    for name, column in texts.items():
        met = [level for level in written[name].dropna().unique() if str(level).strip() not in ABSENT]
        known = {str(level) for level in column.levels}
        texts[name] = replace(column, levels=(*column.levels, *(str(new) for new in met if str(new) not in known)))
    return replace(expected, columns={name: texts.get(str(name), one) for name, one in expected.columns.items()})


def _find_target(made: Provenance, table: pd.DataFrame, taken: list[Any], train: bool) -> str:
    """The spare column that has the target's recorded hash, or else the only spare column."""
    spare = table.columns.difference([*map(str, taken)], sort=False).tolist()
    marks = (made["fingerprints"]["train" if train else "data"] or {}).get("columns", [])[len(made["columns"]) :]
    if marks:
        spare = [name for name in spare if column_hash(table[name].dropna()).startswith(marks[0])][:1] or spare
    if len(spare) != 1:
        choices = f" It could be {quoted(spare)}." if spare else ""
        raise InputError(f"The report's y had no name. Say which column holds it, with --target.{choices}")
    return spare[0]
