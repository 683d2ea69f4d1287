"""The seal: a digest of the record, which is the same in every format."""

import hashlib
import json
import textwrap

from pydantic import BaseModel

_SHORT_DIGITS = 16


def seal_of(record: BaseModel) -> str:
    text = json.dumps(record.model_dump(exclude={"seal"}), sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def short_form(seal: str) -> str:
    """Short enough for a signer to quote."""
    return "-".join(textwrap.wrap(seal[:_SHORT_DIGITS], 4))
