"""The section's answer, its other paragraphs, and what it could not check."""

import numpy as np
import pandas as pd

from reportgen import Context, shared, words
from reportgen.arrays import Bools
from reportgen_plugins.extrapolation import wording
from reportgen_plugins.extrapolation.compute.causes import Causes
from reportgen_plugins.extrapolation.compute.drift import Drift
from reportgen_plugins.extrapolation.compute.novelty import Novelty, rows_with_any
from reportgen_plugins.extrapolation.compute.rows import (
    ROUNDING,
    loss_in,
    outsized_share,
)
from reportgen_plugins.extrapolation.compute.scores import ScoreDrift, Stability
from reportgen_plugins.extrapolation.compute.trend import Timeline
from reportgen_plugins.extrapolation.compute.weighing import MOST_COLUMNS, least_sway
from reportgen_plugins.extrapolation.exhibits import SMALL_PSI

GAP_WITHOUT_TRAINING = "New values, drift and trends could not be checked without the training rows."
_OWN_ROWS = "the model was trained on these rows, and there are no new ones to compare with them"
GAP_OUT_OF_FOLD = f"New values, drift and trends could not be checked: {_OWN_ROWS}."
SKIP_OUT_OF_FOLD = f"{words.capital(_OWN_ROWS)}."
_NOTABLE_PROBABILITIES = (0.01, 0.99)  # a floor or a ceiling outside these is not worth a sentence
_NEW_VALUES = {
    "range": "a value of {} beyond the training range",
    "level": "a value of {} that the model never saw",
    "missing": "a gap in {}, where training had none",
}
_FEW_ROWS = 200  # of either kind, under which a modest shift is often missed
_NOTABLE_SWAY = 0.2  # of the least that matters


def summary(ctx: Context, causes: Causes) -> str:
    if causes.trend:
        timeline = causes.trend.timeline
        return f"Yes: {wording.trend(ctx, timeline)}. {wording.why_not_followed(ctx, causes, timeline)}."
    if causes.serious:
        unseen = _rows_with_new_values(ctx, causes, causes.serious)
        consequence = wording.consequence(ctx, causes, wording.of_same_columns(causes, causes.serious))
        return f"Yes: {unseen}. {consequence}."
    if causes.drift:
        shift = wording.shift(ctx, causes.drift.telling[0])
        return f"The mix of rows has changed: {wording.told_apart(ctx, causes.drift, causes.set_aside)}. {shift}"
    if causes.score_drift and causes.stability:
        return wording.on_score_drift(ctx, causes.stability, causes.score_drift)
    later = _on_later_rows(ctx, causes.timeline) if causes.timeline else ""
    if causes.costly:
        rows = rows_with_any(ctx, causes.costly)
        held = wording.share_of_loss(ctx, rows, outsized_share(ctx, rows))
        return f"Yes, where it errs most: {_counted_as_new(ctx, causes.costly)}, and they hold {held}.{later}"
    if causes.seasonal:
        return f"These rows differ in {ctx.labels(causes.seasonal, 3)}, as they cover another mix of seasons.{later}"
    if minor := [new for new in causes.novelties if new.clear and not new.weighed.matters]:
        unseen = _rows_with_new_values(ctx, causes, minor)
        most = max(minor, key=lambda new: abs(new.sway))
        if abs(most.sway) > _NOTABLE_SWAY * least_sway(ctx):
            return (
                f"Yes: {unseen}. Where it is new, {most.weighed.column.label} "
                f"{'raises' if most.sway > 0 else 'lowers'} the prediction by "
                f"{ctx.show_change(abs(most.sway), signed=False)} on average, too little for a warning.{later}"
            )
        return f"Yes, but in columns that count for little in the model: {unseen}.{later}"
    if any(new.clear for new in causes.novelties):
        return f"Yes, in being later{_on_later_bias(ctx, causes.timeline)}.{later}"
    if causes.stability and (moved := [column.name for column in causes.stability.moved]):
        verb = words.agree(moved, "has", "have")
        fact = f"{ctx.labels(moved, 3)} {verb} moved"
        answer = f"In part: {fact}"
        if _are_slight(causes.stability):
            alone = "it does not shift" if len(moved) == 1 else "none alone shifts"
            measures = words.listed((wording.MEASURES[measure] for measure in causes.stability.moves), 2, "or")
            answer = f"Hardly, on average: {fact}, but {alone} {measures} enough for a warning"
        unseen = f" {words.capital(_counted_as_new(ctx, causes.novelties))}." if causes.novelties else ""
        return f"{answer}. {wording.on_restoring(ctx, causes.stability, moved[:1])}{unseen}{later}"
    overall = causes.overall_drift
    if overall and overall.clear:
        return f"Not clearly in the columns that matter to it, though {wording.told_apart(ctx, overall)}.{later}"
    if not causes.inputs:
        return f"It cannot be told: every column is an identifier or free text, whose values are always new.{later}"
    if overall is None:
        return f"There are too few rows to be sure: {_on_chance_novelties(ctx, causes)}.{later}"
    verdict = "Not noticeably" if _fewer_rows(ctx) >= _FEW_ROWS else f"Not as far as {_fewer_rows(ctx)} rows can show"
    return f"{verdict}: {_on_chance_novelties(ctx, causes)}.{later or _on_classifier(overall)}"


