"""What a model does not record about its inputs, taken from the configuration or from its training rows."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from reportgen import words
from reportgen.data.frames import library_of
from reportgen.errors import InputError, quoted, suggest
from reportgen.files.cells.text import ABSENT, tidied
from reportgen.files.names import loose
from reportgen.files.read_options import ReadOptions
from reportgen.files.tables import column_names, stream_table
from reportgen.host.config import Config, ModelSettings
from reportgen.models import Expected, Schema, as_frame, schema
from reportgen.models.adapters import adapter_for
from reportgen.models.layers import unpack, unwrap, with_signature
from reportgen.models.names import is_numbered, missing_columns

STATED, TRAINING = "configuration", "training rows"
# The keys under which a report's `reading` records these.
ORDER_KEY, LEVELS_KEY, MISSING_KEY = "column_order_from", "levels_from", "model_missing"


@dataclass(frozen=True, eq=False)
class ModelInputs:
    fitted: Any
    schema: Schema  # with the names and the levels that were supplied
    order_from: str | None  # where the order of a nameless model's columns came from
    levels_from: dict[Hashable, str]  # the same, for each column whose levels were supplied
    missing: float | None
    carried: tuple[Hashable, ...] = ()  # columns that go with the model's own, such as its offset

    @property
    def by_position(self) -> bool:
        return bool(self.schema.width) and not self.schema.columns

    def arranged(self, rows: pd.DataFrame, keep: Iterable[Hashable] = ()) -> pd.DataFrame:
        """With the supplied levels' codes. In a supplied order, only the model's columns and then those to `keep`."""
        if self.order_from and not is_numbered(rows):
            if absent := [name for name in self.schema.columns if name not in rows]:
                raise missing_columns(absent, list(rows.columns))
            rows = rows[list(dict.fromkeys([*self.schema.columns, *(name for name in keep if name in rows)]))]
        for name in self.levels_from:
            if name in rows and (column := self.schema.columns[name]).kind == "category":
                values = rows[name].astype(object)
                levels = list(dict.fromkeys([*column.levels, *sorted(values.dropna().unique(), key=str)]))
                rows = rows.copy(deep=False)
                rows[name] = pd.Categorical(values, levels, column.ordered)
        return rows

    def configured(self, config: Config) -> Config:
        """With a supplied order stated, wherever it came from."""
        if not self.order_from:
            return config
        model = config.model.model_copy(update={"columns": tuple(self.schema.columns)})
        return config.model_copy(update={"model": model})

    def recorded(self) -> dict[str, str]:
        """For the record. The levels themselves are cells, and stay out of it."""
        facts = {
            ORDER_KEY: self.order_from,
            LEVELS_KEY: " and ".join(sorted(set(self.levels_from.values()))),
            MISSING_KEY: None if self.missing is None else repr(self.missing),
        }
        return {key: fact for key, fact in facts.items() if fact}

    def notes(self) -> list[str]:
        """What was assumed."""
        notes = []
        if self.order_from == TRAINING:
            notes.append("The model does not record its columns' names, so their order is that of the training rows.")
        if taken := [name for name, source in self.levels_from.items() if source == TRAINING]:
            notes.append(f"The model does not record the levels of {words.listed(taken)}. They are the training rows'.")
        return notes


def model_inputs(
    fitted: Any,
    stated: ModelSettings,
    data: Any,
    train: Any,
    options: ReadOptions,
    *,
    target: str | None = None,
    roles: Collection[Hashable] = (),
    dropped: Collection[str] = (),
) -> ModelInputs:
    """`data` and `train` are paths or rows. `roles` are columns with another use, which may yet be inputs too."""
    expected, order_from = schema(fitted), None
    if stated.columns:
        _check_stated_columns(stated.columns, expected)
    if not expected.columns:
        order: Sequence[Hashable] = stated.columns
        if not order and expected.width and train is not None:
            order = _training_order(
                expected, data, train, options, [*dropped] if target is None else [target, *dropped], roles
            )
        if order:
            expected = replace(expected, columns=dict.fromkeys(order, Expected()), width=len(order))
            order_from = STATED if stated.columns else TRAINING
    if target in expected.columns:
        raise InputError(f"The target {target!r} is one of the model's own inputs. Check --target.")

    columns = expected.columns | {
        name: _with_stated_levels(name, levels, expected) for name, levels in stated.categories.items()
    }
    levels_from: dict[Hashable, str] = {name: STATED for name in columns if columns[name] != expected.columns[name]}
    bare, signature = unpack(fitted)
    adapter = adapter_for(bare)
    if not unwrap(fitted).adapter.recodes_levels:
        uncoded = [name for name, column in columns.items() if column.kind == "category" and not column.levels]
        for name, levels in _levels(uncoded, data, train, options).items():
            columns[name] = Expected("category", levels)
            levels_from[name] = "rows given" if train is None else TRAINING
    for name, fewest in (adapter.fewest_levels(bare) if levels_from else {}).items():
        if name in levels_from and len(columns[name].levels) < fewest:
            raise InputError(
                f"The model was fitted on at least {fewest:,} levels of {name!r}, and has been given "
                f"{len(columns[name].levels):,} by the {levels_from[name]}. {_state_levels(name)}"
            )
    for name, column in columns.items():
        if train is not None and column.kind in ("text", "unknown") and not column.levels:
            columns[name] = replace(column, in_training=_TrainingTexts(name, train, options))
    return ModelInputs(
        fitted if stated.missing is None else with_signature(adapter.with_missing(bare, stated.missing), signature),
        replace(expected, columns=columns),
        order_from,
        levels_from,
        stated.missing,
    )


@dataclass(eq=False)
class _TrainingTexts:
    """Read only once a padded cell raises the question."""

    name: Hashable
    train: Any
    options: ReadOptions

    def __call__(self) -> Collection[str]:
        return self._texts

    @cached_property
    def _texts(self) -> set[str]:
        if _is_path(self.train):
            only = Schema({self.name: Expected("text", recognised=_all_but_gaps)})
            parts: Iterable[Any] = stream_table(self.train, schema=only, options=self.options)
        else:
            parts = [_frame(self.train)]
        return {str(text) for rows in parts if self.name in rows for text in rows[self.name].dropna().unique()}


def _all_but_gaps(texts: Sequence[str]) -> list[str]:
    """So that training rows are read with their padding."""
    return [text for text in texts if text in ABSENT or tidied(text) not in ABSENT]


def as_stated(fitted: Any, stated: ModelSettings, X: Any, X_train: Any) -> tuple[Any, Any, Any]:
    """A model and its frames from Python, with what the configuration's [model] table says of them."""
    if stated == ModelSettings():
        return fitted, X, X_train
    known = model_inputs(fitted, stated, X, X_train, ReadOptions())
    X, X_train = (
        known.arranged(rows, rows.columns) if isinstance(rows, pd.DataFrame) else rows for rows in (X, X_train)
    )
    return known.fitted, X, X_train


