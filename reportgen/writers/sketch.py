"""Writes a sketch as SVG, in a fiftieth of the time that matplotlib takes."""

from html import escape

import numpy as np
from numpy.typing import ArrayLike

from reportgen import words
from reportgen.arrays import Floats
from reportgen.charts import GREY, PALE
from reportgen.document.sketch import Scale, Sketch
from reportgen.writers.direction import marked_label
from reportgen.writers.svg import FONT_POINTS, FONTS, GRID, label_width

_LINE = 1.5 * FONT_POINTS
_GAP = 3


def write_sketch(sketch: Sketch, width: float, height: float, colour: str) -> str:
    """The size is in points."""
    x_scale, y_scale = sketch.x_scale, sketch.y_scale
    left = 2 * _GAP + max(map(label_width, y_scale.labels), default=0)
    right = width - _GAP - max(map(label_width, x_scale.labels[-1:]), default=0) / 2
    top = 2 * _GAP
    bottom = height - _GAP - _LINE
    x, y = _placed(sketch.x, x_scale, left, right), _placed(sketch.y, y_scale, bottom, top)

    parts = []
    for at, label in zip(_placed(y_scale.ticks, y_scale, bottom, top), y_scale.labels, strict=True):
        parts += [_stroke(f"M{left:.1f} {at:.1f}H{right:.1f}", GRID, 0.6), _text(label, left - _GAP, at, "end")]
    for at, label in zip(_placed(x_scale.ticks, x_scale, left, right), x_scale.labels, strict=True):
        parts += [_stroke(f"M{at:.1f} {bottom:.1f}v2", PALE, 0.8), _text(label, at, bottom + 0.7 * _LINE, "middle")]
    parts += [_stroke(f"M{left:.1f} {bottom:.1f}H{right:.1f}", PALE, 0.8), _stroke(_path(x, y), colour, 1.6)]
    dots = zip(x[sketch.is_alone], y[sketch.is_alone], strict=True)
    parts += [f'<circle cx="{across:.1f}" cy="{down:.1f}" r="2.4" fill="{colour}"/>' for across, down in dots]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}pt" height="{height:g}pt" '
        f'viewBox="0 0 {width:g} {height:g}"><g fill="{GREY}" style="font-size: {FONT_POINTS}px; '
        f'font-family: {FONTS}">{"".join(parts)}</g></svg>'
    )


def _placed(values: ArrayLike, scale: Scale, start: float, end: float) -> Floats:
    low, high = scale.limits
    return start + (np.asarray(values, float) - low) / (high - low) * (end - start)


def _path(x: Floats, y: Floats) -> str:
    there = ~np.isnan(x + y)
    joins = np.append(False, there[:-1])
    return "".join(f"{'L' if joins[at] else 'M'}{x[at]:.1f} {y[at]:.1f}" for at in np.flatnonzero(there))


def _stroke(path: str, colour: str, width: float) -> str:
    return f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}" stroke-linejoin="round"/>'


def _text(text: str, x: float, middle: float, anchor: str) -> str:
    shown = escape(marked_label(words.visible(text)))
    return f'<text x="{x:.1f}" y="{middle + 0.35 * FONT_POINTS:.1f}" text-anchor="{anchor}">{shown}</text>'
