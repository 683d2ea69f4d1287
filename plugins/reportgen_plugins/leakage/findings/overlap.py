"""Held-out rows that repeat training rows."""

import numpy as np

from reportgen import Context, Finding, shared, words
from reportgen_plugins.leakage.findings.summary import LeakageCheck

_NAME = "Repeated rows"
_SOUGHT = "repeated rows"
_FEWEST_TO_SCORE = 10  # rows that repeat none


def overlap_check(ctx: Context, overlap: shared.RowOverlap) -> LeakageCheck:
    if not (count := int(overlap.repeats.sum()) + overlap.coincidences):
        return LeakageCheck(_NAME, "None. No row under review repeats a training row.", sought=_SOUGHT)
    share = words.percent(count / ctx.n_rows)
    fact = f"{words.count(count, 'row')} ({share}) {'repeats' if count == 1 else 'repeat'} a training row"
    chance = f"chance would give about {words.percent(overlap.chance)}" if overlap.chance else "chance would give none"
    if overlap.verdict == "chance":
        return LeakageCheck(_NAME, f"Not enough beyond chance to matter. {fact}; {chance}.", sought=_SOUGHT)
    if overlap.verdict == "shared":
        if overlap.coincidences:  # the rate is of the rows that are not copies, so the two shares cannot be subtracted
            rate = words.percent(overlap.chance)
            chance = f"chance accounts for about {overlap.coincidences:,}, as {rate} of new rows would repeat one"
        fact = f"{fact}; {chance}."
        cure = "Keep the two sets of rows apart."
    else:
        fact = f"{fact}, as the data hold copies."
        cure = "Remove the copies, or keep them on one side of the split."
    fact = f"{fact} {_loss_without(ctx, overlap)}".strip()
    is_harmless = not overlap.spoils_the_score
    if ctx.has_y and not is_harmless and count < ctx.n_rows:
        cure = f"The headline score leaves {_left_out(overlap)} out; the other figures include them. {cure}"
    finding = Finding(
        "row-overlap",
        "note" if is_harmless else "warning",
        f"{fact} {cure}",
        evidence="checks",
        undermines=[] if is_harmless else ["held-out-error"],
        value=overlap.value,
        limit=overlap.limit,
    )
    remark = f"{share} of these rows repeat training rows"
    return LeakageCheck(_NAME, f"Yes. {fact}", [finding], remark=remark, sought=_SOUGHT)


def _left_out(overlap: shared.RowOverlap) -> str:
    return f"the {overlap.repeats.sum():,} beyond chance" if overlap.coincidences else "them"


def _loss_without(ctx: Context, overlap: shared.RowOverlap) -> str:
    repeats = overlap.repeats
    if not ctx.has_y or np.count_nonzero(~repeats) < _FEWEST_TO_SCORE:
        return ""
    metric = ctx.predicts.loss
    on_new, on_all = (
        words.number(metric(ctx.truth, shared.predictions_all(ctx), weights).value)
        for weights in (ctx.weights * ~repeats, ctx.weights)
    )
    return f"Without {_left_out(overlap)} the {metric.label} is {on_new}, against {on_all} with them."
