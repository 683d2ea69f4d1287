"""The tables, the charts and the methods text of the causes section."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from reportgen import Block, Comparison, Figure, Heading, Table, Text, charts, shared, words
from reportgen_plugins.causes import findings, plot
from reportgen_plugins.causes.compute import ROWS_FOR_CURVES, Curves, Disagreement, Split

_MOST_BARS = 8


def methods(splits: Sequence[Split]) -> str:
    first = splits[0]
    inexact = " Some values are not exact on the scale of the prediction, so a small part may be an artefact."
    return " ".join(
        [
            f"Each model's Shapley values (SHAP) are taken for {words.count(first.n_rows, 'row')}, against the same "
            f"{words.count(first.n_references, 'reference row')}. A column's part in a gap is the challenger's value "
            "less the incumbent's. The parts and the gap between the two starting points add up to the gap exactly."
            f"{'' if all(split.is_exact for split in splits) else inexact} Parts of opposite sign cancel, as where "
            "each model leans on another of two related columns, so sizes can add up to more than the gap.",
            *dict.fromkeys(sentence for split in splits for sentence in split.approximations),
        ]
    )


def row_level(n_cases: int) -> str:
    return f"the predictions and two inputs of {words.count(n_cases, 'case')}" if n_cases else ""


def front(comparison: Comparison, splits: Sequence[Split]) -> list[Block]:
    """Page one has room for one challenger's causes."""
    has_room = len(comparison.challengers) == 1 and not splits[0].sizes.empty
    return [Text(findings.summary(comparison, splits))] if has_room else []


def blocks(comparison: Comparison, splits: Sequence[Split], curves: Sequence[Curves]) -> list[Block]:
    differing = [split for split in splits if split.sizes.any()]
    shown: list[Block] = [_sizes(comparison, split, alone=len(differing) == 1) for split in differing]
    shown.append(_columns(comparison, splits))
    if curves:
        gaps = " No line is drawn where there are no data." if any(len(one.breaks) for one in curves) else ""
        n_rows = len(shared.representative_rows(comparison.ctx, ROWS_FOR_CURVES))
        rows = f"a sample of {words.count(n_rows, 'row')}" if n_rows < comparison.ctx.n_rows else "every row"
        shown += [
            Heading("The leading columns under each model"),
            *(_overlaid(comparison, one) for one in curves),
            Text(f"Partial dependence (PDP): the mean prediction if {rows} had that value.{gaps}", small=True),
        ]
    return [*shown, _cases(comparison, splits)]


def _columns(comparison: Comparison, splits: Sequence[Split]) -> Table:
    """For the record. The page has the charts."""
    records = [
        (split.challenger.name, name, size, name in comparison.incumbent.inputs, name in split.challenger.inputs)
        for split in splits
        for name, size in split.sizes.items()
    ]
    data = pd.DataFrame(records, columns=["model", "feature", "size", "in_incumbent", "in_challenger"])
    return Table("columns", data.sort_values("size", ascending=False, kind="stable"), most=0)


def _sizes(comparison: Comparison, split: Split, *, alone: bool) -> Figure:
    ctx, sizes = comparison.ctx, split.sizes[:_MOST_BARS]
    data = pd.DataFrame(
        {
            "feature": list(sizes.index),
            "size": sizes.to_numpy(),
            "taken_by": [findings.taken_by(comparison, split, name) for name in sizes.index],
        }
    )
    marked = " A marked column is taken by only one of the two." if (data["taken_by"] != "both").any() else ""
    leading = [f"{ctx.label(name)}, {ctx.show_change(size, signed=False)}" for name, size in sizes[:3].items()]
    return Figure(
        f"columns:{split.challenger.name}",
        data,
        partial(plot.draw_sizes, ctx=ctx, longest=34 if alone else 22),
        f"The columns with the largest part in the gap: {'; '.join(leading)}.",
        caption=f"Each column's part in the gap between {split.challenger.label} and {comparison.incumbent.label}",
        note=f"The average difference between their SHAP values, up or down, "
        f"over {words.count(split.n_rows, 'row')}.{marked}",
        height=charts.height_for(len(data)),
        across=1 if alone else 2,
    )


def _overlaid(comparison: Comparison, curves: Curves) -> Figure:
    ctx, column = comparison.ctx, curves.column
    ranges = [
        f"“{model}” lies between {ctx.show(values.min())} and {ctx.show(values.max())}"
        for model, values in curves.table.groupby("model", sort=False)["value"]
    ]
    return Figure(
        f"curve:{column.name}",
        curves.table,
        partial(
            plot.draw_curves,
            ctx=ctx,
            column=column,
            breaks=curves.breaks,
            order=[one.name for one in comparison.contenders],
        ),
        f"Across {column.label}, {words.listed(ranges)}.",
        height=2.2,
        across=2,
    )


def _cases(comparison: Comparison, splits: Sequence[Split]) -> Table:
    ctx = comparison.ctx
    records = [_case(comparison, split, case) for split in splits for case in split.cases]
    headers = {
        **({"model": "Challenger"} if len(comparison.challengers) > 1 else {}),
        "case": "Case",
        "incumbent": comparison.incumbent.label,
        "challenger": comparison.challengers[0].label if len(comparison.challengers) == 1 else "Its own",
        "first_value": "Largest part",
        "second_value": "Next",
        "rest": "All else",
    }

    ranks = [rank for rank in ("first", "second") if any(rank in record for record in records)]

    def part(row: Mapping[str, Any], rank: str) -> str:
        return f"{ctx.label(row[rank])} = {row[f'{rank}_value']}: {ctx.show_change(row[f'{rank}_part'])}"

    return Table(
        "cases",
        pd.DataFrame(records),
        "The rows on which they disagree most",
        headers=headers,
        formats={"incumbent": ctx.show, "challenger": ctx.show, "rest": ctx.show_change},
        row_formats={f"{rank}_value": partial(part, rank=rank) for rank in ranks},
        most=len(records),
        note="The parts add up to the challenger's prediction less the incumbent's.",
    )


def _case(comparison: Comparison, split: Split, case: Disagreement) -> dict[str, Any]:
    record: dict[str, Any] = {
        "model": split.challenger.name,
        "case": comparison.ctx.case_name(case.position),
        "incumbent": case.incumbent,
        "challenger": case.challenger,
    }
    for rank, (name, part) in zip(("first", "second"), case.parts.items(), strict=False):
        record |= {rank: name, f"{rank}_value": _value(comparison, name, case.position), f"{rank}_part": part}
    return record | {"rest": split.start + case.parts.iloc[2:].sum()}


def _value(comparison: Comparison, name: Hashable, position: int) -> str:
    """An offset's input may be only one model's."""
    sides = [(comparison.ctx, name)] if name in comparison.features else []
    sides += [(one.ctx, one.inputs[name]) for one in comparison.contenders if name in one.inputs]
    ctx, own = sides[0]
    return ctx.column(own).show_case(position)
