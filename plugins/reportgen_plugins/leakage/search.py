"""Searches for columns and pairs that reproduce the target, and tells a leak from an easy problem."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import ndtri

from reportgen import Context, shared, stats
from reportgen_plugins.leakage import fits
from reportgen_plugins.leakage.sample import Sample

_SCORED, _PAIRED, _SUMMED = 24, 4, 200  # how many columns are scored with care, paired in every form, and added up
_EXACT = 0.001
_INFORMATIVE, _NEARLY_PARTS = 0.9, 0.35  # shares left by another column
_ENOUGH_TO_BE_SURE = 300  # rows outside the commonest class
_FITTED_FORMS = ("weighted sum", "curve in each level")


@dataclass(frozen=True)
class Candidate:
    positions: tuple[int, ...]
    features: tuple[Hashable, ...]
    left: float
    form: str
    verdict: str  # "leak", "easy" or "no leak"
    in_training_only: bool = False


def search(ctx: Context, sample: Sample, limit: float, accounted_for: list[Hashable]) -> list[Candidate]:
    """The best columns and pairs, the closest first. Columns that are `accounted_for` already are left out."""
    tests = len(ctx.features) + 100
    fewest_errors = float(-ndtri(0.01 / tests))
    order = np.argsort(fits.screen(sample), kind="stable").tolist()
    position_of = {name: position for position, name in enumerate(ctx.features)}
    leading = [position_of[name] for name in shared.influence(ctx).index[: 2 * _PAIRED]]

    def is_open(position: int) -> bool:
        name = ctx.features[position]
        return name not in accounted_for and not (ctx.column(name).identifier or ctx.column(name).always_new)

    def is_time(position: int) -> bool:
        column = ctx.column(ctx.features[position])
        return column.kind == "date" or (ctx.time is not None and column.name == ctx.time.name)

    # A target that moves smoothly with time is no leak; but the gap between two dates may be one.
    scored = [at for at in dict.fromkeys(leading + order[:_SCORED]) if is_open(at) and not is_time(at)]
    singles = {(at,): fits.single(sample, at, fewest_errors) for at in scored}
    strongest = sorted(scored, key=lambda at: singles[at,].left)
    leaking = {at for at in scored if singles[at,].left <= limit}

    def pairs_of(positions: list[int]) -> list[tuple[int, int]]:
        return list(combinations([at for at in positions if at not in leaking and is_open(at)][:_PAIRED], 2))

    summed = [at for at in dict.fromkeys(leading + order[:_SUMMED]) if at not in leaking and not sample.is_text[at]]
    sums = [both for both in _best_sums(sample, summed) if all(map(is_open, both))]
    chosen = dict.fromkeys((min(both), max(both)) for both in pairs_of(leading) + pairs_of(strongest) + sums)
    pairs = {both: fits.pair(sample, *both, fewest_errors) for both in chosen}

    found = []
    every: list[tuple[tuple[int, ...], fits.Fit]] = [*singles.items(), *pairs.items()]
    for positions, fit in sorted(every, key=lambda item: item[1].left):
        rival = min((singles[at,].left for at in scored if at not in positions), default=1.0)
        verdict = "no leak" if fit.left > limit else "easy" if _is_easy(ctx, sample, positions, fit, rival) else "leak"
        found.append(Candidate(positions, tuple(ctx.features[at] for at in positions), fit.left, fit.form, verdict))
    if not any(candidate.left <= limit for candidate in found):
        likeliest = list(dict.fromkeys(strongest[:2] + scored[:2]))
        found = _in_training(ctx, sample.training_part(), likeliest, limit / 2, fewest_errors) + found
    return found


def _in_training(
    ctx: Context, training: Sample, positions: list[int], limit: float, fewest_errors: float
) -> list[Candidate]:
    """A column may have leaked when the model was trained, and be empty or honest in the held-out rows."""
    if not training.can_tell or training.unusual.sum() < _ENOUGH_TO_BE_SURE / 3:
        return []
    singles = {at: fits.single(training, at, fewest_errors) for at in positions}
    return [
        Candidate((at,), (ctx.features[at],), *fit, "leak", True) for at, fit in singles.items() if fit.left <= limit
    ]


def _best_sums(sample: Sample, positions: list[int]) -> list[tuple[int, int]]:
    """The three pairs with the largest R² in a linear fit, from one matrix of correlations."""
    if len(positions) < 2:
        return []
    cells = fits.scaled(sample.cells[:, positions])
    cells /= np.maximum(np.sqrt(np.square(cells).sum(axis=0)), 1e-300)
    first, second = np.triu_indices(len(positions), 1)
    between, with_target = (cells.T @ cells)[first, second], cells.T @ sample.target[:, -1] / len(cells) ** 0.5
    a, b = with_target[first], with_target[second]
    explained = (a * a + b * b - 2 * a * b * between) / np.maximum(1 - between**2, 1e-9)
    return [(positions[first[at]], positions[second[at]]) for at in np.argsort(-explained.round(6), kind="stable")[:3]]


def _is_easy(ctx: Context, sample: Sample, positions: tuple[int, ...], fit: fits.Fit, rival: float) -> bool:
    """Whether honest inputs are the likelier reason for the fit. `rival` is what the next best column leaves."""
    if sample.classes:
        if (fit.form == "look-up" and fit.left <= _EXACT) or (len(positions) == 1 and _restates(sample, positions[0])):
            return False
        # Like species of iris: other measurements nearly part the classes too, and the rows are few.
        if rival <= _NEARLY_PARTS and sample.unusual.sum() < _ENOUGH_TO_BE_SURE:
            return True
    elif fit.left <= _EXACT:
        return False
    # A leak inherits what the honest columns know of the target. Where they know nothing, these may be its causes.
    if rival < _INFORMATIVE:
        return False
    if len(positions) == 2:
        return fit.form in _FITTED_FORMS
    if sample.classes or not (variance := stats.variance(ctx.truth, ctx.weights)):
        return False
    return bool(np.average(shared.squared_errors(ctx), weights=ctx.weights) / variance < fit.left / 2)


def _restates(sample: Sample, position: int) -> bool:
    """Whether the column is the class under another name: levels, or numbers that hardly vary within a class."""
    values, classes = fits.scaled(sample.cells[:, position]), sample.truth.astype(np.intp)
    means = np.bincount(classes, values) / np.maximum(np.bincount(classes), 1)
    few = len(np.unique(values)) <= 2 * sample.target.shape[1]
    return bool(sample.is_text[position] or few or (values - means[classes]).var() < 0.05 * values.var())
