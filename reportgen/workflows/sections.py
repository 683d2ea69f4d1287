"""Draws what a plugin returned: its charts as SVG, its cells as text and its values as the record holds them."""

import hashlib
from collections.abc import Sequence

from reportgen.document.block_records import (
    BlockRecord,
    FigureBlock,
    HeadingBlock,
    ImageBlock,
    KeyFigureBlock,
    ListBlock,
    ListItem,
    TextBlock,
)
from reportgen.document.blocks import Block, Bullets, Figure, Heading, Image, KeyFigure, Section, Table, Text
from reportgen.document.cells import to_grid
from reportgen.document.inline import text_and_spans
from reportgen.document.parts import DrawnSection
from reportgen.document.plain import plain
from reportgen.document.record import FigureData, SectionRecord
from reportgen.document.shown import Grid, Picture, ShownBlock, ShownImage
from reportgen.document.unmarked import as_text
from reportgen.host.running import PluginRun, Subject
from reportgen.writers.figures import draw, palette


def draw_section(plugin_run: PluginRun, subject: Subject) -> DrawnSection:
    section = plugin_run.section or Section("")
    blocks = [_draw_block(block, subject) for block in section.blocks]
    front = [_draw_block(block, subject) for block in section.front]
    given = (*section.blocks, *section.front)
    record = SectionRecord(
        name=plugin_run.entry.name,
        title=as_text(plugin_run.entry.title),
        question=as_text(plugin_run.entry.kind and plugin_run.entry.kind.question),
        status=plugin_run.status,
        summary=as_text(section.summary),
        gaps=list(map(as_text, section.gaps)),
        methods=as_text(section.methods),
        row_level=as_text(section.row_level or None),
        blocks=[_stored(block) for block in blocks],
        front=[_stored(block) for block in front],
        tables={as_text(block.name): plain(block.data) for block in given if isinstance(block, Table)},
        figures={
            as_text(block.name): FigureData(
                alt=as_text(block.alt), data=plain(block.data) if isinstance(block, Figure) else []
            )
            for block in given
            if isinstance(block, Figure | Image)
        },
    )
    return DrawnSection(record, _visible(blocks), _visible(front))


def _draw_block(block: Block, subject: Subject) -> ShownBlock:
    match block:
        case Table():
            return to_grid(block, subject.label)
        case Figure():
            figure = FigureBlock(
                name=as_text(block.name),
                alt=as_text(block.alt),
                caption=as_text(block.caption),
                note=as_text(block.note),
                across=plain(block.across),
                folded=bool(block.folded),
            )
            return Picture(figure, *draw(block, palette(subject.config.report.colours)))
        case Image():
            return _shown_image(block)
        case Heading():
            return HeadingBlock(text=as_text(block.text))
        case Text():
            text, spans = text_and_spans(block.text)
            return TextBlock(text=text, small=bool(block.small), spans=spans)
        case Bullets():
            items = [ListItem(text=text, spans=spans) for text, spans in map(text_and_spans, block.items) if text]
            return ListBlock(items=items, numbered=bool(block.numbered))
        case KeyFigure():
            value, label, detail = map(as_text, (block.value, block.label, block.detail))
            return KeyFigureBlock(value=value, label=label, detail=detail, status=block.status)


def _shown_image(block: Image) -> ShownImage:
    file = block._file
    image = ImageBlock(
        name=as_text(block.name),
        alt=as_text(block.alt),
        caption=as_text(block.caption),
        note=as_text(block.note),
        media_type=file.media_type,
        sha256=hashlib.sha256(file.content).hexdigest(),
        width=plain(file.width),
        height=plain(file.height),
    )
    return ShownImage(image, file.content)


def _stored(block: ShownBlock) -> BlockRecord:
    if isinstance(block, Grid):
        return block.table
    if isinstance(block, ShownImage):
        return block.image
    return block.figure if isinstance(block, Picture) else block


def _visible(blocks: Sequence[ShownBlock]) -> list[ShownBlock]:
    """A table that shows no row, or a list with no item, is in the record only."""
    return [block for block in blocks if not _is_empty(block)]


def _is_empty(block: ShownBlock) -> bool:
    return (isinstance(block, Grid) and not block.cells) or (isinstance(block, ListBlock) and not block.items)
