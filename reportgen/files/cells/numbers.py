"""Numbers as people write them: either decimal mark, grouped thousands, a currency sign, an accountant's minus."""

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.files.cells.text import blanked

MARKS = (".", ",")
CURRENCY = "[$€£¥₹]"
_SPACE = r"[ \x{a0}\x{202f}\x{2009}]"
_GAP = rf"(?:{_SPACE}|['’])"
_GROUPED = {".": r"(?:,\d\d)*(?:,\d{3})+", ",": r"(?:\.\d{3})+"}  # the first allows for lakhs, as in 1,23,456
_REWRITES = (
    ("[−–]", "-"),
    (rf"^([-+(]?){CURRENCY}{_SPACE}?|{_SPACE}?{CURRENCY}$", r"\1"),
    (r"^\((.*)\)$", r"-\1"),
    (r"^(.*\d)-$", r"-\1"),
    (r"^\+([\d.,])", r"\1"),
)


def plain_numerals(cells: pa.Array, mark: str) -> pa.Array:
    """Each cell as a computer writes that number, or null if it is no number with this decimal mark."""
    if pc.match_substring_regex(cells, r"^-?[\d.,]+$").false_count:
        for pattern, replacement in _REWRITES:
            cells = pc.replace_substring_regex(cells, pattern, replacement)
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{_GROUPED[mark]}|(?:{_GAP}\d{{3}})+))"
    number = rf"(?i)^-?(?:(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?|inf|infinity)$"
    cells = blanked(cells, pc.invert(pc.match_substring_regex(cells, number)))
    cells = pc.replace_substring_regex(cells, f"{_GAP}|[{',' if mark == '.' else '.'}]", "")
    return pc.replace_substring(cells, ",", ".")


def cast_or_none(cells: pa.Array, to: pa.DataType) -> pa.Array | None:
    try:
        cells.slice(0, 16).cast(to)  # a cast that fails is slow, as it words an error for every cell
        return None if pc.equal(cells, "").true_count else cells.cast(to)
    except pa.ArrowInvalid:
        return None


def has_leading_zeros(cells: pa.Array) -> bool:
    """Whether a cell starts with 0 and another digit. The colon is the character after 9."""
    return bool(pc.and_(pc.greater_equal(cells, "00"), pc.less(cells, "0:")).true_count)
