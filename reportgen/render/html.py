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
from reportgen.content import Figure, Section, Table
from reportgen.errors import InputError
from reportgen.host.context import Context
from reportgen.host.running import Outcome
from reportgen.render.blocks import Piece, data_uri, pieces
from reportgen.render.figures import palette

_PACKAGE = "reportgen_templates"


@dataclass(frozen=True)
class RenderedSection:
    body: Markup
    front: list[Piece]
    anchors: dict[str, str]  # the id of each table and figure that a finding can link to


class Renderer:
    """Templates are looked for in the user's folder, then in plugins, then in the defaults (also as `default/...`)."""

    def __init__(self, ctx: Context, plugin_loaders: Sequence[jinja2.BaseLoader] = ()) -> None:
        self._ctx, settings = ctx, ctx.config.report
        defaults = jinja2.PackageLoader(_PACKAGE, ".")
        own = [jinja2.FileSystemLoader(settings.templates)] if settings.templates else []
        self._templates = jinja2.Environment(
            loader=jinja2.ChoiceLoader([*own, *plugin_loaders, defaults, jinja2.PrefixLoader({"default": defaults})]),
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
        template = self._templates.select_template([f"sections/{name}.html", "section.html"])
        tables = {block.name: block.data for block in section.blocks if isinstance(block, Table)}
        body = template.render(name=name, section=section, pieces=pieces(section.blocks, self._ctx), tables=tables)
        anchors = {
            block.name: f"{kind}-{anchor(name, block.name)}"
            for block in section.blocks
            if isinstance(block, Table | Figure)
            for kind in ["table" if isinstance(block, Table) else "figure"]
        }
        drawn = {block: place for block, place in anchors.items() if f'id="{place}"' in body}
        return RenderedSection(Markup(body), pieces(section.front, self._ctx), drawn)

    def page(self, template: str, **values: Any) -> str:
        try:
            return self._templates.get_template(template).render(**values)
        except jinja2.TemplateError as error:
            if self._ctx.config.report.templates is None:
                raise
            raise InputError(f"A template in {self._ctx.config.report.templates} failed: {error}.") from error


def anchor(section: str, block: str) -> str:
    return re.sub(r"[^A-Za-z0-9-]", lambda mark: f"_{ord(mark[0]):x}", f"{section}--{block}")


def _font(name: str) -> str:
    return data_uri(files(_PACKAGE).joinpath("fonts", f"{name}.woff").read_bytes(), "font/woff")
