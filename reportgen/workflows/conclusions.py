"""Refuses a house style that leaves a plugin's conclusion off the page.

A template may set a part in any way. So the part is tagged, or taken away, and the page must show the difference.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from reportgen import words
from reportgen.document.document import Document
from reportgen.document.parts import DrawnSection
from reportgen.document.record import Record
from reportgen.document.stored import Stored
from reportgen.errors import InputError
from reportgen.writers.html import to_html

Bind = Callable[[Record, Sequence[DrawnSection]], Document]
Part = TypeVar("Part", bound=Stored)

_WORDED_FIELDS = ("summary", "message", "text", "value", "label", "caption", "alt", "heading")


def require_shown(name: str, record: Record, sections: Sequence[DrawnSection], bind: Bind) -> None:
    """Of the plugin's section, its findings and its blocks on page one."""
    section = next((one for one in sections if one.record.name == name), None)
    if section is None:
        return
    front = [_tagged(block, _tag("front", place)) for place, block in enumerate(section.record.front)]
    stored = _tagged(section.record, _tag("section")).model_copy(update={"front": front})
    tagged = _with(sections, replace(section, record=stored, own_html=_tag("section")))
    findings = [_tagged(finding, _tag("finding", place)) for place, finding in enumerate(record.findings)]
    changes = {"sections": [one.record for one in tagged], "findings": findings}
    document = bind(record.model_copy(update=changes), tagged)
    pages = [to_html(document), to_html(document, for_print=True)]

    def shows(kind: str, place: int = 0) -> bool:
        return all(_tag(kind, place) in page for page in pages)

    whole = {"ok": "its section", "failed": "the notice that it failed", "skipped": "the notice that it was skipped"}
    lost = [] if shows("section") else [whole[stored.status]]
    own = [(place, finding) for place, finding in enumerate(findings) if finding.section == name]
    lost += dict.fromkeys(f"its finding {finding.code}" for place, finding in own if not shows("finding", place))
    # A template takes those blocks from the record, or as they were drawn.
    is_front_read = all(shows("front", place) for place in range(len(front)))
    if not (is_front_read or _is_front_drawn(section, record, sections, bind)):
        lost.append("what it puts on page one")
    if lost:
        templates = document.style.templates
        raise InputError(
            f"The plugin {name!r} concludes the report, but the house style leaves out {words.listed(lost)}. It "
            f"replaces {words.listed(templates, len(templates))}. Build on the defaults, as with "
            '{% include "default/front.html" %} or {{ super() }}, or switch the plugin off.'
        )


def _is_front_drawn(section: DrawnSection, record: Record, sections: Sequence[DrawnSection], bind: Bind) -> bool:
    page = to_html(bind(record, sections))
    blocks = section.front
    lacking_one = (replace(section, front=[*blocks[:place], *blocks[place + 1 :]]) for place in range(len(blocks)))
    return all(to_html(bind(record, _with(sections, one))) != page for one in lacking_one)


def _with(sections: Sequence[DrawnSection], changed: DrawnSection) -> list[DrawnSection]:
    return [changed if one.record.name == changed.record.name else one for one in sections]


def _tagged(part: Part, tag: str) -> Part:
    changes: dict[str, object] = {}
    for field, value in part:
        if field in _WORDED_FIELDS and isinstance(value, str):
            changes[field] = f"{tag} {value}"
        elif isinstance(value, list):
            changes[field] = [_tagged(item, tag) if isinstance(item, Stored) else item for item in value]
    return part.model_copy(update=changes)


def _tag(kind: str, place: int = 0) -> str:
    """Digits, which a change of case leaves alone."""
    return f"7093518246{('section', 'finding', 'front').index(kind)}{place:05}"
