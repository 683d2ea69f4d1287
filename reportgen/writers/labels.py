"""Keeps any plugin's chart labels inside the chart, however long the names in them."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter

from reportgen import words

Measure = Callable[[str, Text], float]  # the width in points of a string, in the font of a label

_FEWEST_CHARACTERS = 8
_LONGEST_FIGURE = 24  # characters; a tick that is no longer may be a number, a range or a date, and is never cut
_TICK_SHARE = 0.5  # of the chart's width, for the names down its side
_LINE_SHARE = 0.7  # of the same, for a legend or a line of names that has to be cut
_MEASURE_SLACK = 1.08  # text is measured in a wider font than the one that draws it


def shorten_names(ax: Axes, width: float, measure: Measure, renderer: Any) -> None:
    """Cuts the names at the ticks and in the legend, before they take the plot's room."""
    formatter = ax.yaxis.get_major_formatter()
    if isinstance(formatter, FixedFormatter) and _has_long_line(formatter.seq):
        font = ax.yaxis.get_major_ticks(1)[0].label1
        formatter.seq = _cut_to(formatter.seq, width * _TICK_SHARE, font, measure)
    formatter = ax.xaxis.get_major_formatter()
    if isinstance(formatter, FixedFormatter) and _has_long_line(formatter.seq):
        font = ax.xaxis.get_major_ticks(1)[0].label1
        room = width * _TICK_SHARE if font.get_rotation() else _LINE_SHARE * width / len(formatter.seq)
        formatter.seq = _cut_to(formatter.seq, room, font, measure)
    if (legend := ax.get_legend()) and (keys := legend.get_texts()):
        needed = legend.get_window_extent(renderer).width
        if needed > width * _MEASURE_SLACK:
            texts = [key.get_text() for key in keys]
            room = _widest(texts, keys[0], measure) * _LINE_SHARE * width / needed
            for key, text in zip(keys, _cut_to(texts, room, keys[0], measure), strict=True):
                key.set_text(text)
            title = legend.get_title()
            title.set_text(*_cut_to([title.get_text()], _LINE_SHARE * width, title, measure))


def wrap_side_title(ax: Axes, height: float, measure: Measure) -> bool:
    """Wraps the label of the y axis to the chart's height, in points. Says whether it changed."""
    middle = ax.bbox.intervaly.mean()
    return _wrap(ax.yaxis.label, 2 * min(middle, height - middle), measure)


def wrap_titles(ax: Axes, width: float, measure: Measure) -> bool:
    """The same for the title and the label of the x axis."""
    centre = ax.bbox.intervalx.mean()
    changes = [_wrap(title, width - ax.bbox.x0, measure) for title in titles_of(ax)]
    return _wrap(ax.xaxis.label, 2 * min(centre, width - centre), measure) or any(changes)


@contextmanager
def titles_by_height_alone(ax: Axes) -> Iterator[None]:
    """For laying out a chart. A title is fitted to the plot afterwards, so its width must not squeeze the plot."""
    texts = {title: title.get_text() for title in titles_of(ax)}
    for title, text in texts.items():
        title.set_text("\n".join(line[:1] for line in text.splitlines()))
    yield
    for title, text in texts.items():
        title.set_text(text)


def titles_of(ax: Axes) -> list[Text]:
    """On the left, in the centre and on the right."""
    free_texts = set(ax.texts)
    return [child for child in ax.get_children() if isinstance(child, Text) and child not in free_texts]


def _wrap(label: Text, room: float, measure: Measure) -> bool:
    """Onto two lines, of which the second may be cut."""
    text = label.get_text()
    needed = _widest([text], label, measure)
    if not needed or needed <= room * _MEASURE_SLACK:
        return False
    per_line = max(int(max(map(len, text.splitlines())) * room / needed), _FEWEST_CHARACTERS)
    first = textwrap.wrap(text, per_line)[0]
    rest = text.strip()[len(first) :].strip()
    label.set_text("\n".join([first, *words.shortened([rest], per_line)]).strip())
    return True


def _has_long_line(texts: Sequence[str]) -> bool:
    return any(len(line) > _LONGEST_FIGURE for text in texts for line in text.splitlines())


def _cut_to(texts: Sequence[str], room: float, font: Text, measure: Measure) -> list[str]:
    needed = _widest(texts, font, measure)
    if needed <= room * _MEASURE_SLACK:
        return list(texts)
    return words.shortened(texts, max(int(max(map(len, texts)) * room / needed), _FEWEST_CHARACTERS))


def _widest(texts: Sequence[str], font: Text, measure: Measure) -> float:
    return max((measure(line, font) for text in texts for line in text.splitlines()), default=0)
