"""What `verify` answers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from reportgen import words

Json: TypeAlias = Mapping[str, Any]  # a record, or a table of one
Status: TypeAlias = Literal["same", "differs", "unchecked"]

_SCOPES = {
    "train": "the training data",
    "metrics": "the headline metrics",
    "config": "the configuration",
    "seal": "the record against its seal",
    "expected": "the quoted seal",
    "pages": "the pages against their digest",
    "results": "the findings and tables against a new run",
    "text": "the pages against a new run",
}


@dataclass(frozen=True)
class Check:
    subject: str
    status: Status
    message: str
    part: str = ""  # in a few words, if it is of only a part of its subject

    @property
    def scope(self) -> str:
        return self.part or _SCOPES.get(self.subject, f"the {self.subject}")


@dataclass(frozen=True)
class Verification:
    """True if nothing that was checked differs."""

    checks: tuple[Check, ...]
    notes: tuple[str, ...] = ()  # changes of version, which may explain a difference but are not one
    seal: str | None = None  # in its short form, unless it is missing or broken

    @property
    def differences(self) -> list[Check]:
        return [check for check in self.checks if check.status == "differs"]

    @property
    def unchecked(self) -> list[Check]:
        return [check for check in self.checks if check.status == "unchecked"]

    @property
    def summary(self) -> str:
        """Exactly what was and was not checked."""
        checks, sentences = list(self.checks), []
        if not any(check.subject == "expected" for check in checks):
            checks.append(Check("expected", "unchecked", "", "whether it is the report that was signed"))
        for status, lead in (("differs", "Failed"), ("same", "Passed"), ("unchecked", "Not checked")):
            if scopes := list(dict.fromkeys(check.scope for check in checks if check.status == status)):
                sentences.append(f"{lead}: {'; '.join(scopes)}.")
        return " ".join(
            sentences
            if any(check.status == "unchecked" for check in checks)
            else [*sentences, "Nothing was left unchecked."]
        )

    def __bool__(self) -> bool:
        return not self.differences


def excused(reasons: list[str]) -> str:
    """For a difference that need not be an edit."""
    return f"That need not be an edit, as {words.listed(reasons, len(reasons))}."
