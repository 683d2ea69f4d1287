"""The writer for each ending of a file's name."""

from collections.abc import Callable

from reportgen.document.document import Document
from reportgen.writers.html import write_html
from reportgen.writers.json import write_json
from reportgen.writers.pdf import write_pdf
from reportgen.writers.word import write_docx

WRITERS: dict[str, Callable[[Document], bytes]] = {
    ".html": write_html,
    ".pdf": write_pdf,
    ".json": write_json,
    ".docx": write_docx,
}
MARKDOWN = ".md"  # which is several files
SUFFIXES = (*WRITERS, MARKDOWN)