def _check_stated_columns(stated: Sequence[str], expected: Schema) -> None:
    if expected.columns and list(stated) != list(expected.columns):
        raise InputError(f"The model knows its columns: {quoted(expected.columns)}. Leave out columns under [model].")
    if expected.width not in (None, len(stated)):
        raise InputError(f"The model takes {expected.width:,} columns, but [model] lists {len(stated):,}. Correct it.")


def _training_order(
    expected: Schema, data: Any, train: Any, options: ReadOptions, not_inputs: list[str], roles: Collection[Hashable]
) -> list[Hashable]:
    """The training rows' columns, less those that cannot be inputs, until as many are left as the model takes."""
    by_position = Schema(width=expected.width)
    names = column_names(train, by_position, options, not_inputs) if _is_path(train) else list(_frame(train).columns)
    given = column_names(data, Schema(), options, not_inputs) if _is_path(data) else list(_frame(data).columns)
    if [*range(len(names))] == names or [*range(len(given))] == given:
        return []  # an array has no names to go by
    in_data = {loose(name): name for name in given}
    in_roles = {loose(name) for name in roles}
    names = [name if name in given else in_data.get(loose(name), name) for name in names]
    shared = [name for name in names if name in given]
    for order in (
        names,
        [name for name in names if loose(name) not in in_roles],
        # Without --target, the training rows' outcome shows only by its absence from the rows to be scored.
        *([] if not_inputs else [[name for name in shared if loose(name) not in in_roles], shared]),
    ):
        if len(order) == expected.width:
            return order
    raise InputError(
        f"The model takes {expected.width:,} columns and does not know their names, but the training rows have "
        f"{quoted(names)}. List the model's columns in order in the configuration, as columns = [...] under [model]."
    )


def _with_stated_levels(name: str, levels: tuple[Any, ...], expected: Schema) -> Expected:
    if name not in expected.columns:
        cure = suggest(name, expected.columns) if expected.columns else "List its columns under [model] too."
        raise InputError(f"[model.categories] names {name!r}, which is not among the model's columns. {cure}")
    column = expected.columns[name]
    if column.levels == levels:
        return column
    if column.levels or column.kind not in ("category", "text", "unknown"):
        knows = f"knows the levels {quoted(column.levels)}" if column.levels else f"takes a {column.kind}"
        raise InputError(f"The model {knows} in column {name!r}. Leave that out of [model.categories].")
    return replace(column, kind="text" if column.kind == "text" else "category", levels=levels)


def _levels(names: list[Hashable], data: Any, train: Any, options: ReadOptions) -> dict[Hashable, tuple[Any, ...]]:
    """In the order of their codes: as a category stores them, or else sorted, as pandas makes one."""
    if not names:
        return {}
    if _is_path(train):
        only = Schema(dict.fromkeys(names, Expected("category", recognised=_all_but_gaps)))
        rows = next(iter(stream_table(train, schema=only, options=options)))
    elif train is not None:
        rows = _frame(train)
        if absent := [name for name in names if name not in rows]:
            raise InputError(f"The training rows have no column {quoted(absent)}. Give all the model's columns.")
    else:
        # A frame's categories are what its owner would hand to the model. A file has only those that occur in it.
        rows = data if library_of(data) in ("pandas", "dask") else pd.DataFrame()
        for name in names:
            if name not in rows or rows[name].dtype != "category" or not getattr(rows[name].cat, "known", True):
                raise InputError(
                    f"The model knows the levels of {name!r} only by their codes, and these rows could be coded "
                    f"otherwise. Give the rows that it was trained on with --train. Or: {_state_levels(name)}"
                )
    levels = {}
    for name in names:
        column = rows[name] if rows[name].dtype == "category" else as_frame(rows[[name]])[name].astype("category")
        # Gaps make floats of whole numbers, and XGBoost takes no floats as levels.
        levels[name] = tuple(column.cat.categories.to_series().convert_dtypes().tolist())
        if "None" in levels[name] and _is_path(train) and Path(train).suffix.lower() not in (".parquet", ".pq"):
            raise InputError(f"In column {name!r}, 'None' may have been a level or a gap. {_state_levels(name)}")
    return levels


def _state_levels(name: Hashable) -> str:
    return f'List the levels in the order of their codes, as "{name}" = [...] under [model.categories] in --config.'


def _is_path(rows: Any) -> bool:
    return isinstance(rows, str | PathLike)


def _frame(rows: Any) -> Any:
    return rows if library_of(rows) == "dask" else as_frame(rows)
