"""The tables, the charts and the methods text of the swaps section."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial

import pandas as pd

from reportgen import Block, Comparison, Figure, Heading, KeyFigure, Table, Text, charts, words
from reportgen_plugins.swaps import findings, plot
from reportgen_plugins.swaps.compute.amounts import LARGE_MOVE, Moves
from reportgen_plugins.swaps.compute.change import Change
from reportgen_plugins.swaps.compute.selection import SWAPS, SwapSet, outcome_among, share_of_rows

_BASES = {"in use": "At the cut-offs in use", "equal rates": "At equal selection rates"}
_MOST_GROUPS = 24


def methods(comparison: Comparison, changes: Sequence[Change]) -> str:
    sentences = []
    if any(change.main for change in changes):
        sentences.append(
            "A row is newly selected if the challenger selects it and the incumbent does not, and newly cleared in the "
            "opposite case (swap-set analysis)."
        )
        if any(change.at_equal_rates for change in changes):
            sentences.append(
                "At equal selection rates, one model takes its highest scores until it has the other's share."
            )
        if comparison.ctx.weights_name is not None:
            sentences.append("Counts are of rows, whatever their weights.")
        if any(change.descriptions for change in changes):
            sentences.append("A rule describes where swaps gather, not why.")
        if comparison.ctx.has_y:
            sentences.append("Outcomes are those recorded, which the incumbent's own decisions may have shaped.")
    if any(change.moves and change.moves.double_lift is not None for change in changes):
        sentences.append(
            "A double lift chart sorts rows by the ratio of the two predictions (their difference, if the incumbent "
            "gives any of 0 or less) into bands with about equal numbers of rows."
        )
    return " ".join(sentences)


def front(comparison: Comparison, changes: Sequence[Change]) -> list[Block]:
    if len(changes) > 1:
        return [Text(findings.summary(comparison, changes))]
    change, show = changes[0], comparison.ctx.show_change
    figures: list[Block] = []
    if change.decisions is not None:
        figures.append(KeyFigure(f"{change.decisions['rows'].sum():,}", "Rows put in another class"))
    if swap_set := change.main:
        figures += [KeyFigure(f"{swap_set.count(swap):,}", f"Rows {swap}", _BASES[swap_set.basis]) for swap in SWAPS]
        before, after = (
            words.percent(share_of_rows(comparison, side), 1) for side in (swap_set.before, swap_set.after)
        )
        figures.append(KeyFigure(after, "Share selected", f"{before} under {comparison.incumbent.label}"))
    elif moves := change.moves:
        figures += [
            KeyFigure(show(moves.median_size, signed=False), "Median move", "Up or down"),
            KeyFigure(show(moves.large_size, signed=False), "90th percentile of moves", "One row in ten moves further"),
            KeyFigure(show(moves.mean), "Change in the average"),
        ]
    detail = " ".join(findings.in_detail(comparison, change))
    return [*figures, Text(detail)] if detail else figures


def blocks(comparison: Comparison, changes: Sequence[Change]) -> list[Block]:
    shown: list[Block] = []
    for change in changes:
        own: list[Block] = [*_move_figures(comparison, change), *_outcome_figures(comparison, change)]
        if len(changes) > 1:
            detail = " ".join(findings.in_detail(comparison, change))
            own = [Text(detail), *own] if detail else own
            own = [Heading(change.challenger.label), *own] if own else own
        shown += own
    if len(changes) > 1 and shown:
        shown.append(Heading("All challengers"))
    tables = [
        _moves(comparison, changes),
        _decisions(comparison, changes),
        _counts(comparison, "counts", {change.challenger.name: change.in_use for change in changes}),
        _counts(comparison, "equal_rates", {change.challenger.name: change.at_equal_rates for change in changes}),
        _outcomes(comparison, changes),
        _rules(comparison, changes),
        _groups(comparison, changes, of_selection=True),
        _groups(comparison, changes, of_selection=False),
    ]
    return [*shown, *(table for table in tables if table is not None)]


def _headers(comparison: Comparison, **headers: str) -> dict[str, str]:
    return {"model": "Challenger", **headers} if len(comparison.challengers) > 1 else headers


def _swap_sets(change: Change) -> list[SwapSet]:
    return [swap_set for swap_set in (change.in_use, change.at_equal_rates) if swap_set]


def _counts(comparison: Comparison, name: str, swap_sets: dict[str, SwapSet | None]) -> Table | None:
    counted = {model: swap_set for model, swap_set in swap_sets.items() if swap_set}
    if not counted:
        return None
    records = [
        {
            "model": model,
            "newly_selected": swap_set.count("newly selected"),
            "newly_cleared": swap_set.count("newly cleared"),
            "before": share_of_rows(comparison, swap_set.before),
            "after": share_of_rows(comparison, swap_set.after),
        }
        for model, swap_set in counted.items()
    ]
    return Table(
        name,
        pd.DataFrame(records),
        f"Rows that swap, {_BASES[next(iter(counted.values())).basis].lower()} (swap sets)",
        headers={
            "model": "Challenger",
            "newly_selected": "Newly selected",
            "newly_cleared": "Newly cleared",
            "before": f"Selected by {comparison.incumbent.label}",
            "after": "By the challenger",
        },
        formats=dict.fromkeys(("before", "after"), partial(words.percent, decimals=1)),
    )


def _cells(comparison: Comparison, swap_set: SwapSet) -> pd.DataFrame:
    return pd.DataFrame(
        {"swap": cell, "rows": int(rows.sum()), **asdict(outcome_among(comparison, rows))}
        for cell, rows in swap_set.cells.items()
    )


def _outcomes(comparison: Comparison, changes: Sequence[Change]) -> Table | None:
    """For the record. The page has the charts."""
    tables = [
        _cells(comparison, swap_set).assign(model=change.challenger.name, basis=swap_set.basis)
        for change in changes
        for swap_set in _swap_sets(change)
    ]
    return Table("outcomes", pd.concat(tables), most=0) if tables and comparison.ctx.has_y else None


def _outcome_figures(comparison: Comparison, change: Change) -> Iterator[Figure]:
    ctx = comparison.ctx
    swap_sets = [one for one in _swap_sets(change) if ctx.has_y and (one.before != one.after).any()]
    label = f"Share that were “{findings.selected_class(comparison)}”" if ctx.predicts.is_class else "Mean outcome"
    for swap_set in swap_sets:
        data = _cells(comparison, swap_set)
        values = [f"{row.swap}, {ctx.show(row.value)}" for row in data.dropna(subset="value").itertuples()]
        if not values:
            continue
        withheld = " A set with too few rows has no bar." if data["value"].isna().any() else ""
        yield Figure(
            f"{change.challenger.name}: outcomes{'' if swap_set.basis == 'in use' else ' at equal rates'}",
            data,
            partial(plot.draw_outcomes, ctx=ctx, axis_label=label),
            f"{label}: {'; '.join(values)}.",
            caption=f"How the rows turned out, {_BASES[swap_set.basis].lower()}",
            note=f"In brackets, the number of rows. Lines are 95% intervals.{withheld}",
            height=charts.height_for(len(data), 0.7),
            across=2 if len(swap_sets) > 1 else 1,
        )


def _move_figures(comparison: Comparison, change: Change) -> Iterator[Figure]:
    ctx, moves = comparison.ctx, change.moves
    if moves is None or not moves.percentiles["change"].any():
        return
    low, high = map(ctx.show_change, moves.percentiles["change"].iloc[[0, -1]])
    yield Figure(
        f"{change.challenger.name}: moves",
        moves.percentiles,
        partial(plot.draw_moves, ctx=ctx),
        f"Nine predictions in ten move by between {low} and {high}.",
        caption="How far predictions move",
        note="Rows are sorted by their change. The 5% at each end are left off.",
        height=2.3,
        across=1 if moves.double_lift is None else 2,
    )
    if moves.double_lift is not None:
        yield _double_lift(comparison, change, moves.double_lift)


def _double_lift(comparison: Comparison, change: Change, bands: pd.DataFrame) -> Figure:
    ctx, sides = comparison.ctx, (comparison.incumbent, change.challenger)
    n_nearer = ((bands["challenger"] - bands["actual"]).abs() < (bands["incumbent"] - bands["actual"]).abs()).sum()
    nearer = f"{change.challenger.label} is nearer the mean outcome in {n_nearer} of {len(bands)} bands."
    aims_at_mean = all(side.ctx.predicts.quantile_aimed_at is None for side in sides)
    caveat = "" if aims_at_mean else " A model of a quantile or of logs does not aim at the mean."
    return Figure(
        f"{change.challenger.name}: double lift",
        bands,
        partial(plot.draw_double_lift, ctx=ctx, names=[side.name for side in sides]),
        f"A double lift chart. {nearer}",
        caption="Double lift",
        note=f"The models disagree most at the ends. {nearer}{caveat}",
        height=2.3,
        across=2,
    )


def _moves(comparison: Comparison, changes: Sequence[Change]) -> Table | None:
    ctx = comparison.ctx
    moved: dict[str, Moves] = {change.challenger.name: change.moves for change in changes if change.moves}
    if not moved:
        return None
    headers = {"mean": "Change in the average", "median_size": "Median move", "large_size": "One in ten moves over"}
    if any(moves.are_relative for moves in moved.values()):
        headers |= {
            key: f"{side} over {words.percent(LARGE_MOVE)}" for key, side in (("far_up", "Up"), ("far_down", "Down"))
        }
    size = partial(ctx.show_change, signed=False)
    return Table(
        "moves",
        pd.DataFrame({"model": name} | {key: getattr(moves, key) for key in headers} for name, moves in moved.items()),
        "How far predictions move",
        headers={"model": "Challenger", **headers},
        formats={
            "mean": ctx.show_change,
            "median_size": size,
            "large_size": size,
            "far_up": words.percent,
            "far_down": words.percent,
        },
    )


def _decisions(comparison: Comparison, changes: Sequence[Change]) -> Table | None:
    tables = [one.decisions.assign(model=one.challenger.name) for one in changes if one.decisions is not None]
    if not tables:
        return None
    return Table(
        "decisions",
        pd.concat(tables).sort_values("rows", ascending=False, kind="stable"),
        "Rows that change class",
        headers=_headers(comparison, before="From", after="To", rows="Rows"),
    )


def _rules(comparison: Comparison, changes: Sequence[Change]) -> Table:
    records = [
        (change.challenger.name, one.swap, one.rule.text, one.rows, one.covered, one.share)
        for change in changes
        for one in change.descriptions
    ]
    return Table(
        "rules",
        pd.DataFrame(records, columns=["model", "swap", "rule", "rows", "covered", "share"]),
        "Where the swaps gather",
        headers=_headers(
            comparison, swap="Swap", rule="Rule", rows="Rows", covered="Share of them", share="Share of all rows"
        ),
        formats={"swap": words.capital, "covered": words.percent, "share": words.percent},
    )


def _groups(comparison: Comparison, changes: Sequence[Change], *, of_selection: bool) -> Table | None:
    ctx = comparison.ctx
    changes = [change for change in changes if bool(change.main) == of_selection]
    tables = [
        one.table.assign(model=change.challenger.name, feature=[one.name] * len(one.table))
        for change in changes
        for one in change.groups
    ]
    if not tables:
        return None
    data = pd.concat(tables)
    headers = _headers(
        comparison, feature="Column", group="Group", rows="Rows", before="Before", after="After", change="Change"
    )
    headers |= {"low": "95% interval", "ratio_before": "Impact ratio before", "ratio_after": "Impact ratio after"}
    level: Callable[[float], str] = partial(words.percent, decimals=1) if of_selection else ctx.predicts.format
    step = _points if of_selection else ctx.show_change
    notes = ["Changes are in points."] if of_selection else []
    if "ratio_after" in data:
        notes.append(
            "The adverse impact ratio is a group's rate of the favourable outcome over the best-treated group's."
        )
    if any(change.main and not change.in_use for change in changes):
        notes.append("A model with no cut-off selects the other's share of all rows.")
    return Table(
        "groups" if of_selection else "group_means",
        data,
        "Share selected in each group" if of_selection else "Mean prediction in each group",
        headers=headers,
        formats={"before": level, "after": level, "change": step}
        | dict.fromkeys(("ratio_before", "ratio_after"), "{:.2f}".format),
        row_formats={"low": lambda row: f"{step(row['low']).partition(' ')[0]} to {step(row['high'])}"},
        most=_MOST_GROUPS,
        note=" ".join(notes),
    )


def _points(change: float) -> str:
    return words.aligned([10], signed=True)(100 * change)
