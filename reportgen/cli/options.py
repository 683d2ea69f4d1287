"""The arguments that several commands share."""

import dataclasses
import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, get_type_hints

from typer import Argument, Option

from reportgen.files.read_options import ReadOptions

Data = Annotated[Path, Argument(metavar="DATA", help="A CSV, Parquet or Excel file, or a folder of them.")]
_MODEL = Option(
    "--model", metavar="PATH", help="The model: skops, XGBoost, LightGBM, CatBoost, a pickle or an MLflow folder."
)
ModelFile = Annotated[Path, _MODEL]
OptionalModelFile = Annotated[Path | None, _MODEL]
Train = Annotated[Path | None, Option("--train", metavar="FILE", help="The rows that the model was trained on.")]
TrustPickle = Annotated[
    bool, Option("--trust-pickle", help="Load a pickle or an MLflow model's own code: either can run anything.")
]
AllowTypes = Annotated[list[str] | None, Option("--allow-type", metavar="TYPE", help="Trust a type in a skops file.")]
ConfigFile = Annotated[Path | None, Option("--config", metavar="FILE", help="A TOML configuration.")]
Class = Annotated[str | None, Option("--class", metavar="LABEL", help="The class to explain.")]
ClassNames = Annotated[
    list[str] | None,
    Option("--class-name", metavar="LABEL", help="For a LightGBM file: the label of class 0, then of 1, and so on."),
]
ModelMissing = Annotated[
    float | None,
    Option("--model-missing", metavar="X", help="For an XGBoost file: the missing= that it was fitted with."),
]
Outputs = Annotated[list[Path], Option("-o", "--output", metavar="FILE", help=".html, .pdf, .json, .docx or .md.")]
Time = Annotated[str | None, Option(metavar="COL", help="Dates or numbers that order the rows.")]
Groups = Annotated[list[str] | None, Option(metavar="COL", help="A column whose groups are compared.")]
Drop = Annotated[list[str] | None, Option(metavar="COL", help="A column to leave out of the model.")]
Weights = Annotated[str | None, Option(metavar="COL", help="The column that holds row weights.")]
FailOn = Annotated[
    Literal["critical", "warning", "note"] | None, Option(help="Exit with 1 on a finding this severe or worse.")
]
Plugins = Annotated[list[str] | None, Option(metavar="NAME", help="Run only these; '...' is all the rest.")]
Without = Annotated[list[str] | None, Option(metavar="NAME", help="A plugin to switch off.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting, such as plugins.importance.repeats=9.")
]
Strict = Annotated[bool, Option("--strict", help="Stop with a traceback when a section fails.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="The seed of all random choices.")]
Threshold = Annotated[float | None, Option(metavar="X", help="The cut-off on the prediction, if not the model's own.")]
Adverse = Annotated[
    str | None,
    Option("--adverse", metavar="LABEL", help="The class that is bad news; 'high' or 'low' for a regression."),
]
Exposure = Annotated[str | None, Option(metavar="COL", help="The target is a total over this; the model gives a rate.")]
Offset = Annotated[str | None, Option(metavar="COL", help="What the model was fitted with as its offset.")]
Entity = Annotated[str | None, Option(metavar="COL", help="The person, store or machine that rows share.")]
Protected = Annotated[list[str] | None, Option(metavar="COL", help="A column such as sex or age.")]
Predictions = Annotated[
    str | None, Option(metavar="COL", help="The model's predictions: out of fold beside it, or in its place.")
]
TargetTransform = Annotated[
    Literal["log", "log1p"] | None, Option(help="The model is fitted to this transform of the target.")
]
ReferenceGroup = Annotated[
    Literal["all", "cutoff"], Option(help="Compare with all rows, or those just on the good side of the cut-off.")
]
ReferenceSize = Annotated[
    int | None, Option(min=1, metavar="N", help="The most reference rows. By default, as many as cost little.")
]
TableOutput = Annotated[Path, Option("-o", "--output", metavar="FILE", help="A .csv or .parquet file.")]
IdColumn = Annotated[str | None, Option("--id", metavar="COL", help="The column that names each row.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]

_READING = {
    "encoding": ("NAME", "The text encoding, if not UTF-8, such as cp1252 or gbk."),
    "separator": ("CHAR", "The character between cells, or 'tab'."),
    "decimal": ("CHAR", "The decimal mark: '.' or ','."),
    "date_order": ("dmy|mdy", "Whether day or month comes first."),
    "missing": ("WORD", "A word that stands for an empty cell."),
    "text": ("COL", "A column to keep as text."),
    "sheet": ("NAME", "The sheet of a workbook."),
    "header_row": ("N", "The row that holds the column names, from 1."),
    "skip_footer": ("N", "Rows to leave off the end; 0 if the last row is data."),
    "totals": ("keep", "Rows that look like totals or subtotals are data."),
}


def model_settings(model_missing: float | None) -> list[str]:
    """The flag, as a setting to lay over the configuration."""
    return [] if model_missing is None else [f"model.missing={model_missing!r}"]


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command a flag for each field of `ReadOptions`, gathered into its `reading` parameter."""

    @wraps(command)
    def with_flags(**given: Any) -> None:
        flags = {name: value for name in _READING if (value := given.pop(name)) is not None}
        reading = ReadOptions(**{name: tuple(v) if isinstance(v, list) else v for name, v in flags.items()})  # type: ignore[arg-type]
        command(**given, reading=reading)

    parameters = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
    for field in dataclasses.fields(ReadOptions):
        metavar, about = _READING[field.name]
        kind = list[str] | None if field.default == () else get_type_hints(ReadOptions)[field.name]
        flag = Annotated[kind, Option(f"--{field.name.replace('_', '-')}", metavar=metavar, help=about)]  # type: ignore[valid-type]
        parameters.append(inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag))
    return with_parameters(with_flags, parameters)


def with_parameters(command: Callable[..., None], parameters: Sequence[inspect.Parameter]) -> Callable[..., None]:
    """Makes typer see these parameters in place of the command's own."""
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command
