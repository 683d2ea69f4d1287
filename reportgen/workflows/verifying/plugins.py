"""Sets a report's plugins up as its record describes them, and finds the files that they read."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import EllipsisType
from typing import Any

from reportgen.document.plain import plain
from reportgen.document.record import ReportKind
from reportgen.errors import InputError, Skip
from reportgen.host.config import Config
from reportgen.host.discovery import Choice, Entry, select
from reportgen.host.option_files import Locator
from reportgen.host.provenance import plugin_record
from reportgen.workflows.monitoring.mismatch import MISMATCH
from reportgen.workflows.verifying.checks import Check, Json


@dataclass
class Restored:
    given: dict[str, Choice]  # by the caller, under their names
    entries: list[Entry] = field(default_factory=list)
    lacking: dict[str, str] = field(default_factory=dict)  # why each of the others cannot run as it did
    changed: set[str] = field(default_factory=set)  # those of them whose files are here, but not as they were
    files: list[Check] = field(default_factory=list)


def restore(record: Json, given: Sequence[Choice], config: Config, folders: Sequence[Path], *, load: bool) -> Restored:
    """`given` are plugins that are not installed. Files are sought where `config` says, and else in `folders`.

    Without `load`, only the files are checked, and no plugin is imported.
    """
    made, restored = record["provenance"], Restored(_by_name(given))
    for recorded in (*made["plugins"], *made["silent_plugins"]):
        name = recorded["name"]
        if record["kind"] == "monitoring" and (name, recorded["origin"]) == (MISMATCH.name, MISMATCH.origin):
            continue
        table = config.plugin_options(name)
        choice = restored.given.get(name, name)
        usual = None
        with suppress(InputError):
            usual = _entry(name, choice, table, record["kind"]) if load else None
        paths: dict[str, Path] = {}
        for place in recorded["files"]:
            check, path = _file(recorded, place, _candidates(recorded, place, table, usual, folders))
            restored.files.append(check)
            paths |= {place: path} if path else {}
            if check.status == "differs":
                restored.changed.add(name)
        if name in restored.changed:
            restored.lacking[name] = "a file that it read has changed"
        elif len(paths) < len(recorded["files"]):
            restored.lacking[name] = "the files that it read are not at hand"
        elif load:
            try:
                restored.entries.append(_as_recorded(recorded, choice, table, usual, paths, record["kind"]))
            except InputError as fault:
                restored.lacking[name] = str(fault)
    return restored


def _by_name(given: Sequence[Choice]) -> dict[str, Choice]:
    classes = [choice for choice in given if not isinstance(choice, str | EllipsisType)]
    return {select([choice], Config(), None)[0].name: choice for choice in classes}


def _entry(name: str, choice: Choice, table: Json, kind: ReportKind) -> Entry:
    return select([choice], Config(plugins={name: dict(table)} if table else {}), kind)[0]


def _as_recorded(
    recorded: Json, choice: Choice, table: Json, usual: Entry | None, paths: Mapping[str, Path], kind: ReportKind
) -> Entry:
    """An option that already reads as recorded is left alone, as the record may hold only a description of it."""
    name, then = recorded["name"], recorded["options"]
    if usual is None and not then:  # skipped for want of an option, which is no error unless it is asked for by name
        unasked = select([...], Config(), kind)
        if skipped := next((one for one in unasked if one.name == name and isinstance(one.error, Skip)), None):
            return skipped
    now = plain(plugin_record(usual)["options"]) if usual else {}
    located = _mapped(then, lambda place, value: paths.get(place, value))
    changed = {key: value for key, value in located.items() if key not in now or value != now[key]}
    try:
        entry = _entry(name, choice, {**table, **changed}, kind) if changed or not usual else usual
    except InputError as error:
        is_absent = str(error).startswith("There is no plugin")
        raise InputError("its plugin is not installed" if is_absent else "its options cannot be restored") from error
    if isinstance(choice, str) and entry.origin != recorded["origin"]:
        raise InputError(f"its plugin came from {recorded['origin']}, and this one is from {entry.origin}")
    found = plain(plugin_record(entry)["options"])
    if entry.plugin is None or any(
        value != dict(_leaves(found)).get(place) for place, value in _leaves(then) if place not in paths
    ):
        raise InputError("its plugin cannot be loaded" if entry.error else "its options cannot be restored")
    return entry


def _candidates(recorded: Json, place: str, table: Json, usual: Entry | None, folders: Sequence[Path]) -> list[Path]:
    """The user's word is final. The record may come from anyone, so it cannot lead out of a folder."""
    if isinstance(named := dict(_leaves(table)).get(place), str | Path):
        return [getattr(named, "folder", Path()) / named]
    spelling = Path(str(dict(_leaves(recorded["options"])).get(place, "")))
    inside = [] if spelling.anchor or ".." in spelling.parts else [spelling]
    names = [name for name in (*inside, Path(spelling.name)) if name.name not in ("", "..")]
    own = [usual.files[place].path] if usual and place in usual.files else []
    return [*(path for path in own if path.name == spelling.name), *(one / name for one in folders for name in names)]


def _file(recorded: Json, place: str, candidates: Sequence[Path]) -> tuple[Check, Path | None]:
    name = dict(_leaves(recorded["options"])).get(place)
    what = f"file {name} of the {recorded['name']} plugin"
    found = {}
    for path in candidates:
        with suppress(InputError):
            found[Locator(recorded["name"]).recorded({place: path})[1][place].sha256] = path
    if same := found.get(recorded["files"][place]):
        return Check("files", "same", f"The {what} has the recorded fingerprint.", f"the {what}"), same.absolute()
    if found:
        message = f"{next(iter(found.values()))} is not the {what} as it was read: its fingerprint differs."
        return Check("files", "differs", message, f"the {what}"), None
    message = f"The {what} was not found. Put it beside the report, or give the configuration that names it."
    return Check("files", "unchecked", message, f"the {what}"), None


def _mapped(value: Any, change: Callable[[str, Any], Any], place: str = "") -> Any:
    """`change` takes each plain value with its place, which is written as the record's `files` write it."""
    if isinstance(value, Mapping):
        return {key: _mapped(item, change, f"{place}.{key}" if place else key) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_mapped(item, change, f"{place}[{position}]") for position, item in enumerate(value)]
    return change(place, value)


def _leaves(options: Json) -> Iterator[tuple[str, Any]]:
    found: list[tuple[str, Any]] = []
    _mapped(options, lambda *leaf: found.append(leaf))
    return iter(found)
