"""A section's blocks as plain elements, and which of them stand side by side."""

from collections.abc import Iterator, Sequence

from reportgen.document.block_records import HeadingBlock, KeyFigureBlock, TextBlock
from reportgen.document.elements import (
    Cells,
    Element,
    KeyFigures,
    Pictures,
    Title,
    plain_rows,
    said,
)
from reportgen.document.shown import Grid, Picture, ShownBlock


def block_flow(blocks: Sequence[ShownBlock], section: str) -> Iterator[Element]:
    for run in side_by_side([block for block in blocks if not is_folded(block)]):
        match run[0]:
            case Picture():
                yield Pictures({f"{section}--{one.figure.name}": one for one in run if isinstance(one, Picture)})
            case KeyFigureBlock():
                yield KeyFigures([one for one in run if isinstance(one, KeyFigureBlock)])
            case Grid() as grid:
                yield Cells(grid.headers, plain_rows(grid.rows), numeric=grid.numeric, caption=grid.table.caption)
                if grid.note:
                    yield said(grid.note, "note")
            case HeadingBlock(text=text):
                yield Title(text, 2)
            case TextBlock(text=text, small=small):
                yield said(text, "note" if small else "text")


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
