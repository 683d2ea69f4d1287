"""From files and column names to the context of a report, fitting a baseline if there is no model."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from reportgen import words
from reportgen.data.use import Use
from reportgen.errors import InputError, suggest
from reportgen.files.model_files import blaming_version, load_model
from reportgen.files.model_inputs import model_inputs
from reportgen.files.read_options import ReadOptions
from reportgen.files.tables import read_table
from reportgen.host.config import Config
from reportgen.host.context import Context, Origin
from reportgen.host.unfamiliar import Unfamiliar
from reportgen.models import Schema
from reportgen.models.adapters.loading import LoadedModel
from reportgen.workflows.baseline.forest import TASKS, fit_baseline
from reportgen.workflows.given import Given

log = logging.getLogger("reportgen")


@dataclass(frozen=True, kw_only=True)
class Study:
    """What a command was asked to look at."""

    data: Path
    target: str | None
    model: Path | None = None
    train: Path | None = None
    drop: tuple[str, ...] = ()
    not_entities: tuple[str, ...] = ()  # columns that a baseline must take for ordinary inputs
    output: str | None = None
    class_names: tuple[str, ...] = ()
    task: str | None = None
    seed: int = 0
    trust_pickle: bool = False
    allow_types: tuple[str, ...] = ()
    reading: ReadOptions = field(default_factory=ReadOptions)


def open_study(study: Study, config: Config) -> Context:
    if study.task not in (None, *TASKS):
        raise InputError(f"There is no task {study.task!r}. {suggest(study.task, TASKS)}")
    loaded = load_for(study)
    with nullcontext() if loaded is None else blaming_version(loaded):
        ctx = read_study(study, config, loaded).context()
    if not ctx.origin.baseline:
        _check_task(study.task, len(ctx.predicts.classes) if ctx.predicts.is_class else 0)
    return ctx


def load_for(study: Study) -> LoadedModel | None:
    if study.model is None:
        return None
    return load_model(
        study.model, trust_pickle=study.trust_pickle, allow_types=study.allow_types, class_names=study.class_names
    )


def read_study(study: Study, config: Config, loaded: LoadedModel | None, beside: Sequence[str] | None = None) -> Given:
    """`beside` names other models' columns, such as their scores. The rows then keep every column of the file."""
    label = [config.privacy.case_label] if config.privacy.case_label else []
    use = config.use
    named = list(dict.fromkeys([*map(str, use.names()), *label, *(beside or ())]))
    if study.target in (*named, *study.drop):
        raise InputError(f"{study.target!r} is the target, so it cannot also be dropped or serve another role.")

    def read(path: Path, expected: Schema, named: list[str], ignore: tuple[str, ...] = ()) -> pd.DataFrame:
        log.info("Reading %s", path.name)
        return read_table(path, schema=expected, named=named, target=study.target, ignore=ignore, options=study.reading)

    def inputs(table: pd.DataFrame) -> pd.DataFrame:
        return table.drop(columns=[name for name in (study.target, *study.drop) if name in table and name not in named])

    flags = {flag: value for flag, value in vars(study.reading).items() if value not in (None, ())}
    fitted: Any
    if loaded is None and use.predictions is not None:
        fitted, rows = None, read(study.data, Schema(), named, study.drop)
        training = None if study.train is None else read(study.train, Schema(), _training_roles(use), study.drop)
        X, X_train = inputs(rows), None if training is None else inputs(training)
        origin = Origin(target=study.target)
    elif loaded is None:
        if study.train is not None:
            raise InputError("--train gives the rows that a model was trained on. Give that --model too, or neither.")
        if study.class_names:
            raise InputError("--class-name names the classes of a model's file. Give that --model too, or neither.")
        assert study.target is not None
        table = read(study.data, Schema(), named, study.drop)
        vouched = [name for name, settings in config.columns.items() if settings.identifier is False]
        log.info("Fitting a baseline forest")
        baseline = fit_baseline(
            table,
            study.target,
            use=use,
            exclude=study.drop,
            not_entities=[*study.not_entities, *vouched],
            task=study.task,
            seed=study.seed,
        )
        fitted, rows, training = baseline.model, table.iloc[baseline.held_out], table.iloc[baseline.train]
        unlabelled = len(table) - len(rows) - len(training)
        notes = [
            baseline.note,
            *([f"It set aside {words.count(unlabelled, 'row')} with no target."] if unlabelled else []),
        ]
        X, X_train = inputs(rows), inputs(training)
        origin = Origin(
            notes,
            row_numbers=baseline.held_out,
            set_aside=unlabelled,
            target=study.target,
            baseline=True,
            dropped=study.drop,
        )
    else:
        known = model_inputs(
            loaded.fitted,
            config.model,
            study.data,
            study.train,
            study.reading,
            target=study.target,
            roles=named,
            dropped=study.drop,
        )
        fitted, expected, config = known.fitted, known.schema, known.configured(config)
        if expected.classes:  # before the target is read as labels
            _check_task(study.task, len(expected.classes))
        rows = read(study.data, expected, named, study.drop)
        training = None if study.train is None else read(study.train, expected, _training_roles(use))
        X = known.arranged(inputs(rows), keep=named if beside is None else rows.columns)
        X_train = None if training is None else known.arranged(inputs(training), keep=named)
        notes = [*known.notes(), *_unfamiliar(X, expected, "row"), *_unfamiliar(X_train, expected, "training row")]
        origin = Origin(notes, version_mismatch=loaded.version_mismatch, target=study.target)
        flags |= known.recorded()

    return Given(
        fitted,
        X,
        None if study.target is None else rows[study.target],
        X_train=X_train,
        y_train=None if training is None or study.target is None else training[study.target],
        output=study.output,
        config=config,
        seed=study.seed,
        origin=replace(origin, reading=flags),
    )


def _training_roles(use: Use) -> list[str]:
    """Those that the training rows cannot do without. Others are used if they are there."""
    return [str(name) for name in (use.time, use.exposure, use.entity) if name is not None]


def _unfamiliar(rows: pd.DataFrame | None, expected: Schema, noun: str) -> list[str]:
    if rows is None:
        return []
    return Unfamiliar.count(rows[list(expected.columns or rows.columns)], expected).sentences(noun)


def _check_task(task: str | None, n_classes: int) -> None:
    """A model's task is its own, so one that is stated beside it must agree."""
    agreeing = ("classification", "binary" if n_classes == 2 else "multiclass") if n_classes else ("regression",)
    if task not in (None, *agreeing):
        found = f"is a classifier with {n_classes:,} classes" if n_classes else "predicts an amount"
        raise InputError(f"--task says {task}, but the model {found}. Leave --task out: it is for baselines.")
