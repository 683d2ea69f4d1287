"""Writes a document as GitHub's Markdown, with its charts in a folder beside it."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from reportgen import words
from reportgen.document.document import Document
from reportgen.document.elements import (
    Cells,
    Contents,
    Element,
    KeyFigures,
    Pictures,
    Prose,
    Title,
)
from reportgen.document.flow import flow, heading_of
from reportgen.document.parts import Paragraph, Span
from reportgen.writers.direction import marked

# Also what would start an address, a mention, an emoji or a formula. Within a word, an underscore means nothing.
_MARKUP = re.compile(r"[\\`*\[\]<>#|~$&@{}]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE)
_STARTS_A_BLOCK = re.compile(r"^(\d*)((?<=\d)[.)](?=\s|$)|(?<!\d)[-+=])")
_PICTURE = re.compile(r"(?<!\\)\]\([\w.%~-]+/([a-z0-9-]+\.svg)\)")


def write_markdown(document: Document, folder: str) -> tuple[bytes, dict[str, bytes]]:
    """The text, and the pictures by their names within `folder`."""
    pictures: dict[str, bytes] = {}
    parts = [part for element in flow(document) for part in _parts(element, folder, pictures)]
    return ("\n\n".join(filter(None, parts)) + "\n").encode(), pictures


def pictures_in(text: str) -> set[str]:
    """The names of those that an earlier file of ours shows."""
    return set(_PICTURE.findall(text))


def _parts(element: Element, folder: str, pictures: dict[str, bytes]) -> Iterator[str]:
    match element:
        case Title(text, level, anchor):
            yield f'<a id="{anchor}"></a>' if anchor else ""
            yield f"{'#' * (level + 1)} {_text(text)}"
        case Prose(spans, "question"):
            yield _strong("".join(span.text for span in spans))
        case Prose(spans, role):
            yield {"answer": "> ", "alert": "> ", "item": "- "}.get(role, "") + _line(spans)
        case Cells():
            yield _strong(element.caption)
            yield _table(element)
        case KeyFigures(items):
            lines = (
                f"- {_strong(one.value)} {_text(' · '.join(filter(None, [one.label, one.detail])))}" for one in items
            )
            yield "\n".join(lines)
        case Contents(places):
            yield "## Contents"
            yield "\n".join(f"- {_line([Span(heading_of(place), link=place.anchor)])}" for place in places)
        case Pictures(named):
            for name, picture in named.items():
                file = _file_name(name, pictures)
                pictures[file] = picture.svg.encode()
                yield _strong(picture.figure.caption)
                yield f"![{_text(picture.figure.alt)}]({quote(folder, safe='')}/{file})"
                yield _line([Span(picture.figure.note)])


def _table(cells: Cells) -> str:
    rows = [[_line(cell) for cell in row] for row in cells.rows]
    width = len(cells.headers or cells.rows[0])
    if not cells.headers:
        rows = [[_strong(row[0][0].text), *written[1:]] for row, written in zip(cells.rows, rows, strict=True)]
    rule = ["--:" if is_numeric else "---" for is_numeric in cells.numeric or [False] * width]
    lines: list[Sequence[str]] = [[*map(_text, cells.headers)] or [""] * width, rule, *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _file_name(name: str, taken: dict[str, bytes]) -> str:
    stem = re.sub("[^a-z0-9]+", "-", name.lower())[:60].strip("-") or "chart"
    return f"{stem}.svg" if f"{stem}.svg" not in taken else f"{stem}-{len(taken)}.svg"


def _line(spans: Paragraph) -> str:
    return _STARTS_A_BLOCK.sub(r"\1\\\2", "".join(map(_span, spans)).strip())


def _span(span: Span) -> str:
    if span.link:
        return f"[{_text(span.text)}](#{span.link})"
    if span.code and re.fullmatch(r"[\w .-]+", span.text):
        return f"`{span.text}`"
    return _strong(span.text) if span.strong else _text(span.text)


def _strong(text: str) -> str:
    return f"**{_text(text.strip())}**" if text.strip() else ""


def _text(text: str) -> str:
    """Users' text stays text."""
    return re.sub(r"\s*\n\s*", "<br>", _MARKUP.sub(r"\\\g<0>", marked(words.visible(text))))
