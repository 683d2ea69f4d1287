"""The configuration: a TOML file or a mapping, checked before any work starts."""

import json
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError

from reportgen.errors import InputError, suggest

Colour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]


class Settings(BaseModel):
    """A table of the configuration. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)


class ReportSettings(Settings):
    title: str = ""
    sections: tuple[str, ...] | None = None  # plugin names, in order
    logo: Path | None = None
    colours: tuple[Colour, ...] = ()
    paper: Literal["A4", "letter"] = "A4"
    css: Path | None = None
    templates: Path | None = None
    pdf: Literal["pdf/a-3a", "pdf/ua-1"] = "pdf/a-3a"
    clauses: tuple[str, ...] = ()  # names of the shipped clause maps, or paths of others


class PrivacySettings(Settings):
    row_level: bool = True  # False: no explained cases, scatters or single rows' curves
    case_label: str | None = None  # a column whose values name the explained cases


class ColumnSettings(Settings):
    label: str | None = None
    unit: str = ""
    direction: Literal["up", "down"] | None = None  # how the prediction should move as the column rises
    known_too_late: bool = False
    identifier: bool | None = None
    reason: str | None = None  # what a customer is told when this column counts against them


class Signature(Settings):
    role: str
    name: str = ""


class OwnerSettings(Settings):
    """What only the model's owner can say. Each field's title is its heading in the report."""

    purpose: str = Field("", title="Purpose")
    out_of_scope: str = Field("", title="Uses that are out of scope")
    role_in_decision: str = Field("", title="The model's role in the decision")
    model_id: str = Field("", title="Model identifier")
    version: str = Field("", title="Version")
    owner: str = Field("", title="Owner")
    developer: str = Field("", title="Developer")
    validator: str = Field("", title="Validator")
    contact: str = Field("", title="Contact")
    data_source: str = Field("", title="Origin of the data")
    limits: str = Field("", title="Known limits")
    sign_off: tuple[Signature, ...] = ()


class Config(Settings):
    report: ReportSettings = Field(default_factory=ReportSettings)
    privacy: PrivacySettings = Field(default_factory=PrivacySettings)
    owner: OwnerSettings = Field(default_factory=OwnerSettings)
    columns: dict[str, ColumnSettings] = {}
    thresholds: dict[str, FiniteFloat] = {}  # the worst acceptable value of each metric
    responses: dict[str, str] = {}  # the owner's answer to each finding, by its code
    plugins: dict[str, dict[str, Any]] = {}


ConfigSource: TypeAlias = Config | Mapping[str, Any] | str | PathLike[str] | None
Checked = TypeVar("Checked", bound=BaseModel)


def load_config(source: ConfigSource, overrides: Iterable[str] = ()) -> Config:
    """Paths inside a file count from that file's folder. Each override is `dotted.key=value`."""
    if isinstance(source, Config):
        return source
    path = None if source is None or isinstance(source, Mapping) else Path(source).expanduser()
    settings = _read(path) if path else dict(source if isinstance(source, Mapping) else {})
    for override in overrides:
        settings = _merged(settings, _parsed(override))
    where = f"the configuration {path}" if path else "the configuration"
    return _located(validated(Config, settings, where), path.parent if path else Path())


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the configuration {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"The configuration {path} is not TOML saved as UTF-8: {error}.") from error


def _parsed(override: str) -> dict[str, Any]:
    """A value that is not TOML is text, so that the shell needs no second pair of quotes."""
    key, equals, value = override.partition("=")
    for line in (override, f"{key}={json.dumps(value, ensure_ascii=False)}") if equals else ():
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(line)
    raise InputError(f"Cannot read the setting {override!r}. Write it like plugins.importance.repeats=9.")


def _merged(under: Any, over: Any) -> Any:
    if not (isinstance(under, Mapping) and isinstance(over, Mapping)):
        return over
    return {**under, **{key: _merged(under.get(key), value) for key, value in over.items()}}


def validated(kind: type[Checked], settings: Mapping[str, Any], where: str) -> Checked:
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        faults = [_explained(kind, fault["type"], fault["loc"], fault["msg"]) for fault in error.errors()[:3]]
        raise InputError(f"In {where}, {' Also, '.join(faults)}") from error


def _explained(kind: type[BaseModel], fault: str, place: tuple[int | str, ...], message: str) -> str:
    key = ".".join(map(str, place))
    if fault != "extra_forbidden":
        return f"{key} is not valid: {message.removeprefix('Value error, ').rstrip('.')}."
    for step in place[:-1]:
        if step in kind.model_fields:
            kind = _table_in(kind.model_fields[str(step)].annotation) or kind
    return f"there is no option {key!r}. {suggest(place[-1], kind.model_fields)}"


def _table_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_table_in, get_args(annotation))), None)


def _located(config: Config, folder: Path) -> Config:
    found: dict[str, Any] = {
        "clauses": tuple(str(folder / name) if name.endswith(".toml") else name for name in config.report.clauses)
    }
    for key, exists in (("logo", Path.is_file), ("css", Path.is_file), ("templates", Path.is_dir)):
        if (path := getattr(config.report, key)) is not None:
            found[key] = folder / path.expanduser()
            if not exists(found[key]):
                raise InputError(f"In the configuration, report.{key} names {found[key]}, which does not exist.")
    return config.model_copy(update={"report": config.report.model_copy(update=found)})
