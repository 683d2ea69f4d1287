"""Makes a report again from its recorded settings. This finds an edit whose author sealed the record anew."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import chain
from pathlib import Path

from reportgen.document.clauses import answered
from reportgen.document.document import Document
from reportgen.document.layout import lay_out
from reportgen.document.parts import DrawnSection, ReportPages
from reportgen.document.record import Record
from reportgen.errors import InputError
from reportgen.host.clauses import load_maps, shipped_maps
from reportgen.host.config import Config
from reportgen.host.context import Context
from reportgen.host.plugin import PROJECT
from reportgen.host.provenance import DRAWING_LIBRARIES, style_record
from reportgen.host.settings import validated
from reportgen.models.interpretation import by_position_note
from reportgen.workflows.record import headings
from reportgen.workflows.verifying.checks import Check, Json, Status
from reportgen.workflows.verifying.differences import differences
from reportgen.workflows.verifying.pages import before_additions, compare_pages, find_in_pages
from reportgen.workflows.verifying.plugins import Restored
from reportgen.workflows.verifying.results import Doubts, compare_results
from reportgen.workflows.verifying.sources import Maker
from reportgen.writers.saved import Saved

log = logging.getLogger("reportgen")


_ACCOUNT = ("model", "route", "route_reason", "notes")


@dataclass(frozen=True)
class _Run:
    document: Document
    record: Json
    contexts: Sequence[Context]


def not_remade(saved: Saved, why: str) -> list[Check]:
    what = "findings and tables" if saved.medium == "json" else "findings, tables and pages"
    return [Check("results", "unchecked", f"The report was not made again: {why}", f"the {what} against a new run")]


def remade(saved: Saved, make: Maker, plugins: Restored, given: Config) -> list[Check]:
    """`given` may supply what a record holds only a trace of: the files of the house style and of clause maps."""
    log.info("Making the report again")
    try:
        report, contexts = make(_settings(saved.record, given), plugins.entries)
    except InputError as error:
        return not_remade(saved, f"its settings do not suit these rows. {error}")
    run = _Run(report._document, report.to_dict(), contexts)
    doubts = _doubts(saved.record, run, plugins)
    checks = compare_results(saved.record, run.record, plugins.lacking, doubts)
    return [
        *checks,
        *_account(saved.record, run),
        *_clauses(saved.record, given, doubts),
        *_pages(saved, run, plugins, doubts),
    ]


def _settings(record: Json, given: Config) -> Config:
    made = record["provenance"]
    style, at_hand = made["style"], style_record(given.report)
    look = {key: style[key] for key in ("colours", "paper", "pdf")} | {"title": record["title"]}
    look |= {key: getattr(given.report, key) for key in ("logo", "css", "templates") if style[key] == at_hand[key]}
    tables = {key: record[key] for key in ("owner", "columns", "thresholds", "responses", "comments", "validator")}
    return validated(Config, tables | {"report": look, "privacy": made["privacy"]}, "the report's record")


def _doubts(record: Json, run: _Run, plugins: Restored) -> Doubts:
    then, now = record["provenance"], run.record["provenance"]
    doubts = Doubts()
    if (drawn_with := then["versions"].get("matplotlib")) != now["versions"]["matplotlib"]:
        doubts.on_pictures.append(f"it was drawn with matplotlib {drawn_with}")
    for name, number in then["versions"].items():
        if now["versions"].get(name, number) != number and name not in (*DRAWING_LIBRARIES, "python"):
            (doubts.grave if name == PROJECT else doubts.slight).append(f"it was made with {name} {number}")
    pairs = list(zip(then["models"] or [then], now["models"] or [now], strict=True))
    if any(old["held"] != new["held"] for old, new in pairs):
        doubts.slight.append("these rows have other column types, last digits or spare columns than they had")
    if any(old[key] != new[key] for old, new in pairs for key in ("model", "route", "sparse")):
        doubts.slight.append("the model is described or read otherwise than it was")
    if any(ctx.explainer.unsteadiness for ctx in run.contexts if ctx.has_model):
        doubts.grave.append("the model does not always give a row the same prediction")
    if any(old["route"] != "given" and old["fingerprints"]["model"] is None for old, _ in pairs):
        doubts.grave.append("this may be another model")
    recorded = {one["name"]: one["version"] for one in then["plugins"]}
    silent = {one["name"] for one in then["silent_plugins"]}
    doubts.slight += [_not_run(name, plugins) for name in plugins.lacking if name in silent]
    # What an earlier section has said of a broken feed or of a stand-in for a name, a later one leaves out.
    are_linked = record["kind"] == "monitoring" or any(ctx.dataset.columns_with_stand_ins() for ctx in run.contexts)
    for entry in plugins.entries:
        own = doubts.by_section[entry.name] = []
        if entry.origin != PROJECT and recorded.get(entry.name, entry.version) != entry.version:
            own.append(f"it was made with version {recorded[entry.name]} of its plugin")
        if plugins.lacking and (are_linked or entry.concludes):
            own.append("it draws on a section that was not made again")
    return doubts


def _not_run(name: str, plugins: Restored) -> str:
    return f"a file of the {name} plugin has changed" if name in plugins.changed else f"the {name} plugin is missing"


def _account(saved: Json, run: _Run) -> Iterator[Check]:
    """A model's file may hold less than the object did, and rows from a file earn other notes than a frame does."""
    then, now = (record["provenance"]["models"] or [record["provenance"]] for record in (saved, run.record))
    # The record gives the new run its columns' names, so that has no cause to warn of their order.
    spared = {note for ctx in run.contexts for note in by_position_note(ctx.scored.model)}
    then = [own | {"notes": [note for note in own["notes"] if note not in spared]} for own in then]
    found = (differences(old[key], new[key], key) for old, new in zip(then, now, strict=True) for key in _ACCOUNT)
    if first := next(chain.from_iterable(found), None):
        message = f"The model or rows are described otherwise now, as happens when they come in another form: {first}."
        yield Check("description", "unchecked", message, "the model's description and the notes on reading it")


