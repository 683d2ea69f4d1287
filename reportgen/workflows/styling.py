"""Reads the house style into a document."""

import mimetypes
from dataclasses import replace

from reportgen.document.blocks import Section
from reportgen.document.document import Document, Logo, Style
from reportgen.document.parts import DrawnSection
from reportgen.host.config import Config
from reportgen.writers.figures import palette
from reportgen.writers.html import Templates, section_templates
from reportgen.writers.layers import TemplateLayers


def load_style(config: Config) -> Style:
    settings = config.report
    logo = Logo(settings.logo.read_bytes(), mimetypes.guess_type(settings.logo)[0] or "") if settings.logo else None
    css = settings.css.read_text("utf-8-sig") if settings.css else ""
    word_template = settings.word_template.read_bytes() if settings.word_template else None
    return Style(config, palette(settings.colours), logo, css, word_template)


def restyled(drawn: DrawnSection, section: Section, style: Style, layers: TemplateLayers) -> DrawnSection:
    """With HTML of its own, if the user or a plugin has a template for it."""
    own, generic = section_templates(drawn.record.name)
    if not layers.has_any([own, generic]):
        return drawn
    with layers.blaming(spared=own):
        on_screen = Templates(style, layers).own_section(drawn, section)
        in_print = Templates(style, layers, for_print=True).own_section(drawn, section)
    return replace(drawn, own_html=on_screen, own_print=in_print)


def with_templates(document: Document, layers: TemplateLayers) -> Document:
    """Tries the user's and the plugins' templates on the document, which keeps those that its pages use."""
    if layers.is_empty:
        return document
    with layers.blaming():
        for for_print in (False, True):
            Templates(document.style, layers, for_print).page(document)
    return replace(document, style=replace(document.style, templates=layers.sources))
