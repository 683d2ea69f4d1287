"""Tells a PDF that has only been signed from one that has been edited.

A signature is appended to the file as an update, which could as well replace any object. So the document as it now
opens is walked beside the one that was written, and may differ only in what a signature needs.
"""

import io
import re
from dataclasses import dataclass
from typing import Any

from pypdf import PdfReader
from pypdf.generic import ArrayObject, DictionaryObject, IndirectObject, StreamObject

# Of the catalogue: the form that lists signatures, their certificates and permissions, and the dates of changes.
_FOR_SIGNING = {"/AcroForm", "/DSS", "/Perms", "/Extensions", "/Version", "/Metadata"}
_OF_A_FORM = {"/Fields", "/SigFlags", "/DA", "/DR"}
_ACTIONS = {"/A", "/AA"}
_ENCODING = {"/Length", "/Filter", "/DecodeParms"}
_LARGEST_BOX = 0.1  # of the page
_OBJECT = re.compile(rb"(?<!\d)(\d+)\s+(\d+)\s+obj\b")


class EditedError(Exception):
    """The update does more than sign. The message says what."""


@dataclass(frozen=True)
class Signatures:
    count: int
    boxes: list[int]  # the pages on which one is drawn


def signatures_added(written: bytes, signed: bytes, appended: bytes) -> Signatures:
    """`signed` is the whole file, which ends in `appended`. Whether the signatures are valid is not asked."""
    try:
        old, new = (PdfReader(io.BytesIO(content), strict=True) for content in (written, signed))
        _require_plain_update(new, signed, start=signed.rindex(appended))
        return _Walk(old, new).signatures()
    except EditedError:
        raise
    except Exception as error:  # a damaged PDF can fail in any way
        raise EditedError("cannot be read") from error


def _require_plain_update(reader: PdfReader, content: bytes, start: int) -> None:
    """Viewers disagree on an object that is deleted, or that the index does not list, so there may be neither."""
    if not content.rstrip().endswith(b"%%EOF"):
        raise EditedError("is not a whole update")
    latest = {int(found[1]): found for found in _OBJECT.finditer(content, start)}
    for number, found in latest.items():
        listed = reader.xref.get(int(found[2]), {}).get(number, 0)
        head = content[found.end() :].partition(b"stream")[0].partition(b"endobj")[0]
        if re.search(rb"/Type\s*/XRef", head):
            _require_nothing_deleted(content, found.end(), reader)
        elif listed < start or content[listed : found.start()].strip() or listed > found.start():
            raise EditedError("holds an object that its index does not list")
    if any(number and is_free for table in reader.xref_free_entry.values() for number, is_free in table.items()):
        raise EditedError("deletes part of the document")


def _require_nothing_deleted(content: bytes, position: int, reader: PdfReader) -> None:
    index: Any = DictionaryObject.read_from_stream(io.BytesIO(content[position:].lstrip()), reader)
    widths, spans = index["/W"], index.get("/Index", [0, index["/Size"]])
    numbers = [first + step for first, count in zip(spans[::2], spans[1::2], strict=True) for step in range(count)]
    entries = index.get_data()
    for place, number in enumerate(numbers):
        kind = entries[place * sum(widths) :][: widths[0]]
        if number and kind and int.from_bytes(kind) not in (1, 2):
            raise EditedError("deletes part of the document")


class _Walk:
    def __init__(self, old: PdfReader, new: PdfReader) -> None:
        self._roots: list[Any] = [reader.trailer["/Root"] for reader in (old, new)]
        self._new = new
        self._seen: set[tuple[int, int]] = set()
        self._boxes: list[int] = []

    def signatures(self) -> Signatures:
        old, new = self._roots
        pending = _pairs(old, new, _FOR_SIGNING)
        while pending:  # the tags nest too deeply for recursion
            pending += self._inside(*pending.pop())
        form = new.get("/AcroForm", DictionaryObject()).get_object()
        fields = [field.get_object() for field in form.get("/Fields", ArrayObject()).get_object()]
        if not fields or set(form) - _OF_A_FORM or not all(map(_is_signature, fields)):
            raise EditedError("is not a signature")
        return Signatures(len(fields), sorted(set(self._boxes)))

    def _inside(self, old: Any, new: Any) -> list[tuple[Any, Any]]:
        """What is still to be compared within two objects that are alike on the outside."""
        if isinstance(old, IndirectObject) and isinstance(new, IndirectObject):
            if (old.idnum, new.idnum) in self._seen:
                return []
            self._seen.add((old.idnum, new.idnum))
        old, new = old.get_object(), new.get_object()
        if isinstance(old, DictionaryObject) and isinstance(new, DictionaryObject):
            if isinstance(old, StreamObject):
                _require(isinstance(new, StreamObject) and _data(old) == _data(new))
                return _pairs(old, new, _ENCODING)
            if old.get("/Type") == "/Page":
                return [*_pairs(old, new, {"/Annots", "/Tabs"}), *self._annotations(old, new)]
            return _pairs(old, new, set())
        if isinstance(old, ArrayObject) and isinstance(new, ArrayObject):
            _require(len(old) == len(new))
            return list(zip(old, new, strict=True))
        _require(old == new or (type(old) is type(new) and str(old) == str(new)))
        return []

    def _annotations(self, old: Any, new: Any) -> list[tuple[Any, Any]]:
        before, after = (page.get("/Annots", ArrayObject()).get_object() for page in (old, new))
        _require(len(after) >= len(before))
        for added in (one.get_object() for one in after[len(before) :]):
            field = added if "/FT" in added else added.get("/Parent", added).get_object()
            if added.get("/Subtype") != "/Widget" or not _is_signature(field) or _ACTIONS & set(added):
                raise EditedError("lays something other than a signature over a page")
            width, height = _sides(added["/Rect"])
            page_width, page_height = _sides(new["/MediaBox"])
            if width * height > _LARGEST_BOX * page_width * page_height:
                raise EditedError("covers much of a page")
            if width or height:
                numbers = [page.indirect_reference for page in self._new.pages]
                self._boxes.append(numbers.index(new.indirect_reference) + 1)
        return list(zip(before, after, strict=False))


def _pairs(old: Any, new: Any, free: set[str]) -> list[tuple[Any, Any]]:
    _require(set(old) - free == set(new) - free)
    return [(old.raw_get(key), new.raw_get(key)) for key in old if key not in free]


def _data(stream: Any) -> tuple[bytes, str]:
    return stream.get_data(), str(stream.get("/Filter")) if stream.get("/Subtype") == "/Image" else ""


def _is_signature(field: Any) -> bool:
    is_signed = "/V" in field and {"/ByteRange", "/Contents"} <= set(field["/V"])
    return field.get("/FT") == "/Sig" and is_signed and not _ACTIONS & set(field)


def _sides(box: Any) -> tuple[float, float]:
    left, bottom, right, top = (float(edge.get_object()) for edge in box)
    return abs(right - left), abs(top - bottom)


def _require(is_unchanged: bool) -> None:
    if not is_unchanged:
        raise EditedError("changes the document")
