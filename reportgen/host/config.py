"""The configuration: a TOML file or a mapping, checked before any work starts."""

import datetime
import json
import mimetypes
import re
import tomllib
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias, TypeVar, get_args, get_type_hints

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    ValidationError,
    field_validator,
    model_validator,
)

from reportgen import words
from reportgen.data.use import Use, column_list
from reportgen.document.findings import Level
from reportgen.errors import InputError, local_path, suggest
from reportgen.host import placeholders
from reportgen.host.option_files import written_in

_LOGOS = ("image/png", "image/jpeg", "image/svg+xml")
_DATE_FORMS = ("%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y")  # none can be read two ways


def _colour(text: str) -> str:
    if not re.fullmatch("#([0-9a-fA-F]{3}){1,2}", text):
        raise ValueError(f"write a colour like #1c5687, not {text!r}")
    return text


Colour = Annotated[str, AfterValidator(_colour)]
Paper = Annotated[Literal["A4", "Letter", "Legal"], BeforeValidator(lambda name: str(name).capitalize())]


class Settings(BaseModel):
    """A table of the configuration. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)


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


class Signature(Settings):
    role: str
    name: str = ""
    attests: str = ""  # what signing says; without it, the usual words for the role


def _statement(heading: str, hint: str) -> str:
    return Field("", title=heading, description=hint)


class OwnerSettings(Settings):
    """What only the model's owner can say. A field has its heading in the report, and a hint for `reportgen init`."""

    model_config = ConfigDict(str_strip_whitespace=True)

    model_id: str = _statement("Model identifier", "Its name or number in your inventory.")
    version: str = _statement("Version", 'In quotes, such as "2.10".')
    previous_version: str = _statement("Earlier versions", "What this version replaces, and what changed.")
    provider: str = _statement("Provider", "The organisation that supplies the model.")
    owner: str = _statement("Owner", "Who answers for the model.")
    developer: str = _statement("Developer", "Who built it.")
    validator: str = _statement("Validator", "Who reviews it independently.")
    contact: str = _statement("Contact", "Where questions go.")
    tier: str = _statement("Risk rating", "How risky and how material you rate it.")
    exposure: str = _statement("Exposure", "How much rides on its output.")
    purpose: str = _statement("Purpose", "What the model is for.")
    population: str = _statement("Who or what it is applied to", "The people or things that it scores.")
    approved_use: str = _statement("Approved use", "The uses that have been signed off.")
    out_of_scope: str = _statement("Uses that are out of scope", "What it must not be used for.")
    role_in_decision: str = _statement(
        "The model's role in the decision", "Whether it decides or advises, and what else counts."
    )
    oversight: str = _statement("Human oversight", "Who can question or overrule it, and how.")
    limits: str = _statement("Known limits", "Where it is known to do badly.")
    risks: str = _statement("Risks and foreseeable misuse", "The harm that it could do, and to whom.")
    data_source: str = _statement(
        "Origin of the data", "Where the rows came from, what they cover and what they are like."
    )
    selection: str = _statement("Selection of the data", "Which rows were included or left out, and why.")
    label_definition: str = _statement("Definition of the target", "How the outcome was defined and recorded.")
    cleaning: str = _statement("Cleaning of the data", "What was corrected, filled in or removed.")
    development: str = _statement("Development", "How it was built, and with whose tools or models.")
    rationale: str = _statement("Design choices", "Why this kind of model, what it optimises and what was traded off.")
    assumptions: str = _statement("Assumptions", "What must hold for it to work.")
    metric_rationale: str = _statement("Choice of metrics", "Why these metrics suit this use.")
    user_testing: str = _statement(
        "Trials of the explanations", "How explanations were tried on the people who use them."
    )
    architecture: str = _statement("Architecture", "How it fits into the larger system.")
    compute: str = _statement("Computing resources", "What it needs for training and for running.")
    deployment: str = _statement("Deployment", "Its form of delivery, hardware, interfaces and instructions.")
    security: str = _statement("Security", "How it is protected from attack.")
    logging: str = _statement("Logs", "What is logged, and how logs are kept and read.")
    monitoring_plan: str = _statement("Monitoring", "What is watched, how often, and what prompts action.")
    maintenance: str = _statement("Lifetime and maintenance", "How long it should serve, and the upkeep that it needs.")
    planned_changes: str = _statement("Planned changes", "Changes decided in advance, such as regular retraining.")
    risk_management: str = _statement(
        "Risk management", "The system that manages its risks, or where that is described."
    )
    standards: str = _statement("Standards applied", "The standards followed, or what was done in their place.")
    declaration: str = _statement("Declaration of conformity", "Where to find it.")
    sign_off: tuple[Signature, ...] = Field(default=(), title="Sign-off")


OWNER_HEADINGS = {name: str(field.title) for name, field in OwnerSettings.model_fields.items()}

# What the starter file shows in place of people's words. Left as it is, such a text says nothing.
SAMPLES = {
    "response": "Why this finding is acceptable, or what will be done about it.",
    "comment": "What a reader should know about this section's answer.",
    "name": "Who validated the model.",
    "opinion": "Whether the model may be used, and for what.",
    "condition": "Something that must hold while the model is in use.",
    "message": "What the validator found, and what must be done.",
    "owner": "Who must do it.",
    "attests": "What this signature stands for.",
}
_HINTS = [field.description for field in OwnerSettings.model_fields.values() if field.description]


