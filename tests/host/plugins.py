"""Small plugins for the host's tests, and ways to look at a report."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Literal

import jinja2
import pandas as pd
from pydantic import Field

from reportgen import Figure, Finding, Plugin, Section, Table, hookimpl


class First(Plugin):
    title = "The first"
    position = 1

    @hookimpl
    def section(self, ctx):
        return Section("First answer.", findings=[Finding("seen", "note", "A note.", ["size"])])


class Last(Plugin):
    position = 999

    @hookimpl
    def section(self, ctx):
        return Section("Last answer.")


@dataclass(frozen=True)
class Band:
    low: float = 0
    high: float = 1


class Tuned(Plugin):
    question = "What was it told?"
    repeats: Annotated[int, Field(ge=1)] = 5
    metric: Literal["rmse", "mae"] = "rmse"
    columns: tuple[str, ...] = ()
    label: str | None = None
    bands: dict[str, Band] = field(default_factory=dict)

    @hookimpl
    def section(self, ctx):
        return Section(repr((self.repeats, self.metric, self.columns, self.label, self.bands)))


class Chart(Plugin):
    @hookimpl
    def section(self, ctx):
        data = pd.DataFrame({"x": [0, 1], "y": [1.5, 2.5]})

        def draw(ax, data):
            ax.plot(data["x"], data["y"])
            ax.plot(data["y"], data["x"])

        return Section("Two lines.", [Figure("lines", data, draw, "Two rising lines"), Table("points", data)])


def plugin(name, section=None, loader=None, conclude=None, **members):
    """A plugin of that name. `section` is a function of the context; `loader` is a Jinja loader or its templates."""
    hooks = dict(members)
    if conclude is not None:
        hooks["conclude"] = hookimpl(lambda self, ctx, sections: conclude(ctx, sections))
    if section is not None:
        hooks["section"] = hookimpl(lambda self, ctx: section(ctx))
    if loader is not None:
        made = jinja2.DictLoader(loader) if isinstance(loader, dict) else loader
        hooks["template_loader"] = hookimpl(lambda self: made)
    return type(name, (Plugin,), hooks)()


def statuses(record):
    return {section["name"]: section["status"] for section in record["sections"]}


def names(report):
    return list(statuses(report.to_dict()))


def summary(record, name):
    return next(section["summary"] for section in record["sections"] if section["name"] == name)


def first_page(report):
    return report.to_html().partition("<body>")[2].partition('id="contents"')[0]


def charts(report):
    return re.findall(r"(?<!</svg>\n)<svg.*?</svg>", report.to_html(), re.DOTALL)