def _on_later_bias(ctx: Context, timeline: Timeline | None) -> str:
    if timeline is None or np.isnan(loss_in(ctx, timeline.later)):
        return ""
    return ", which has brought no overall bias that is both large and clear"


def _are_slight(stability: Stability) -> bool:
    """Whether every column that has moved has a small PSI, and an effect under the least that matters."""
    return all(
        column.psi < SMALL_PSI
        and column.restored
        and all(abs(move.after - column.restored[measure]) <= move.limit for measure, move in stability.moves.items())
        for column in stability.moved
    )


def _on_classifier(drift: Drift) -> str:
    if drift.auc >= 1 - drift.limit:
        return f" A classifier cannot clearly tell these rows from the training rows (AUC {drift.auc:.2f})."
    return (
        f" The test by a classifier says little: its AUC, {drift.auc:.2f}, is below guessing (0.5). What it learnt on "
        "half of the rows was reversed in the other half, as happens when rows come in runs, such as days."
    )


def summary_without_training(ctx: Context, splits: pd.DataFrame) -> str:
    text = f"That cannot be told{f': {_OWN_ROWS}' if ctx.out_of_fold else ' without the training rows'}."
    if splits.empty:
        return f"{text} No leading numeric column has a last split to show."
    column = ctx.column(splits["feature"].iloc[0])
    low, high = (column.show(splits[end].iloc[0]) for end in ("lowest_split", "highest_split"))
    flat = f"on either side of {low}" if low == high else f"below {low} and above {high}"
    return f"{text} The model shows only where it goes flat: in {column.label}, {flat}."


def summary_without_model(ctx: Context, stability: Stability, drift: ScoreDrift | None) -> str:
    moves = ", and ".join(wording.against_training(ctx, move) for move in stability.moves.values())
    verdict = "The scores have moved" if drift else "The scores show no move that is both large and clear"
    return f"{verdict}: {moves}. Without the model, only they can be judged."


def on_other_drift(ctx: Context, causes: Causes) -> str:
    """What the summary leaves unsaid of the drift in the columns that matter, and in all columns."""
    has_other_answer = bool(causes.trend or causes.serious)
    sentences = []
    if causes.drift and has_other_answer:
        sentences.append(f"The mix of rows has changed too: {wording.told_apart(ctx, causes.drift, causes.set_aside)}.")
    has_moved = bool(causes.stability and causes.stability.moved)
    is_told = not (has_other_answer or has_moved or causes.drift or any(new.clear for new in causes.novelties))
    if causes.overall_drift and causes.overall_drift is not causes.drift and not is_told:
        sentences.append(f"These rows differ if every column counts: {wording.told_apart(ctx, causes.overall_drift)}.")
    return " ".join(sentences)


def on_bounds(ctx: Context) -> str:
    floor, ceiling = _printed_bounds(ctx)
    lowest, highest = _NOTABLE_PROBABILITIES if ctx.predicts.is_class else ctx.predicts.bounds
    has_amounts = ctx.has_y and not ctx.predicts.is_class
    if has_amounts and ctx.truth.min() >= 0:
        lowest = -1e-9  # a floor below zero says nothing of amounts that never go there
    limits = [f"below {ctx.predicts.show_case(floor)}"] if floor > lowest else []
    limits += [f"above {ctx.predicts.show_case(ceiling)}"] if ceiling < highest else []
    if not limits:
        return ""
    text = f"Whatever the input, the model cannot put {ctx.outcome} {' or '.join(limits)}."
    predicted = shared.predictions(ctx)
    reached = " to ".join(dict.fromkeys(map(ctx.predicts.show_case, (float(predicted.min()), float(predicted.max())))))
    text += f" Its true range may be narrower: on these rows it predicts {reached}."
    if not has_amounts or ctx.use.exposure is not None:  # one row's rate is not meant to be matched
        return text
    slack = ROUNDING * np.abs(ctx.truth)
    outside = (ctx.truth < floor - slack) | (ctx.truth > ceiling + slack)
    if not outside.any():
        return text
    return f"{text} Yet {wording.counted(ctx, outside)} an outcome {' or '.join(limits)}."


