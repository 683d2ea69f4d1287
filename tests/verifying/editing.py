"""What someone might do to a saved report."""

import base64
import io
import json
import re

from pypdf import PdfReader, PdfWriter
from pypdf.generic import DictionaryObject

from reportgen.document.seal import seal_of
from reportgen.writers.page_digest import digested_html, digested_pdf, html_with_digest, pdf_with_digest

LINK = re.compile(r'(?<=href="data:application/json;base64,)[^"]*')
CHART = re.compile(r"<svg\b.*?</svg>|data:image/svg\+xml;base64,[^\"]+", re.DOTALL)


def with_record(page, record):
    return LINK.sub(base64.b64encode(json.dumps(record).encode()).decode(), page)


def resealed(record):
    return record | {"seal": seal_of(record)}


def with_charts_swapped(page):
    first, second, *_ = CHART.findall(page)
    return CHART.sub(lambda chart: {first: second, second: first}.get(chart[0], chart[0]), page)


def redigested(content):
    """As by an editor who knows how the digest is made."""
    if not content.startswith(b"%PDF"):
        return html_with_digest(digested_html(content).covered.decode()).encode()
    return pdf_with_digest(found.covered if (found := digested_pdf(content)) else content)


def rewritten(pdf, change):
    writer, out = PdfWriter(clone_from=PdfReader(io.BytesIO(pdf))), io.BytesIO()
    change(writer)
    writer.write(out)
    return out.getvalue()


def source(item, **entries):
    """A dictionary as a PDF spells it, with more entries."""
    out = io.BytesIO()
    DictionaryObject({key: item.raw_get(key) for key in item if key[1:] not in entries}).write_to_stream(out)
    return (
        out.getvalue().removesuffix(b">>")
        + "".join(f"/{key} {text} " for key, text in entries.items()).encode()
        + b">>"
    )


def stream(data):
    return b"<</Length %d>>\nstream\n%b\nendstream" % (len(data), data)


def updated(pdf, objects):
    """With an incremental update, which leaves every byte before it alone. None deletes an object."""
    trailer, index = PdfReader(io.BytesIO(pdf)).trailer, b"xref\n0 1\n0000000000 65535 f \n"
    previous = re.findall(rb"startxref\s+(\d+)", pdf)[-1]
    for number, body in sorted(objects.items()):
        index += b"%d 1\n" % number + (b"0000000000 00001 f \n" if body is None else b"%010d 00000 n \n" % len(pdf))
        pdf += b"" if body is None else b"%d 0 obj\n%b\nendobj\n" % (number, body)
    size, root = max(trailer["/Size"], max(objects) + 1), trailer.raw_get("/Root").idnum
    end = b"trailer\n<</Size %d /Root %d 0 R /Prev %b>>\nstartxref\n%d\n%%%%EOF\n" % (size, root, previous, len(pdf))
    return pdf + index + end


def annotation(pdf, body):
    """The objects that put it on page one, under the first free number."""
    reader = PdfReader(io.BytesIO(pdf))
    page, number = reader.pages[0], reader.trailer["/Size"]
    listed = " ".join(f"{one} 0 R" for one in [*(link.idnum for link in page.get("/Annots", [])), number])
    return {
        page.indirect_reference.idnum: source(page.indirect_reference.get_object(), Annots=f"[{listed}]"),
        number: body,
    }


def signature(pdf, box="0 0 0 0"):
    """The objects that a signing tool adds. What is signed, and by whom, is left blank."""
    trailer = PdfReader(io.BytesIO(pdf)).trailer
    number = trailer["/Size"]
    widget = f"<</Type /Annot /Subtype /Widget /FT /Sig /T (Validator) /Rect [{box}] /V {number + 1} 0 R>>"
    return annotation(pdf, widget.encode()) | {
        number + 1: b"<</Type /Sig /ByteRange [0 0 0 0] /Contents <00>>>",
        trailer.raw_get("/Root").idnum: source(trailer["/Root"], AcroForm=f"<</Fields [{number} 0 R] /SigFlags 3>>"),
    }
