"""The model against a constant, a linear model, the owner's benchmark and the owner's thresholds."""

from collections.abc import Mapping

import pandas as pd

from reportgen import Context, Finding, Level, rivalry, words
from reportgen.metrics import Metric
from reportgen_plugins.performance.compute.contest import SMALLEST_LEAD, Contest
from reportgen_plugins.performance.compute.evaluation import Evaluation
from reportgen_plugins.performance.compute.lapse import SHARE_KEPT, Lapse
from reportgen_plugins.performance.exhibits import wording
from reportgen_plugins.performance.findings.suspects import set_up_mistake

_PROMISING_SKILL = 0.02  # from which more rows may be all that a model lacks
_OVERFIT_LEAD_FOR_AMOUNTS = 0.25  # of the model's mean loss, as is the next
_OVERFIT_LEAD_FOR_CLASSES = 0.2
_OVERFIT_TRAINING_RATIO = 0.5  # training loss over held-out loss
_LEAD_THAT_MATTERS = 0.05  # of the constant's mean loss
_CODE = "worse-than-benchmark"


def no_better(ctx: Context, results: Evaluation, contest: Contest) -> Finding | None:
    if results.constant is None or not results.outcome_varies or contest.beats_constant:
        return None
    loss = results.loss
    own, constant = results.model.value(loss), results.constant.value(loss)
    if contest.gain_forgone:
        cure = (
            f"A linear model fitted on these rows explains {words.percent(contest.gain_forgone)} of their variance, so "
            "first check that the training outcomes were in their rows' order, and the columns coded as they are here."
        )
    elif results.skill > _PROMISING_SKILL:
        cure = "Test it on more rows before relying on it."
    elif mistake := set_up_mistake(ctx, results):
        cure = mistake
    else:
        cure = "Check its inputs and target, and refit." if ctx.has_model else "Do not rely on these predictions."
    degree = "no useful gain on" if contest.gain_forgone else "not clearly better than"
    if _is_clearly_worse(results):
        degree = "clearly worse than"
    message = (
        f"The model is {degree} a constant: its {loss.full_label} is "
        f"{ctx.predicts.show_metric(loss, own)} against the constant's {ctx.predicts.show_metric(loss, constant)}, "
        f"on {words.count(len(results.model), 'row')}. {cure}"
    )
    return Finding("no-better-than-baseline", "critical", message, evidence="results", value=own, limit=constant)


def _is_clearly_worse(results: Evaluation) -> bool:
    assert results.constant is not None
    own, flat = (answers.mean_loss(results.predicts) for answers in (results.model, results.constant))
    return own.value > (1 + SMALLEST_LEAD) * flat.value and results.model.clearly_below(flat, own)


def overfit(ctx: Context, results: Evaluation, contest: Contest) -> Finding | None:
    predicts = ctx.predicts
    limit = _OVERFIT_LEAD_FOR_CLASSES if predicts.is_class else _OVERFIT_LEAD_FOR_AMOUNTS
    if not (results.training and results.challenger and results.constant) or contest.challenger_lead < limit:
        return None
    if results.training.mean_loss(predicts).value >= _OVERFIT_TRAINING_RATIO * results.model.mean_loss(predicts).value:
        return None
    challenger = results.challenger.answers
    excess = results.model.take(results.challenger.rows).mean_loss(predicts) - challenger.mean_loss(predicts)
    if excess.interval()[0] < _LEAD_THAT_MATTERS * results.constant.mean_loss(predicts).value:
        return None
    training, held_out, linear = (
        predicts.show_metric(results.loss, answers.value(results.loss))
        for answers in (results.training, results.model, challenger)
    )
    message = (
        f"The model's {results.loss.full_label} is {training} on {wording.training_noun(ctx, results.training)}s but "
        f"{held_out} on held-out rows, where a plain linear model reaches {linear}. Constrain the model, or use the "
        "simpler one."
    )
    return Finding("overfit", "warning", message, evidence="results", value=contest.challenger_lead, limit=limit)


def negative_r2(ctx: Context, results: Evaluation) -> Finding | None:
    """For a model that is judged by squared error, and escapes `no_better` by its typical error."""
    if results.loss.name != "rmse" or results.is_count_like or ctx.predicts.fitted_to_median:
        return None
    r2 = results.scores["r2"].value
    if not r2 < 0:
        return None
    cure = set_up_mistake(ctx, results) or "Look for a few huge errors, as a mistyped input or outcome would cause."
    message = (
        f"The model's R² is {ctx.predicts.metrics['r2'].format(r2)}: by squared error, the mean of these outcomes "
        f"does better. {cure}"
    )
    return Finding("negative-r2", "warning", message, evidence="results", value=r2, limit=0)


def worse_than_benchmark(ctx: Context, results: Evaluation) -> Finding | None:
    if results.benchmark is None or (lead := results.benchmark.lead) <= 0:
        return None
    return beaten_by_benchmark(ctx, wording.against_benchmark(ctx, results), lead)


def beaten_by_benchmark(ctx: Context, figures: str, lead: float) -> Finding:
    message = (
        f"The benchmark, {ctx.label(ctx.use.benchmark)}, does clearly better than the model: "
        f"{figures}. Prefer the benchmark until the model beats it."
    )
    return Finding(_CODE, "warning", message, evidence="results", value=lead, limit=rivalry.SMALLEST_LEAD)


def gain_ended(ctx: Context, lapse: Lapse | None) -> Finding | None:
    if lapse is None:
        return None
    level: Level = "warning" if lapse.is_overtaken else "note"
    message = f"{wording.lapse(ctx, lapse)} Find out what changed before counting on a gain."
    return Finding("gain-ended", level, message, evidence="by_period", value=lapse.share_kept, limit=SHARE_KEPT)


def worse_than_linear(ctx: Context, results: Evaluation, contest: Contest) -> Finding | None:
    """Not for a model that aims below the mean, since the loss favours a rival that aims at it."""
    challenger, lead = results.challenger, contest.challenger_lead
    if challenger is None or lead <= 0 or ctx.predicts.fitted_to_median or ctx.predicts.fitted_in_logs:
        return None
    own, linear = (
        ctx.predicts.show_metric(results.loss, answers.value(results.loss))
        for answers in (results.model.take(challenger.rows), challenger.answers)
    )
    message = (
        f"A plain linear model does clearly better: its {results.loss.full_label} is {linear} against the model's "
        f"{own}. Consider the simpler model."
    )
    return Finding(_CODE, "note", message, evidence="results", value=lead, limit=SMALLEST_LEAD)


def threshold_missed(known: Mapping[str, Metric], verdicts: pd.DataFrame) -> Finding | None:
    missed = verdicts[verdicts["result"] == "fail"]
    if missed.empty:
        return None
    misses = []
    for row in missed.itertuples():
        metric = known[row.metric]
        value, required = metric.beside_limit(row.value, row.threshold)
        misses.append(f"{metric.full_label} is {value} against {required}")
    doubt = " The shortfall is within sampling error." if missed["close"].all() else ""
    message = (
        f"The model misses the owner's {words.agree(misses, 'threshold', 'thresholds')}: {words.listed(misses, 3)}."
        f"{doubt} Improve the model, or have the owner accept the shortfall on record."
    )
    first = missed.iloc[0]
    return Finding(
        "threshold-missed", "critical", message, evidence="verdicts", value=first["value"], limit=first["threshold"]
    )
