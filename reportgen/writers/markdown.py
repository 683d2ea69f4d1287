"""Writes a document as GitHub's Markdown, with its charts in a folder beside it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, pairwise
from urllib.parse import quote

from reportgen import words
from reportgen.document.block_flow import with_status
from reportgen.document.block_records import FigureBlock, ImageBlock, KeyFigureBlock
from reportgen.document.document import Document
from reportgen.document.elements import (
    Cells,
    Contents,
    Element,
    Items,
    KeyFigures,
    NamedImage,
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
_APART = "<!-- -->"  # two lists with nothing between them would be read as one
_LIST = re.compile(r"(-|\d+\.) ")
_PICTURE = re.compile(r"(?<!\\)\]\([\w.%~-]+/([a-z0-9-]+\.(?:svg|png))\)")


def write_markdown(document: Document, folder: str) -> tuple[bytes, dict[str, bytes]]:
    """The text, and the pictures by their names within `folder`."""
    pictures: dict[str, bytes] = {}
    parts = [part for element in flow(document) for part in _parts(element, folder, pictures) if part]
    needed = [part for before, part in pairwise(["", *parts]) if part != _APART or _LIST.match(before)]
    return ("\n\n".join(needed) + "\n").encode(), pictures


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
        case Items(paragraphs, numbered):
            yield _APART
            yield "\n".join(f"{f'{n}.' if numbered else '-'} {_line(spans)}" for n, spans in enumerate(paragraphs, 1))
        case KeyFigures(items):
            yield _APART
            yield "\n".join(map(_key_figure, items))
        case Contents(places):
            yield "## Contents"
            yield "\n".join(f"- {_line([Span(heading_of(place), link=place.anchor)])}" for place in places)
        case Pictures(named):
            for name, picture in named.items():
                yield from _picture(picture.figure, f"{name}.svg", picture.svg.encode(), folder, pictures)
        case NamedImage(name, shown):
            suffix = "png" if shown.image.media_type == "image/png" else "svg"
            yield from _picture(shown.image, f"{name}.{suffix}", shown.content, folder, pictures)


def _picture(
    block: FigureBlock | ImageBlock, name: str, content: bytes, folder: str, pictures: dict[str, bytes]
) -> Iterator[str]:
    file = _file_name(name, pictures)
    pictures[file] = content
    yield _strong(block.caption)
    yield f"![{_text(' '.join(block.alt.split()))}]({quote(folder, safe='')}/{file})"
    yield _line([Span(block.note)])


def _key_figure(figure: KeyFigureBlock) -> str:
    about = " · ".join(filter(None, [figure.label, figure.detail]))
    return f"- {_line(with_status([Span(figure.value, strong=True), Span(f' {about}')], figure.status))}"


def _table(cells: Cells) -> str:
    rows = [[_line(cell) for cell in row] for row in cells.rows]
    width = len(cells.headers or cells.rows[0])
    if not cells.headers:
        rows = [[_strong(row[0][0].text), *written[1:]] for row, written in zip(cells.rows, rows, strict=True)]
    rule = ["--:" if is_numeric else "---" for is_numeric in cells.numeric or [False] * width]
    lines: list[Sequence[str]] = [[*map(_text, cells.headers)] or [""] * width, rule, *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _file_name(name: str, taken: dict[str, bytes]) -> str:
    stem, _, suffix = name.rpartition(".")
    stem = re.sub("[^a-z0-9]+", "-", stem.lower())[:60].strip("-") or "chart"
    names = (f"{stem}{f'-{number}' if number > 1 else ''}.{suffix}" for number in count(1))
    return next(name for name in names if name not in taken)


def _line(spans: Paragraph) -> str:
    """Neighbours of one kind are escaped as one, since markup could straddle them."""
    joined: list[Span] = []
    for span in (span for span in spans if span.text):
        if joined and replace(joined[-1], text="") == replace(span, text=""):
            span = replace(span, text=joined.pop().text + span.text)
        joined.append(span)
    texts = [" ", *(span.text for span in joined), " "]
    line = ""
    for position, span in enumerate(joined):
        is_link = span.link or span.url
        line = f"{line[:-1]}\\!" if is_link and line.endswith("!") else line  # or it would be a picture
        line += _span(span, is_apart=not (texts[position][-1] + texts[position + 2][0]).strip())
    return _STARTS_A_BLOCK.sub(r"\1\\\2", line.strip())


def _span(span: Span, *, is_apart: bool) -> str:
    if span.url:
        return f"[{_text(span.text)}]({re.sub('[()]|&(?=[^&=]*;)', _escaped, span.url)})"
    if span.link:
        return f"[{_text(span.text)}](#{span.link})"
    if span.code and re.fullmatch(r"[\w .-]+", span.text):
        return f"`{span.text}`"
    if not span.strong:
        return _text(span.text)
    # Asterisks do not work beside a space within them, nor between a letter and a sign.
    is_safe = span.text == span.text.strip() and (is_apart or (span.text[0] + span.text[-1]).isalnum())
    return _strong(span.text) if is_safe else f"<strong>{_text(span.text)}</strong>"


def _escaped(mark: re.Match[str]) -> str:
    return f"\\{mark[0]}"


def _strong(text: str) -> str:
    return f"**{_text(text.strip())}**" if text.strip() else ""


def _text(text: str) -> str:
    """Users' text stays text."""
    return re.sub(r"\s*\n\s*", "<br>", _MARKUP.sub(_escaped, marked(words.visible(text))))
