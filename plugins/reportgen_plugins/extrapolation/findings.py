"""The summary, gaps and findings of the extrapolation section."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from reportgen import Context, Finding, shared, stats, words
from reportgen.arrays import Bools, Floats
from reportgen.columns import placeholders
from reportgen_plugins.extrapolation.compute.causes import Causes, UnfollowedTrend
from reportgen_plugins.extrapolation.compute.drift import Drift
from reportgen_plugins.extrapolation.compute.flat_end import FlatEnd
from reportgen_plugins.extrapolation.compute.novelty import Novelty, rows_with_any
from reportgen_plugins.extrapolation.compute.rows import (
    LEAST_SHARE,
    ROUNDING,
    clear_bias,
    loss_in,
    outsized_share,
    printable_share,
    share_of,
)
from reportgen_plugins.extrapolation.compute.scores import Levels, Measure, ScoreDrift, ScoreMove, Stability
from reportgen_plugins.extrapolation.compute.trend import Timeline
from reportgen_plugins.extrapolation.compute.weighing import MOST_COLUMNS, least_sway
from reportgen_plugins.extrapolation.exhibits import SMALL_PSI, new_values, show_level

GAP_WITHOUT_TRAINING = "New values, drift and trends could not be checked without the training rows."
_OWN_ROWS = "the model was trained on these rows, and there are no new ones to compare with them"
GAP_OUT_OF_FOLD = f"New values, drift and trends could not be checked: {_OWN_ROWS}."
SKIP_OUT_OF_FOLD = f"{words.capital(_OWN_ROWS)}."
_NOTABLE_PROBABILITIES = (0.01, 0.99)  # a floor or a ceiling outside these is not worth a sentence
_NOTABLE_BY_CHANCE = 0.01  # the share of new values that a random split would give
_CURES = {
    "out-of-range": "Retrain on rows that cover these values",
    "unseen-category": "Check for a change of coding, then retrain with such rows",
}
_NEW_VALUES = {
    "range": "a value of {} beyond the training range",
    "level": "a value of {} that the model never saw",
    "missing": "a gap in {}, where training had none",
}
_NOTABLE_CHANGE_IN_MISSING = 0.1
_NOTABLE_SWAY = 0.2  # of the least that matters
_FEW_VALUES = 5
_FEW_ROWS = 200  # of either kind, under which a modest shift is often missed
_MEASURES: dict[Measure, str] = {"mean": "the mean prediction", "selected": "the share selected"}


def summary(ctx: Context, causes: Causes) -> str:
    if causes.trend:
        timeline = causes.trend.timeline
        return f"Yes: {_trend(ctx, timeline)}. {_why_not_followed(ctx, causes, timeline)}."
    if causes.serious:
        unseen = _rows_with_new_values(ctx, causes, causes.serious)
        consequence = _consequence(ctx, causes, _of_same_columns(causes, causes.serious))
        return f"Yes: {unseen}. {consequence}."
    if causes.drift:
        shift = _shift(ctx, causes.drift.telling[0])
        return f"The mix of rows has changed: {_told_apart(ctx, causes.drift, causes.set_aside)}. {shift}"
    if causes.score_drift and causes.stability:
        return _on_score_drift(ctx, causes.stability, causes.score_drift)
    later = _on_later_rows(ctx, causes.timeline) if causes.timeline else ""
    if causes.costly:
        rows = rows_with_any(ctx, causes.costly)
        held = _share_of_loss(ctx, rows, outsized_share(ctx, rows))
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
            measures = words.listed((_MEASURES[measure] for measure in causes.stability.moves), 2, "or")
            answer = f"Hardly, on average: {fact}, but {alone} {measures} enough for a warning"
        unseen = f" {words.capital(_counted_as_new(ctx, causes.novelties))}." if causes.novelties else ""
        return f"{answer}. {_on_restoring(ctx, causes.stability, moved[:1])}{unseen}{later}"
    overall = causes.overall_drift
    if overall and overall.clear:
        return f"Not clearly in the columns that matter to it, though {_told_apart(ctx, overall)}.{later}"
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
    moves = ", and ".join(_against_training(ctx, move) for move in stability.moves.values())
    verdict = "The scores have moved" if drift else "The scores show no move that is both large and clear"
    return f"{verdict}: {moves}. Without the model, only they can be judged."


def on_other_drift(ctx: Context, causes: Causes) -> str:
    """What the summary leaves unsaid of the drift in the columns that matter, and in all columns."""
    has_other_answer = bool(causes.trend or causes.serious)
    sentences = []
    if causes.drift and has_other_answer:
        sentences.append(f"The mix of rows has changed too: {_told_apart(ctx, causes.drift, causes.set_aside)}.")
    has_moved = bool(causes.stability and causes.stability.moved)
    is_told = not (has_other_answer or has_moved or causes.drift or any(new.clear for new in causes.novelties))
    if causes.overall_drift and causes.overall_drift is not causes.drift and not is_told:
        sentences.append(f"These rows differ if every column counts: {_told_apart(ctx, causes.overall_drift)}.")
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
    return f"{text} Yet {_counted(ctx, outside)} an outcome {' or '.join(limits)}."


def _printed_bounds(ctx: Context) -> tuple[float, float]:
    """Rounded outwards, so that they hold as they are printed, and a reader's count of the rows beyond agrees."""
    floor, ceiling = ctx.explainer.bounds() or (-np.inf, np.inf)
    if ctx.predicts.is_class:
        return np.floor(np.round(1000 * floor, 6)) / 1000, np.ceil(np.round(1000 * ceiling, 6)) / 1000
    digits = ctx.predicts.digits
    return digits.coarse_bound(floor, is_upper=False), digits.coarse_bound(ceiling, is_upper=True)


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


