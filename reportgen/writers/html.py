"""Writes a document through Jinja, as one HTML file that needs nothing else."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from jinja2.bccache import Bucket
from markupsafe import Markup

from reportgen import words
from reportgen.document.block_flow import is_folded
from reportgen.document.blocks import Section, Table
from reportgen.document.case import CasePage
from reportgen.document.data_uri import data_uri
from reportgen.document.document import Document, Style
from reportgen.document.parts import Chapter, DrawnSection
from reportgen.document.shown import Grid, Picture, ShownBlock, ShownImage
from reportgen.document.unmarked import unmarked
from reportgen.writers.comments import with_comment
from reportgen.writers.direction import marked_page
from reportgen.writers.json import write_json
from reportgen.writers.page_digest import html_with_digest
from reportgen.writers.pieces import BlockRun, is_crowded, pieces

PACKAGE = "reportgen_templates"

_TAG = re.compile(r"<[^<>]*(?:#| id=)[^<>]*>")
_ID = re.compile(r'(?<= id=")|(?<=url\(#)|(?<=href="#)')


@dataclass(frozen=True)
class RenderedSection:
    body: Markup
    front: list[BlockRun]
    anchors: dict[str, str]  # the id of each table and figure that a finding can link to


class _Compiled(jinja2.BytecodeCache):
    """Compiling the templates takes far longer than filling them in. Jinja checks an entry against its source."""

    def __init__(self) -> None:
        self._code: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self._code.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key] = bucket.bytecode_to_string()


_COMPILED = _Compiled()


def write_html(document: Document) -> bytes:
    return to_html(document).encode()


def to_html(document: Document, *, for_print: bool = False) -> str:
    """Print leaves out what is folded, as laying it out only to hide it takes time."""
    page = Templates(document.style, jinja2.DictLoader(document.style.templates), for_print).page(document)
    return html_with_digest(page) if document.seal and not for_print else page


def section_templates(name: str) -> list[str]:
    """Those that can make the body of a plugin's section, its own first."""
    return [f"sections/{name}.html", "section.html"]


class Templates:
    """The default templates, which are also there as `default/...`, under those that `overrides` finds."""

    def __init__(self, style: Style, overrides: jinja2.BaseLoader, for_print: bool = False) -> None:
        self._for_print = for_print
        defaults = jinja2.PackageLoader(PACKAGE, ".")
        self._jinja = jinja2.Environment(
            loader=jinja2.ChoiceLoader([overrides, defaults, jinja2.PrefixLoader({"default": defaults})]),
            bytecode_cache=_COMPILED,
            auto_reload=False,
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            finalize=lambda value: words.visible(value) if type(value) is str else value,
        )
        # Taking the context keeps Jinja from compiling one report's label into the template.
        label = jinja2.pass_context(lambda _, name: style.label(name))
        self._jinja.filters.update(number=words.number, percent=words.percent, count=words.count, label=label)
        self._jinja.filters.update(inline=_inline)
        self._jinja.tests.update(crowded=is_crowded)
        self._jinja.globals.update(
            config=style.config,
            colours=style.colours,
            for_print=for_print,
            font=_font,
            anchor=anchor,
            logo=style.logo and data_uri(style.logo.content, style.logo.media_type),
            # A style sheet is the owner's code, not text, but it must not be able to close its element.
            extra_css=Markup(style.css.replace("</", "<\\/")),
        )

    def own_section(self, drawn: DrawnSection, section: Section) -> str:
        """The body of a section whose template is not the default, and so may read all that the plugin returned."""
        section = unmarked(section)
        tables = {block.name: block.data for block in section.blocks if isinstance(block, Table)}
        return self._body(drawn, section_templates(drawn.record.name), section=section, tables=tables)

    def page(self, document: Document) -> str:
        record = document.record.model_dump()
        values: dict[str, Any] = {"document": document, "pages": document.pages}
        if isinstance(document.pages, CasePage):
            name = "case.html"
            values["record"] = record
        else:
            name = "report.html"
            values |= {
                "report": record,
                "shown": [section for section in record["sections"] if section["status"] == "ok"],
                "rendered": {one.section.record.name: self._commented(one) for one in document.pages.chapters},
                "numbers": data_uri(write_json(document), "application/json"),
            }
        return marked_page(self._jinja.get_template(name).render(values))

    def _commented(self, chapter: Chapter) -> RenderedSection:
        rendered = self._rendered(chapter.section)
        if not chapter.comment:
            return rendered
        comment = self._jinja.get_template("comment.html").render(comment=chapter.comment)
        return replace(rendered, body=with_comment(rendered.body, chapter.section.record.summary, comment))

    def _rendered(self, drawn: DrawnSection) -> RenderedSection:
        body = drawn.own_print if self._for_print else drawn.own_html
        if body is None:
            body = self._body(drawn, ["default/section.html"], section=drawn.record)
        anchors = _anchors(drawn.record.name, drawn.blocks)
        linkable = {block: place for block, place in anchors.items() if f'id="{place}"' in body}
        return RenderedSection(Markup(body), self._pieces(drawn.front), linkable)

    def _body(self, drawn: DrawnSection, templates: list[str], **values: Any) -> str:
        template = self._jinja.select_template(templates)
        return template.render(name=drawn.record.name, pieces=self._pieces(drawn.blocks), **values)

    def _pieces(self, blocks: Sequence[ShownBlock]) -> list[BlockRun]:
        """Folded charts come last, together."""
        folded = [] if self._for_print else list(filter(is_folded, blocks))
        shown = pieces([block for block in blocks if not is_folded(block)])
        return [*shown, BlockRun("figures", folded)] if folded else shown


def anchor(section: str, block: str) -> str:
    return re.sub(r"[^A-Za-z0-9-]", lambda mark: f"_{ord(mark[0]):x}", f"{section}--{block}")


def _anchors(section: str, blocks: Sequence[ShownBlock]) -> dict[str, str]:
    anchors = {}
    for block in blocks:
        if isinstance(block, Grid):
            anchors[block.table.name] = f"table-{anchor(section, block.table.name)}"
        elif isinstance(block, Picture):
            anchors[block.figure.name] = f"figure-{anchor(section, block.figure.name)}"
        elif isinstance(block, ShownImage):
            anchors[block.image.name] = f"figure-{anchor(section, block.image.name)}"
    return anchors


def _inline(svg: str, place: str) -> Markup:
    """With ids that no other chart on the page has."""
    return Markup(_TAG.sub(lambda tag: _ID.sub(f"{place}--", tag[0]), svg))


@cache
def _font(name: str) -> str:
    """WOFF2, as WeasyPrint stamps a WOFF font with the time at which it unpacks it."""
    return data_uri(files(PACKAGE).joinpath("fonts", f"{name}.woff2").read_bytes(), "font/woff2")
