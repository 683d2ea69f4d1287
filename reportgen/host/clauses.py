"""Clause maps: data files that say what a regulation asks for, and which part of a report would answer it."""

import datetime
from pathlib import Path
from typing import Self, get_args

from pydantic import Field, model_validator

from reportgen.document.conditions import GIVEN, OF_VALIDATOR
from reportgen.document.record import ReportKind
from reportgen.errors import InputError, local_path, suggest
from reportgen.host.config import Config
from reportgen.host.settings import Settings, validated
from reportgen.host.statements import OWNER_HEADINGS
from reportgen.host.toml import read_toml

_SHIPPED = Path(__file__).with_name("clause_maps")


class Clause(Settings):
    """It is answered only when everything that it lists is there."""

    reference: str
    asks: str
    computed: tuple[str, ...] = ()  # a section, `section/block` for one of its tables or figures, or a fixed part
    given: tuple[str, ...] = ()
    owner: tuple[str, ...] = ()
    validator: tuple[str, ...] = ()
    when: tuple[str, ...] = ()  # conditions, as for `given`, without which it is left out
    reports: tuple[ReportKind, ...] = ()  # the kinds that list it, if not the map's

    @model_validator(mode="after")
    def _names_what_exists(self) -> Self:
        if not (self.computed or self.owner or self.validator):
            raise ValueError("it must list what answers it, under computed, owner or validator")
        for key, known in (("given", GIVEN), ("when", GIVEN), ("owner", OWNER_HEADINGS), ("validator", OF_VALIDATOR)):
            if unknown := [name for name in getattr(self, key) if name not in known]:
                raise ValueError(f"{key} cannot list {unknown[0]!r}. {suggest(unknown[0], known)}")
        return self


class ClauseMap(Settings):
    title: str
    edition: str
    date: datetime.date
    reports: tuple[ReportKind, ...] = get_args(ReportKind)
    clauses: tuple[Clause, ...] = Field(min_length=1)


def shipped_maps() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_SHIPPED.glob("*.toml"))}


def load_maps(config: Config) -> list[ClauseMap]:
    maps, shipped = [], shipped_maps()
    for name in dict.fromkeys(config.report.clauses):
        if name not in shipped and not name.endswith(".toml"):
            raise InputError(
                f"report.clauses names {name!r}, which is no clause map or .toml file. {suggest(name, shipped)}"
            )
        path = shipped.get(name) or local_path(name)
        maps.append(validated(ClauseMap, read_toml(path, "clause map"), f"the clause map {path}"))
    return maps
