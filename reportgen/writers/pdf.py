"""Writes a document as a PDF fit for an archive, by way of its HTML."""

import datetime
import logging
import warnings
from types import ModuleType
from typing import Any

from reportgen.document.document import Document
from reportgen.errors import InputError
from reportgen.writers.html import to_html
from reportgen.writers.json import write_json
from reportgen.writers.page_digest import pdf_with_digest

ATTACHMENT = "report.json"

log = logging.getLogger("reportgen")


def load_weasyprint() -> ModuleType:
    try:
        import weasyprint
    except OSError as error:
        raise InputError(
            "Writing a PDF needs Pango, which is not installed. On Debian or Ubuntu install libpango-1.0-0 "
            "libpangoft2-1.0-0 libharfbuzz-subset0; on macOS, `brew install pango`. HTML and JSON work without it."
        ) from error
    return weasyprint


def write_pdf(document: Document) -> bytes:
    """Warns of any character or picture that the PDF lacks."""
    log.info("Writing the PDF")
    weasyprint = load_weasyprint()
    moment = datetime.datetime.fromisoformat(document.date).replace(tzinfo=datetime.UTC)
    record = weasyprint.Attachment(
        string=write_json(document).decode(),
        relationship="Data",
        name=ATTACHMENT,
        description="The report's numbers",
        created=moment,
        modified=moment,
    )
    losses: set[str] = set()

    def finish(rendered: Any, pdf: Any) -> None:
        _without_interpolation(pdf)
        if any(font.missing for font in rendered.fonts.values()):
            losses.add("The PDF lacks some characters, as no installed font has them. Install the Noto fonts.")

    page = weasyprint.HTML(
        string=to_html(document, for_print=True), url_fetcher=weasyprint.URLFetcher(allowed_protocols={"data"})
    )
    errors = _Errors(losses)
    logging.getLogger("weasyprint").addHandler(errors)
    try:
        pdf = page.write_pdf(pdf_variant=document.style.config.report.pdf, attachments=[record], finisher=finish)
    finally:
        logging.getLogger("weasyprint").removeHandler(errors)
    for loss in sorted(losses):
        warnings.warn(loss, stacklevel=3)
    return pdf_with_digest(pdf) if document.seal else pdf


class _Errors(logging.Handler):
    """WeasyPrint only logs an error when it leaves a picture or a style sheet out, so each error is passed on."""

    def __init__(self, losses: set[str]) -> None:
        super().__init__(logging.ERROR)
        self._losses = losses

    def emit(self, record: logging.LogRecord) -> None:
        self._losses.add(f"The PDF leaves something out: {record.getMessage()[:120]}")


def _without_interpolation(pdf: Any) -> None:
    """PDF/A forbids smoothing of images, which WeasyPrint asks for inside charts."""
    for item in pdf.objects:
        if "Interpolate" in getattr(item, "extra", {}):
            item.extra["Interpolate"] = "false"
