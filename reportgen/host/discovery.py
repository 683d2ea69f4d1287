"""Finds the installed plugins, and settles which run, in what order and with what options."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from types import EllipsisType
from typing import Any, TypeAlias, get_type_hints

from pydantic import ConfigDict, create_model

from reportgen.errors import InputError, suggest
from reportgen.host.config import Config, Settings, validated
from reportgen.host.plugin import PROJECT, Plugin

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
        return self.kind.title if self.kind and self.kind.title else self.name.replace("_", " ").capitalize()

    @property
    def options(self) -> dict[str, Any]:
        return {field.name: getattr(self.plugin, field.name) for field in option_fields(self.kind) if self.plugin}


def option_fields(kind: Any) -> tuple[dataclasses.Field[Any], ...]:
    return tuple(field for field in dataclasses.fields(kind) if field.init) if dataclasses.is_dataclass(kind) else ()


def installed() -> list[Entry]:
    """Every entry point, in the default order. One that is broken does not stop the others."""
    entries = [_load(point) for point in entry_points(group=PROJECT)]
    return sorted(entries, key=lambda entry: ((entry.kind or Plugin).position, entry.name))


def select(choices: Iterable[Choice] | None, config: Config) -> list[Entry]:
    """The plugins to run, each an instance with its options set."""
    available = installed()
    if choices is None:
        choices = [...] if config.report.sections is None else config.report.sections
    wanted = [choices] if isinstance(choices, str | Plugin | type) else list(choices)
    listed = [None if choice in (..., "...") else _entries_for(choice, available) for choice in wanted]
    named = {entry.name for entries in listed for entry in entries or ()}
    kinds = {entry.kind for entries in listed for entry in entries or () if entry.kind}
    # Listing a plugin replaces its own installed entry; another plugin of that name stays, and is reported as a twin.
    rest = [entry for entry in available if entry.name not in named or (entry.kind and entry.kind not in kinds)]
    chosen = [entry for entries in listed for entry in (rest if entries is None else entries)]

    known = named | {entry.name for entry in available}
    for name in config.plugins.keys() - known:
        raise InputError(
            f"The configuration has options for {name!r}, but no such plugin. {suggest(name, sorted(known))}"
        )
    chosen = [entry for entry in chosen if _is_enabled(entry.name, config)]
    _refuse_twins(chosen)
    return [_configured(entry, config.plugins.get(entry.name, {})) for entry in chosen]


def _load(point: EntryPoint) -> Entry:
    entry = Entry(point.name, point.dist.name if point.dist else point.module, point.dist.version if point.dist else "")
    try:
        kind = point.load()
        if not (isinstance(kind, type) and issubclass(kind, Plugin)):
            raise TypeError(f"{point.value} is not a subclass of reportgen.Plugin")
    except (Exception, SystemExit) as error:
        return dataclasses.replace(entry, error=error)
    return dataclasses.replace(entry, kind=kind)


def _entries_for(choice: Any, available: list[Entry]) -> list[Entry]:
    if isinstance(choice, str):
        if entries := [entry for entry in available if entry.name == choice]:
            return entries
        raise InputError(f"There is no plugin {choice!r}. {suggest(choice, [entry.name for entry in available])}")
    kind, plugin = (choice, None) if isinstance(choice, type) else (type(choice), choice)
    if not issubclass(kind, Plugin):
        raise InputError(f"plugins takes names and instances of reportgen.Plugin, not a {kind.__name__}.")
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", kind.__name__).lower()
    entry = next((entry for entry in available if entry.kind is kind), Entry(name, kind.__module__, kind=kind))
    return [dataclasses.replace(entry, plugin=plugin)]


def _is_enabled(name: str, config: Config) -> bool:
    enabled = config.plugins.get(name, {}).get("enabled", True)
    if not isinstance(enabled, bool):
        raise InputError(f"In the options of the plugin {name!r}, enabled is true or false, not {enabled!r}.")
    return enabled


def _refuse_twins(entries: list[Entry]) -> None:
    seen: dict[str, Entry] = {}
    for entry in entries:
        if entry.name in seen:
            both = [f"{e.kind.__qualname__ if e.kind else e.name} from {e.origin}" for e in (seen[entry.name], entry)]
            raise InputError(f"Two plugins are named {entry.name!r}: {both[0]} and {both[1]}. Remove or rename one.")
        seen[entry.name] = entry


def _configured(entry: Entry, settings: Mapping[str, Any]) -> Entry:
    """Options in the configuration are laid over the instance's own."""
    if entry.kind is None:
        return entry
    given = entry.options | {key: value for key, value in settings.items() if key != "enabled"}
    try:
        return dataclasses.replace(entry, plugin=entry.kind(**(_checked(entry, given) if given else {})))
    except InputError:
        raise
    except Exception as error:
        return dataclasses.replace(entry, error=error)


def _checked(entry: Entry, given: Mapping[str, Any]) -> dict[str, Any]:
    hints = get_type_hints(entry.kind, include_extras=True)
    fields: dict[str, Any] = {field.name: (hints[field.name], None) for field in option_fields(entry.kind)}
    model = create_model(
        "Options", __config__=Settings.model_config | ConfigDict(arbitrary_types_allowed=True), **fields
    )
    options = validated(model, given, f"the options of the plugin {entry.name!r}")
    return {key: getattr(options, key) for key in given}
