"""Answers a clause map from what a report really holds."""

import re
from typing import TYPE_CHECKING, Any

from reportgen import words
from reportgen.document.appendices import FIXED_PARTS
from reportgen.document.conditions import GIVEN, OF_VALIDATOR
from reportgen.document.holdout import holdout_caveats
from reportgen.document.record import ClauseAnswer, ClauseMapRecord, Record, SectionRecord

if TYPE_CHECKING:
    from reportgen.host.clauses import Clause, ClauseMap

_ON_ERRORS = {"errors", "unseen", "held_out"}
_SECTIONS_ON_ERRORS = {"performance", "segments", "difference"}
_ROW_TEST = re.compile(r"(?P<table>.+)\[(?P<tests>[^\[\]]+)\]")  # table[key|key=value]


def answered(clause_map: "ClauseMap", record: Record) -> ClauseMapRecord:
    for_kind = [clause for clause in clause_map.clauses if record.kind in (clause.reports or clause_map.reports)]
    applying = [clause for clause in for_kind if not any(GIVEN[name](record) for name in clause.when)]
    scope = ""
    if record.kind != "review" and len(for_kind) < len(clause_map.clauses):
        scope = f" Only the points that bear on a {record.kind} report are listed."
    return ClauseMapRecord(
        title=clause_map.title,
        edition=(_as_sentence(clause_map.edition) + scope).strip(),
        date=clause_map.date.isoformat(),
        clauses=[_answer(clause, record) for clause in applying],
    )


def _as_sentence(text: str) -> str:
    """Other sentences follow it."""
    text = text.strip()
    return f"{text}." if text and not text.rstrip("\"”’')").endswith((".", "!", "?", "。")) else text


def _answer(clause: "Clause", record: Record) -> ClauseAnswer:
    conditions = _conditions(clause, record)
    lacks = [lack for name in conditions if (lack := GIVEN[name](record))]
    gaps = {source: _gap(source, record) for source in clause.computed}
    # An input that was not given is the cause of whatever could not be computed.
    found = [] if lacks else list(dict.fromkeys(source.partition("/")[0] for source, gap in gaps.items() if not gap))
    lacks = lacks or [gap for gap in gaps.values() if gap]
    supplied, unsupplied = _statements(clause, record)
    responded = "responses" in clause.given and any(finding.response for finding in record.findings)
    return ClauseAnswer(
        reference=clause.reference,
        asks=clause.asks,
        status="missing" if lacks or unsupplied else "supplied" if supplied or responded else "computed",
        sections=found,
        owner=supplied,
        lacks=list(dict.fromkeys([*lacks, *unsupplied])),
        caveats=_caveats(conditions, found, record) if found else [],
    )


def _conditions(clause: "Clause", record: Record) -> list[str]:
    """Those that it lists, and those that go without saying."""
    sections = {source.partition("/")[0] for source in clause.computed}
    if record.provenance.has_y and sections & _SECTIONS_ON_ERRORS:
        return [*clause.given, "unseen"]
    # Outcomes may be given and not used. Then only a section that ran can answer for them.
    if "y" in clause.given and sections <= FIXED_PARTS.keys():
        return [*clause.given, "errors"]
    return list(clause.given)


def _statements(clause: "Clause", record: Record) -> tuple[list[str], list[str]]:
    """The fields that people supplied, and what they did not."""
    supplied, lacks = [], []
    for name in clause.owner:
        if name in record.owner and name not in record.placeholders:
            supplied.append(name)
        elif name == "validator" and record.validator.name:
            supplied.append("validator.name")
        else:
            lacks.append(f"owner.{name}")
    for name in clause.validator:
        if lack := OF_VALIDATOR[name](record):
            lacks.append(lack)
        else:
            supplied.append(f"validator.{name}")
    return list(dict.fromkeys(supplied)), lacks


def _caveats(conditions: list[str], found: list[str], record: Record) -> list[str]:
    """What limits the part that was computed."""
    caveats = holdout_caveats(record) if _ON_ERRORS & {*conditions} else []
    if partial := [one.title for one in record.sections if one.name in found and one.gaps]:
        caveats.append(f"Page one says what {words.listed(partial)} could not check.")
    return caveats


def _gap(source: str, record: Record) -> str | None:
    """What is lacking, in words, if the report does not hold `source`."""
    ran = {one.name: one for one in record.sections if one.status == "ok"}
    if source in FIXED_PARTS:
        return None if ran or source == "provenance" else "any section that ran"
    name, _, block = source.partition("/")
    if name not in ran:
        return f"the {name} section"
    absent = _absent_from(ran[name], block) if block else []
    return f"{' or '.join(f'“{one}”' for one in absent)} in the {name} section" if absent else None


def _absent_from(section: SectionRecord, block: str) -> list[str]:
    """Nothing if it holds the block. Otherwise the names of what would have done."""
    if section.tables.get(block) or block in section.figures:
        return []
    if not (wanted := _ROW_TEST.fullmatch(block)):
        return [block]
    if not (rows := section.tables.get(wanted["table"])):
        return [wanted["table"]]
    tests = [test.partition("=")[::2] for test in wanted["tests"].split("|")]
    if any(_matches(row.get(key), value) for key, value in tests for row in rows):
        return []
    return [value or key for key, value in tests]


def _matches(cell: Any, value: str) -> bool:
    return str(cell) == value if value else cell is not None
