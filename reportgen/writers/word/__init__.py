"""Writes a document as a Word file."""

from reportgen.document.document import Document


def write_docx(document: Document) -> bytes:
    from reportgen.writers.word.body import WordFile  # python-docx is slow to import

    return WordFile(document).content()
