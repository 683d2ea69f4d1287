"""A table of settings, and how a fault in one is told to its writer."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any, TypeVar, get_args, get_type_hints

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
)

from reportgen.errors import InputError, suggest

Checked = TypeVar("Checked", bound=BaseModel)


class Settings(BaseModel):
    """A table of the configuration. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)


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
