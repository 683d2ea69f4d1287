"""Puts the owner's comment into a section's HTML, whichever template made that."""

import re

from markupsafe import Markup, escape

_ANSWER = re.compile(r"""<p\b[^>]*\bclass=["'](?:[^"']*\s)?answer(?:\s[^"']*)?["'][^>]*>.*?</p>""", re.DOTALL)
_END_OF_BLOCK = r"(\s*</(span|strong|em|b|i)>)*\s*</(p|div|blockquote|aside)>"


def with_comment(body: str, summary: str, comment: str) -> Markup:
    """Under the answer or, if the template prints none, at the end. `body` and `comment` are HTML."""
    answer = _ANSWER.search(body) or (summary and re.search(re.escape(str(escape(summary))) + _END_OF_BLOCK, body))
    end = answer.end() if answer else len(body)
    return Markup(f"{body[:end]}{comment}{body[end:]}")
