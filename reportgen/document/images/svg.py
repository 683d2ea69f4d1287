"""Copies what an SVG draws and nothing else, so that it runs and fetches nothing in whatever opens it."""

import base64
import io
import logging
import math
import re
from functools import cache
from xml.etree.ElementTree import Element, ParseError, fromstring, tostring

from PIL import Image

from reportgen.document.data_uri import data_uri
from reportgen.document.images.css import LOCAL_REFERENCE, inert_declarations, inert_sheet, is_inert_value

log = logging.getLogger("reportgen")

_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_MARKS = re.compile("path|rect|circle|ellipse|line|polyline|polygon|text|image")
_KEPT = re.compile(
    f"{_MARKS.pattern}|svg|g|a|switch|defs|symbol|use|style|tspan|textPath|marker|pattern|clipPath|mask"
    "|linearGradient|radialGradient|stop|filter|fe(?!Image)[A-Z][A-Za-z]+"
)
_EMBEDDED = re.compile(r"data:image/([\w+]+)(?:;charset=[\w-]+)?;base64,(.*)", re.DOTALL)
_LENGTH = re.compile(r"\s*(\d*\.?\d+(?:[eE][-+]?\d+)?)\s*(px|pt|pc|in|cm|mm|em|)\s*")
_PIXELS_IN = {"": 1, "px": 1, "pt": 96 / 72, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "em": 16}
_MOST_DRAWN = 300_000  # elements, counting each time that one is used


def inert_svg(content: bytes) -> tuple[bytes, float, float]:
    """With its width and height in pixels. The message of a `ValueError` follows the picture's name."""
    try:
        given = fromstring(content)  # it reads no outside entity, and limits the growth of the others
        root = _copied(given) if _name(given) == "svg" else None
        if root is None:
            raise ValueError("is XML, but not an SVG.")
        if _count_drawn(root) > _MOST_DRAWN:
            raise ValueError(f"draws over {_MOST_DRAWN:,} elements. Save it as a PNG.")
    except (ParseError, LookupError) as error:
        raise ValueError(f"is not a well-formed SVG that stands alone: {error}.") from error
    except RecursionError:
        raise ValueError("is an SVG that nests too deeply, or uses a part within itself.") from None
    if not any(_MARKS.fullmatch(part.tag) for part in root.iter()):
        raise ValueError("is an SVG that draws nothing without scripts, HTML or other files.")
    width, height = _size(root)
    root.attrib.setdefault("viewBox", f"0 0 {width:g} {height:g}")
    root.attrib |= {"width": f"{width:g}", "height": f"{height:g}", "xmlns": _SVG, "xmlns:xlink": _XLINK}
    return tostring(root, "unicode").encode(), width, height


def _name(part: Element) -> str:
    return part.tag.removeprefix(f"{{{_SVG}}}")


def _copied(given: Element, *, in_text: bool = False) -> Element | None:
    name = _name(given)
    if name == "foreignObject":
        log.warning("A picture's embedded HTML is left out. Export its text as SVG text.")
    if not _KEPT.fullmatch(name):
        return None
    if name == "a":
        name = "tspan" if in_text else "g"
    part = Element(name, _attributes(given))
    if target := given.get("href", given.get(f"{{{_XLINK}}}href", "")).strip():
        if name == "image" and (embedded := _embedded(target)):
            part.set("xlink:href", embedded)
        elif name != "image" and _name(given) != "a" and LOCAL_REFERENCE.fullmatch(target):
            part.set("xlink:href", target)
    if name in ("image", "use") and "xlink:href" not in part.attrib:
        log.warning("A part of a picture is left out, as it lies in another file or is no picture. Embed it.")
        return None
    if name == "style":
        part.text = inert_sheet("".join(given.itertext()))
        return part
    part.text = given.text
    for child in given:
        if (copy := _copied(child, in_text=in_text or name == "text")) is not None:
            copy.tail = child.tail
            part.append(copy)
        elif len(part):
            part[-1].tail = (part[-1].tail or "") + (child.tail or "")
        else:
            part.text = (part.text or "") + (child.tail or "")
    return part


def _attributes(given: Element) -> dict[str, str]:
    """Without handlers, addresses and editors' notes, which may name the author's files."""
    kept = {}
    for key, value in given.attrib.items():
        if key == "style":
            kept[key] = inert_declarations(value)
        elif (key == _SPACE or not re.match(r"\{|on|data-|(href|src|content)$", key, re.I)) and is_inert_value(value):
            kept[key] = value
    return kept


def _embedded(address: str) -> str | None:
    """Renderers go by the bytes and not their label, so the bytes are what is checked."""
    if not (found := _EMBEDDED.fullmatch(address)):
        return None
    try:
        content = base64.b64decode(found[2])
        if found[1] == "svg+xml":
            kind, content = "svg+xml", inert_svg(content)[0]
        else:
            raster = Image.open(io.BytesIO(content), formats=["PNG", "JPEG", "GIF", "WEBP"])
            raster.load()
            kind = str(raster.format).lower()
    except Exception:  # a damaged file can fail in any way
        return None
    return data_uri(content, f"image/{kind}")


def _count_drawn(root: Element) -> int:
    by_reference = {f"#{part.get('id')}": part for part in root.iter() if "id" in part.attrib}

    @cache
    def count(part: Element) -> int:
        used = by_reference.get(part.get("xlink:href", ""))
        return 1 + sum(count(child) for child in part) + (0 if used is None else count(used))

    return count(root)


def _size(root: Element) -> tuple[float, float]:
    lengths = (_LENGTH.fullmatch(root.get(side, "")) for side in ("width", "height"))
    width, height = (float(found[1]) * _PIXELS_IN[found[2]] if found else 0 for found in lengths)
    box = [_LENGTH.fullmatch(number) for number in root.get("viewBox", "").replace(",", " ").split()[2:]]
    sides = [float(found[1]) for found in box if found]
    if len(sides) != 2 or not all(sides):
        root.attrib.pop("viewBox", None)
    elif not (width and height):
        scale = width / sides[0] or height / sides[1] or 1
        width, height = scale * sides[0], scale * sides[1]
    if not (1 <= width < math.inf and 1 <= height < math.inf):
        raise ValueError("is an SVG with no size. Give it a width and a height, or a viewBox.")
    return width, height
