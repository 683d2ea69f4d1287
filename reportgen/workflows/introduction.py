"""The opening of page one: what the model predicts, how it is used, and on which rows it is reviewed."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen import shared, words
from reportgen.host.context import Context


def introduction(ctx: Context, notes: Sequence[str]) -> str:
    return " ".join([*_model(ctx), *_use(ctx), *_rows(ctx, notes)])


def _model(ctx: Context) -> Iterator[str]:
    explainer, model = ctx.explainer, ctx.scored.model
    predicts = f"a {ctx.outcome}" if model.score_name else ctx.outcome
    if ctx.task == "multiclass":
        predicts = f"{ctx.target}, as one of {len(explainer.classes)} classes"
    if ctx.has_model:
        trees = f", {words.count(explainer.n_trees, 'tree')}" if explainer.n_trees else ""
        columns = words.count(len(ctx.features), "column")
        yield f"The model ({model.description.name}{trees}) uses {columns} to predict {predicts}."
    else:
        yield f"No model was given, only its predictions of {predicts}, in {ctx.label(ctx.use.predictions)}."
    if ctx.task == "multiclass":
        yield f"Sections that follow a single class follow “{ctx.explained_class}”."
    elif model.n_targets > 1:
        yield f"Of its {model.n_targets} targets, this is the one at position {explainer.output}."


def _use(ctx: Context) -> Iterator[str]:
    use, outcome = ctx.use, ctx.predicts
    if use.target_transform and ctx.has_model:
        plus = "1 plus " if use.target_transform == "log1p" else ""
        yield f"It was fitted to the log of {plus}the target, and its predictions are turned back."
    if use.offset is not None:
        yield f"It is called with {ctx.label(use.offset)} as its offset."
    if (selected := shared.selected(ctx)) is not None:
        share = words.percent(np.average(selected, weights=ctx.design.row_weights))
        as_what = "" if outcome.adverse is None else ", which is bad news for it,"
        yield f"A row is selected{as_what} when {outcome.selection_rule}: that is {share} of the rows."
    elif outcome.adverse is not None:
        side = f"“{outcome.class_name(outcome.adverse)}”" if outcome.is_class else f"A {outcome.adverse} prediction"
        yield f"{side} is bad news for a row."
    if use.protected:
        yield f"The protected {words.agree(use.protected, 'column is', 'columns are')} {ctx.labels(use.protected)}."


def _rows(ctx: Context, notes: Sequence[str]) -> Iterator[str]:
    use = ctx.use
    rows = words.count(ctx.n_rows, "row")
    entities = "" if use.entity is None else f"{words.count(ctx.design.units, 'value')} of {ctx.label(use.entity)}"
    if not ctx.origin.baseline:
        trained = f", beside {words.count(len(ctx.X_train), 'training row')}" if ctx.has_train else ""
        yield f"It is reviewed on {rows}{trained}."
    if entities:
        yield f"The rows under review share {entities}, and intervals allow for that."
    if ctx.out_of_fold:
        yield f"Errors are measured on the out-of-fold predictions in {ctx.label(use.predictions)}."
    yield from notes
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
