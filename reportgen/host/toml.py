"""Reads TOML, from a file or from a `dotted.key=value` on the command line."""

import json
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from reportgen.errors import InputError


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


def overridden(settings: dict[str, Any], override: str) -> dict[str, Any]:
    return _merged(settings, _parsed(override))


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