def _rows_with_new_values(ctx: Context, causes: Causes, novelties: list[Novelty]) -> str:
    return _counted_as_new(ctx, _of_same_columns(causes, novelties))


def _counted_as_new(ctx: Context, novelties: list[Novelty]) -> str:
    """Says what was counted: a number between two training values is new only in a column of few whole numbers."""
    phrases = []
    for kind, phrase in _NEW_VALUES.items():
        if names := _names_of([new for new in novelties if new.kind == kind]):
            phrases.append(phrase.format(words.listed(map(ctx.label, names), 3, "or")))
    return f"{_counted(ctx, rows_with_any(ctx, novelties))} {', or '.join(phrases)}"


def _of_same_columns(causes: Causes, novelties: list[Novelty]) -> list[Novelty]:
    """These, and then their columns' other kinds of new value, however few."""
    names = _names_of(novelties)
    return [*novelties, *(new for new in causes.novelties if new.weighed.name in names and new not in novelties)]


def _on_later_rows(ctx: Context, timeline: Timeline) -> str:
    later = _counted(ctx, timeline.later, "lie").capitalize()
    if timeline.clear_change and not timeline.change:
        caveat = "too little for a warning" if timeline.is_steady else "but too unevenly for a warning"
        return f" {words.capital(_trend(ctx, timeline))}, {caveat}.{_on_later_level(ctx, timeline.later)}"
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


def raised(ctx: Context, causes: Causes) -> list[Finding]:
    findings = []
    if causes.trend:
        findings.append(_trend_beyond_reach(ctx, causes, causes.trend))
    if out_of_range := [new for new in causes.serious if new.kind == "range"]:
        findings.append(_never_seen(ctx, causes, "out-of-range", out_of_range))
    if unseen := [new for new in causes.serious if new.kind != "range"]:
        findings.append(_never_seen(ctx, causes, "unseen-category", unseen))
    if causes.drift:
        findings.append(_drift(ctx, causes.drift, causes.stability, causes.set_aside))
    if causes.score_drift and causes.stability:
        findings.append(score_drift(ctx, causes.stability, causes.score_drift))
    if end := causes.flat_end:
        is_drawn = causes.curve is not None and causes.curve.column is end.column
        findings.append(flat_end(ctx, end, "beyond_range" if is_drawn else None))
    return findings


def on_flat_end(ctx: Context, end: FlatEnd | None) -> str:
    """To follow another sentence."""
    if end is None:
        return ""
    return (
        f" The trees cannot tell values of {end.column.label} apart {'above' if end.is_upper else 'below'} "
        f"{end.column.show(end.split)}, their outermost split, and the {end.rows.sum():,} rows there hold "
        f"{_share_of_loss(ctx, end.rows, end.share)}."
    )


def _share_of_loss(ctx: Context, rows: Bools, share: float) -> str:
    loss, shown = ctx.predicts.loss, printable_share(ctx, rows, share)
    name = "squared error" if loss.name in ("rmse", "brier") else loss.label
    return f"{'' if shown == share else 'over '}{words.percent(shown)} of all {name}"


