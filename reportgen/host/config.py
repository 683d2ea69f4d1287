"""The configuration: a TOML file or a mapping, checked before any work starts."""

# pydantic copies a mutable default for each instance.
# ruff: noqa: RUF012

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FiniteFloat,
    field_validator,
    model_validator,
)

from reportgen import words
from reportgen.data.use import Use, column_list
from reportgen.errors import InputError, local_path
from reportgen.host.option_files import files_named_in, written_in
from reportgen.host.settings import Settings, validated
from reportgen.host.statements import OwnerSettings, ValidatorSettings
from reportgen.host.style_files import fault_in
from reportgen.host.toml import overridden, read_toml


def _colour(text: str) -> str:
    if not re.fullmatch("#([0-9a-fA-F]{3}){1,2}", text):
        raise ValueError(f"write a colour like #1c5687, not {text!r}")
    return text


Colour = Annotated[str, AfterValidator(_colour)]
Paper = Annotated[Literal["A4", "Letter", "Legal"], BeforeValidator(lambda name: str(name).capitalize())]


class ReportSettings(Settings):
    title: str = ""
    sections: tuple[str, ...] | None = None  # plugin names, in order
    logo: Path | None = None
    colours: tuple[Colour, ...] = ()
    paper: Paper = "A4"
    css: Path | None = None
    templates: Path | None = None
    word_template: Path | None = None
    pdf: Literal["pdf/a-3a", "pdf/ua-1"] = "pdf/a-3a"
    clauses: tuple[str, ...] = ()  # names of the shipped clause maps, or paths of others

    @field_validator("clauses", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> list[str]:
        return [str(name) for name in (given if isinstance(given, list | tuple) else [given])]


class PrivacySettings(Settings):
    row_level: bool = True  # False: no explained cases, scatters or single rows' curves
    case_label: str | None = None  # a column whose values name the explained cases


class ColumnSettings(Settings):
    label: str | None = None
    unit: str = ""
    direction: Literal["up", "down"] | None = None  # how the prediction should move as the column rises
    known_too_late: bool | None = None  # False is the owner's word that it is known in time
    identifier: bool | None = None
    reason: str | None = None  # what a customer is told when this column counts against them
    reason_high: str | None = None  # in its place, when their value is above those of the reference
    reason_low: str | None = None
    levels: dict[str, str] = {}  # words for its codes
    change: Literal["up", "down", "any"] | None = None  # which way a person can change it
    at_least: FiniteFloat | None = None  # how far
    at_most: FiniteFloat | None = None

    @field_validator("levels", mode="before")
    @classmethod
    def _codes_as_text(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            raise ValueError('it takes a word for each code, as in { 1 = "male", 2 = "female" }')
        levels: dict[str, Any] = {}
        for code, word in given.items():
            if code is None or code != code:
                raise ValueError("a missing value is no code, and takes no word")
            text = code if isinstance(code, str) else words.class_name(code)
            if isinstance(word, Mapping):  # TOML reads the bare key 1.5 as the key 5 in a table 1
                levels |= {f"{text}.{rest}": inner for rest, inner in cls._codes_as_text(word).items()}
            elif not str(word).strip():
                raise ValueError(f"the word for the code {text} is empty")
            else:
                levels[text] = word
        return levels

    @model_validator(mode="after")
    def _has_room_between_bounds(self) -> Self:
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError("at_least is above at_most, so no value is allowed")
        return self

    @property
    def is_scale(self) -> bool:
        """Whether the owner speaks of it as of an amount, so that words for all its values leave it a number."""
        sides = (self.direction, self.reason_high, self.reason_low, self.at_least, self.at_most)
        return bool(self.unit) or self.change in ("up", "down") or any(side is not None for side in sides)


def _distinct(items: tuple[Any, ...]) -> tuple[Any, ...]:
    if not items or len(set(items)) < len(items):
        raise ValueError("it must list one or more, each once")
    return items


class ModelSettings(Settings):
    """What a model or its file may not record."""

    columns: Annotated[tuple[str, ...], AfterValidator(_distinct)] = ()  # in the order in which it takes them
    # Each column's levels, in the order of their codes.
    categories: dict[str, Annotated[tuple[bool | int | float | str, ...], AfterValidator(_distinct)]] = {}
    missing: FiniteFloat | None = None  # XGBoost's `missing=`


class Config(Settings):
    report: ReportSettings = Field(default_factory=ReportSettings)
    privacy: PrivacySettings = Field(default_factory=PrivacySettings)
    owner: OwnerSettings = Field(default_factory=OwnerSettings)
    model: ModelSettings = Field(default_factory=ModelSettings)
    use: Use = Field(default_factory=Use)
    columns: dict[str, ColumnSettings] = {}
    thresholds: dict[str, FiniteFloat] = {}  # the worst acceptable value of each metric
    responses: dict[str, str] = {}  # the owner's answer to each finding, by its code
    comments: dict[str, str] = {}  # the owner's paragraph on each section, by its name
    validator: ValidatorSettings = Field(default_factory=ValidatorSettings)
    plugins: dict[str, dict[str, Any]] = {}

    def plugin_options(self, name: str) -> dict[str, Any]:
        """Its table, less the switch that every plugin has."""
        return {key: value for key, value in self.plugins.get(name, {}).items() if key != "enabled"}

    def named_files(self) -> list[Path]:
        """Those of the house style and of the plugins' options, which no output may overwrite."""
        style = (self.report.logo, self.report.css, self.report.word_template)
        return [*(path.absolute() for path in style if path), *files_named_in(self.plugins)]

    def with_use(self, **facts: Any) -> Self:
        """Facts that were given as arguments or flags override the file's."""
        for role in ("groups", "protected"):
            if facts.get(role) is not None:
                facts[role] = column_list(facts[role]) or None
        given = {name: fact for name, fact in facts.items() if fact is not None}
        return self.model_copy(update={"use": validated(Use, dict(self.use) | given, "the arguments")})


ConfigSource: TypeAlias = Config | Mapping[str, Any] | str | PathLike[str] | None


def load_config(source: ConfigSource, overrides: Iterable[str] = ()) -> Config:
    """Paths inside a file count from that file's folder. Each override is `dotted.key=value`."""
    if isinstance(source, Config):
        return source
    if not isinstance(source, Mapping | str | PathLike | None):
        raise InputError(f"config takes the path of a TOML file or a mapping, not {type(source).__name__}.")
    path = None if source is None or isinstance(source, Mapping) else local_path(source)
    settings = dict(source) if isinstance(source, Mapping) else {}
    if path:
        settings = _anchored(read_toml(path, "configuration"), path.parent)
    for override in overrides:
        settings = overridden(settings, override)
    where = f"the configuration {path}" if path else "the configuration"
    return _with_files_checked(validated(Config, settings, where))


def _anchored(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Values of the wrong type are left for validation to refuse."""
    if isinstance(report := settings.get("report"), dict):
        for key in ("logo", "css", "templates", "word_template"):
            if isinstance(report.get(key), str):
                report[key] = folder / local_path(report[key])
        if "clauses" in report:
            clauses = ReportSettings(clauses=report["clauses"]).clauses
            report["clauses"] = [str(folder / local_path(name)) if name.endswith(".toml") else name for name in clauses]
    if "plugins" in settings:
        settings["plugins"] = written_in(folder, settings["plugins"])
    return settings


def _with_files_checked(config: Config) -> Config:
    """The style's files are read last of all, so a fault in one is looked for now."""
    paths = {key: local_path(path) for key, path in config.report if isinstance(path, Path)}
    for key, path in paths.items():
        if fault := fault_in(key, path):
            raise InputError(f"In the configuration, report.{key} names {path}, which {fault}.")
    return config.model_copy(update={"report": config.report.model_copy(update=paths)})
