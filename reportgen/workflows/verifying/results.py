"""Sets a saved record against that of a new run."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from reportgen import words
from reportgen.workflows.verifying.checks import Check, Json, excused
from reportgen.workflows.verifying.differences import Difference, differences

# The provenance that a run finds out. The rest is settings, fingerprints and circumstances.
_FOUND = ("task", "classes", "rows", "rows_set_aside", "training_rows", "after_training", "repeated_rows")
_MOST_TOLD = 3


@dataclass
class Doubts:
    """Known ways in which the new run is not the old one. A difference that one could explain is not called an edit."""

    slight: list[str] = field(default_factory=list)  # these move numbers, but raise no critical finding
    grave: list[str] = field(default_factory=list)
    on_pictures: list[str] = field(default_factory=list)  # which the record knows only by their bytes
    by_section: dict[str, list[str]] = field(default_factory=dict)

    def on(self, section: str, *, is_critical: bool = False) -> list[str]:
        return [*self.grave, *self.by_section.get(section, ()), *(() if is_critical else self.slight)]


def compare_results(saved: Json, made: Json, lacking: Mapping[str, str], doubts: Doubts) -> list[Check]:
    """`lacking` says why each plugin that did not run could not."""
    then, now = ({section["name"]: section for section in record["sections"]} for record in (saved, made))
    checks, agreed = [], []
    for name in dict.fromkeys([*then, *now, *(finding["section"] for finding in saved["findings"])]):
        part = f"the {name} section against a new run"
        statuses = [section.get(name, {}).get("status") for section in (then, now)]
        if name in lacking and name in then:
            checks.append(
                Check("results", "unchecked", f"The {name} section was not made again: {lacking[name]}.", part)
            )
        elif not (found := list(_in_section(name, saved, made))):
            agreed.append(name)
        elif "failed" in statuses:
            why = (
                f"It fails now. {now[name]['summary']}" if statuses[1] == "failed" else "It failed then, but runs now."
            )
            checks.append(Check("results", "unchecked", f"The {name} section cannot be compared. {why}", part))
        else:
            reasons = doubts.on(name, is_critical=bool(_criticals(made, name) - _criticals(saved, name)))
            if all(one.place.endswith("].sha256") for one in found):
                reasons += doubts.on_pictures
            if all(one.is_rounding for one in found) and _numbers(then.get(name, {})) != _numbers(now.get(name, {})):
                reasons.append("a number may have been rounded the other way")
            checks.append(_differing(f"The {name} section", part, found, reasons))
    if found := list(_in_the_rest(saved, made, agreed)):
        reasons = doubts.on("")
        checks.append(_differing("The rest of the record", "the rest of the record against a new run", found, reasons))
    if not checks:
        return [Check("results", "same", "Made again, the report has the same findings, tables, chart data and words.")]
    if agreed:
        names = f"{words.listed(agreed, len(agreed))} {words.agree(agreed, 'section', 'sections')}"
        message = f"Made again, the findings, tables, chart data and words are the same in the {names}."
        checks.insert(0, Check("results", "same", message, f"the {names} against a new run"))
    return checks


def _differing(what: str, part: str, found: Sequence[Difference], reasons: list[str]) -> Check:
    told = "; ".join(map(str, found[:_MOST_TOLD]))
    more = f" It differs in {words.count(len(found) - _MOST_TOLD, 'more place')}." if found[_MOST_TOLD:] else ""
    message = f"{what} is not as a new run makes it: {told}.{more}"
    if reasons:
        return Check("results", "unchecked", f"{message} {excused(reasons)}", part)
    return Check("results", "differs", message, part)


def _in_section(name: str, saved: Json, made: Json) -> Iterator[Difference]:
    then, now = ([one for one in record["findings"] if one["section"] == name] for record in (saved, made))
    codes = [", ".join(f"{one['code']} ({one['level']})" for one in findings) or None for findings in (then, now)]
    yield from (
        differences(then, now, "findings") if codes[0] == codes[1] else [Difference("the list of findings", *codes)]
    )
    old, new = ([one for one in record["sections"] if one["name"] == name] for record in (saved, made))
    if len(old) == len(new) == 1:
        yield from differences(old[0], new[0], name)
    elif len(old) != len(new):
        yield Difference("the count of such sections", len(old), len(new))


def _in_the_rest(saved: Json, made: Json, agreed: Sequence[str]) -> Iterator[Difference]:
    yield from differences(_introduction(saved), _introduction(made), "the introduction")
    then, now = ([one["code"] for one in record["findings"] if one["section"] in agreed] for record in (saved, made))
    yield from differences(then, now, "the order of the findings")
    for key in _FOUND:
        yield from differences(saved["provenance"][key], made["provenance"][key], f"provenance.{key}")
    yield from differences(saved["profile"], made["profile"], "profile")


def _introduction(record: Json) -> str:
    """Less its notes, which tell how the files were read, and so differ between Python and the command line."""
    made, text = record["provenance"], record["introduction"]
    for own in (made, *made["models"]):
        for note in sorted([*own["notes"], *filter(None, [own["version_mismatch"]])], key=len, reverse=True):
            text = re.sub(f"(?:For (?:“[^”]*”,?(?: and)? ?)+: )?{re.escape(note)}", "", text)
    return " ".join(text.split())


def _criticals(record: Json, section: str) -> set[str]:
    return {one["code"] for one in record["findings"] if (one["section"], one["level"]) == (section, "critical")}


def _numbers(section: Json) -> tuple[Any, Any]:
    return section.get("tables"), section.get("figures")