def flat_end(ctx: Context, end: FlatEnd, evidence: str | None) -> Finding:
    cost = _cost(ctx, end.rows)
    if (benchmark := ctx.benchmark) is not None:
        with np.errstate(all="ignore"):
            rival = [loss_in(ctx, rows, benchmark) for rows in (end.rows, ~end.rows)]
        if np.isfinite(rival).all():
            cost += f"; the benchmark's is {words.listed(map(ctx.predicts.show_error, rival))}"
    cure = "Allow smaller leaves or finer bins"
    if end.is_outgrown:
        cure = "Most of that error is beyond the training range: predict a ratio or a change"
    sentences = [on_flat_end(ctx, end).strip(), f"{cost}." if cost else "", f"{cure}, or use another model there."]
    return Finding(
        "flat-end",
        "note",
        " ".join(filter(None, sentences)),
        [end.column.name],
        evidence=evidence,
        value=printable_share(ctx, end.rows, end.share),
        limit=LEAST_SHARE,
    )


def score_drift(ctx: Context, stability: Stability, drift: ScoreDrift) -> Finding:
    check = "the cut-off still suits" if ctx.predicts.selects else "the predictions still hold for"
    return Finding(
        "score-drift",
        "warning",
        f"{_on_score_drift(ctx, stability, drift)} Find out what changed, and check that {check} these rows.",
        drift.names,
        evidence="stability",
        value=abs(drift.move.change),
        limit=drift.move.limit,
    )


def _on_score_drift(ctx: Context, stability: Stability, drift: ScoreDrift) -> str:
    text = f"The scores have moved: {_against_training(ctx, drift.move)}."
    if not drift.names:
        return text
    return f"{text} {_on_restoring(ctx, stability, drift.names, drift.restored)}"


def _against_training(ctx: Context, move: ScoreMove) -> str:
    after, before = (show_level(ctx, move.measure, level) for level in (move.after, move.before))
    return f"{_MEASURES[move.measure]} is {after}, against {before} in training"


def _on_restoring(ctx: Context, stability: Stability, names: list[Hashable], restored: Levels | None = None) -> str:
    """What the move in these columns does. `restored` is needed for more than one."""
    first = next((column for column in stability.moved if column.name == names[0]), None)
    if first is None or not (restored := restored or first.restored):
        return ""
    effects: list[str] = []
    for measure, level in restored.items():
        would_be, actual = (show_level(ctx, measure, one) for one in (level, stability.moves[measure].after))
        verb = "" if effects else "would be "
        effects.append(
            f"{_MEASURES[measure]} {verb}{would_be}" + (", as now" if would_be == actual else f", not {actual}")
        )
    psi = f" (PSI {first.psi:.2f})" if len(names) == 1 else ""
    return f"With {ctx.labels(names, 3)}{psi} distributed as in training, {', and '.join(effects)}."


def _trend_beyond_reach(ctx: Context, causes: Causes, unfollowed: UnfollowedTrend) -> Finding:
    timeline = unfollowed.timeline
    drop = f" and drop {ctx.labels(unfollowed.proxies, 3)}" if unfollowed.proxies else ""
    return Finding(
        "trend-beyond-reach",
        "warning",
        f"{words.capital(_trend(ctx, timeline))}. {_why_not_followed(ctx, causes, timeline)}. "
        f"Detrend the target{drop}, or retrain often.",
        list(dict.fromkeys([timeline.time.name, *unfollowed.proxies])),
        evidence="over_time",
        value=abs(timeline.change or 0),
        limit=timeline.least_change,
    )


def _never_seen(ctx: Context, causes: Causes, code: str, novelties: list[Novelty]) -> Finding:
    first = novelties[0]
    rows = rows_with_any(ctx, novelties)
    values = words.listed((_column_and_values(causes, new) for new in novelties), 2, "or")
    cure = _CURES[code]
    if code == "out-of-range" and not _does_no_worse(ctx, rows):
        cure += ", or do not use it there"
    by_chance = ""
    if len(novelties) == 1 and first.expected >= _NOTABLE_BY_CHANCE:
        by_chance = f"; a random split would give {words.percent(first.expected)}"
    return Finding(
        code,
        "warning",
        f"{_counted(ctx, rows).capitalize()} values never seen in training, in {values}{by_chance}. "
        f"{_consequence(ctx, causes, novelties)}. {cure}.",
        _names_of(novelties),
        evidence="outside",
        value=first.share,
        limit=first.limit,
    )


