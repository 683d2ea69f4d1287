"""Turns an SVG picture into a PNG, for a format whose readers do not all draw SVG alike."""

from itertools import groupby
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import resvg_py

_CLIP = "clip-path"
_GROUP = "{http://www.w3.org/2000/svg}g"
_CHART_DOTS, _IMAGE_DOTS = 220, 300  # per inch
# So that a machine with no fonts of its own still draws the text.
_SPARE_FONTS = [
    str(Path(matplotlib.get_data_path(), "fonts", "ttf", f"DejaVu{name}.ttf"))
    for name in ("Sans", "Sans-Bold", "Sans-Oblique", "Serif", "SansMono")
]


def to_png(svg: str, inches: float) -> bytes:
    """One of our own charts, sharp in print at that width."""
    return _drawn(_clipped_once(svg), inches * _CHART_DOTS)


def image_to_png(content: bytes, inches: float) -> bytes:
    """Someone else's SVG. It must have been made inert, since resvg reads any file that it names."""
    return _drawn(content.decode(), inches * _IMAGE_DOTS)


def _drawn(svg: str, pixels: float) -> bytes:
    return resvg_py.svg_to_bytes(
        svg,
        width=max(round(pixels), 1),
        dpi=96,
        font_files=_SPARE_FONTS,
        font_family="DejaVu Serif",
        serif_family="DejaVu Serif",
        sans_serif_family="DejaVu Sans",
        monospace_family="DejaVu Sans Mono",
    )


def _clipped_once(svg: str) -> str:
    """matplotlib clips each line by itself, and each clip costs a whole picture. So neighbours share theirs."""
    root = ElementTree.fromstring(svg)
    for group in reversed(list(root.iter(_GROUP))):
        runs = [(clip, list(run)) for clip, run in groupby(group, _movable_clip)]
        group[:] = [part for clip, run in runs for part in ([_clipped(run, clip)] if clip else run)]
        if len(group) == 1 and set(group.attrib) <= {"id"} and _movable_clip(group[0]):
            group.set(_CLIP, group[0].attrib.pop(_CLIP))
    return ElementTree.tostring(root, "unicode")


def _movable_clip(part: ElementTree.Element) -> str | None:
    return None if "transform" in part.attrib else part.get(_CLIP)


def _clipped(parts: list[ElementTree.Element], clip: str) -> ElementTree.Element:
    group = ElementTree.Element(_GROUP, {_CLIP: clip})
    group.extend(parts)
    for part in parts:
        del part.attrib[_CLIP]
    return group
