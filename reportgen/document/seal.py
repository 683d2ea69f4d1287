"""The seal: a digest of the record, which is the same in every format."""

import hashlib
import json
import re
import textwrap
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from reportgen.errors import InputError

_SHORT_DIGITS = 16


def seal_of(record: BaseModel | Mapping[str, Any]) -> str:
    """Of its values, however a JSON tool has since laid them out, ordered the keys or spelt the numbers."""
    values = record.model_dump() if isinstance(record, BaseModel) else record
    unsealed = json.dumps({key: value for key, value in values.items() if key != "seal"})
    text = json.dumps(json.loads(unsealed, parse_float=_one_spelling), sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def short_form(seal: str) -> str:
    """Short enough for a signer to quote."""
    return "-".join(textwrap.wrap(seal[:_SHORT_DIGITS], 4))


def quoted_digits(quoted: object) -> str:
    """Of a seal as someone copied it, short or in full."""
    digits = re.sub(r"[\s\-\u2010-\u2015]", "", str(quoted)).lower()
    if not re.fullmatch(f"[0-9a-f]{{{_SHORT_DIGITS},64}}", digits):
        raise InputError(
            f"{quoted!r} is not a seal. Give the {_SHORT_DIGITS} digits at the foot of the pages, as in "
            "3f9a-07c2-b41e-58d6, or all 64 from the JSON."
        )
    return digits


def _one_spelling(digits: str) -> float:
    number = float(digits)
    return int(number) if number.is_integer() else number
