"""Draws what a plugin returned: its charts as SVG, its cells as text and its values as the record holds them."""

from collections.abc import Sequence

from reportgen.document.block_records import (
    BlockRecord,
    FigureBlock,
    HeadingBlock,
    KeyFigureBlock,
    TextBlock,
)
from reportgen.document.blocks import Block, Figure, Heading, KeyFigure, Section, Table, Text
from reportgen.document.cells import to_grid
from reportgen.document.parts import DrawnSection
from reportgen.document.plain import plain
from reportgen.document.record import FigureData, SectionRecord
from reportgen.document.shown import Grid, Picture, ShownBlock
from reportgen.host.running import PluginRun, Subject
from reportgen.writers.figures import draw, palette


def draw_section(plugin_run: PluginRun, subject: Subject) -> DrawnSection:
    section = plugin_run.section or Section("")
    blocks = [_draw_block(block, subject) for block in section.blocks]
    front = [_draw_block(block, subject) for block in section.front]
    given = (*section.blocks, *section.front)
    record = SectionRecord(
        name=plugin_run.entry.name,
        title=_text(plugin_run.entry.title),
        question=_text(plugin_run.entry.kind and plugin_run.entry.kind.question),
        status=plugin_run.status,
        summary=_text(section.summary),
        gaps=list(section.gaps),
        methods=_text(section.methods),
        row_level=_text(section.row_level or None),
        blocks=[_stored(block) for block in blocks],
        front=[_stored(block) for block in front],
        tables={str(block.name): plain(block.data) for block in given if isinstance(block, Table)},
        figures={
            str(block.name): FigureData(alt=_text(block.alt), data=plain(block.data))
            for block in given
            if isinstance(block, Figure)
        },
    )
    return DrawnSection(record, _visible(blocks), _visible(front))


def _draw_block(block: Block, subject: Subject) -> ShownBlock:
    match block:
        case Table():
            return to_grid(block, subject.label)
        case Figure():
            figure = FigureBlock(
                name=str(block.name),
                alt=_text(block.alt),
                caption=_text(block.caption),
                note=_text(block.note),
                across=plain(block.across),
                folded=bool(block.folded),
            )
            return Picture(figure, *draw(block, palette(subject.config.report.colours)))
        case Heading():
            return HeadingBlock(text=_text(block.text))
        case Text():
            return TextBlock(text=_text(block.text), small=bool(block.small))
        case KeyFigure():
            return KeyFigureBlock(value=_text(block.value), label=_text(block.label), detail=_text(block.detail))


def _stored(block: ShownBlock) -> BlockRecord:
    if isinstance(block, Grid):
        return block.table
    return block.figure if isinstance(block, Picture) else block


def _visible(blocks: Sequence[ShownBlock]) -> list[ShownBlock]:
    """A table that shows no row is in the record only."""
    return [block for block in blocks if not isinstance(block, Grid) or block.table.rows_shown]


def _text(given: object) -> str:
    """A plugin may give a number, or None for nothing, where text is expected."""
    return "" if given is None else str(given)
