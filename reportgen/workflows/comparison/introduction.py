"""The opening of a comparison's first page: the models, how each is used, and the rows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from reportgen import shared, words
from reportgen.digits import in_full
from reportgen.host.context import Context
from reportgen.host.overlap import FEWEST_LEFT_TO_JUDGE
from reportgen.workflows import introduction as of_one
from reportgen.workflows.comparison.contenders import Comparison, Contender


def introduction(comparison: Comparison, notes: Mapping[str, Sequence[str]]) -> str:
    """`notes` are each model's, by its name."""
    ctx = comparison.ctx
    remarks = {contender: _remarks(contender, notes[contender.name]) for contender in comparison.contenders}
    verb = "rank rows by" if any(contender.ranks_only for contender in comparison.contenders) else "predict"
    return " ".join(
        [
            f"The incumbent, {_described(comparison.incumbent)}, is compared with "
            f"{words.listed(map(_described, comparison.challengers))}.",
            f"They {verb} {of_one.what_is_predicted(ctx)}.",
            *of_one.what_is_followed(ctx),
            *_selection(comparison),
            *of_one.what_is_protected(ctx),
            *_attributed(remarks),
            _rows(comparison),
            *of_one.shared_entities(ctx),
            *of_one.how_weighted(ctx),
        ]
    )


def _rows(comparison: Comparison) -> str:
    ctx = comparison.ctx
    repeats = int(np.any([shared.repeated_rows(one.ctx) for one in comparison.contenders], axis=0).sum())
    if not (repeats and ctx.has_y) or ctx.n_rows - repeats < FEWEST_LEFT_TO_JUDGE:
        return f"They are compared on the same {words.count(ctx.n_rows, 'row')}."
    return (
        f"Their metrics are compared on the same {ctx.n_rows - repeats:,} rows, without {repeats:,} repeats of "
        f"training rows; their predictions and decisions on all {ctx.n_rows:,}."
    )


def _described(contender: Contender) -> str:
    ctx = contender.ctx
    if not ctx.has_model:
        return f"{contender.label} (the scores in {ctx.label(ctx.use.predictions)})"
    return f"{contender.label} ({of_one.model_in_brief(ctx)}, {words.count(len(ctx.features), 'column')})"


def _remarks(contender: Contender, notes: Sequence[str]) -> list[str]:
    ctx = contender.ctx
    if contender.ranks_only:  # a review cannot judge points, but a comparison can
        notes = [note for note in notes if note != ctx.scored.model.unjudged]
    cautions = filter(None, [ctx.origin.version_mismatch, _codes_among_scores(ctx)])
    return [*of_one.how_called(ctx), *of_one.how_scored(ctx), *cautions, *notes]


def _codes_among_scores(ctx: Context) -> str:
    if ctx.use.predictions is None or not (codes := shared.codes_among_scores(ctx, ctx.use.predictions)):
        return ""
    return (
        f"The score is {words.listed(map(in_full, codes), last='or')} in {words.count(sum(codes.values()), 'row')}, "
        "which looks like a code for “no score” but is taken as a real one."
    )


def _selection(comparison: Comparison) -> Iterator[str]:
    shares = {one: share for one in comparison.contenders if (share := of_one.share_selected(one.ctx))}
    rules = {one.ctx.predicts.selection_rule for one in shares}
    if len(rules) == 1:
        under = words.listed(f"{share} of the rows under {one.label}" for one, share in shares.items())
        yield f"{of_one.selected_as(comparison.ctx)} when {rules.pop()}: that is {under}."
        return
    for one, share in shares.items():
        yield f"{one.label} selects a row when {one.ctx.predicts.selection_rule}: that is {share} of the rows."
    if shares and comparison.ctx.predicts.adverse is not None:
        yield "To be selected is bad news for a row."
    else:
        yield from of_one.adverse_side(comparison.ctx)


def _attributed(remarks: Mapping[Contender, Sequence[str]]) -> Iterator[str]:
    """Each remark once, after the models that it is true of."""
    holders = defaultdict(list)
    for contender, sentences in remarks.items():
        for sentence in sentences:
            holders[sentence].append(contender.label)
    for sentence, labels in holders.items():
        yield f"For {words.listed(labels)}: {sentence}"
