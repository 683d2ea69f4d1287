"""Keeps sentences, arrows, signs and comparisons the right way round beside right-to-left names.

Unicode's bidirectional algorithm draws the punctuation and numbers that follow such a name into its run, so "A → B"
shows B first and "A: −3" loses its sign. An invisible left-to-right mark after the name ends the run there.
"""

import re

MARK = "\u200e"

_SCRIPTS = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_SCRIPTS}]")
# A name's last letter with the number and brackets that belong to it, then all that lies before the next letter.
_END_OF_NAME = re.compile(
    rf"(?P<name>[{_SCRIPTS}](?:[_-]?\d+| \d+(?=$| [^\w\s]))?[)\]…]*)"
    rf"(?P<gap>(?:&#?\w+;|(?![{_SCRIPTS}])[\W\d_])*)(?=(?P<more>[{_SCRIPTS}])?)"
)
_OPERATOR = r"[<>=±×÷\u2190-\u22ff\u27f0-\u27ff]|&[lg]t;|\+\d|\s-\d"
# What a report puts between two names. Numbers and brackets alone lie within one, as in "two years (24 months)".
_BETWEEN_NAMES = re.compile(rf"{_OPERATOR}|[,;:.?!]\s|[“”·]")
_INITIAL = re.compile(rf"(?<![\w.\"'])[{_SCRIPTS}]\. [{_SCRIPTS}]")  # its full stop ends no sentence
_AFTER_NAMES = re.compile(rf"{_OPERATOR}|\d")
_ENTITY = re.compile(r"&(?![lg]t;)#?\w+;")
_ALT_TEXT = re.compile(r'(?:(?<= alt=")|(?<= aria-label="))[^"]*')
_TEXT_NODE = re.compile(r"<style.*?</style>|(?P<tag><[^<>]*>)(?P<text>[^<]+)", re.DOTALL)


def marked(text: str) -> str:
    """For a left-to-right line. The text may hold HTML entities."""

    def end_run(found: re.Match[str]) -> str:
        if _INITIAL.match(text, found.start()):
            return found[0]
        separator = _BETWEEN_NAMES if found["more"] else _AFTER_NAMES
        ends_here = separator.search(_ENTITY.sub("", found["gap"]))
        return f"{found['name']}{MARK}{found['gap']}" if ends_here else found[0]

    return _END_OF_NAME.sub(end_run, text)


def marked_label(label: str) -> str:
    """A chart's label takes its direction from its first letter, so one that is more than a name starts with a mark."""
    is_mixed = re.search(rf"{_OPERATOR}|[0-9A-Za-z]|, ", label)
    return MARK + marked(label) if is_mixed and RIGHT_TO_LEFT.search(label) else label


def marked_page(html: str) -> str:
    """Marks the finished page, since a template may put an arrow between two values.

    Prose that is itself right to left, in an element with `dir="auto"`, stays as it was written.
    """

    def mark_node(node: re.Match[str]) -> str:
        if not node["text"] or not RIGHT_TO_LEFT.search(node["text"]):
            return node[0]
        first_letter = next(filter(str.isalpha, _ENTITY.sub("", node["text"])), "")
        is_prose = 'dir="auto"' in node["tag"] and RIGHT_TO_LEFT.match(first_letter)
        return node[0] if is_prose else node["tag"] + marked(node["text"])

    if not RIGHT_TO_LEFT.search(html):
        return html
    return _ALT_TEXT.sub(lambda alt: marked(alt[0]), _TEXT_NODE.sub(mark_node, html))
