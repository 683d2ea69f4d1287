"""Makes the profile that a review's record keeps. It holds no value that the privacy rules would keep off a page."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from reportgen import metrics, shared, stats, words
from reportgen.arrays import Floats, Ints
from reportgen.data.column import Column
from reportgen.data.profile import (
    Bins,
    Calibration,
    ColumnProfile,
    Profile,
    ScoreReading,
    Seasons,
    SignedScore,
    log_sizes,
)
from reportgen.digits import Digits
from reportgen.document.plain import plain
from reportgen.estimation.design import Design
from reportgen.host.context import Context, memoised
from reportgen.host.overlap import FEWEST_LEFT_TO_JUDGE
from reportgen.kinds import SECONDS_IN, Durations
from reportgen.privacy import FEWEST_ROWS
from reportgen.workflows.monitoring.calibration import (
    ADJUSTED_COLUMNS,
    calibrated_log_odds,
    calibrated_score,
    fit_adjustments,
)
from reportgen.workflows.monitoring.expectation import row_losses
from reportgen.workflows.monitoring.identity import probe_scores
from reportgen.workflows.monitoring.periods import time_numbers
from reportgen.workflows.monitoring.sway import Sway, sway_of
from reportgen.workflows.monitoring.swings import Binned, seasons_of
from reportgen.workflows.monitoring.tally import known_levels, unknown_to_model
from reportgen.workflows.signed_metrics import probe

MOST_COLUMNS = 100
_MOST_ROWS = 100_000
_BINS = 10
_MOST_VALUES = 15  # up to which each has a bin of its own
_MOST_LEVELS = 30
_CALIBRATION_BINS = 20
_ROWS_FOR_CALIBRATION_BIN = 25
_FEWEST_TO_ADJUST, _MOST_TO_ADJUST = 500, 20_000
_FEWEST_FOR_A_SCALE = 20
_STRETCHES = 24
_ROWS_FOR_A_STRETCH = 10
_WATCHED: dict[Hashable, tuple[str, ...]] = {  # the headline first; an amount has its outcome's usual ones
    "binary": ("auc", "accuracy", "brier", "precision", "recall"),
    "multiclass": ("accuracy", "balanced_accuracy", "auc", "brier"),
    "regression": (),
}


@memoised
def profile_of(ctx: Context) -> Profile:
    rows = judged = _judged_rows(ctx)
    if len(judged) > _MOST_ROWS:
        rows = np.sort(ctx.rng("profile").choice(judged, _MOST_ROWS, replace=False))
    whole, predicted = ctx.design[judged], shared.predictions(ctx)[judged]
    design, scores = ctx.design[rows], shared.predictions(ctx)[rows]
    by_row = Design(design.row_weights, design.entities)
    spread = float(stats.variance(scores, design.weights)) ** 0.5
    selected, sway, meaning = shared.selected(ctx), sway_of(ctx), ctx.scored.model.meaning
    names = (list(ctx.features) if sway is None else sway.ranked)[:MOST_COLUMNS]
    levels = known_levels(ctx)
    columns = [_column(ctx, ctx.column(name), rows, by_row, sway, levels.get(name)) for name in names]
    by_name = dict(zip(names, columns, strict=True))
    leading = {name: by_name[name] for name in names[:ADJUSTED_COLUMNS] if by_name[name].use}
    decided = shared.decisions(ctx) if ctx.predicts.is_class else None
    own = ctx.predicts.own_metrics.values()
    profile = Profile(
        rows=len(judged),
        effective_rows=_rounded(metrics.effective_rows(by_row.weights)),
        effective_entities=None if design.entities is None else _rounded(metrics.effective_rows(by_row)),
        weight=float(whole.row_weights.sum()) if any(one.is_total for one in own) else None,
        score=_score_bins(scores, by_row),
        mean_score=plain(metrics.mean(predicted, whole.weights).value),
        score_spread=_rounded(spread),
        mean_score_rows=_rounded(metrics.effective_rows(whole.weights)),
        is_never_negative=bool(scores.min() >= 0),
        # Of all the rows, as the review's opening gives it.
        selected=None if selected is None else plain(float(np.average(selected, weights=ctx.design.row_weights))),
        decisions=[] if decided is None else _shares(decided[rows], by_row, len(ctx.predicts.classes)),
        decides_by_score=decided is None or np.array_equal(decided, ctx.predicts.decide(shared.predictions_all(ctx))),  # type: ignore[arg-type]
        reading=ScoreReading(log_odds=meaning.log_odds, unjudged=meaning.unjudged) if meaning else None,
        calibration=_calibration(ctx, rows, leading) if ctx.has_y else None,
        metrics=_signed_scores(ctx, judged, decided) if ctx.has_y else {},
        mean_residual=_signed(metrics.mean(ctx.observed[judged] - predicted, whole)) if ctx.has_y else None,
        columns=columns,
        probe=[_rounded(score) for score in probe_scores(ctx, by_name)],
    )
    return profile.model_copy(update={"seasons": _seasons(ctx, profile, rows, by_name, decided)})


def _judged_rows(ctx: Context) -> Ints:
    """Those of the review's headline, so that a figure "when signed" is the one that was signed."""
    others = np.flatnonzero(~shared.repeated_rows(ctx))
    return others if len(others) >= min(FEWEST_LEFT_TO_JUDGE, ctx.n_rows - len(others)) else np.arange(ctx.n_rows)


