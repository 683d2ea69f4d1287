"""Finds the installed plugins, and settles which run, in what order and with what options."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import EntryPoint, entry_points
from types import EllipsisType
from typing import Any, TypeAlias

from reportgen.document.record import ReportKind
from reportgen.errors import InputError, suggest
from reportgen.host.config import Config
from reportgen.host.options import configured, values_of
from reportgen.host.plugin import PROJECT, SECTION_HOOKS, Plugin, option_fields

# In a list of plugins, `...` stands for every installed one that the list does not name.
Choice: TypeAlias = str | Plugin | type[Plugin] | EllipsisType


@dataclass(frozen=True)
class Entry:
    """A plugin by name: its class or a ready instance, or else the error that kept it from loading."""

    name: str
    origin: str
    version: str = ""
    kind: type[Plugin] | None = None
    plugin: Plugin | None = None
    error: BaseException | None = None

    @property
    def title(self) -> str:
        return self.kind.title if self.kind and self.kind.title else re.sub("[_-]", " ", self.name).capitalize()

    @property
    def report_kinds(self) -> list[ReportKind]:
        """Those to which it adds a section."""
        return [report_kind for report_kind, hook in SECTION_HOOKS.items() if hasattr(self.kind, hook)]

    def serves(self, report_kind: ReportKind | None) -> bool:
        """One with no section, such as a house style, serves every kind. So does one that failed to load."""
        return report_kind is None or report_kind in self.report_kinds or not self.report_kinds

    def is_beside(self, other: "Entry") -> bool:
        """Whether the two may share a name, as no kind of report has both."""
        return bool(self.report_kinds and other.report_kinds) and not {*self.report_kinds} & {*other.report_kinds}

    @property
    def options(self) -> dict[str, Any]:
        """As a report records them. A table may hold people's rows, so only its shape is told."""
        return {
            name: f"a table of {value.shape[0]:,} rows" if len(getattr(value, "shape", ())) > 1 else value
            for name, value in ({} if self.plugin is None else values_of(self.plugin)).items()
        }


def installed() -> list[Entry]:
    """Every entry point, in the default order. One that is broken does not stop the others."""
    return _loaded(entry_points(group=PROJECT))


def select(
    choices: Iterable[Choice] | Choice | None, config: Config, report_kind: ReportKind | None = "review"
) -> list[Entry]:
    """The plugins to run in that kind of report, or in any, each an instance with its options set.

    One that is switched off, or left out of a list, is not imported.
    """
    points = list(entry_points(group=PROJECT))
    if choices is None:
        choices = _listed_in(config, points, report_kind)
    wanted = choices if isinstance(choices, Iterable) and not isinstance(choices, str) else [choices]
    listed = [None if _means_the_rest(choice) else _suited(choice, points, report_kind) for choice in wanted]
    named = [entry for entries in listed for entry in entries or ()]
    disabled = _disabled(config, {point.name for point in points} | {entry.name for entry in named})

    if unsuited := [entry for entry in named if not entry.serves(report_kind)]:
        raise InputError(
            f"The plugin {unsuited[0].name!r} is for a {' or a '.join(unsuited[0].report_kinds)} report, "
            f"and this is a {report_kind} report. Leave it out."
        )
    if listed.count(None) > 1:
        raise InputError("'...' stands for all the other plugins, so it can be listed only once.")
    others = _loaded(point for point in points if point.name not in disabled) if None in listed else []
    rest = [entry for entry in others if not any(_takes_place_of(entry, chosen) for chosen in named)]
    chosen = [entry for entries in listed for entry in (rest if entries is None else entries)]
    chosen = [entry for entry in chosen if entry.name not in disabled and entry.serves(report_kind)]
    _refuse_twins(chosen)
    return [_configured(entry, config, points) for entry in chosen]


def switched_off(config: Config, report_kind: ReportKind) -> list[str]:
    """Less the built-in plugins of other kinds of report. Anyone else's cannot be asked without importing it."""
    names = [name for name, settings in config.plugins.items() if settings.get("enabled") is False]
    points = [point for point in entry_points(group=PROJECT) if point.name in names] if names else []
    built_in = _loaded(point for point in points if point.dist and point.dist.name == PROJECT)
    unsuited = {entry.name for entry in built_in if not entry.serves(report_kind)} - _shared_names(points)
    return [name for name in names if name not in unsuited]


