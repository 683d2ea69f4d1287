"""Refuses a house style that leaves a plugin's conclusion off the page."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from reportgen import words
from reportgen.document.document import Document
from reportgen.document.parts import DrawnSection
from reportgen.document.record import Record
from reportgen.errors import InputError
from reportgen.writers.html import to_html

_EMBEDDED_RECORD = re.compile(r"data:application/json;base64,[\w+/=]*")


def require_shown(
    names: Collection[str],
    record: Record,
    sections: Sequence[DrawnSection],
    bind: Callable[[Record, Sequence[DrawnSection]], Document],
) -> None:
    """A template may set a part in any way, so the test is whether the page changes when the part does."""
    document = bind(record, sections)
    page = _page(document)

    def is_shown(changed: DrawnSection | Record) -> bool:
        if isinstance(changed, Record):
            return _page(bind(changed, sections)) != page
        others = [changed if one.record.name == changed.record.name else one for one in sections]
        return _page(bind(record.model_copy(update={"sections": [one.record for one in others]}), others)) != page

    for section in sections:
        if section.record.name in names:
            for part, changes in _parts(section, record):
                if not any(map(is_shown, changes)):
                    raise _lost(part, section.record.name, document.style.templates)


def _parts(section: DrawnSection, record: Record) -> Iterator[tuple[str, list[DrawnSection | Record]]]:
    """Each part, with a change to every place from which a template could take it."""
    stored = section.record
    reworded = stored.model_copy(update={"summary": f"{stored.summary}?"})
    if stored.status != "ok":
        yield f"the notice that it {'failed' if stored.status == 'failed' else 'was skipped'}", [DrawnSection(reworded)]
        return
    yield "its section", [replace(section, record=reworded, own_html="?")]
    without_front = replace(section, record=stored.model_copy(update={"front": []}))
    for place in range(len(section.front)):
        others = [*section.front[:place], *section.front[place + 1 :]]
        yield "what it puts on page one", [replace(section, front=others), without_front]
    for place, finding in enumerate(record.findings):
        if finding.section == stored.name:
            findings = list(record.findings)
            findings[place] = finding.model_copy(update={"message": f"{finding.message}?"})
            yield f"its finding {finding.code}", [record.model_copy(update={"findings": findings})]


def _page(document: Document) -> str:
    """Less the embedded record and its seal, which change with anything at all."""
    assert isinstance(document.record, Record) and document.record.seal
    return _EMBEDDED_RECORD.sub("", to_html(document)).replace(document.record.seal, "").replace(document.seal, "")


def _lost(part: str, name: str, templates: Mapping[str, str]) -> InputError:
    return InputError(
        f"The plugin {name!r} concludes the report, but the house style leaves out {part}. It replaces "
        f'{words.listed(templates, len(templates))}. Extend the default, as in {{% extends "default/report.html" %}}, '
        "and keep super() in its blocks, or switch the plugin off."
    )
