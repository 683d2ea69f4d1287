"""The digest that an HTML or PDF report carries of itself.

It covers every byte, so styles, charts, fonts and the embedded record count as much as the words. It stands in a
comment, which no reader shows and no template can leave out.
"""

import codecs
import hashlib
import re
from dataclasses import dataclass

_LABEL = b"reportgen pages sha256:"
_IN_HTML = re.compile(rb"\n<!-- " + _LABEL + rb"([0-9a-f]{64}) -->")
_IN_PDF = re.compile(rb"%" + _LABEL + rb"([0-9a-f]{64})\n(startxref\n\d+\n%%EOF)")


@dataclass(frozen=True)
class Digested:
    """A file, taken apart at its digest."""

    stated: str
    covered: bytes
    appended: bytes  # whatever follows the end of the file as it was written

    @property
    def is_intact(self) -> bool:
        return _digest(self.covered) == self.stated.encode()


def html_with_digest(page: str) -> str:
    return f"{page}\n<!-- {_LABEL.decode()}{_digest(_as_parsed(page.encode())).decode()} -->\n"


def pdf_with_digest(pdf: bytes) -> bytes:
    """After the last object, so that no offset moves, and before the end, after which PDF/A allows nothing."""
    body, keyword, end = pdf.rpartition(b"startxref\n")
    return b"%b%%%b%b\n%b%b" % (body, _LABEL, _digest(pdf.rstrip()), keyword, end)


def digested_html(content: bytes) -> Digested | None:
    page = _as_parsed(content)
    found = _IN_HTML.search(page, max(page.rfind(b"\n<!-- " + _LABEL), 0))
    return found and Digested(found[1].decode(), page[: found.start()], page[found.end() :].strip())


def digested_pdf(content: bytes) -> Digested | None:
    found = _IN_PDF.search(content)
    return found and Digested(found[1].decode(), content[: found.start()] + found[2], content[found.end() :].strip())


def _as_parsed(page: bytes) -> bytes:
    """A browser drops a byte order mark and reads every line ending alike, so neither can change what it shows."""
    return page.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
