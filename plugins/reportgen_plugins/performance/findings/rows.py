"""What the rows themselves mean for the results: training rows, shared entities and a capped target."""

from dataclasses import replace

import numpy as np

from reportgen import Context, Finding, metrics, words
from reportgen.arrays import Bools
from reportgen.metrics import Estimate
from reportgen.privacy import FEWEST_ROWS
from reportgen.rivalry import FEWEST_TO_JUDGE
from reportgen_plugins.performance.compute.evaluation import Evaluation
from reportgen_plugins.performance.compute.rows import JudgedRows

_NEW_ENTITY_LOSS_RATIO = 1.1
_NEW_ENTITY_ALPHA = 0.025  # one-sided; entities are few, and their rows are tested as one
_SKILL_KEPT = 0.5  # on new entities, of that on seen ones
_LEAST_SKILL_LOST = 0.05
_CAPPED_SHARE = 0.01
_FEWEST_DISTINCT = 12  # with fewer values, the target is a rating, whose top may well be common
_PILE_FACTOR = 3  # the rows at the ceiling, over those at any of the values just below
_VALUES_JUST_BELOW = 5


def not_held_out(ctx: Context, rows: JudgedRows) -> Finding | None:
    if rows.sign_of_training is None:
        return None
    verb = "are" if rows.repeats else "seem to be, or to include,"
    message = (
        f"The rows under review {verb} the training rows: {rows.sign_of_training}. The results do not show how the "
        "model does on new rows. Review it on rows that it was not fitted on, or give out-of-fold predictions."
    )
    return Finding(
        "not-held-out",
        "critical",
        message,
        evidence="results",
        voids=["row-overlap"],
        undermines=["held-out-error"],
        value=rows.repeats / ctx.n_rows if rows.repeats else None,
        limit=max(1 - FEWEST_TO_JUDGE / ctx.n_rows, 0.5) if rows.repeats else None,
    )


def entity_overlap(ctx: Context, results: Evaluation) -> Finding | None:
    seen = results.of_seen_entities
    if seen is None or not seen.any():
        return None
    name, share = ctx.use.entity, float(seen.mean())
    label = ctx.label(name)
    fact = f"In {words.percent(share)} of these rows, the {label} is also in the training rows."
    if not results.compares_entities:
        advice = f"Too few are of a new {label} to tell how the model does there." if share < 1 else ""
        if share < 0.5:
            advice = "They are too few to score apart."
        message = " ".join(filter(None, [fact, advice, f"If it will meet new ones, split the rows by {label}."]))
        return Finding("entity-overlap", "note", message, [name], evidence="results", value=share, limit=0)
    on_new, on_seen = (
        ctx.predicts.show_metric(results.loss, results.model.take(side).value(results.loss)) for side in (~seen, seen)
    )
    fact = f"{fact} The {results.loss.full_label} is {on_seen} there, and {on_new} for a new {label}"
    if (ratio := _clear_loss_ratio(results, seen)) >= _NEW_ENTITY_LOSS_RATIO:
        value, limit = ratio, _NEW_ENTITY_LOSS_RATIO
    elif skills := _clearly_lower_skills(results, seen):
        value, limit = skills
        gain = f"only {words.percent(value)}" if value > 0 else "none"
        fact += f": of a constant's error, the model removes {words.percent(limit)} and {gain}"
        limit *= _SKILL_KEPT
    else:
        new_loss, seen_loss = (results.model.take(side).mean_loss(ctx.predicts).value for side in (~seen, seen))
        is_wide = new_loss >= _NEW_ENTITY_LOSS_RATIO * seen_loss
        message = f"{fact}, a gap that chance or harder rows could give." if is_wide else f"{fact}."
        return Finding("entity-overlap", "note", message, [name], evidence="entities", value=share, limit=0)
    message = f"{fact}. If the model will meet new ones, judge it by the second figure."
    return Finding("entity-overlap", "warning", message, [name], evidence="entities", value=value, limit=limit)


def capped_target(ctx: Context) -> Finding | None:
    if ctx.predicts.is_class:
        return None
    totals = ctx.truth if ctx.design.exposure is None else (ctx.truth * ctx.design.exposure).round(9)
    values, counts = np.unique(totals, return_counts=True)
    if len(values) < _FEWEST_DISTINCT or counts[-1] < _PILE_FACTOR * counts[-1 - _VALUES_JUST_BELOW : -1].max():
        return None
    share = counts[-1] / ctx.n_rows
    if share < _CAPPED_SHARE or counts[-1] < FEWEST_TO_JUDGE or ctx.design[totals == values[-1]].units < FEWEST_ROWS:
        return None
    message = (
        f"In {words.percent(share)} of the rows, the outcome is exactly its largest value, about "
        f"{ctx.show(values[-1])}, so it seems to be capped. If true values run higher, the errors there are "
        "understated: do not rely on predictions near the cap."
    )
    return Finding("capped-target", "note", message, value=share, limit=_CAPPED_SHARE)


def _clear_loss_ratio(results: Evaluation, seen: Bools) -> float:
    """The mean loss on new entities over that on seen ones. It is 1 if unclear, or if a constant suffers as much."""
    model, predicts = results.model, results.predicts
    losses = predicts.row_losses(model.truth, model.predicted)
    on_new, on_seen = (metrics.mean(losses, model.design * side) for side in (~seen, seen))
    if results.constant is None or not on_new.value > 0:
        return 1.0
    on_seen = replace(on_seen, value=max(on_seen.value, 1e-12 * on_new.value))
    if not model.clearly_positive(_log(on_new) - _log(on_seen), _NEW_ENTITY_ALPHA):
        return 1.0
    flat_on_new, flat_on_seen = (results.constant.take(side).mean_loss(predicts).value for side in (~seen, seen))
    if on_new.value * flat_on_seen <= on_seen.value * flat_on_new:
        return 1.0
    return on_new.value / on_seen.value


def _clearly_lower_skills(results: Evaluation, seen: Bools) -> tuple[float, float] | None:
    """The share of a constant's loss that is removed on new entities and on seen ones, if most of it is clearly lost.

    The loss of a rare event is mostly noise that no model removes, so it barely rises even where all skill is gone.
    """
    model, constant = results.model, results.constant
    if constant is None:
        return None
    own, flat = (results.predicts.row_losses(model.truth, answers.predicted) for answers in (model, constant))
    on_new, on_seen = (metrics.ratio(flat - own, flat, model.design * side) for side in (~seen, seen))
    lost = on_seen - on_new
    is_wide = min(on_seen.value, lost.value) >= _LEAST_SKILL_LOST and on_new.value < _SKILL_KEPT * on_seen.value
    return (on_new.value, on_seen.value) if is_wide and model.clearly_positive(lost) else None


def _log(loss: Estimate) -> Estimate:
    """Losses are skewed, and their mean is nearer to normal on this scale."""
    return replace(loss, value=float(np.log(loss.value)), influence=loss.influence / loss.value)
