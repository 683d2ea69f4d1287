"""Puts the owner's comment into a section's HTML, whichever template made that."""

import re

from markupsafe import Markup

_ANSWER = re.compile(r"""<p\b[^>]*\bclass=["'](?:[^"']*\s)?answer(?:\s[^"']*)?["'][^>]*>.*?</p>""", re.DOTALL)


def with_comment(body: str, comment: str) -> Markup:
    """Under the answer or, if the template marks none, at the end. Both arguments are HTML."""
    end = answer.end() if (answer := _ANSWER.search(body)) else len(body)
    return Markup(f"{body[:end]}{comment}{body[end:]}")
