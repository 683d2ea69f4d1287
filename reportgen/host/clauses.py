"""Clause maps: data files that say what a regulation asks for, and which part of a report would answer it."""

import datetime
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from reportgen.errors import InputError, suggest
from reportgen.host.config import OWNER_HEADINGS, Config, Settings, read_toml, validated

_SHIPPED = Path(__file__).with_name("clause_maps")

Record = Mapping[str, Any]

# What a clause can ask to have been given: its name in words, and the test for it.
_GIVEN: dict[str, tuple[str, Callable[[Record], object]]] = {
    "y": ("true outcomes", lambda record: record["provenance"]["has_y"]),
    "train": ("training rows", lambda record: record["provenance"]["training_rows"]),
    "time": ("a time column", lambda record: record["provenance"]["time"] is not None),
    "later": ("rows dated after the training rows", lambda record: record["provenance"]["after_training"]),
    "groups": ("group columns", lambda record: record["provenance"]["groups"]),
    "thresholds": ("the owner's thresholds", lambda record: record["thresholds"]),
    "directions": ("expected directions", lambda record: any("direction" in c for c in record["columns"].values())),
    "trees": ("a model whose trees can be read", lambda record: record["provenance"]["route"] == "trees"),
    "responses": (
        "a response to each critical finding and warning",
        lambda record: all(finding["response"] or finding["level"] == "note" for finding in record["findings"]),
    ),
}
# Parts that every report has, by their anchors.
_PARTS = ("findings", "methods", "provenance")


class Clause(Settings):
    """It is answered only when everything that it lists is there."""

    reference: str
    asks: str
    computed: tuple[str, ...] = ()  # a section, `section/block` for one of its tables or figures, or a fixed part
    given: tuple[str, ...] = ()
    owner: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _names_what_exists(self) -> Self:
        if not (self.computed or self.owner):
            raise ValueError("it must list what answers it, under computed or owner")
        for key, names, known in (("given", self.given, _GIVEN), ("owner", self.owner, OWNER_HEADINGS)):
            if unknown := [name for name in names if name not in known]:
                raise ValueError(f"{key} cannot list {unknown[0]!r}. {suggest(unknown[0], known)}")
        return self


class ClauseMap(Settings):
    title: str
    edition: str
    date: datetime.date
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
        path = shipped.get(name, Path(name))
        maps.append(validated(ClauseMap, read_toml(path, "clause map"), f"the clause map {path}"))
    return maps


def answered(clause_map: ClauseMap, record: Record) -> dict[str, Any]:
    """The map as the report's JSON holds it, with each clause's status."""
    clauses = [_answer(clause, record) for clause in clause_map.clauses]
    return clause_map.model_dump(mode="json") | {"clauses": clauses}


def _answer(clause: Clause, record: Record) -> dict[str, Any]:
    lacks = [_GIVEN[name][0] for name in clause.given if not _GIVEN[name][1](record)]
    gaps = {source: _gap(source, record) for source in clause.computed}
    # An input that was not given is the cause of whatever could not be computed.
    found = [] if lacks else [source.partition("/")[0] for source, gap in gaps.items() if not gap]
    lacks = lacks or [gap for gap in gaps.values() if gap]
    lacks += [f"owner.{name}" for name in clause.owner if name not in record["owner"]]
    responded = "responses" in clause.given and any(finding["response"] for finding in record["findings"])
    return {
        "reference": clause.reference,
        "asks": clause.asks,
        "status": "missing" if lacks else "supplied" if clause.owner or responded else "computed",
        "sections": list(dict.fromkeys(found)),
        "owner": [name for name in clause.owner if name in record["owner"]],
        "lacks": list(dict.fromkeys(lacks)),
    }


def _gap(source: str, record: Record) -> str | None:
    """What is lacking, in words, if the report does not hold `source`."""
    name, _, block = source.partition("/")
    if source in _PARTS:
        return None
    section = next((one for one in record["sections"] if one["name"] == name and one["status"] == "ok"), None)
    if section is None:
        return f"the {name} section"
    if block and not (section["tables"].get(block) or block in section["figures"]):
        return f"“{block}” in the {name} section"
    return None
