"""A few rows or entities that hold much of the error, or of the training outcomes' total."""

from collections.abc import Iterable

import numpy as np

from reportgen import Context, Finding, words
from reportgen_plugins.performance.compute import outliers
from reportgen_plugins.performance.compute.evaluation import Evaluation
from reportgen_plugins.performance.exhibits import outliers as told
from reportgen_plugins.performance.exhibits import wording

CODE = "dominant-rows"


def in_error(ctx: Context, results: Evaluation) -> Finding | None:
    if (found := outliers.of_error(results)) is None:
        return None
    model, loss = results.model, results.loss
    others = model.take(np.delete(np.arange(len(model)), found.rows))
    without, with_them = (ctx.predicts.show_metric(loss, part.value(loss)) for part in (others, model))
    them = words.agree(found.rows, "it", "them")
    named = _named(ctx, map(ctx.case_name, results.rows.positions[found.rows]))
    message = (
        f"Just {len(found.rows)} of the {words.count(len(model), 'row')}{named} "
        f"{words.agree(found.rows, 'holds', 'hold')} {told.share(found.share)} of all "
        f"{told.error_name(loss)}. Without {them} the {loss.label} is {without}, not "
        f"{with_them}. Check whether the data or the model is wrong there, and do not rank models by {loss.label} "
        "alone."
    )
    return Finding(CODE, "note", message, evidence="results", value=found.share, limit=outliers.LEAST_SHARE)


def in_training(ctx: Context) -> Finding | None:
    if (found := outliers.of_training_total(ctx)) is None:
        return None
    truth, weights = ctx.truth_train, ctx.weights_train
    with_them = float(np.average(truth, weights=weights))
    without = float(np.average(np.delete(truth, found.rows), weights=np.delete(weights, found.rows)))
    them = words.agree(found.rows, "it", "them")
    named = _named(ctx, (f"row {number}" for number in ctx.X_train.index[found.rows]))
    message = (
        f"Just {len(found.rows)} of the {words.count(len(truth), 'training row')}{named} "
        f"{words.agree(found.rows, 'holds', 'hold')} {told.share(found.share)} of the outcomes' total. Without "
        f"{them} their mean is {wording.mean_amount(ctx, without)}, not "
        f"{wording.mean_amount(ctx, with_them)}. The model's level and its columns' effects "
        f"may rest on {them}: cap or drop {them}, refit and compare."
    )
    return Finding(CODE, "note", message, value=found.share, limit=outliers.LEAST_SHARE)


def wild_prediction(ctx: Context, results: Evaluation) -> Finding | None:
    """Among the judged rows, unless `in_error` tells of those, or else among the training rows."""
    swamp = None if outliers.of_error(results) else outliers.swamped(ctx, results, results.model)
    if swamp and swamp.is_wild:
        noun, names = "row", [ctx.case_name(at) for at in results.rows.positions[swamp.found.rows]]
    elif (swamp := outliers.of_training_error(ctx, results)) and swamp.is_wild:
        assert results.training_sample is not None
        noun = wording.training_noun(ctx, swamp.answers)
        names = [f"row {number}" for number in ctx.X_train.index[results.training_sample.rows[swamp.found.rows]]]
    else:
        return None
    message = (
        f"{told.swamped(ctx, results, swamp, noun, _named(ctx, names))} The prediction for "
        f"{words.agree(names, 'it', 'the worst')} is far outside the range of the outcomes: check that row's inputs, "
        "and whether they need a cap in use."
    )
    return Finding(CODE, "note", message, evidence="results", value=swamp.found.share, limit=outliers.MOST_OF_THE_ERROR)


def in_entities(ctx: Context, results: Evaluation) -> Finding | None:
    """Not if single rows of theirs are the cause, which `in_error` names."""
    if (found := outliers.reversal(results)) is None:
        return None
    rows, codes = outliers.of_error(results), results.model.design.entities
    if rows and codes is not None and np.isin(found.entities, codes[rows.rows]).all():
        return None
    message = (
        f"{told.reversal(ctx, results, found)} The model has less error than the benchmark in {found.model_wins:,} of "
        f"the {found.rest.own.design.units + len(found.entities):,}. Judge "
        f"{words.agree(found.entities, 'that one', 'those')} apart before choosing between the two."
    )
    name, limit = ctx.use.entity, outliers.LEAST_SHARE
    return Finding("dominant-entity", "note", message, [name], evidence="results", value=found.share, limit=limit)


def _named(ctx: Context, names: Iterable[str]) -> str:
    return f" ({words.listed(names)})" if ctx.row_level else ""
