"""Sets a file's pages against those of a new run. This finds an edit whose author renewed the pages' digest."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher

from reportgen import words
from reportgen.document.document import Document
from reportgen.document.record import Record
from reportgen.errors import InputError, quoted
from reportgen.workflows.verifying.checks import Check, excused
from reportgen.workflows.verifying.differences import Difference
from reportgen.writers.formats import WRITERS
from reportgen.writers.html import to_html
from reportgen.writers.page_digest import Digested
from reportgen.writers.reading import read_html, read_pdf
from reportgen.writers.saved import Saved, digested

_TEXT = "the visible text against a new run"
_LOOK = "the styles and the charts' shapes against a new run"
_SAME_TEXT = Check("text", "same", "Made again, the pages have the same visible text.", _TEXT)
_WORD = re.compile(r"[−-]?\w+(?:[.,]\d+)*")
_DECIMAL = re.compile(r"[−-]?\d+[.,][\d.,]+")
_MOST_TOLD = 8


def compare_pages(
    saved: Saved, file: Digested, document: Document, on_text: list[str], on_look: list[str]
) -> list[Check]:
    """`on_text` gives known reasons why the words might differ, and `on_look` those that would spare the words."""
    try:
        made = digested(WRITERS[f".{saved.medium}"](document), saved.medium)
    except InputError as error:
        return [Check("text", "unchecked", f"The pages were not made again. {error}")]
    assert made is not None
    if made.covered == file.covered:
        return [Check("text", "same", "Made again, the pages are the same to the byte, with their charts and styles.")]
    if saved.medium == "html":
        return list(_html(file.covered, made.covered, on_text, on_look))
    return list(_pdf(file, made.covered, document, [*on_text, *on_look]))


def find_in_pages(saved: Saved, file: Digested, document: Document, undrawn: list[str]) -> list[Check]:
    """Where sections are lacking, the file should still hold all the other text. Their plugins may have reworded it."""
    if saved.medium == "html":
        then, now = (Counter(read_html(page).lines) for page in (file.covered, WRITERS[".html"](document)))
    else:
        # The print's own HTML has the words of the PDF, less its running heads and page numbers.
        then = Counter(_WORD.findall(" ".join(read_pdf(file.covered))))
        now = Counter(_WORD.findall(" ".join(read_html(to_html(document, for_print=True).encode()).lines)))
        now = Counter({word: count for word, count in now.items() if _DECIMAL.fullmatch(word)})
    sections = f"the {words.listed(undrawn, len(undrawn))} {words.agree(undrawn, 'section', 'sections')}"
    sought = "text" if saved.medium == "html" else "decimal numbers"
    if lost := list(now - then):
        message = f"The pages lack {sought} that a new run gives: {quoted(lost[:_MOST_TOLD])}."
        return [_differing(message, _TEXT, [f"{sections} could not be made again"])]
    rest = f"Nothing shows what {sections} should say, so neither that, additions nor the look was compared."
    return [
        Check(
            "text", "same", f"The pages hold all the {sought} of the rest.", f"the other pages' {sought}, for losses"
        ),
        Check("text", "unchecked", rest, f"the pages of {sections}, additions to any page, and the look"),
    ]


def before_additions(check: Check) -> Check:
    """What follows a file's end is not compared, and may change what a reader sees."""
    if check.status != "same":
        return check
    message = f"{check.message} That leaves out what was added to the file later."
    return replace(check, message=message, part=f"{check.scope}, less what was added to the file")


def _html(saved: bytes, made: bytes, on_text: list[str], on_look: list[str]) -> Iterator[Check]:
    then, now = read_html(saved), read_html(made)
    if then.lines != now.lines:
        edits = SequenceMatcher(None, then.lines, now.lines).get_opcodes()
        _, start, stop, new_start, new_stop = next(edit for edit in edits if edit[0] != "equal")
        first = Difference(
            "it", " ".join(then.lines[start:stop]) or None, " ".join(now.lines[new_start:new_stop]) or None
        )
        yield _differing(f"The visible text is not as a new run makes it: {first}.", _TEXT, on_text)
        return
    yield _SAME_TEXT
    if then.markup != now.markup:
        yield _differing("The page's markup or styles are not as a new run makes them.", _LOOK, [*on_text, *on_look])
    elif not then.is_drawn_like(now):
        yield _differing("A chart is not drawn as a new run draws it.", _LOOK, [*on_text, *on_look])
    else:
        yield Check("text", "same", "They have the same styles, and their charts the same shapes.", _LOOK)


def _pdf(file: Digested, made: bytes, document: Document, reasons: list[str]) -> Iterator[Check]:
    """Other fonts or another Pango break lines and pages elsewhere, and the record cannot tell of those."""
    then, now = read_pdf(file.covered), read_pdf(made)
    causes = reasons if file.is_intact else ["it has been changed since it was written"]
    cause = f"as {words.listed(causes, len(causes))}" if causes else "as happens with other fonts"
    if ["".join(page.split()) for page in then] == ["".join(page.split()) for page in now]:
        yield _SAME_TEXT
        message = f"The PDF is not the same to the byte, {cause}, so only its text was compared."
        yield Check("text", "unchecked", message, _LOOK)
        return
    repeated = _repeated_by_page_breaks(document, max(len(then), len(now)))
    old, new = (
        Counter(word for word in _WORD.findall(" ".join(pages)) if word not in repeated) for pages in (then, now)
    )
    only_old, only_new = list((old - new).elements()), list((new - old).elements())
    if _characters(only_old) == _characters(only_new):  # a long word may be broken elsewhere
        message = f"The PDF has a new run's words, but not in the same places, {cause}."
        yield Check("text", "unchecked", f"{message} Their order, and small whole numbers, were not compared.")
    else:
        told = (words.listed(dict.fromkeys(only), _MOST_TOLD) if only else None for only in (only_old, only_new))
        yield _differing(f"The visible text is not as a new run makes it: {Difference('it', *told)}.", _TEXT, reasons)


def _repeated_by_page_breaks(document: Document, pages: int) -> set[str]:
    """The words of running heads, feet and tables' headings, and page numbers."""
    record = document.record
    assert isinstance(record, Record)
    texts = [document.title, document.date, f"Seal {document.seal} Page of", *map(str, range(pages + 1))]
    parts = vars(document.pages)
    texts += [f"Findings Not checked Contents {place.number} {place.title}" for place in parts["contents"]]
    texts += [text for part in (*parts["clauses"], *parts.values()) for text in getattr(part, "headers", ())]
    blocks = [block for section in record.sections for block in (*section.blocks, *section.front)]
    texts += [column.heading for block in blocks for column in getattr(block, "columns", ())]
    return set(_WORD.findall(" ".join(texts)))


def _characters(tokens: list[str]) -> Counter[str] | list[str]:
    """Of broken words. Numbers are never broken, and the order of their digits matters."""
    numbers = sorted(token for token in tokens if _DECIMAL.fullmatch(token))
    return numbers or Counter("".join(tokens))


def _differing(message: str, part: str, reasons: list[str]) -> Check:
    if reasons:
        return Check("text", "unchecked", f"{message} {excused(reasons)}", part)
    return Check("text", "differs", message, part)