def _seasons(
    ctx: Context, profile: Profile, rows: Ints, columns: Mapping[Hashable, ColumnProfile], decided: Ints | None
) -> Seasons | None:
    if ctx.time is None:
        return None
    design, scores = ctx.design[rows], shared.predictions(ctx)[rows]
    decided = None if decided is None else decided[rows]
    figures = {"mean score": (metrics.mean(scores, design), design.weights)}
    if (selected := shared.selected(ctx)) is not None:
        by_row = Design(design.row_weights, design.entities)
        figures["share selected"] = metrics.mean(selected[rows].astype(float), by_row), by_row.weights
    if profile.mean_residual:
        figures["mean residual"] = metrics.mean(ctx.observed[rows] - scores, design), design.weights
    for name in profile.metrics:
        found = ctx.predicts.metrics[name](ctx.truth[rows], shared.predictions_all(ctx)[rows], design, decided)
        if found.resampled is None and math.isfinite(found.value + found.error):
            figures[name] = found, design.weights
    shares = {"score": Binned(profile.score, profile.score.codes(scores))}
    if decided is not None:
        shares["decisions"] = Binned(profile.score.model_copy(update={"shares": profile.decisions}), decided)
    binned = {str(bins.name): Binned.of(bins, ctx.column(name).values.iloc[rows]) for name, bins in columns.items()}
    return seasons_of(*time_numbers(ctx.time.values.iloc[rows]), design, scores, figures, shares, binned)


def _score_bins(scores: Floats, design: Design) -> Bins:
    digits = Digits.of(scores)
    edges = [digits.coarse(edge) for edge in stats.bin_edges(scores, _BINS)]
    bins = _with_enough_rows(Bins(kind="number", edges=sorted(set(plain(edges)))), scores, design)
    return bins.model_copy(update=_counted(bins, bins.codes(scores), design))


def _column(
    ctx: Context, column: Column, rows: Ints, design: Design, sway: Sway | None, levels: frozenset[str] | None
) -> ColumnProfile:
    values = column.values.iloc[rows]
    facts: dict[str, Any] = {}
    if column.private or column.always_new or column.identifier:
        bins = Bins(kind="withheld")
    elif column.kind == "category":
        bins = Bins(kind="category", levels=_named_levels(column))
    else:
        numbers = Bins(kind=column.kind).read(values)[1]
        assert isinstance(numbers, np.ndarray)
        bins = _with_enough_rows(Bins(kind=column.kind, edges=_edges(column, numbers)), numbers, design)
        facts = _scale(numbers, design) | {"ends": _ends(column)} if column.kind == "number" else {}
    codes, read = bins.read(values)
    distinct = pd.factorize(read)[0]
    if (filled := distinct >= 0).any():
        masses = np.bincount(distinct[filled], design.weights[filled])
        facts["commonest"] = _rounded(masses.max() / masses.sum())
    if levels is not None and isinstance(read, pd.Categorical):
        facts["unknown"] = _rounded(np.average(unknown_to_model(read, levels), weights=design.weights))
    if sway is not None:
        own = bins.read(column.values.iloc[sway.rows])[0]
        facts["use"] = _rounded(sway.use[column.name], 3)
        facts["effects"] = [_rounded(effect, 3) for effect in sway.effects(column.name, own, bins.size)]
    return ColumnProfile(
        **bins.model_dump() | _counted(bins, codes, design) | facts,
        name=plain(column.name),
        follows_time=_follows_time(ctx, column, rows, distinct),
    )


