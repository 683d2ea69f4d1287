"""Searches for columns and pairs that reproduce the target, and tells a leak from an easy problem."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np
from scipy.special import ndtri

from reportgen import Context, metrics, shared, stats
from reportgen_plugins.leakage.compute import fits
from reportgen_plugins.leakage.compute.entities import EntityLevels, entity_levels
from reportgen_plugins.leakage.compute.inputs import given_beforehand
from reportgen_plugins.leakage.compute.sample import PooledRows

_MOST_SCORED = 24  # columns that are fitted with care
_MOST_PAIRED = 4  # columns that are paired in every form
_MOST_SUMMED = 200  # columns that are paired in a linear fit
_FALSE_FIT_CHANCE = 0.01
_TESTS_OF_PAIRS = 100  # about as many as are made
# Shares of the target's variance that are left unexplained.
_EXACT = 0.001
_INFORMATIVE = 0.9
_NEARLY_PARTS_CLASSES = 0.35
_IF_ZERO_SETTLES = 0.35  # of whether the target is zero, if it always is where the column is
_BEYOND_KNOWN = 0.1  # of what a column that is known in time leaves alone
# Rows outside the commonest outcome.
_ENOUGH_TO_BE_SURE = 300
_ENOUGH_IN_TRAINING = 100
_CONSTANT_WITHIN_CLASS = 0.05  # of a column's variance
_FITTED_FORMS = ("weighted sum", "curve in each level")

Positions = tuple[int, ...]


@dataclass(frozen=True)
class LeakCandidate:
    features: tuple[Hashable, ...]
    unexplained: float
    form: str
    verdict: Literal["leak", "known in time", "easy", "entity levels", "no leak"]
    limit: float  # on `unexplained`
    in_training_only: bool = False
    in_logs: bool = False
    of_zeros: bool = False  # what is explained is whether the target is zero
    is_topped_up: bool = False  # `unexplained` is of a sample with more than its share of rare outcomes
    levels: EntityLevels | None = None  # with that verdict


def leak_candidates(
    ctx: Context, sample: PooledRows, limit: float, accounted_for: list[Hashable]
) -> list[LeakCandidate]:
    """The best columns and pairs, the closest first. Columns that are `accounted_for` already are left out."""
    critical_z = float(-ndtri(_FALSE_FIT_CHANCE / (len(ctx.features) + _TESTS_OF_PAIRS)))
    candidates = _search(ctx, sample, limit, accounted_for, critical_z)
    if sample.added is None:
        return candidates
    # Topping up helps to find a leak, but a column explains more of a common outcome than of a rare one.
    if (at_random := sample.at_random()) and all(candidate.verdict == "no leak" for candidate in candidates):
        again = [_measured_again(ctx, at_random, candidate, critical_z) for candidate in candidates]
        return sorted(again, key=lambda candidate: candidate.unexplained)
    return [replace(candidate, is_topped_up=True) for candidate in candidates]


def _measured_again(ctx: Context, sample: PooledRows, candidate: LeakCandidate, critical_z: float) -> LeakCandidate:
    fit = fits.of_columns(sample, [*map(list(ctx.features).index, candidate.features)], critical_z)
    return replace(candidate, unexplained=fit.unexplained, form=fit.form)


def _search(
    ctx: Context, sample: PooledRows, limit: float, accounted_for: list[Hashable], critical_z: float
) -> list[LeakCandidate]:
    screened = np.argsort(fits.screen(sample), kind="stable").tolist()
    position_of = {name: position for position, name in enumerate(ctx.features)}
    leading = [position_of[name] for name in shared.influence(ctx).index[: 2 * _MOST_PAIRED]]

    def is_testable(position: int) -> bool:
        return _is_testable(ctx, position, accounted_for)

    def is_known(position: int) -> bool:
        return ctx.is_known_in_time(ctx.features[position])

    # A target that moves smoothly with time is no leak; but the gap between two dates may be one.
    likeliest = dict.fromkeys(leading + screened[:_MOST_SCORED])
    scored = [at for at in likeliest if is_testable(at) and not _is_time(ctx, at)]
    singles = {at: fits.univariate(sample, at, critical_z) for at in scored}
    other_scales = [view for view in (sample.per_exposure(), sample.in_logs(ctx.use.target_transform)) if view]
    scale_of: dict[Positions, PooledRows] = {}  # for what fits closely only on another scale
    for view in other_scales:
        for at, fit in _best_singles(ctx, view, accounted_for, critical_z).items():
            if fit.unexplained <= limit and (at not in singles or singles[at].unexplained > limit):
                singles[at] = fit
                scale_of[at,] = view
    scored = list(singles)
    strongest = sorted(scored, key=lambda at: singles[at].unexplained)

    def levels_behind(positions: Positions, fit: fits.TargetFit) -> EntityLevels | None:
        return entity_levels(scale_of.get(positions, sample), positions, fit, limit, critical_z)

    close = [at for at in scored if singles[at].unexplained <= limit and not is_known(at)]
    leaking = {at for at in close if not levels_behind((at,), singles[at])}

    def pairs_of(positions: list[int]) -> list[tuple[int, int]]:
        return list(combinations([at for at in positions if at not in leaking and is_testable(at)][:_MOST_PAIRED], 2))

    summable = dict.fromkeys(leading + screened[:_MOST_SUMMED])
    numeric = [at for at in summable if at not in leaking and not sample.is_text[at]]
    sums = [pair for view in (sample, *other_scales) for pair in _best_sums(view, numeric)]
    pairs = pairs_of(leading) + pairs_of(strongest) + [pair for pair in sums if all(map(is_testable, pair))]
    fitted: dict[Positions, fits.TargetFit] = {(at,): fit for at, fit in singles.items()}
    for first, second in dict.fromkeys((min(pair), max(pair)) for pair in pairs):
        fitted[first, second] = fits.bivariate(sample, first, second, critical_z)
        for view in other_scales if (first, second) in sums or (second, first) in sums else ():
            fit = fits.bivariate(view, first, second, critical_z)
            if fit.unexplained <= limit < fitted[first, second].unexplained:
                fitted[first, second] = fit
                scale_of[first, second] = view

    candidates = []
    for positions, fit in sorted(fitted.items(), key=lambda item: item[1].unexplained):
        candidate = LeakCandidate(tuple(ctx.features[at] for at in positions), *fit, verdict="no leak", limit=limit)
        if positions in scale_of and scale_of[positions].truth is not sample.truth:
            candidate = replace(candidate, in_logs=True)
        if all(map(is_known, positions)):
            candidate = replace(candidate, verdict="known in time" if fit.unexplained <= limit else "no leak")
        elif fit.unexplained <= _limit_beside(
            [singles[at] for at in positions if at in singles and is_known(at)], limit
        ):
            rival = min((singles[at].unexplained for at in scored if at not in positions), default=1.0)
            if levels := levels_behind(positions, fit):
                candidate = replace(candidate, verdict="entity levels", levels=levels)
            else:
                is_easy = _is_easy(ctx, sample, positions, fit, rival)
                candidate = replace(candidate, verdict="easy" if is_easy else "leak")
        candidates.append(candidate)
    named = [name for candidate in candidates if candidate.verdict != "no leak" for name in candidate.features]
    candidates = _leaks_of_zeros(ctx, sample, limit, [*accounted_for, *named], critical_z) + candidates
    if any(candidate.verdict in ("leak", "easy") for candidate in candidates):
        return candidates
    suspects = [at for at in dict.fromkeys(strongest[:2] + scored[:2]) if not is_known(at)]
    return _leaks_in_training(ctx, sample.part(sample.in_training), suspects, limit / 2, critical_z) + candidates


def _limit_beside(known: list[fits.TargetFit], limit: float) -> float:
    """Beside an honest lag, any column comes close. It leaks only if it gives away most of what the lag leaves."""
    return min([limit, *(_BEYOND_KNOWN * fit.unexplained if fit.unexplained > _EXACT else -1 for fit in known)])


def _is_testable(ctx: Context, position: int, accounted_for: list[Hashable]) -> bool:
    column = ctx.column(ctx.features[position])
    return column.name not in (*accounted_for, *given_beforehand(ctx)) and not (column.identifier or column.always_new)


def _best_singles(
    ctx: Context, view: PooledRows | None, accounted_for: list[Hashable], critical_z: float
) -> dict[int, fits.TargetFit]:
    if view is None:
        return {}
    screened = np.argsort(fits.screen(view), kind="stable")[:_MOST_SCORED].tolist()
    testable = [at for at in screened if _is_testable(ctx, at, accounted_for) and not _is_time(ctx, at)]
    return {at: fits.univariate(view, at, critical_z) for at in testable}


def _leaks_of_zeros(
    ctx: Context, sample: PooledRows, limit: float, accounted_for: list[Hashable], critical_z: float
) -> list[LeakCandidate]:
    """A count of claims leaves most of the variance of their cost, yet says which rows have any."""
    if (view := sample.zero_or_not()) is None:
        return []
    leaks = []
    for at, fit in _best_singles(ctx, view, accounted_for, critical_z).items():
        is_zero = view.cells[:, at] == 0
        settles = not view.is_text[at] and is_zero.any() and not view.truth[is_zero].any()
        most = max(limit, _IF_ZERO_SETTLES) if settles else limit
        if fit.unexplained <= most:
            name = ctx.features[at]
            leak = LeakCandidate((name,), *fit, verdict="leak", limit=most, of_zeros=True)
            leaks.append(replace(leak, verdict="known in time") if ctx.is_known_in_time(name) else leak)
    return sorted(leaks, key=lambda leak: leak.unexplained)


def _is_time(ctx: Context, position: int) -> bool:
    column = ctx.column(ctx.features[position])
    return column.kind == "date" or (ctx.time is not None and column.name == ctx.time.name)


def _leaks_in_training(
    ctx: Context, training: PooledRows, positions: list[int], limit: float, critical_z: float
) -> list[LeakCandidate]:
    """A column may have leaked when the model was trained, and be empty or honest in the held-out rows."""
    if not training.is_large_enough or training.unusual.sum() < _ENOUGH_IN_TRAINING:
        return []
    singles = {at: fits.univariate(training, at, critical_z) for at in positions}
    return [
        LeakCandidate((ctx.features[at],), *fit, verdict="leak", limit=limit, in_training_only=True)
        for at, fit in singles.items()
        if fit.unexplained <= limit and not entity_levels(training, (at,), fit, limit, critical_z)
    ]


def _best_sums(sample: PooledRows, positions: list[int]) -> list[tuple[int, int]]:
    """The three pairs with the largest R² in a linear fit, from one matrix of correlations."""
    if len(positions) < 2:
        return []
    cells = fits.scaled(sample.cells[:, positions])
    cells /= np.maximum(np.sqrt(np.square(cells).sum(axis=0)), 1e-300)
    first, second = np.triu_indices(len(positions), 1)
    between = (cells.T @ cells)[first, second]
    with_target = cells.T @ sample.target[:, -1] / len(cells) ** 0.5
    a, b = with_target[first], with_target[second]
    explained = (a * a + b * b - 2 * a * b * between) / np.maximum(1 - between**2, 1e-9)
    return [(positions[first[at]], positions[second[at]]) for at in np.argsort(-explained.round(6), kind="stable")[:3]]


def _is_easy(ctx: Context, sample: PooledRows, positions: Positions, fit: fits.TargetFit, rival: float) -> bool:
    """Whether honest inputs are the likelier reason for the fit. `rival` is what the next best column leaves."""
    if sample.is_class:
        if (fit.form == "look-up" and fit.unexplained <= _EXACT) or (
            len(positions) == 1 and _restates(sample, positions[0])
        ):
            return False
        # Like species of iris: other measurements nearly part the classes too, and the rows are few.
        if rival <= _NEARLY_PARTS_CLASSES and sample.unusual.sum() < _ENOUGH_TO_BE_SURE:
            return True
    elif fit.unexplained <= _EXACT:
        return False
    # A leak inherits what the honest columns know of the target. Where they know nothing, these may be its causes.
    if rival < _INFORMATIVE:
        return False
    if len(positions) == 2:
        return fit.form in _FITTED_FORMS
    if sample.is_class or not (variance := stats.variance(ctx.truth, ctx.weights)):
        return False
    squared_errors = metrics.squared_errors(ctx.truth, shared.predictions_all(ctx))
    return bool(np.average(squared_errors, weights=ctx.weights) / variance < fit.unexplained / 2)


def _restates(sample: PooledRows, position: int) -> bool:
    """Whether the column is the class under another name: levels, or numbers that hardly vary within a class."""
    values = fits.scaled(sample.cells[:, position])
    classes = sample.truth.astype(np.intp)
    means = np.bincount(classes, values) / np.maximum(np.bincount(classes), 1)
    few = len(np.unique(values)) <= 2 * sample.target.shape[1]
    return bool(
        sample.is_text[position] or few or (values - means[classes]).var() < _CONSTANT_WITHIN_CLASS * values.var()
    )
