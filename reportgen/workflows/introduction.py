"""The opening of page one: what the model predicts, how it is used, and on which rows it is reviewed."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen import shared, words
from reportgen.host.context import Context

SHARED_SHOCKS = "shocks that a period's rows share"


def introduction(ctx: Context, notes: Sequence[str]) -> str:
    return " ".join(
        [
            _model(ctx),
            *what_is_followed(ctx),
            *how_called(ctx),
            *_selection(ctx),
            *what_is_protected(ctx),
            *_rows(ctx),
            *shared_entities(ctx),
            *how_scored(ctx),
            *notes,
            *how_weighted(ctx),
        ]
    )


def target_in_title(ctx: Context) -> str:
    return (ctx.target_name and (ctx.ranked_classes or ctx.predicts).target) or "one target"


def model_in_brief(ctx: Context) -> str:
    model = ctx.scored.model
    trees = f", {words.count(ctx.explainer.n_trees, model.tree_word)}" if ctx.explainer.n_trees else ""
    return f"{model.description.name}{trees}"


def what_is_predicted(ctx: Context) -> str:
    if ctx.task == "multiclass":
        return f"{ctx.target}, as one of {len(ctx.explainer.classes)} classes"
    return f"a {ctx.outcome}" if ctx.scored.model.score_name else ctx.outcome


def what_is_followed(ctx: Context) -> Iterator[str]:
    if ctx.task == "multiclass":
        yield f"Sections that follow a single class follow “{ctx.explained_class}”."
    elif (n_targets := ctx.scored.model.n_targets) > 1:
        yield f"Of its {n_targets} targets, this is the one at position {ctx.explainer.output}."


def how_called(ctx: Context) -> Iterator[str]:
    use = ctx.use
    if use.target_transform and ctx.has_model:
        plus = "1 plus " if use.target_transform == "log1p" else ""
        yield f"It was fitted to the log of {plus}the target, and its predictions are turned back."
    if use.offset is not None:
        yield f"It is called with {ctx.label(use.offset)} as its offset."


def how_scored(ctx: Context) -> Iterator[str]:
    if ctx.out_of_fold:
        yield f"Errors are measured on the out-of-fold predictions in {ctx.label(ctx.use.predictions)}."


def share_selected(ctx: Context) -> str | None:
    selected = shared.selected(ctx)
    return None if selected is None else words.percent(np.average(selected, weights=ctx.design.row_weights))


def selected_as(ctx: Context) -> str:
    return "A row is selected" if ctx.predicts.adverse is None else "A row is selected (the adverse outcome)"


def adverse_side(ctx: Context) -> Iterator[str]:
    outcome = ctx.predicts
    if outcome.adverse is not None:
        side = f"“{outcome.class_name(outcome.adverse)}”" if outcome.is_class else f"A {outcome.adverse} prediction"
        yield f"{side} is bad news for a row."


def what_is_protected(ctx: Context) -> Iterator[str]:
    if names := ctx.use.protected:
        yield f"The protected {words.agree(names, 'column is', 'columns are')} {ctx.labels(names)}."


def shared_entities(ctx: Context) -> Iterator[str]:
    is_one_period = ctx.time is not None and ctx.time.values.nunique() == 1
    if ctx.time is not None and is_one_period:
        yield f"The rows under review all have one value of {ctx.time.label}, so other periods are not tested."
    if ctx.use.entity is not None and ctx.design.units == ctx.n_rows:
        yield f"No two rows under review share a value of {ctx.label(ctx.use.entity)}."
    elif ctx.use.entity is not None:
        entities = f"{words.count(ctx.design.units, 'value')} of {ctx.label(ctx.use.entity)}"
        but = "" if ctx.time is None or is_one_period else f", though most leave out {SHARED_SHOCKS}"
        yield f"The rows under review share {entities}, and intervals allow for that{but}."


def how_weighted(ctx: Context) -> Iterator[str]:
    use = ctx.use
    if use.weights is not None:
        yield (
            f"Metrics and averages are weighted by {ctx.label(use.weights)}, taken as sampling weights: "
            "a weight of 2 does not count as two independent rows."
        )
    if use.exposure is not None:
        yield f"Averages are weighted by {ctx.label(use.exposure)}."
    if ctx.set_aside:
        amounts = [
            f"no {what}" for what, name in (("weight", use.weights), ("exposure", use.exposure)) if name is not None
        ]
        lacking = words.listed(["no target", *amounts], last="or")
        yield f"{words.count(ctx.set_aside, 'row')} with {lacking} {'was' if ctx.set_aside == 1 else 'were'} set aside."


def _model(ctx: Context) -> str:
    predicts = what_is_predicted(ctx)
    if not ctx.has_model:
        return f"No model was given, only its predictions of {predicts}, in {ctx.label(ctx.use.predictions)}."
    columns, used = words.count(len(ctx.features), "column"), ctx.explainer.used_columns
    if used is None:  # a model that is only called may ignore some
        return f"The model ({model_in_brief(ctx)}) takes {columns} to predict {predicts}."
    if len(used) < len(ctx.features):
        columns = f"{len(used):,} of its {columns}"
    return f"The model ({model_in_brief(ctx)}) uses {columns} to predict {predicts}."


def _selection(ctx: Context) -> Iterator[str]:
    if (share := share_selected(ctx)) is None:
        yield from adverse_side(ctx)
    else:
        yield f"{selected_as(ctx)} when {ctx.predicts.selection_rule}: that is {share} of the rows."


def _rows(ctx: Context) -> Iterator[str]:
    events = _events(ctx)
    if not ctx.origin.baseline:
        trained = f", beside {words.count(len(ctx.X_train), 'training row')}" if ctx.has_train else ""
        yield f"It is reviewed on {words.count(ctx.n_rows, 'row')}{events and f' ({events})'}{trained}."
    elif events:
        yield f"The rows under review include {events}."


def _events(ctx: Context) -> str:
    """Of two classes, the count of the rarer, on which the power of every check rests."""
    outcome = ctx.ranked_classes or ctx.predicts
    if len(outcome.classes) != 2 or not (ctx.has_y or ctx.ranked_classes):
        return ""
    counts = np.bincount(np.asarray(ctx.class_truth, np.intp), minlength=2)
    rarer = outcome.index if counts[0] == counts[1] else int(counts.argmin())
    return f"{counts[rarer]:,} where {outcome.target} is “{outcome.class_names[rarer]}”"