def _named_levels(column: Column) -> list[str]:
    counts = column.counts.iloc[:_MOST_LEVELS]
    named = [level for level in counts.index[counts >= FEWEST_ROWS] if column.show(level) == column.spell(level)]
    return sorted({words.class_name(level) for level in named})


def _to_own_numbers(column: Column) -> float:
    """The factor from the profile's numbers to the column's own, which it knows how to round."""
    return SECONDS_IN["days"] / SECONDS_IN[column.storage.unit if isinstance(column.storage, Durations) else "days"]


def _ends(column: Column) -> tuple[float, float] | None:
    numbers = column.numbers()
    if not len(numbers := numbers[np.isfinite(numbers)]):
        return None
    factor = _to_own_numbers(column)
    low, high = (
        plain((end if column.is_shared(end) else column.digits.coarse_bound(end, is_upper=is_upper)) / factor)
        for end, is_upper in ((float(numbers.min()), False), (float(numbers.max()), True))
    )
    return low, high


def _edges(column: Column, numbers: Floats) -> list[float]:
    factor = _to_own_numbers(column)
    edges = stats.bin_edges(numbers, _MOST_VALUES if len(column.counts) <= _MOST_VALUES else _BINS)
    return sorted({plain(float(column.coarse(float(edge * factor)) / factor)) for edge in edges})


def _with_enough_rows(bins: Bins, numbers: Floats, design: Design) -> Bins:
    """A range of under five rows, or entities, joins its neighbour."""
    codes = bins.codes(numbers)
    kept: list[float] = []
    first = 0
    for code, edge in enumerate(bins.edges):
        below, above = (codes >= first) & (codes <= code), (codes > code) & (codes < bins.size - 1)
        if min(_holders(below, design), _holders(above, design)) >= FEWEST_ROWS:
            kept.append(edge)
            first = code + 1
    return bins.model_copy(update={"edges": kept})


def _holders(chosen: Any, design: Design) -> int:
    return int(np.count_nonzero(chosen if design.entities is None else np.bincount(design.entities[chosen])))


def _counted(bins: Bins, codes: Ints, design: Design) -> dict[str, Any]:
    return {"shares": _shares(codes, design, bins.size), "entity_correlation": _entity_correlation(codes, design)}


def _entity_correlation(codes: Ints, design: Design) -> float:
    """Where hardly an entity recurs, nothing shows how alike its rows are, so they are taken to be the same."""
    if design.entities is None:
        return 0.0
    if len(codes) - design.units < _FEWEST_FOR_A_SCALE:
        return 1.0
    return round(stats.explained_share(codes.astype(float), design.entities), 3)


def _scale(numbers: Floats, design: Design) -> dict[str, float]:
    logs, weights = log_sizes(numbers, design.weights)
    if _holders(weights > 0, design) < _FEWEST_FOR_A_SCALE:
        return {}
    spread = float(stats.variance(logs, weights)) ** 0.5
    return {"log_mean": round(float(np.average(logs, weights=weights)), 2) + 0, "log_spread": _rounded(spread, 3)}


def _follows_time(ctx: Context, column: Column, rows: Ints, distinct: Ints) -> bool:
    """A date does, and so does whatever mostly keeps one value for a stretch of time."""
    if column.kind == "date" or (ctx.time is not None and column.name == ctx.time.name):
        return True
    if ctx.time is None or len(rows) < _STRETCHES * _ROWS_FOR_A_STRETCH:
        return False
    stretches = pd.Series(distinct).groupby(_stretches(ctx)[rows])
    is_steady = (stretches.min() == stretches.max()).to_numpy()
    return bool(len(is_steady) > 1 and is_steady.mean() >= 0.5 and np.mean(distinct == np.median(distinct)) < 0.8)


