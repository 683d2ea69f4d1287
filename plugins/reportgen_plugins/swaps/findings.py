"""The summary, the findings and the gaps of the swaps section."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen import Comparison, Finding, slicing, stats, words
from reportgen_plugins.swaps import ratios
from reportgen_plugins.swaps.compute.amounts import LARGE_MOVE, Moves
from reportgen_plugins.swaps.compute.change import Change
from reportgen_plugins.swaps.compute.groups import protected_inputs
from reportgen_plugins.swaps.compute.selection import SWAPS, SwapSet, outcome_among, recall_of


def summary(comparison: Comparison, changes: Sequence[Change]) -> str:
    if len(changes) > 1:
        return " ".join(in_brief(comparison, change) for change in changes)
    return " ".join(filter(None, [in_brief(comparison, changes[0]), *in_detail(comparison, changes[0])]))


def in_brief(comparison: Comparison, change: Change) -> str:
    sentences = [_on_moves(comparison, change, change.moves)] if change.moves else []
    if change.decisions is not None:
        rows = words.count(change.decisions["rows"].sum(), "row")
        sentences.append(f"{change.challenger.label} puts {rows} of {comparison.ctx.n_rows:,} in another class.")
    if change.main:
        sentences.append(_on_counts(comparison, change, change.main))
    return " ".join(sentences) or f"With no cut-off, no swaps can be counted for {change.challenger.label}."


def in_detail(comparison: Comparison, change: Change) -> Iterator[str]:
    if change.in_use:
        yield from _on_cost(comparison, change.in_use)
    for one in change.descriptions:
        if one.rows >= slicing.FEWEST_IN_SLICE:  # a pattern of fewer is left to the table
            yield (
                f"Of the {one.swap}, {one.rows:,} ({words.percent(one.covered)}) are where {one.rule.text}, "
                f"against {words.percent(one.share)} of all rows."
            )
    if change.at_equal_rates:
        yield from _on_outcomes(comparison, change, change.at_equal_rates)
    yield from ratios.in_words(comparison, change)


def raised(comparison: Comparison, changes: Sequence[Change], limit: float) -> list[Finding]:
    findings: list[Finding] = []
    for change in changes:
        findings += ratios.raised(comparison, change, limit)
        if change.protected_inputs:
            findings.append(_protected_input(comparison, change))
    return findings


def gaps(comparison: Comparison, changes: Sequence[Change]) -> list[str]:
    ctx = comparison.ctx
    found = []
    lacking = [one.label for one in comparison.contenders if one.selected is None]
    if 0 < len(lacking) < len(comparison.contenders):
        found.append(
            f"No cut-off was given for {words.listed(lacking)}, so swaps at the cut-offs in use are not known."
        )
    if not ctx.has_y:
        found.append(f"How the changed rows turned out needs {ctx.outcomes_needed}.")
    with_ratios = {groups.name for change in changes for groups in change.groups if groups.lowest}
    if unaudited := [name for name in ctx.use.protected if name not in with_ratios]:
        needs = [] if any(change.main for change in changes) else ["a cut-off"]
        needs += ["the adverse outcome to be named"] if ctx.predicts.adverse is None else []
        need = ", and ".join(needs) or "two groups, one of a fair size"
        found.append(f"Impact ratios for {ctx.labels(unaudited)} need {need}.")
    return found + [gap for change in changes for gap in ratios.unsettled(comparison, change)]


def _on_moves(comparison: Comparison, change: Change, moves: Moves) -> str:
    show = comparison.ctx.show_change
    sentence = (
        f"Under {change.challenger.label}, half of the predictions move by {show(moves.median_size, signed=False)} "
        f"or more, and the average moves by {show(moves.mean)}"
    )
    if not moves.are_relative:
        return f"{sentence}."
    return (
        f"{sentence}; {words.percent(moves.far_up)} rise and {words.percent(moves.far_down)} fall by over "
        f"{words.percent(LARGE_MOVE)}."
    )


def _on_counts(comparison: Comparison, change: Change, swap_set: SwapSet) -> str:
    basis = "At the cut-offs in use" if swap_set.basis == "in use" else "At equal selection rates"
    selected, cleared = map(swap_set.count, SWAPS)
    label, of_class = change.challenger.label, _for_class(comparison)
    if not selected + cleared:
        return f"{basis}, {label} selects the same rows{of_class}."
    return f"{basis}, {label} newly selects {words.count(selected, 'row')}{of_class} and newly clears {cleared:,}."


def _on_cost(comparison: Comparison, swap_set: SwapSet) -> Iterator[str]:
    """How the rows that would really swap turned out, the larger set first."""
    ctx = comparison.ctx
    swaps = sorted(SWAPS, key=swap_set.count, reverse=True)
    outcomes = {swap: outcome_among(comparison, swap_set.cells[swap]).value for swap in swaps}
    known = {f"the {swap_set.count(swap):,} {swap}": value for swap, value in outcomes.items() if not np.isnan(value)}
    if not known:
        return
    if ctx.predicts.is_class:
        shares = words.listed(f"{words.percent(value)} of {rows}" for rows, value in known.items())
        sentence = f"{shares} were “{selected_class(comparison)}”"
    else:
        means = words.listed(f"{ctx.show(value)} for {rows}" for rows, value in known.items())
        sentence = f"the mean outcome was {means}"
    before, after = (recall_of(comparison, side) for side in (swap_set.before, swap_set.after))
    if not np.isnan(before):
        old, new = (words.percent(recall, 1) for recall in (before, after))
        sentence += f", so recall stays at {old}" if old == new else f", so recall goes from {old} to {new}"
    yield f"At the cut-offs in use, {sentence}."


def _on_outcomes(comparison: Comparison, change: Change, swap_set: SwapSet) -> Iterator[str]:
    ctx = comparison.ctx
    taken, dropped = (outcome_among(comparison, swap_set.cells[swap]) for swap in SWAPS)
    if np.isnan(taken.value + dropped.value):
        return
    if ctx.predicts.is_class:
        turned_out = f"{words.percent(taken.value)} were “{selected_class(comparison)}”"
        against = words.percent(dropped.value)
    else:
        turned_out, against = f"the mean outcome was {ctx.show(taken.value)}", ctx.show(dropped.value)
    is_clear = abs(taken.value - dropped.value) > stats.newcombe_margin(taken, dropped)
    doubt = "" if is_clear else ", a gap that could be chance"
    yield (
        f"At equal selection rates, {change.challenger.label} takes in {words.count(swap_set.count(SWAPS[0]), 'row')} "
        f"of which {turned_out}, in place of {swap_set.count(SWAPS[1]):,} with {against}{doubt}."
    )


def selected_class(comparison: Comparison) -> str:
    return comparison.ctx.class_names[comparison.ctx.predicts.selected_class]


def _for_class(comparison: Comparison) -> str:
    return f" as “{selected_class(comparison)}”" if comparison.ctx.task == "multiclass" else ""


def _protected_input(comparison: Comparison, change: Change) -> Finding:
    ctx, names, incumbent = comparison.ctx, change.protected_inputs, comparison.incumbent
    also = ""
    if incumbent.ctx.has_model:
        added = [name for name in names if name not in protected_inputs(incumbent)]
        also = f" {incumbent.label} does not read {ctx.labels(added)}." if added else f" So does {incumbent.label}."
    message = (
        f"{change.challenger.label} reads the protected {words.agree(names, 'column', 'columns')} {ctx.labels(names)}."
        f"{also} Check that this is lawful in its use, or refit it without."
    )
    return Finding("protected-input", "warning", message, names)
