"""Reads the files that a saved report is to be checked against, in the way that its provenance says."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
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
from reportgen.host.fingerprints import column_hash
from reportgen.host.holding import name_mark
from reportgen.models import Schema, schema
from reportgen.models.adapters.loading import LoadedModel
from reportgen.workflows.comparison.alignment import naming
from reportgen.workflows.comparison.facts import suited_to
from reportgen.workflows.given import Given
from reportgen.workflows.monitoring.opening import Watch
from reportgen.workflows.monitoring.rows import has_column
from reportgen.workflows.recorded import (
    Provenance,
    load_recorded,
    recorded_model_settings,
    recorded_reading,
    recorded_use,
)
from reportgen.workflows.study import Study
from reportgen.workflows.verify import Request, examine
from reportgen.workflows.verifying.checks import Verification
from reportgen.workflows.verifying.inputs import of_each_model
from reportgen.workflows.verifying.sources import Sources, of_baseline, of_comparison, of_monitoring, of_review
from reportgen.writers.saved import read_saved


def verify_files(
    report: Path,
    request: Request,
    *,
    data: Path | None,
    models: Sequence[Path],
    train: Path | None,
    target: str | None,
    trust_pickle: bool,
    allow_types: Sequence[str],
    reading: ReadOptions,
) -> Verification:
    if data is None and (models or train or target):
        raise InputError("To check what a report was made from, give its rows with --data too.")
    saved = read_saved(report)
    if data is None:
        return examine(saved, request, None)
    load = partial(load_recorded, trust_pickle=trust_pickle, allow_types=allow_types)
    files = _Files(data, models, train, target, reading, load)
    return examine(saved, request, partial(_sources, saved.record, files, request.config))


@dataclass(frozen=True)
class _Files:
    data: Path
    models: Sequence[Path]
    train: Path | None
    target: str | None
    reading: ReadOptions
    load: Callable[[Path, Provenance], LoadedModel]

    def read(self, made: Provenance, loaded: LoadedModel | None, config: Config) -> Given:
        known = ModelInputs(None, Schema(), None, {}, None)
        if loaded is not None:
            known = _recorded_inputs(made, loaded.fitted, config.model, self.data, self.train, self.reading)
        rows = partial(_read_rows, made, known=known, target=self.target, reading=self.reading)
        training = rows(self.train, train=True) if self.train else (None, None)
        return Given(known.fitted, *rows(self.data), *training)


def _sources(record: Mapping[str, Any], files: _Files, config: Config) -> Sources:
    made, models = record["provenance"], files.models
    if record["kind"] == "monitoring":
        watch = Watch(
            model=files.load(models[-1], made).fitted if models else None,
            X=files.data,
            y=files.target or made["target"],
            X_train=files.train,
            config=config,
            reading=files.reading,
        )
        return of_monitoring(record, watch)
    if record["kind"] == "comparison":
        sides, paths = {}, _paths_by_name(made, models)
        for name, own in of_each_model(record).items():
            with naming(name):
                loaded = files.load(paths[name], own["provenance"]) if name in paths else None
                own_config = suited_to(loaded.fitted, config) if loaded else config
                sides[name] = files.read(own["provenance"], loaded, own_config)
        return of_comparison(record, sides)
    if made["baseline"]:
        if models or files.train:
            raise InputError("The report is on a baseline fitted to --data. Leave out --model and --train.")
        return of_baseline(record, _baseline_study(made, files.data, files.target, files.reading))
    if made["route"] == "given" and not models:
        return of_review(record, files.read(made, None, config))
    if not models:
        raise InputError("The report is on a model that it was given. Give that model's file with --model.")
    # Classes that the run read from the outcomes are read from them again, and not put into the model.
    labelled = {**made, "classes": []} if (record.get("profile") or {}).get("reading") else made
    loaded = files.load(models[-1], labelled)  # as with any flag that takes one value
    with blaming_version(loaded):
        return of_review(record, files.read(made, loaded, config))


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


def _baseline_study(made: Provenance, data: Path, target: str | None, reading: ReadOptions) -> Study:
    return Study(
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
    if not train and (label := made["privacy"]["case_label"]) and has_column(path, options)(label):
        named = [*named, label]
    expected = known.schema
    if made["reading"] is None:
        expected = _with_levels_as_written(expected, path, options)

    def read(target: str | None) -> pd.DataFrame:
        return read_table(path, schema=expected, named=named, target=target, options=options)

    target = target or made["target"]
    if has_y and target is None:
        target = _find_target(made, read(None), [*(expected.columns or made["columns"]), *roles], train)
    table = read(target if has_y else None)
    marks = (made["held"] or {}).get("others_in_training" if train else "others", ())
    kept = [*named, *(name for name in table.columns if name_mark(name) in marks)]
    if known.order_from:
        inputs = known.arranged(table, keep=kept)
    elif not expected.columns and {*map(str, made["columns"])} <= {*table.columns}:
        inputs = table[list(dict.fromkeys([*map(str, made["columns"]), *kept]))]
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