@memoised
def _stretches(ctx: Context) -> Ints:
    assert ctx.time is not None
    return stats.binned(ctx.time.numbers(), _STRETCHES)


def _calibration(ctx: Context, rows: Ints, leading: Mapping[Hashable, ColumnProfile]) -> Calibration | None:
    predicted, truth, design = shared.predictions_all(ctx)[rows], ctx.truth[rows], ctx.design[rows]
    if design.units < _ROWS_FOR_CALIBRATION_BIN and design.entities is None:
        return None
    scores = calibrated_score(predicted)
    many = min(_CALIBRATION_BINS, max(len(rows) // _ROWS_FOR_CALIBRATION_BIN, 2))
    bins = Bins(kind="number", edges=stats.bin_edges(scores, many, FEWEST_ROWS).tolist())
    codes = _with_enough_rows(bins, scores, design).codes(scores)
    mass = np.bincount(codes, design.weights)

    def means(values: Any) -> list[float]:
        return [_rounded(mean) for mean in np.bincount(codes, design.weights * values) / mass]

    found: dict[str, Any] = {"scores": means(scores), "shares": _shares(codes, design, 1)}
    if ctx.predicts.is_class:
        events = truth == (1 if predicted.shape[1] == 2 else predicted.argmax(axis=1))
        overall = Calibration(**found, outcomes=means(events))
        return _adjusted(ctx, overall, rows, events, leading) if leading and len(rows) >= _FEWEST_TO_ADJUST else overall
    losses = row_losses(ctx.predicts, truth, predicted)
    return Calibration(
        **found,
        outcomes=means(truth),
        losses={name: means(parts) for name, parts in losses.items() if np.isfinite(parts).all()},
    )


def _adjusted(
    ctx: Context, overall: Calibration, rows: Ints, events: Any, leading: Mapping[Hashable, ColumnProfile]
) -> Calibration:
    effective_rows = metrics.effective_rows(ctx.design.row_weights[rows])
    step = math.ceil(len(rows) / _MOST_TO_ADJUST)
    rows, events = rows[::step], events[::step]
    design, members = ctx.design[rows], []
    for name, bins in leading.items():
        places = np.eye(bins.size)[bins.read(ctx.column(name).values.iloc[rows])[0]]
        members.append(places * [_holders(place > 0, design) >= FEWEST_ROWS for place in places.T])
    log_odds = calibrated_log_odds(shared.predictions_all(ctx)[rows], overall, effective_rows)
    fitted = fit_adjustments(log_odds, events, design.weights, members)
    return overall.model_copy(update={"adjustments": [(own.round(3) + 0).tolist() for own in fitted]})


def _signed_scores(ctx: Context, rows: Ints, decided: Ints | None) -> dict[str, SignedScore]:
    known = ctx.predicts.meaningful_metrics
    usual = _WATCHED[ctx.task] or ctx.predicts.usual_metrics
    names = dict.fromkeys([*usual, *ctx.config.thresholds, *ctx.predicts.own_metrics])
    truth, predicted, design = ctx.truth[rows], shared.predictions_all(ctx)[rows], ctx.design[rows]
    decided, scores = None if decided is None else decided[rows], {}
    for metric in (known[name] for name in names if name in known and not known[name].is_total):
        if score := _signed(metric(truth, predicted, design, decided)):
            scores[metric.name] = score.model_copy(update={"probe": probe(ctx.predicts, metric)})
    return scores


def _signed(estimate: metrics.Estimate) -> SignedScore | None:
    if not (math.isfinite(estimate.value) and math.isfinite(estimate.error)):
        return None
    # With few entities, the error is widened to what Student's t makes of it.
    error = estimate.error * estimate.reach() / metrics.Estimate(0, np.zeros(1)).reach()
    is_noise = abs(estimate.value) < 1e-9 * error  # where terms cancel, its digits depend on the order of a sum
    return SignedScore(value=0.0 if is_noise else plain(float(estimate.value)), error=_rounded(error))


def _shares(codes: Ints, design: Design, size: int) -> list[float]:
    return [_rounded(share) for share in np.bincount(codes, design.weights, size) / design.weights.sum()]


def _rounded(number: float, digits: int = 6) -> float:
    return float(f"{number:.{digits}g}") + 0
