"""The files that a plugin's options name: where they lie, what a report calls them, and their fingerprints."""

import hashlib
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel

from reportgen.errors import InputError, local_path


class UnusableFile(InputError):
    """An option names a file that is not there, or cannot be read."""

    def __init__(self, plugin: str, place: str, fault: str) -> None:
        super().__init__(f"In the plugin {plugin!r}, {place} {fault}.")
        self.plugin, self.option = plugin, option_at(place)


def option_at(place: str) -> str:
    """The option that holds a place such as `extra[0]` or `rules.main`."""
    return re.split(r"[.\[]", place)[0]


@dataclass(frozen=True)
class OptionFile:
    path: Path  # absolute, and so never in a report
    sha256: str


class _FiledText(str):
    """Text from a configuration file. Whether it is a path is known only once its plugin is imported."""

    folder: Path


def written_in(folder: Path, settings: Any) -> Any:
    """The same settings, but any that turns out to be a path counts from this folder."""
    if isinstance(settings, Mapping):
        return {key: written_in(folder, value) for key, value in settings.items()}
    if isinstance(settings, list):
        return [written_in(folder, value) for value in settings]
    if not isinstance(settings, str):
        return settings
    text = _FiledText(settings)
    text.folder = folder.absolute()
    return text


def files_named_in(settings: Any) -> list[Path]:
    """Each text that is the path of a file. A plugin that does not run cannot be asked which of them it reads."""
    if isinstance(settings, Mapping | list | tuple):
        values = settings.values() if isinstance(settings, Mapping) else settings
        return [path for value in values for path in files_named_in(value)]
    if not isinstance(settings, str | PathLike):
        return []
    with suppress(OSError, RuntimeError):  # text that is too long for a path, or starts with ~ and names no user
        path = Path(settings.folder if isinstance(settings, _FiledText) else "", Path(settings).expanduser())
        return [path.absolute()] if path.is_file() else []
    return []


class Locator:
    """Finds the files of one plugin, and remembers how the configuration spelt them."""

    def __init__(self, plugin: str) -> None:
        self._plugin = plugin
        self._spellings: dict[Path, str] = {}

    def located(self, key: str, hint: Any, value: Any) -> Any:
        """With a `Path` to a file that exists, wherever the hint wants one. A wrong type is left for validation."""
        kinds = _alternatives(hint)
        if isinstance(value, str | PathLike):
            is_keyword = any(get_origin(kind) is Literal and value in get_args(kind) for kind in kinds)
            return self._found(key, value) if Path in kinds and not is_keyword else value
        for kind in kinds:
            if isinstance(value, dict) and (hints := _hints_by_key(kind, value)):
                items = {name: self.located(f"{key}.{name}", hints.get(name), item) for name, item in value.items()}
                return value if all(items[name] is item for name, item in value.items()) else items
            if isinstance(value, list | tuple | set | frozenset) and (places := _hints_by_place(kind, len(value))):
                pairs = list(zip(places, value, strict=True))
                found = [self.located(f"{key}[{place}]", *pair) for place, pair in enumerate(pairs)]
                return value if all(new is old for new, old in zip(found, value, strict=True)) else found
        return value

    def recorded(self, options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, OptionFile]]:
        """The options with each path as a report spells it, and the files by their places among the options."""
        files = {}

        def record(key: str, path: Path) -> str:
            try:
                files[key] = OptionFile(path.absolute(), _sha256(path))
            except OSError as error:
                raise self._unusable(key, path, error) from error
            return self._spellings.get(path, path.absolute().name)

        return {name: _with_paths(record, name, value) for name, value in options.items()}, files

    def _found(self, key: str, given: str | PathLike[str]) -> Path:
        if given == "":  # which `Path` takes for the whole folder
            raise UnusableFile(self._plugin, key, "is empty. Give the path of a file")
        path = local_path(given)
        if isinstance(given, _FiledText) and not path.is_absolute():
            spelling, path = path.as_posix(), given.folder / path
            self._spellings[path] = spelling
        try:
            path.stat()
        except OSError as error:
            raise self._unusable(key, path, error) from error
        return given if isinstance(given, Path) and given == path else path

    def _unusable(self, key: str, path: Path, error: OSError) -> UnusableFile:
        fault = "does not exist" if isinstance(error, FileNotFoundError) else f"cannot be read: {error.strerror}"
        return UnusableFile(self._plugin, key, f"names {path}, which {fault}")


def holds_paths(option: Any) -> bool:
    return _with_paths(lambda key, path: key, "", option) is not option


def _alternatives(hint: Any) -> list[Any]:
    if get_origin(hint) is Annotated:
        return _alternatives(get_args(hint)[0])
    if get_origin(hint) in (Union, UnionType):
        return [kind for member in get_args(hint) for kind in _alternatives(member)]
    return [hint]


def _hints_by_key(kind: Any, table: Mapping[Any, Any]) -> Mapping[Any, Any]:
    if isinstance(origin := get_origin(kind), type):
        return dict.fromkeys(table, get_args(kind)[-1]) if issubclass(origin, Mapping) and get_args(kind) else {}
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return {field.alias or name: field.annotation for name, field in kind.model_fields.items()}
    return get_type_hints(kind) if is_dataclass(kind) else {}


def _hints_by_place(kind: Any, length: int) -> list[Any]:
    members = [member for member in get_args(kind) if member is not ...]
    if get_origin(kind) is tuple and len(members) == length:
        return members
    return members * length if len(members) == 1 else []


def _with_paths(change: Callable[[str, Path], str], key: str, value: Any) -> Any:
    """A value that holds no path is returned itself. Any other is rebuilt of lists and dicts."""
    if isinstance(value, Path):
        return change(key, value)
    if isinstance(value, list | tuple | set | frozenset):
        items = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        changed = [_with_paths(change, f"{key}[{place}]", item) for place, item in enumerate(items)]
        return value if all(new is old for new, old in zip(changed, items, strict=True)) else changed
    if is_dataclass(value) and not isinstance(value, type):
        members = {field.name: getattr(value, field.name) for field in fields(value)}
    else:
        members = dict(value) if isinstance(value, Mapping | BaseModel) else {}
    table = {name: _with_paths(change, f"{key}.{name}", item) for name, item in members.items()}
    return value if all(table[name] is item for name, item in members.items()) else table


def _sha256(path: Path) -> str:
    """Of a file's bytes, as sha256sum gives it. Of a folder: of the names and fingerprints of the files in it."""
    if path.is_dir():
        inside = sorted(file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
        listing = "".join(f"{_sha256(path / name)}  {name}\n" for name in inside)
        return hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()
    if path.exists() and not path.is_file():  # reading a pipe would leave nothing for the plugin
        raise OSError(0, "it is not an ordinary file")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
