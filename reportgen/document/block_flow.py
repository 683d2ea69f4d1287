"""A section's blocks as plain elements, and which of them stand side by side."""

from collections.abc import Iterator, Sequence

from reportgen.document.block_records import HeadingBlock, KeyFigureBlock, ListBlock, Status, TextBlock, TextSpan
from reportgen.document.elements import (
    Cells,
    Element,
    Items,
    KeyFigures,
    NamedImage,
    Pictures,
    Prose,
    Title,
    said,
)
from reportgen.document.parts import Paragraph, Span
from reportgen.document.shown import Cell, Grid, Picture, ShownBlock, ShownImage


def block_flow(blocks: Sequence[ShownBlock], section: str) -> Iterator[Element]:
    for run in side_by_side([block for block in blocks if not is_folded(block)]):
        match run[0]:
            case Picture():
                yield Pictures({f"{section}--{one.figure.name}": one for one in run if isinstance(one, Picture)})
            case ShownImage() as shown:
                yield NamedImage(f"{section}--{shown.image.name}", shown)
            case KeyFigureBlock():
                yield KeyFigures([one for one in run if isinstance(one, KeyFigureBlock)])
            case Grid() as grid:
                rows = [[_cell(cell) for cell in row] for row in grid.cells]
                yield Cells(grid.headers, rows, numeric=grid.numeric, caption=grid.table.caption)
                if grid.note:
                    yield said(grid.note, "note")
            case HeadingBlock(text=text):
                yield Title(text, 2)
            case TextBlock(text=text, spans=spans, small=small):
                yield Prose(_paragraph(text, spans), "note" if small else "text")
            case ListBlock(items=items, numbered=numbered):
                yield Items([_paragraph(item.text, item.spans) for item in items], numbered)


def with_status(spans: Paragraph, status: Status | None) -> Paragraph:
    if status is None:
        return spans
    gap = [Span(" ")] if any(span.text for span in spans) else []
    return [*spans, *gap, Span(status.capitalize(), strong=True, status=status)]


def _cell(cell: Cell) -> Paragraph:
    return with_status(_paragraph(cell.text, cell.spans), cell.status)


def _paragraph(text: str, spans: Sequence[TextSpan]) -> Paragraph:
    return [Span(span.text, strong=span.emphasis, url=span.url or "") for span in spans] or [Span(text)]


def is_folded(block: ShownBlock) -> bool:
    return isinstance(block, Picture) and block.figure.folded


def side_by_side(blocks: Sequence[ShownBlock]) -> list[list[ShownBlock]]:
    """Key figures in a row go together, as do as many charts as share the page's width. The rest stand alone."""
    runs: list[list[ShownBlock]] = []
    for block in blocks:
        first = runs[-1][0] if runs else None
        if isinstance(block, Picture) and isinstance(first, Picture):
            joins = len(runs[-1]) < block.figure.across == first.figure.across
        else:
            joins = isinstance(block, KeyFigureBlock) and isinstance(first, KeyFigureBlock)
        if joins:
            runs[-1].append(block)
        else:
            runs.append([block])
    return runs
