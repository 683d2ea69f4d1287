"""Emphasis and links within a plugin's text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias
from urllib.parse import quote, urlsplit

from reportgen.document.block_records import TextSpan


@dataclass(frozen=True)
class Emphasis:
    """Words in bold."""

    text: str

    def __str__(self) -> str:
        return str(self.text)


@dataclass(frozen=True)
class Link:
    """Words that lead to an http, https or mailto address."""

    text: str
    url: str

    def __post_init__(self) -> None:
        url = str(self.url).strip()
        parts = urlsplit(url)
        is_web = parts.scheme in ("http", "https") and parts.hostname
        if not (is_web or (parts.scheme == "mailto" and "@" in parts.path)) or re.search(r"[\x00-\x1f\\]", url):
            raise ValueError(f"A link's url is a whole http, https or mailto address, not {url!r}.")
        if parts.username is not None:
            raise ValueError("A link's url cannot hold a user's name or password, since reports get mailed.")
        rest = quote(url[len(parts.scheme) :], safe="%/:?#[]@!$&'()*+,;=")
        object.__setattr__(self, "url", parts.scheme + rest)
        object.__setattr__(self, "text", self.text if str(self.text or "").strip() else self.url)

    def __str__(self) -> str:
        """Where only plain text can stand."""
        return self.url if self.text == self.url else f"{self.text} ({self.url})"


RichText: TypeAlias = str | Emphasis | Link | Sequence[str | Emphasis | Link]


def is_styled(given: object) -> bool:
    return any(isinstance(part, Emphasis | Link) for part in _parts(given))


def text_and_spans(given: object) -> tuple[str, list[TextSpan]]:
    """The words, and if any are emphasised or linked, their stretches."""
    spans = [_span(part) for part in _parts(given) if part is not None]
    return "".join(span.text for span in spans), spans if is_styled(given) else []


def _parts(given: object) -> Sequence[object]:
    return given if isinstance(given, list | tuple) else [given]


def _span(part: object) -> TextSpan:
    if isinstance(part, Link):
        return TextSpan(text=str(part.text), url=part.url)
    return TextSpan(text=str(part), emphasis=isinstance(part, Emphasis))