def _column_and_values(causes: Causes, new: Novelty) -> str:
    """A column may have new codes and values beyond its range as well, which are counted apart."""
    has_both = new.kind == "level" and any(other.kind == "range" for other in _of_same_columns(causes, [new]))
    return f"{new.weighed.column.label} ({'within its range: ' if has_both else ''}{new_values(new)})"


def _does_no_worse(ctx: Context, rows: Bools) -> bool:
    """False where either loss is unknown."""
    return loss_in(ctx, rows) <= loss_in(ctx, ~rows)


def _weightiest(stability: Stability, names: list[Hashable]) -> list[Hashable]:
    """Of these columns, the one whose move does most to the mean prediction."""
    effects = {
        column.name: abs(column.restored["mean"] - stability.moves["mean"].after)
        for column in stability.moved
        if column.name in names and column.restored
    }
    return [max(effects, key=effects.__getitem__, default=names[0])]


def _drift(ctx: Context, drift: Drift, stability: Stability | None, set_aside: list[Hashable]) -> Finding:
    effect = _on_restoring(ctx, stability, _weightiest(stability, drift.telling)) if stability else ""
    details = " ".join(filter(None, [_shift(ctx, drift.telling[0]), effect, "Find out what changed"]))
    return Finding(
        "drift",
        "warning",
        f"These rows have drifted: {_told_apart(ctx, drift, set_aside)}. {details}, and retrain on rows like these.",
        drift.telling,
        evidence="drift",
        value=drift.auc,
        limit=drift.limit,
    )


def _names_of(novelties: list[Novelty]) -> list[Hashable]:
    return list(dict.fromkeys(new.weighed.name for new in novelties))


def _counted(ctx: Context, rows: Bools, verb: str = "have") -> str:
    """Such as "12 of 400 rows (3.0%) have"."""
    if rows.sum() == 1:
        verb = "has" if verb == "have" else f"{verb}s"
    if rows.all():
        return f"all {ctx.n_rows:,} rows {verb}" if ctx.n_rows > 1 else f"the one row {verb}"
    share = words.percent(share_of(ctx, rows)) + (" by weight" if ctx.weights_name is not None else "")
    return f"{rows.sum():,} of {ctx.n_rows:,} rows ({share}) {verb}"


def _trend(ctx: Context, timeline: Timeline) -> str:
    change = timeline.clear_change or 0
    return (
        f"{_counted(ctx, timeline.later, 'lie')} past the training period, and {ctx.outcome} trends "
        f"{'up' if change > 0 else 'down'} with {timeline.time.label} "
        f"(by about {ctx.show_change(abs(change), signed=False)} in all)"
    )


def _why_not_followed(ctx: Context, causes: Causes, timeline: Timeline) -> str:
    flat = causes.curve is not None and causes.curve.flat
    if ctx.explainer.capabilities.bounded:
        reason = "Trees stay flat past their last split, so cannot extend a trend"
    else:
        reason = "The model goes flat past the training range" if flat else "The model does not keep up"
    if bias := _bias(ctx, timeline.later):
        return f"{reason}, and {bias}"
    return f"{reason}, {'though the bias so far is small or uncertain' if ctx.has_y else 'so expect a growing bias'}"


def _bias(ctx: Context, rows: Bools, where: str = "there") -> str:
    if not (bias := clear_bias(ctx, rows)):
        return ""
    verb = "average" if ctx.predicts.quantile_aimed_at is None else "run about"
    text = f"predictions {where} {verb} {_too_far(ctx, bias)}"
    elsewhere = clear_bias(ctx, ~rows)
    return f"{text}, against {_too_far(ctx, elsewhere)} elsewhere" if elsewhere else text


def _too_far(ctx: Context, bias: float) -> str:
    return f"{ctx.show_change(abs(bias), signed=False)} too {'high' if bias > 0 else 'low'}"


