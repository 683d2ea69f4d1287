"""A plugin's options: its annotated fields, checked in one way wherever their values come from."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, create_model

from reportgen import words
from reportgen.host.option_files import Locator
from reportgen.host.plugin import Plugin, option_fields
from reportgen.host.settings import Settings, validated

_TYPES_IN_WORDS: dict[Any, str] = {
    Path: "the path of a file",
    str: "text",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    **dict.fromkeys([list, tuple, set], "a list"),
    **dict.fromkeys([dict, Mapping], "a table"),
}


class LackingOption(Exception):
    """Options that have no default were not set. The message lists their keys."""


def values_of(plugin: Plugin) -> dict[str, Any]:
    return {field.name: getattr(plugin, field.name) for field in option_fields(type(plugin))}


def is_required(field: dataclasses.Field[Any]) -> bool:
    return field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING


def default_of(field: dataclasses.Field[Any]) -> Any:
    return field.default if field.default_factory is dataclasses.MISSING else field.default_factory()


def wanted_by(kind: type[Plugin], option: str) -> str:
    """What an option takes, for someone who writes TOML."""
    try:
        return _in_words(get_type_hints(kind)[option])
    except NameError:  # a name that is imported only for type checkers
        return "a value of its own type"


def _in_words(hint: Any) -> str:
    origin, members = get_origin(hint), [member for member in get_args(hint) if member not in (..., NoneType)]
    if origin is Literal:
        return " or ".join(json.dumps(member, default=str, ensure_ascii=False) for member in members)
    if origin in (Union, UnionType):
        return " or ".join(map(_in_words, members))
    if origin in (list, tuple, set, frozenset, Sequence) and len(members) == 1:
        return f"a list, each item {_in_words(members[0])}"
    if dataclasses.is_dataclass(hint) or (isinstance(hint, type) and issubclass(hint, BaseModel)):
        return "a table"
    return _TYPES_IN_WORDS.get(origin or hint, f"a value of type {getattr(hint, '__name__', hint)}")


def configured(
    name: str, kind: type[Plugin], plugin: Plugin | None, settings: Mapping[str, Any], locator: Locator
) -> Plugin:
    """An instance with `settings` laid over the options of `plugin`. One that needs no change is returned itself."""
    fields = option_fields(kind)
    own = {} if plugin is None else values_of(plugin)
    defaults = {field.name: field.default for field in fields}
    given = {key: value for key, value in own.items() if value is not defaults[key]} | dict(settings)
    checked = _checked(name, kind, given, locator) if given else {}
    changed = {key: value for key, value in checked.items() if key in settings or not _is_same(value, own[key])}
    if plugin is not None and not changed:
        return plugin
    options = own | changed
    if lacking := [field.name for field in fields if is_required(field) and field.name not in options]:
        raise LackingOption(words.listed((f"plugins.{name}.{key}" for key in lacking), len(lacking)))
    return kind(**options)


def _checked(name: str, kind: type[Plugin], given: Mapping[str, Any], locator: Locator) -> dict[str, Any]:
    hints = get_type_hints(kind, include_extras=True)
    given = {key: locator.located(key, hints.get(key), value) for key, value in given.items()}
    # Under aliases, an option may have a name that pydantic keeps for itself, such as `schema` or `copy`.
    fields: dict[str, Any] = {
        f"option_{field.name}": (hints[field.name], Field(None, alias=field.name)) for field in option_fields(kind)
    }
    config = Settings.model_config | ConfigDict(arbitrary_types_allowed=True)
    options = validated(create_model("Options", __config__=config, **fields), given, f"the plugin {name!r}")
    return {key: getattr(options, f"option_{key}") for key in given}


def _is_same(checked: Any, given: Any) -> bool:
    """Checking copies a container or a path even when it finds nothing to convert."""
    is_copy = type(checked) is type(given) and isinstance(given, list | tuple | dict | set | Path) and checked == given
    return checked is given or is_copy
