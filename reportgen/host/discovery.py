"""Finds the installed plugins, and settles which run, in what order and with what options."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import EllipsisType
from typing import Any, TypeAlias

from reportgen.document.findings import Finding
from reportgen.document.plain import plain
from reportgen.document.record import ReportKind
from reportgen.errors import InputError, Skip, suggest
from reportgen.host.config import Config
from reportgen.host.option_files import Locator, OptionFile, UnusableFile
from reportgen.host.options import LackingOption, configured, values_of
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
    options: Mapping[str, Any] = field(default_factory=dict)  # as a report records them, before the plugin has run
    files: Mapping[str, OptionFile] = field(default_factory=dict)  # by their places among the options
    findings: Sequence[Finding] = ()  # the host's, on how it is set, to go in its section

    @property
    def title(self) -> str:
        return self.kind.title if self.kind and self.kind.title else re.sub("[_-]", " ", self.name).capitalize()

    @property
    def report_kinds(self) -> list[ReportKind]:
        """Those to which it adds a section."""
        return [report_kind for report_kind, hook in SECTION_HOOKS.items() if hasattr(self.kind, hook)]

    @property
    def concludes(self) -> bool:
        return hasattr(self.kind, "conclude")

    @property
    def adds_metrics(self) -> bool:
        return hasattr(getattr(self.kind, "metrics", None), f"{PROJECT}_impl")  # an option may have that name

    def serves(self, report_kind: ReportKind | None) -> bool:
        """One that concludes or adds metrics serves every kind. So does one with no section, or that failed to load."""
        serves_all = not self.report_kinds or self.concludes or self.adds_metrics
        return serves_all or report_kind is None or report_kind in self.report_kinds

    def is_beside(self, other: "Entry") -> bool:
        """Whether the two may share a name, as no kind of report has both."""
        return not any(self.serves(report_kind) and other.serves(report_kind) for report_kind in SECTION_HOOKS)


def files_of(entries: Iterable[Entry], config: Config) -> list[Path]:
    """Those that the plugins' options and the configuration name, which no output may overwrite."""
    return [*(file.path for entry in entries for file in entry.files.values()), *config.named_files()]


def installed(names: Collection[str] | None = None) -> list[Entry]:
    """Every entry point, or those of these names, in the default order. One that is broken does not stop the others."""
    return _loaded(point for point in entry_points(group=PROJECT) if names is None or point.name in names)


def select(
    choices: Iterable[Choice] | Choice | None,
    config: Config,
    report_kind: ReportKind | None = "review",
    *,
    also_known: Iterable[str] = (),
) -> list[Entry]:
    """The plugins to run in that kind of report, or in any, each an instance with its options set.

    One that is switched off, or left out of a list, is not imported. Those `also_known` may be set or switched off
    though they are not installed.
    """
    points = list(entry_points(group=PROJECT))
    if choices is None:
        choices = _listed_in(config, points, report_kind)
    wanted = choices if isinstance(choices, Iterable) and not isinstance(choices, str) else [choices]
    listed = [None if _means_the_rest(choice) else _suited(choice, points, report_kind) for choice in wanted]
    named = [entry for entries in listed for entry in entries or ()]
    known = {point.name for point in points} | {entry.name for entry in named}
    disabled = _disabled(config, known | {*also_known})
    if unknown := [name for name in config.comments if name not in known]:
        raise InputError(f"There is no section {unknown[0]!r} to comment on. {suggest(unknown[0], sorted(known))}")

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
    return [_configured(entry, config, points, any(entry is one for one in named)) for entry in chosen]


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


def _configured(entry: Entry, config: Config, points: Sequence[EntryPoint], is_named: bool) -> Entry:
    """Plugins that share a name share its table, and each takes its own options from it.

    One that cannot run as it is set is bad input if it was asked for, by name or by a table. Otherwise it is skipped.
    """
    if entry.kind is None:
        return entry
    settings = config.plugin_options(entry.name)
    namesakes = _loaded(point for point in points if point.name == entry.name) if settings else []
    theirs = {key.name for one in namesakes if one.kind and one.is_beside(entry) for key in option_fields(one.kind)}
    theirs -= {key.name for key in option_fields(entry.kind)}
    is_for_namesake = bool(settings) and theirs.issuperset(settings)
    is_asked_for = is_named or (entry.name in config.plugins and not is_for_namesake)
    settings = {key: value for key, value in settings.items() if key not in theirs}
    locator = Locator(entry.name)
    try:
        plugin = configured(entry.name, entry.kind, entry.plugin, settings, locator)
        options, files = locator.recorded({name: _without_rows(value) for name, value in values_of(plugin).items()})
        return replace(entry, plugin=plugin, options=plain(options), files=files)
    except LackingOption as keys:
        if is_asked_for:
            raise InputError(
                f"The plugin {entry.name!r} needs a value for {keys}. Give it in the configuration or with --set, "
                "or switch the plugin off."
            ) from None
        return replace(entry, error=Skip(f"It needs a value for {keys}."))
    except UnusableFile:
        if is_asked_for:
            raise
        return replace(entry, error=Skip(f"The file that it reads by default is not there. Set plugins.{entry.name}."))
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        return replace(entry, error=error)


def _without_rows(option: Any) -> Any:
    """A table may hold people's rows, so a report tells only its shape."""
    return f"a table of {option.shape[0]:,} rows" if len(getattr(option, "shape", ())) > 1 else option
