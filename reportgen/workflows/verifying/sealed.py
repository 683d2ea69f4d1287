"""What a saved report can show by itself: that its record has its seal, and its pages their digest."""

import re
from collections.abc import Iterator

from reportgen import words
from reportgen.document.seal import quoted_digits, seal_of, short_form
from reportgen.workflows.verifying.checks import Check
from reportgen.writers.page_digest import Digested
from reportgen.writers.reading import read_html, read_pdf
from reportgen.writers.saved import Saved

_SHOWN = re.compile(r"Seal((?:[0-9a-f]{4}-){3}[0-9a-f]{4})")
_SINCE_FORMAT_2 = {"seal", "original_format", "kind", "profile"}


def check_sealed(saved: Saved, expected: str | None = None) -> list[Check]:
    seal = _seal(saved)
    quoted = [] if expected is None else [_quoted(saved, quoted_digits(expected))]
    return [seal, *quoted, *(() if saved.medium == "json" else _pages(saved))]


def intact_seal(saved: Saved) -> str | None:
    stated = saved.stored.get("seal")
    return stated if stated == seal_of(saved.stored) else None


def is_format_1(saved: Saved) -> bool:
    return bool(saved.stored["format"] == 1)


def _seal(saved: Saved) -> Check:
    stored = saved.stored
    if is_format_1(saved):
        if _SINCE_FORMAT_2 & stored.keys() or any("blocks" in section for section in stored["sections"]):
            return Check("seal", "differs", "The record says that it has format 1, but it was written in a later one.")
        message = "The report is in format 1, which has no seal, so an edit to its findings or tables would not show."
        return Check("seal", "unchecked", message, "the record, which has no seal")
    if stored.get("seal") is None:
        return Check("seal", "differs", "The record's seal has been removed.")
    if intact_seal(saved) is None or saved.record["original_format"] == 1:
        return Check("seal", "differs", "The record has been changed since it was sealed.")
    return Check("seal", "same", f"The record has the seal {short_form(stored['seal'])}.")


def _quoted(saved: Saved, digits: str) -> Check:
    seal = intact_seal(saved)
    if seal and seal.startswith(digits):
        return Check("expected", "same", "That is the seal that was quoted.")
    found = "It has no intact seal" if seal is None else f"Its seal is {seal if len(digits) > 16 else short_form(seal)}"
    return Check("expected", "differs", f"This is not the report with the quoted seal {short_form(digits)}. {found}.")


def _pages(saved: Saved) -> Iterator[Check]:
    file, shown = saved.digested, _seals_shown(saved)
    if is_format_1(saved):
        if file or shown:
            yield Check("pages", "differs", "The pages are those of a sealed report, but the record is not theirs.")
        else:
            yield Check(
                "pages", "unchecked", "Format 1 has no digest of its pages, so they were not checked.", "the pages"
            )
    elif file is None:
        message = "The file has lost the digest of its pages: it has been edited, or saved anew by another program."
        yield Check("pages", "differs", message)
    elif not file.is_intact or (file.appended and saved.medium == "html"):
        yield Check("pages", "differs", "The file has been changed since it was written.")
    elif shown and short_form(saved.record["seal"] or "") not in shown:
        yield Check("pages", "differs", f"The pages show the seal {shown[0]}, so they are those of another report.")
    elif file.appended:
        yield from _signed(saved, file)
    else:
        yield Check("pages", "same", "The pages, with their text, charts and styles, are as they were written.")


def _signed(saved: Saved, file: Digested) -> Iterator[Check]:
    from reportgen.writers.pdf_signatures import EditedError, signatures_added

    try:
        added = signatures_added(file.covered, saved.content, file.appended)
    except EditedError as fault:
        yield Check("pages", "differs", f"Something has been added to the file since it was written, which {fault}.")
        return
    yield Check("pages", "same", "The pages are as they were written, and have since been signed.")
    message = f"It has {words.count(added.count, 'digital signature')}. Check who signed in a PDF viewer."
    yield Check("signature", "unchecked", message, "the digital signatures")
    if added.boxes:
        pages = f"{words.agree(added.boxes, 'page', 'pages')} {words.listed(map(str, added.boxes), len(added.boxes))}"
        message = f"A signature is drawn on {pages}. See for yourself that it hides and adds nothing."
        yield Check("signature", "unchecked", message, f"what the signature on {pages} shows or covers")


def _seals_shown(saved: Saved) -> list[str]:
    try:
        text = read_pdf(saved.content, most=1) if saved.medium == "pdf" else read_html(saved.content).lines
    except Exception:  # a damaged file can fail in any way, and its digest says so
        return []
    return [seal for part in text for seal in _SHOWN.findall("".join(part.split()))]
