"""The CSS of an SVG, without whatever could fetch something."""

import re
from collections.abc import Iterable
from typing import Any

import tinycss2

LOCAL_REFERENCE = re.compile(r"#[\w.:-]+")
_PLAIN_FUNCTION = re.compile(
    r"rgba?|hsla?|hwb|(ok)?l(ab|ch)|color|light-dark|calc|min|max|clamp|var|matrix|(translate|scale|skew)[xy]?|rotate"
    r"|blur|brightness|contrast|drop-shadow|grayscale|hue-rotate|invert|opacity|saturate|sepia"
    r"|inset|circle|ellipse|polygon|rect|not|is|where|nth-(child|of-type)"
)


def is_inert_value(value: str) -> bool:
    return "(" not in value or _is_inert(tinycss2.parse_component_value_list(value))


def inert_declarations(css: Any) -> str:
    return ";".join(
        f"{one.name}:{tinycss2.serialize(one.value).strip()}{'!important' if one.important else ''}"
        for one in tinycss2.parse_declaration_list(css, skip_comments=True)
        if one.type == "declaration" and re.fullmatch(r"[\w-]+", one.name) and _is_inert(one.value)
    )


def inert_sheet(css: str) -> str:
    """No at-rule stays: they import, load fonts and animate."""
    return "".join(
        f"{tinycss2.serialize(rule.prelude)}{{{inert_declarations(rule.content)}}}"
        for rule in tinycss2.parse_stylesheet(css, skip_comments=True)
        if rule.type == "qualified-rule" and _is_inert(rule.prelude)
    )


def _is_inert(tokens: Iterable[Any]) -> bool:
    return all(map(_is_inert_token, tokens))


def _is_inert_token(token: Any) -> bool:
    if token.type == "url":
        return bool(LOCAL_REFERENCE.fullmatch(token.value))
    if token.type == "function" and token.lower_name == "url":
        return bool(LOCAL_REFERENCE.fullmatch(tinycss2.serialize(token.arguments).strip().strip('"')))
    if token.type == "function":
        return bool(_PLAIN_FUNCTION.fullmatch(token.lower_name)) and _is_inert(token.arguments)
    return token.type not in ("error", "at-keyword", "{} block") and _is_inert(getattr(token, "content", ()))