def _clauses(record: Json, given: Config, doubts: Doubts) -> Iterator[Check]:
    """Each map is answered from the saved record, whose sections have been compared already."""
    known = {Path(name).name: name for name in (*shipped_maps(), *given.report.clauses)}
    names = list(dict.fromkeys(record["provenance"]["style"]["clauses"]))
    part = "the clause maps"
    if absent := [name for name in names if name not in known]:
        message = f"The clause maps were not answered again. Give the configuration that names {absent[0]}."
        yield Check("clauses", "unchecked", message, part)
    elif names or record["clauses"]:
        maps = load_maps(Config.model_validate({"report": {"clauses": [known[name] for name in names]}}))
        answers = [answered(one, Record.model_validate(record)).model_dump() for one in maps]
        if first := next(differences(record["clauses"], answers, "clauses"), None):
            status: Status = "unchecked" if doubts.grave else "differs"
            yield Check("clauses", status, f"The clause maps are not as they are answered now: {first}.", part)
        else:
            yield Check("clauses", "same", "The clause maps have the same answers.", part)


def _pages(saved: Saved, run: _Run, plugins: Restored, doubts: Doubts) -> list[Check]:
    """The new sections are laid out with the saved record, so that the date, the versions and the seal are as then."""
    if (file := saved.digested) is None:
        return []
    pages, record = run.document.pages, Record.model_validate(saved.record)
    assert isinstance(pages, ReportPages)
    drawn = {chapter.section.record.name: chapter.section for chapter in pages.chapters}
    shown = [section for section in record.sections if section.status == "ok"]
    if not {finding.section for finding in record.findings} <= {section.name for section in shown}:
        return [Check("text", "unchecked", "The pages were not set again, as a finding has no section.")]
    labels = {key: label for ctx in run.contexts for key, label in headings(ctx).items()}
    labels = {name: name for own in (record.provenance, *record.provenance.models) for name in own.metrics} | labels
    pages = lay_out(
        record, [drawn.get(one.name) or DrawnSection(one) for one in shown], labels, run.document.style.label
    )
    document = replace(run.document, record=record, pages=pages)
    if undrawn := [section.name for section in shown if section.name not in drawn]:
        checks = find_in_pages(saved, file, document, undrawn)
    else:
        checks = compare_pages(saved, file, document, *_page_doubts(saved.record, run, plugins, doubts))
    return [*map(before_additions, checks)] if file.appended else checks


def _page_doubts(record: Json, run: _Run, plugins: Restored, doubts: Doubts) -> tuple[list[str], list[str]]:
    """Those on the text, and those on the look alone."""
    made, used = record["provenance"], run.record["provenance"]["style"]
    on_text = [*doubts.grave, *(reason for reasons in doubts.by_section.values() for reason in reasons)]
    on_text += [_not_run(name, plugins) for name in plugins.lacking]
    if any(differences(record["sections"], run.record["sections"], "sections")):
        on_text.append("the sections are not all the same")
    if made["style"]["templates"]:
        on_text.append("the report has templates of its own" + ("" if used["templates"] else " (give its --config)"))
    on_text += [
        f"it was drawn with {name} {made['versions'][name]}"
        for name in DRAWING_LIBRARIES
        if made["versions"].get(name, version(name)) != version(name)
    ]
    on_look = [
        f"the report has a {noun} of its own (give its --config)"
        for key, noun in (("css", "style sheet"), ("logo", "logo"))
        if made["style"][key] != used[key]
    ]
    if record["sections"] != run.record["sections"]:
        on_look.append("the last digits of some numbers have moved")
    return on_text, on_look
