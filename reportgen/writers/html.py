"""Renders a report through Jinja, as one HTML file that needs nothing else."""

import mimetypes
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from reportgen import words
from reportgen.document.blocks import Figure, Section, Table
from reportgen.host.context import Context
from reportgen.host.running import Outcome
from reportgen.writers.direction import marked_page
from reportgen.writers.figures import palette
from reportgen.writers.layers import PACKAGE, Layers
from reportgen.writers.pieces import Piece, data_uri, pieces


@dataclass(frozen=True)
class RenderedSection:
    body: Markup
    front: list[Piece]
    anchors: dict[str, str]  # the id of each table and figure that a finding can link to


class Renderer:
    """Raises `TemplateFault` when the templates of one of the `outcomes` are to blame for a failure."""

    def __init__(self, ctx: Context, outcomes: Sequence[Outcome] = ()) -> None:
        self._ctx, settings = ctx, ctx.config.report
        self._layers = Layers(settings.templates, outcomes)
        self._drawn: dict[Section, tuple[list[Piece], list[Piece]]] = {}
        self._templates = jinja2.Environment(
            loader=self._layers,
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            finalize=lambda value: words.visible(value) if type(value) is str else value,
        )
        self._templates.filters.update(number=words.number, percent=words.percent, count=words.count, label=ctx.label)
        self._templates.globals.update(
            config=ctx.config,
            colours=palette(settings.colours),
            font=_font,
            anchor=anchor,
            logo=settings.logo and data_uri(settings.logo.read_bytes(), mimetypes.guess_type(settings.logo)[0] or ""),
            # A style sheet is the owner's code, not text, but it must not be able to close its element.
            extra_css=Markup(settings.css.read_text("utf-8-sig").replace("</", "<\\/") if settings.css else ""),
        )

    def section(self, outcome: Outcome, section: Section) -> RenderedSection:
        name = outcome.entry.name
        if section not in self._drawn:
            self._drawn[section] = pieces(section.blocks, self._ctx), pieces(section.front, self._ctx)
        content, front = self._drawn[section]
        tables = {block.name: block.data for block in section.blocks if isinstance(block, Table)}
        with self._layers.blaming(spared=f"sections/{name}.html"):
            template = self._templates.select_template([f"sections/{name}.html", "section.html"])
            body = template.render(name=name, section=section, pieces=content, tables=tables)
        anchors = {
            block.name: f"{kind}-{anchor(name, block.name)}"
            for block in section.blocks
            if isinstance(block, Table | Figure)
            for kind in ["table" if isinstance(block, Table) else "figure"]
        }
        drawn = {block: place for block, place in anchors.items() if f'id="{place}"' in body}
        return RenderedSection(Markup(body), front, drawn)

    def page(self, template: str, **values: Any) -> str:
        with self._layers.blaming():
            return marked_page(self._templates.get_template(template).render(**values))


def anchor(section: str, block: str) -> str:
    return re.sub(r"[^A-Za-z0-9-]", lambda mark: f"_{ord(mark[0]):x}", f"{section}--{block}")


def _font(name: str) -> str:
    """WOFF2, as WeasyPrint stamps a WOFF font with the time at which it unpacks it."""
    return data_uri(files(PACKAGE).joinpath("fonts", f"{name}.woff2").read_bytes(), "font/woff2")
