"""The section's answer, and what it could not check."""

import numpy as np
import pandas as pd

from reportgen import Context, Outcome, words
from reportgen.rivalry import Answers
from reportgen_plugins.performance.compute import cutoffs, outliers, periods
from reportgen_plugins.performance.compute.contest import Contest
from reportgen_plugins.performance.compute.evaluation import Evaluation
from reportgen_plugins.performance.compute.rows import JudgedRows
from reportgen_plugins.performance.exhibits import outliers as told
from reportgen_plugins.performance.exhibits import wording
from reportgen_plugins.performance.findings import own_headline

VERDICTS = {1: "clearly better", 0: "neither clearly better nor worse", -1: "clearly worse"}
_PERFECT_SKILL = 0.9999
_LARGE_FALL_IN_AUC = 0.1
_FEW_EVENTS = 100  # the customary least for validating a model of a two-valued outcome
_FEW_ROWS = 100  # under which a rate's 95% interval can reach over ten points each way


def summary(ctx: Context, results: Evaluation, contest: Contest, by_period: periods.ByPeriod) -> str:
    headline = results.headline
    score = results.scores[headline.name]
    interval = wording.interval_in_brackets(headline, score)
    sentences = [
        f"On {wording.rows(ctx, results)}, the model's {headline.full_label} is "
        f"{ctx.predicts.show_metric(headline, score.value)}{interval}."
    ]
    if not results.outcome_varies:
        return f"{sentences[0]} With only one outcome among the rows, that says little."
    sentences += own_headline.about_constant(ctx, results)
    sentences.append(_about_constant(ctx, results, contest))
    if results.benchmark:
        verdict = VERDICTS[np.sign(results.benchmark.lead)]
        sentences.append(f"The benchmark does {verdict}: {wording.against_benchmark(ctx, results)}.")
    if by_period.lapse:
        sentences.append(wording.lapse(ctx, by_period.lapse))
    if reversal := outliers.reversal(results):
        sentences.append(told.reversal(ctx, results, reversal))
    if lead := results.lead_over_challenger:
        sentences.append(f"By {headline.label}, a plain linear model does {VERDICTS[-lead.verdict]}.")
    elif results.challenger:
        verdict = VERDICTS[np.sign(contest.challenger_lead)]
        handicaps = wording.challengers_handicaps(ctx, results) if contest.challenger_lead <= 0 else ""
        caveat = handicaps and f", but it {handicaps}"
        sentences.append(f"By {results.loss.label}, a plain linear model does {verdict}{caveat}.")
    sentences += [*_about_fall_in_auc(ctx, results), *_about_worsening(ctx, results, by_period.table)]
    if results.rows.left_out:
        sentences.append(f"This section leaves out {words.count(results.rows.left_out, 'repeat')} of training rows.")
    if results.skill > _PERFECT_SKILL and not results.rows.sign_of_training:
        sentences.append("A score so near to perfect often means that the model saw these rows, or their outcomes.")
    return " ".join(sentences)


def holdout_unchecked(ctx: Context, rows: JudgedRows) -> list[str]:
    if ctx.out_of_fold:
        return ["The folds are taken on trust: columns or settings chosen on all rows would flatter these figures."]
    if ctx.has_train or rows.sign_of_training:
        return []
    return ["Whether these rows were held out, and overfitting, cannot be checked without the training rows."]


def gaps(ctx: Context, results: Evaluation) -> list[str]:
    unchecked = []
    if not results.outcome_varies:
        unchecked.append("The comparison with a constant needs rows with more than one outcome.")
    elif len(results.model) < _FEW_ROWS:
        fault = "miscalibration" if ctx.predicts.is_class and ctx.predicts.has_probabilities else "faults"
        unchecked.append(f"With {words.count(len(results.model), 'row')}, only gross {fault} would show.")
    else:
        unchecked += too_few_events(ctx.predicts, results.model)
    if holdout := holdout_unchecked(ctx, results.rows):
        unchecked += holdout
    elif results.training is None and ctx.has_model:
        unchecked.append("The check for overfitting needs the training rows and their outcomes.")
    if (wanted := results.unmeasured_headline) and wanted.is_own:
        unchecked.append(f"These rows give no {wanted.label}, so the headline is {results.headline.label}.")
    if ctx.use.benchmark is not None and results.benchmark is None:
        unchecked.append("The comparison with the benchmark needs more rows that have one.")
    if scarce := cutoffs.almost_none_selected(results):
        label = wording.selected_class(ctx)
        cure = "Check the threshold." if ctx.predicts.threshold_is_stated else "Give the cut-off in use as threshold."
        unchecked.append(
            f"Almost no row is selected as {label} ({scarce.selected:,}, where {scarce.actual:,} are), so the "
            f"decisions say little. {cure}"
        )
    if unmeasured := [name for name in ctx.config.thresholds if np.isnan(results.scores[name].value)]:
        labels = words.listed([ctx.predicts.metrics[name].full_label for name in unmeasured], last="or")
        unchecked.append(f"These rows give no {labels} to hold against the owner's threshold.")
    return unchecked


def too_few_events(predicts: Outcome, model: Answers) -> list[str]:
    if len(predicts.classes) != 2:
        return []
    counts = np.bincount(np.asarray(model.truth, np.intp), minlength=2)
    if counts.min() >= _FEW_EVENTS:
        return []
    rarer = f"{words.count(counts.min(), 'row')} of “{predicts.class_names[counts.argmin()]}”"
    return [f"With only {rarer}, checks against the outcomes have little power, and could miss a real fault."]


def _about_fall_in_auc(ctx: Context, results: Evaluation) -> list[str]:
    """The loss of a rare event is mostly noise, so it can hide what the ranks show."""
    if results.training is None or "auc" not in results.scores:
        return []
    auc, held_out = results.predicts.metrics["auc"], results.scores["auc"]
    trained = results.training.value(auc)
    if not (trained - held_out.value >= _LARGE_FALL_IN_AUC and trained > held_out.high):
        return []
    rows = f"{wording.training_noun(ctx, results.training)}s"
    return [
        f"Its {auc.label} falls from {auc.format(trained)} on {rows} to {auc.format(held_out.value)} here: "
        "it has fitted some noise, or these rows differ."
    ]


def _about_worsening(ctx: Context, results: Evaluation, by_period: pd.DataFrame) -> list[str]:
    if not periods.worsens_steadily(ctx, results, by_period):
        return []
    metric = results.headline.per_row
    first, last = (
        f"{ctx.predicts.show_metric(metric, row['value'])} in “{row['period']}”"
        for row in (by_period.iloc[0], by_period.iloc[-1])
    )
    return [f"The {metric.label} worsens steadily over the periods, from {first} to {last}."]


def _about_constant(ctx: Context, results: Evaluation, contest: Contest) -> str:
    subject = "That" if results.headline.name == results.loss.name else f"Its {results.loss.full_label}"
    size, side = wording.comparison(results.loss_ratio)
    caveat, ends, interval = "", results.loss_ratio_interval, wording.gain_interval(results)
    if results.skill > 0 and not contest.beats_constant:
        caveat = f", which is no {'useful' if contest.gain_forgone else 'clear'} gain"
    elif contest.beats_constant and (results.skill <= 0 or (ends and ends[1] >= 1)):
        by_ranks = ctx.predicts.is_class or results.is_count_like
        caveat = ", though it ranks rows better" if by_ranks else ", though its typical error is smaller"
        caveat = f", which is no clear gain{caveat}" if results.skill > 0 else caveat
    return f"{subject} is {size} {side} a constant's{interval and f' ({interval})'}{caveat}."
