"""Turns the HTML into a PDF fit for an archive."""

import datetime
import logging
import warnings
from types import ModuleType
from typing import Any

from reportgen.errors import InputError

ATTACHMENT = "report.json"


def load_weasyprint() -> ModuleType:
    try:
        import weasyprint
    except OSError as error:
        raise InputError(
            "Writing a PDF needs Pango, which is not installed. On Debian or Ubuntu install libpango-1.0-0 "
            "libpangoft2-1.0-0 libharfbuzz-subset0; on macOS, `brew install pango`. HTML and JSON work without it."
        ) from error
    return weasyprint


def to_pdf(html: str, *, variant: str, date: datetime.date, attached_json: str | None = None) -> bytes:
    weasyprint = load_weasyprint()
    moment = datetime.datetime.combine(date, datetime.time(), datetime.UTC)
    fetcher = weasyprint.URLFetcher(allowed_protocols={"data"})
    about = {"name": ATTACHMENT, "description": "The report's numbers", "created": moment, "modified": moment}
    attachments = [weasyprint.Attachment(string=attached_json, relationship="Data", **about)] if attached_json else []
    losses, log = _Losses(), logging.getLogger("weasyprint")
    log.addHandler(losses)
    try:
        pdf = weasyprint.HTML(string=html, url_fetcher=fetcher).write_pdf(
            pdf_variant=variant, attachments=attachments, finisher=_without_interpolation
        )
    finally:
        log.removeHandler(losses)
    for message in sorted(losses.messages):
        warnings.warn(message, stacklevel=4)
    return pdf


class _Losses(logging.Handler):
    """WeasyPrint only logs a character or an image that it leaves out."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if ".notdef" in message:
            self.messages.add("The PDF lacks some characters, as no installed font has them. Install the Noto fonts.")
        elif record.levelno >= logging.ERROR:
            self.messages.add(f"The PDF leaves something out: {message[:120]}")


def _without_interpolation(_: Any, pdf: Any) -> None:
    """PDF/A forbids smoothing of images, which WeasyPrint asks for inside charts."""
    for item in pdf.objects:
        if "Interpolate" in getattr(item, "extra", {}):
            item.extra["Interpolate"] = "false"
