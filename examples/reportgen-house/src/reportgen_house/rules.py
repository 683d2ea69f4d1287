"""The policy file, and how each of its rules is judged."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field, FiniteFloat, HttpUrl, ValidationError

from reportgen import FinishedSection, InputError, Status

Kind = Literal["review", "comparison", "monitoring"]
Result = Literal["met", "short of the aim", "met as far as tested", "not tested", "broken"]
STATUS: dict[Result, Status] = {
    "met": "pass",
    "short of the aim": "warn",
    "met as far as tested": "warn",
    "not tested": "warn",
    "broken": "fail",
}


class Verdict(NamedTuple):
    rule: str
    asks: str
    found: str
    result: Result
    value: float | None = None
    limit: float | None = None


class Limit(BaseModel, extra="forbid"):
    """A bound on one column of a section's table. The worst of the matching rows is judged."""

    name: str
    tables: dict[Kind, Annotated[str, Field(pattern=r"^[^.]+\.[^.]+$")]] = Field(min_length=1)
    where: dict[str, str | bool | float] = {}
    column: str = "value"
    bound: Literal["at least", "at most"] = "at least"
    limit: FiniteFloat
    aim: FiniteFloat | None = None

    def judge(self, kind: Kind, sections: Mapping[str, FinishedSection]) -> Verdict:
        asks = f"{self.bound} {self.limit:,.10g}" + ("" if self.aim is None else f", aiming at {self.aim:,.10g}")
        name, table = self.tables[kind].split(".")
        if reason := why_absent(name, sections):
            return Verdict(self.name, asks, reason, "not tested")
        rows = [row for row in sections[name]["tables"].get(table, []) if self.where.items() <= row.items()]
        values = [value for row in rows if isinstance(value := row.get(self.column), int | float)]
        if not values:
            return Verdict(self.name, asks, f"{self.tables[kind]} has no such figure", "not tested")

        worst = min(values) if self.bound == "at least" else max(values)
        result: Result = "met"
        if self.misses(worst, self.limit):
            result = "broken"
        elif len(values) < len(rows):
            result = "met as far as tested"
        elif self.aim is not None and self.misses(worst, self.aim):
            result = "short of the aim"
        found = self.show(worst) + (f", the worst of {len(values)}" if len(values) > 1 else "")
        return Verdict(self.name, asks, found, result, worst, self.limit)

    def misses(self, value: float, bar: float) -> bool:
        return value < bar if self.bound == "at least" else value > bar

    def show(self, value: float) -> str:
        """Three digits, or as many more as keep a near miss from reading as met."""
        bars = [bar for bar in (self.limit, self.aim) if bar is not None]
        for digits in range(3, 11):
            rounded = float(f"{value:.{digits}g}")
            if all(self.misses(rounded, bar) == self.misses(value, bar) for bar in bars):
                break
        return f"{rounded:,.10g}"


class Ban(BaseModel, extra="forbid"):
    """Findings that a section must not raise."""

    name: str
    sections: dict[Kind, str] = Field(min_length=1)
    codes: list[str] = Field(min_length=1)

    def judge(self, kind: Kind, sections: Mapping[str, FinishedSection]) -> Verdict:
        asks = "no " + " or ".join(self.codes)
        if reason := why_absent(self.sections[kind], sections):
            return Verdict(self.name, asks, reason, "not tested")
        section = sections[self.sections[kind]]
        if raised := sorted({finding["code"] for finding in section["findings"]} & set(self.codes)):
            return Verdict(self.name, asks, ", ".join(raised), "broken")
        return Verdict(self.name, asks, "none", "met as far as tested" if section["gaps"] else "met")


class Rules(BaseModel, extra="forbid"):
    title: str
    url: HttpUrl
    limits: list[Limit] = []
    bans: list[Ban] = []

    def judge(self, kind: Kind, sections: Mapping[str, FinishedSection]) -> list[Verdict]:
        limits = [rule.judge(kind, sections) for rule in self.limits if kind in rule.tables]
        return limits + [rule.judge(kind, sections) for rule in self.bans if kind in rule.sections]


def why_absent(name: str, sections: Mapping[str, FinishedSection]) -> str | None:
    if name not in sections:
        return f"the {name} section did not run"
    return {"skipped": f"the {name} section was skipped", "failed": f"the {name} section failed"}.get(
        sections[name]["status"]
    )


def read_rules(path: Path) -> Rules:
    try:
        return Rules.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))
    except OSError as error:
        raise InputError(f"The policy {path} cannot be read: {error.strerror}.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"The policy {path} is not TOML: {error}.") from error
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise InputError(f"The policy {path} is not valid. {faults}.") from error
