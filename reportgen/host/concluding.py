"""The late hook, `conclude`: what it is shown, and what becomes of the section that it returns."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import Any, Literal, TypedDict

from reportgen.document.blocks import Section
from reportgen.document.findings import Level
from reportgen.document.record import Record
from reportgen.errors import Skip
from reportgen.host.running import PluginRun, Subject, section_from, with_stand_ins_explained


class ReportedFinding(TypedDict):
    """A finding as `Report.to_dict` gives it."""

    code: str
    level: Level
    section: str
    features: list[Any]
    message: str
    evidence: str | None
    response: str | None
    value: float | None
    limit: float | None


class FinishedSection(TypedDict):
    """A section as `Report.to_dict` gives it, with those of the report's findings that it raised."""

    name: str
    title: str
    question: str
    status: Literal["ok", "skipped", "failed"]
    summary: str
    gaps: list[str]
    methods: str
    row_level: str
    blocks: list[dict[str, Any]]
    front: list[dict[str, Any]]
    tables: dict[str, list[dict[str, Any]]]
    figures: dict[str, dict[str, Any]]
    findings: list[ReportedFinding]


def conclude(plugin_run: PluginRun, subject: Subject, record: Record, explained: Sequence[Hashable]) -> None:
    """Adds the conclusion to the plugin's section. `explained` are the columns whose stand-ins have a note already."""
    # A first section has the host's findings already.
    entry = replace(plugin_run.entry, findings=()) if plugin_run.section else plugin_run.entry
    try:
        conclusion = section_from(entry, "conclude", ctx=subject, sections=_finished_sections(record))
    except Skip as skip:
        if plugin_run.section is None:
            raise
        conclusion = Section("", gaps=[str(skip)])  # what its section hook found still stands
    if conclusion is not None:
        conclusion = with_stand_ins_explained(conclusion, subject, explained)
        plugin_run.section = _continued(plugin_run.section, conclusion) if plugin_run.section else conclusion
        plugin_run.late_findings = conclusion.findings


def _continued(first: Section, late: Section) -> Section:
    return replace(
        first,
        summary=_joined(" ", first.summary, late.summary),
        blocks=[*first.blocks, *late.blocks],
        findings=[*first.findings, *late.findings],
        front=[*first.front, *late.front],
        gaps=[*first.gaps, *late.gaps],
        methods=_joined(" ", first.methods, late.methods),
        row_level=_joined(", and ", first.row_level, late.row_level),
    )


def _finished_sections(record: Record) -> Mapping[str, FinishedSection]:
    """Each call makes fresh copies, so nothing that a plugin does to them reaches the report or another plugin."""
    told = record.model_dump(include={"sections", "findings"})
    return MappingProxyType(
        {
            section["name"]: section | {"findings": [f for f in told["findings"] if f["section"] == section["name"]]}
            for section in told["sections"]
        }
    )


def _joined(separator: str, *texts: object) -> str:
    return separator.join(str(text) for text in texts if text)