def _printed_bounds(ctx: Context) -> tuple[float, float]:
    """Rounded outwards, so that they hold as they are printed, and a reader's count of the rows beyond agrees."""
    floor, ceiling = ctx.explainer.bounds() or (-np.inf, np.inf)
    if ctx.predicts.is_class:
        return np.floor(np.round(1000 * floor, 6)) / 1000, np.ceil(np.round(1000 * ceiling, 6)) / 1000
    digits = ctx.predicts.digits
    return digits.coarse_bound(floor, is_upper=False), digits.coarse_bound(ceiling, is_upper=True)


def _rows_with_new_values(ctx: Context, causes: Causes, novelties: list[Novelty]) -> str:
    return _counted_as_new(ctx, wording.of_same_columns(causes, novelties))


def _counted_as_new(ctx: Context, novelties: list[Novelty]) -> str:
    """Says what was counted: a number between two training values is new only in a column of few whole numbers."""
    phrases = []
    for kind, phrase in _NEW_VALUES.items():
        if names := wording.names_of([new for new in novelties if new.kind == kind]):
            phrases.append(phrase.format(words.listed(map(ctx.label, names), 3, "or")))
    return f"{wording.counted(ctx, rows_with_any(ctx, novelties))} {', or '.join(phrases)}"


def _on_later_rows(ctx: Context, timeline: Timeline) -> str:
    later = wording.counted(ctx, timeline.later, "lie").capitalize()
    if timeline.clear_change and not timeline.change:
        caveat = "too little for a warning" if timeline.is_steady else "but too unevenly for a warning"
        return f" {words.capital(wording.trend(ctx, timeline))}, {caveat}.{_on_later_level(ctx, timeline.later)}"
    if timeline.change is None:
        verdict = "a trend cannot be told"
    elif timeline.change and np.isnan(loss_in(ctx, timeline.later)):
        verdict = "whether its predictions keep up with the target's trend cannot be told"
    elif timeline.change:
        verdict = "on average its predictions lag the target's trend by nothing both large and clear"
    else:
        tested = " in the training rows" if not ctx.has_y else "" if ctx.has_y_train else " within these rows"
        verdict = f"a straight line through the target shows no clear trend{tested}"
    return f" {later} past the training period, but {verdict}."


def _on_later_level(ctx: Context, rows: Bools) -> str:
    """So that a reader can judge whether the model keeps up with a trend that raises no warning."""
    if np.isnan(loss_in(ctx, rows)) or ctx.predicts.quantile_aimed_at is not None:
        return ""
    sides = (ctx.observed, shared.predictions(ctx))
    actual, predicted = (ctx.show(float(np.average(side[rows], weights=ctx.weights[rows]))) for side in sides)
    return f" In those rows outcomes average {actual}, and predictions {predicted}."


def _on_chance_novelties(ctx: Context, causes: Causes) -> str:
    n_compared = len(causes.inputs)
    scope = "" if n_compared == len(ctx.features) else f" in the {words.count(n_compared, 'column')} compared"
    if not causes.novelties:
        return f"no row has a value beyond the training range, a new level or a gap where training had none{scope}"
    none = f"no column of the {n_compared:,} compared" if scope else "no column"
    return f"{_counted_as_new(ctx, causes.novelties)}, and {none} has many more than a random split could give"


def gaps(ctx: Context, causes: Causes) -> list[str]:
    unchecked = []
    if ctx.time is not None and ctx.time.train is None:
        unchecked.append(f"A trend could not be checked, as the training rows have no column {ctx.time.label}.")
    elif causes.timeline and not (ctx.has_y or ctx.has_y_train):
        unchecked.append(f"A trend in the target could not be checked without {ctx.outcomes_needed}.")
    if causes.inputs and not causes.drift and _fewer_rows(ctx) < _FEW_ROWS:
        rows = words.count(_fewer_rows(ctx), "row" if ctx.n_rows <= len(ctx.X_train) else "training row")
        unchecked.append(f"With {rows}, only a large shift would show.")
    if len(ctx.features) > MOST_COLUMNS:
        unchecked.append(f"Only the {MOST_COLUMNS} most influential of {len(ctx.features):,} columns were compared.")
    return unchecked


def _fewer_rows(ctx: Context) -> int:
    return min(ctx.n_rows, len(ctx.X_train))