def _listed_in(config: Config, points: Sequence[EntryPoint], report_kind: ReportKind | None) -> list[Choice]:
    """One file serves all kinds of report. If it lists only other kinds' sections, this kind has its usual ones."""
    if (names := config.report.sections) is None:
        return [...]
    entries = _loaded(point for point in points if point.name in names)
    unsuited = {entry.name for entry in entries} - {entry.name for entry in entries if entry.serves(report_kind)}
    telling = [entry for entry in entries if entry.name not in _shared_names(points)]
    is_addressed = "..." in names or not unsuited or any(report_kind in entry.report_kinds for entry in telling)
    kept: list[Choice] = [name for name in names if name not in unsuited]
    return kept if is_addressed else [*kept, ...]


def _shared_names(points: Sequence[EntryPoint]) -> set[str]:
    return {name for name, count in Counter(point.name for point in points).items() if count > 1}


def _suited(choice: Any, points: Sequence[EntryPoint], report_kind: ReportKind | None) -> list[Entry]:
    """Of plugins that share a name, those for this kind of report, if there are any."""
    entries = _entries_for(choice, points)
    return [entry for entry in entries if entry.serves(report_kind)] or entries


def _loaded(points: Iterable[EntryPoint]) -> list[Entry]:
    return sorted(map(_load, points), key=lambda entry: ((entry.kind or Plugin).position, entry.name, entry.origin))


def _load(point: EntryPoint) -> Entry:
    entry = Entry(point.name, point.dist.name if point.dist else point.module, point.dist.version if point.dist else "")
    try:
        kind = point.load()
        if not (isinstance(kind, type) and issubclass(kind, Plugin)):
            raise TypeError(f"{point.value} is not a subclass of reportgen.Plugin")
    except (Exception, SystemExit) as error:
        return replace(entry, error=error)
    return replace(entry, kind=kind)


def _means_the_rest(choice: object) -> bool:
    return choice is ... or (isinstance(choice, str) and choice == "...")


def _entries_for(choice: Any, points: Sequence[EntryPoint]) -> list[Entry]:
    if isinstance(choice, str):
        if entries := _loaded(point for point in points if point.name == choice):
            return entries
        raise InputError(f"There is no plugin {choice!r}. {suggest(choice, sorted(point.name for point in points))}")
    kind, plugin = (choice, None) if isinstance(choice, type) else (type(choice), choice)
    if not issubclass(kind, Plugin):
        raise InputError(f"plugins takes names and instances of reportgen.Plugin, not {kind.__name__}.")
    package = kind.__module__.partition(".")[0]
    nearby = _loaded(point for point in points if point.value.partition(":")[0].partition(".")[0].strip() == package)
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", kind.__name__).lower()
    entry = next((entry for entry in nearby if entry.kind is kind), Entry(name, kind.__module__, kind=kind))
    return [replace(entry, plugin=plugin)]


def _takes_place_of(entry: Entry, listed: Entry) -> bool:
    """Listing a plugin replaces its own installed entry, or a broken one. Any other of that name is a twin."""
    return entry.name == listed.name and entry.kind in (None, listed.kind)


def _disabled(config: Config, known: set[str]) -> set[str]:
    for name, settings in config.plugins.items():
        if name not in known:
            raise InputError(f"There is no plugin {name!r} to set or switch off. {suggest(name, sorted(known))}")
        if not isinstance(enabled := settings.get("enabled", True), bool):
            raise InputError(f"In the plugin {name!r}, enabled is true or false, not {enabled!r}.")
    return {name for name, settings in config.plugins.items() if not settings.get("enabled", True)}


def _refuse_twins(entries: list[Entry]) -> None:
    seen: dict[str, Entry] = {}
    for entry in entries:
        if (first := seen.get(entry.name)) is None or first.is_beside(entry):
            seen[entry.name] = entry
        elif (first.kind, first.origin) == (entry.kind, entry.origin):
            raise InputError(f"The plugin {entry.name!r} is listed twice. List it once.")
        else:
            both = [f"{e.kind.__name__ if e.kind else e.name} from {e.origin}" for e in (first, entry)]
            raise InputError(f"Two plugins are named {entry.name!r}: {both[0]} and {both[1]}. Remove or rename one.")


def _configured(entry: Entry, config: Config, points: Sequence[EntryPoint]) -> Entry:
    """Plugins that share a name share its table, and each takes its own options from it."""
    if entry.kind is None:
        return entry
    settings = {key: value for key, value in config.plugins.get(entry.name, {}).items() if key != "enabled"}
    namesakes = _loaded(point for point in points if point.name == entry.name) if settings else []
    theirs = {field.name for one in namesakes if one.kind and one.is_beside(entry) for field in option_fields(one.kind)}
    theirs -= {field.name for field in option_fields(entry.kind)}
    settings = {key: value for key, value in settings.items() if key not in theirs}
    try:
        return replace(entry, plugin=configured(entry.name, entry.kind, entry.plugin, settings))
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        return replace(entry, error=error)