def is_placeholder(text: str) -> bool:
    return placeholders.is_placeholder(text, [*SAMPLES.values(), *_HINTS])


def _due(given: Any) -> Any:
    """A date in ISO form, or else the words as they are, such as "before the next release"."""
    if isinstance(given, datetime.date):
        return given.isoformat()[:10]
    if not isinstance(given, str):
        raise ValueError("it takes a date such as 2027-03-31, or words in quotes")
    for form in _DATE_FORMS:
        with suppress(ValueError):
            return datetime.datetime.strptime(given.strip(), form).date().isoformat()
    if re.fullmatch(r"\d{4}([-/])\d\d?\1\d\d?", given.strip()):
        raise ValueError(f"there is no such day as {given.strip()}")
    return given


Said = Annotated[str, AfterValidator(lambda text: "" if is_placeholder(text) else text.strip())]


class ValidatorFindingSettings(Settings):
    level: Annotated[Level, BeforeValidator(lambda name: str(name).lower())]
    message: Said
    owner: Said = ""  # who must put it right
    due: Annotated[Said, BeforeValidator(_due)] = ""
    closed: bool = False


class ValidatorSettings(Settings):
    """What the independent validator concludes."""

    name: Said = ""
    opinion: Said = ""
    conditions: Annotated[tuple[Said, ...], AfterValidator(lambda texts: tuple(filter(None, texts)))] = ()
    findings: tuple[ValidatorFindingSettings, ...] = ()

    @field_validator("conditions", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @field_validator("findings", mode="before")
    @classmethod
    def _without_the_sample(cls, given: Any) -> Any:
        """One that says only "TBD" stays, as someone has set its level."""
        if not isinstance(given, list | tuple):
            return given
        return [one for one in given if not (isinstance(one, Mapping) and one.get("message") == SAMPLES["message"])]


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

    def with_use(self, **facts: Any) -> Self:
        """Facts that were given as arguments or flags override the file's."""
        for role in ("groups", "protected"):
            if facts.get(role) is not None:
                facts[role] = column_list(facts[role]) or None
        given = {name: fact for name, fact in facts.items() if fact is not None}
        return self.model_copy(update={"use": validated(Use, dict(self.use) | given, "the arguments")})


ConfigSource: TypeAlias = Config | Mapping[str, Any] | str | PathLike[str] | None
Checked = TypeVar("Checked", bound=BaseModel)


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
        settings = _merged(settings, _parsed(override))
    where = f"the configuration {path}" if path else "the configuration"
    return _with_files_checked(validated(Config, settings, where))


class _Written(float):
    """A number that remembers its digits, so that `version = 1.10` does not become the text "1.1"."""

    digits: str

    def __new__(cls, digits: str) -> Self:
        number = super().__new__(cls, digits)
        number.digits = str(digits)
        return number

    def __str__(self) -> str:
        return self.digits


def read_toml(path: Path, kind: str) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"), parse_float=_Written)
    except OSError as error:
        raise InputError(f"Cannot read the {kind} {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"The {kind} {path} is not TOML saved as UTF-8: {error}.") from error


def _parsed(override: str) -> dict[str, Any]:
    """A value that is not TOML is text, so that the shell needs no second pair of quotes."""
    key, equals, value = override.partition("=")
    for line in (override, f"{key}={json.dumps(value, ensure_ascii=False)}") if equals else ():
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(line, parse_float=_Written)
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
    if fault in ("tuple_type", "list_type"):
        return f"{key} is not valid: it takes a list, written in square brackets."
    if fault not in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{key} is not valid: {message.removeprefix('Value error, ').rstrip('.')}."
    keys = _keys_in(kind)
    for step in place[:-1]:
        keys = _keys_in(keys.get(str(step))) or keys
    return f"there is no option {key!r}. {suggest(place[-1], keys)}"


def _keys_in(annotation: Any) -> dict[str, Any]:
    """The keys, with their types, of the table that the annotation is or holds."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return {field.alias or name: field.annotation for name, field in annotation.model_fields.items()}
    if is_dataclass(annotation):
        return get_type_hints(annotation)
    return next(filter(None, map(_keys_in, get_args(annotation))), {})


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
        if fault := _fault_in(key, path):
            raise InputError(f"In the configuration, report.{key} names {path}, which {fault}.")
    return config.model_copy(update={"report": config.report.model_copy(update=paths)})


def _fault_in(key: str, path: Path) -> str | None:
    try:
        if not path.exists():
            return "does not exist"
        if key == "templates":
            return None if path.is_dir() else "is not a folder"
        content = path.read_bytes()
        if key == "logo":
            return None if mimetypes.guess_type(path)[0] in _LOGOS else "is not a PNG, JPEG or SVG file"
        if key == "word_template":
            return None if zipfile.is_zipfile(path) else "is not a .docx or .dotx file"
        content.decode()
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    except UnicodeDecodeError:
        return "is not saved as UTF-8"
    return None