def _consequence(ctx: Context, causes: Causes, novelties: list[Novelty]) -> str:
    """What the model does with the new values, and what that costs."""
    rows = rows_with_any(ctx, novelties)
    first = novelties[0]
    curve = causes.curve
    if first.never_varied:
        cause = f"It learnt nothing about {first.weighed.column.label}, which never varied in training"
    elif first.kind == "range" and curve and curve.flat and curve.column is first.weighed.column:
        cause = "Trees stay flat past their last split" if curve.splits else "The model goes flat past that range"
    elif first.kind == "range" and curve and curve.column is first.weighed.column and _runs_on(ctx, causes):
        cause = "The model's line runs on past that range, with no data to say that it should"
    else:
        return _cost(ctx, rows) or "Nothing in training supports its answers there"
    # The cause does not hold for the other kinds of new value, such as a code within the range.
    caused = rows_with_any(ctx, (new for new in novelties if new.kind == first.kind))
    is_part = first.kind == "range" and bool((caused != rows).any())
    rows, where = (caused, "beyond the range") if is_part else (rows, "there")
    text = f"{cause}, and {bias}" if (bias := _bias(ctx, rows, where)) else cause
    return f"{text}. {_cost(ctx, rows, where)}" if _does_no_worse(ctx, rows) else text


def _runs_on(ctx: Context, causes: Causes) -> bool:
    return ctx.explainer.capabilities.additive and causes.curve is not None and causes.curve.runs_on


def _cost(ctx: Context, rows: Bools, where: str = "there") -> str:
    outside, inside = loss_in(ctx, rows), loss_in(ctx, ~rows)
    if np.isnan(outside):
        return ""
    text = f"The {ctx.predicts.loss.label} {where} is {ctx.predicts.show_error(outside)}"
    return text if np.isnan(inside) else f"{text}, against {ctx.predicts.show_error(inside)} elsewhere"


def _told_apart(ctx: Context, drift: Drift, set_aside: Sequence[Hashable] = ()) -> str:
    text = f"a classifier tells them from the training rows (AUC {drift.auc:.2f}) by {ctx.labels(drift.telling, 3)}"
    if not set_aside:
        return text
    return f"{text}, even without {ctx.labels(set_aside, 3)}, which also {words.agree(set_aside, 'differs', 'differ')}"


def _shift(ctx: Context, name: Hashable) -> str:
    """How one column has changed: the level whose share moved most, or the middle half of its values."""
    column = ctx.column(name)
    if column.private or column.train is None:
        return ""
    sides = [(column.train, ctx.design_train.row_weights), (column.values, ctx.design.row_weights)]
    gaps = [np.average(values.isna(), weights=weights) for values, weights in sides]
    if abs(gaps[1] - gaps[0]) > _NOTABLE_CHANGE_IN_MISSING:
        before, after = map(words.percent, gaps)
        return f"Now {column.label} is missing in {after} of rows, against {before} in training."
    if column.kind == "category" or len(column.counts) <= _FEW_VALUES:
        in_training, in_review = (_level_shares(values, weights) for values, weights in sides)
        level = in_review.sub(in_training, fill_value=0).abs().idxmax()
        shares = [words.percent(side.get(level, 0.0)) for side in (in_review, in_training)]
        return f"Now {column.label} is {column.show(level)} in {shares[0]} of rows, against {shares[1]} in training."
    numbered = [(column.numbers(values), weights) for values, weights in sides]
    codes = placeholders(np.concatenate([numbers for numbers, _ in numbered])) if column.kind == "number" else []
    for code in codes:
        coded = [np.average(numbers == code, weights=weights) for numbers, weights in numbered]
        if abs(coded[1] - coded[0]) > _NOTABLE_CHANGE_IN_MISSING:
            before, after = map(words.percent, coded)
            return f"Now {column.label} is {column.show(code)} in {after} of rows, against {before} in training."
    spans = []
    for numbers, weights in numbered:
        filled = ~np.isnan(numbers) & ~np.isin(numbers, codes)
        if not filled.any():
            return ""
        ends = stats.quantile(numbers[filled], [0.25, 0.75], weights[filled])
        spans.append(" to ".join(dict.fromkeys(map(column.show, ends))))
    if spans[0] == spans[1]:
        return ""
    apart = f", apart from {words.listed(map(column.show, codes))}," if codes else ""
    return f"The middle half of {column.label}{apart} is now {spans[1]}, against {spans[0]} in training."


def _level_shares(values: pd.Series, weights: Floats) -> pd.Series:
    return pd.Series(weights / weights.sum()).groupby(values.to_numpy(object), sort=False).sum()
