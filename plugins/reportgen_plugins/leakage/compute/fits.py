"""How much of the target's variance is left once one column, or two, are known. No fit is judged on its own rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen_plugins.leakage.compute.sample import PooledRows

_MOST_CODES = 50  # a column of numbers with no more values than this may be a code
_COLUMNS_AT_ONCE = 32  # few enough to stay in the cache
_EXACT_BY_RANK = 0.005
_AS_GOOD_RATIO, _AS_GOOD_MARGIN = 0.1, 0.002  # a fit within both of the best is as good
_POOR_ACROSS_TIES, _TIES_FLATTER_RATIO = 0.5, 3


class TargetFit(NamedTuple):
    unexplained: float  # a share of the target's variance
    form: str  # "look-up", "line", "curve", "order", or for two columns "sum", "difference" and so on


def screen(sample: PooledRows) -> Floats:
    """For all columns at once, a rough share left: how far apart the targets of rows next in its order lie."""
    shares = [np.empty(0)]
    for start in range(0, sample.cells.shape[1], _COLUMNS_AT_ONCE):
        cells = np.ascontiguousarray(sample.cells[:, start : start + _COLUMNS_AT_ONCE].T)
        steps = np.diff(sample.truth[np.argsort(cells, kind="stable")])
        shares.append((steps != 0).mean(axis=1) if sample.is_class else np.abs(steps).mean(axis=1))
    return np.concatenate(shares)


def of_columns(sample: PooledRows, positions: Sequence[int], critical_z: float) -> TargetFit:
    first, *others = positions
    return bivariate(sample, first, others[0], critical_z) if others else univariate(sample, first, critical_z)


def univariate(sample: PooledRows, position: int, critical_z: float) -> TargetFit:
    """A curve counts only if it beats chance by `critical_z` standard errors."""
    sample = sample.independent(sample.cells[:, position])
    values = sample.cells[:, position]
    fits = [TargetFit(1.0, "line")]
    if not sample.is_large_enough:
        return fits[0]
    if sample.is_text[position] or len(np.unique(values)) <= _MOST_CODES:
        fits.append(TargetFit(look_up(sample, values), "look-up"))
    if not sample.is_text[position]:
        fits.append(TargetFit(_rice_variance(sample, sample.target, values, critical_z), "curve"))
        if not sample.is_class:
            fits.append(TargetFit(_leave_one_out_line(sample, values), "line"))
            # Ranks see through a long tail, but they forgive more, so they count only when all but exact.
            if (by_rank := _rice_variance(sample, sample.ranks, values, critical_z)) < _EXACT_BY_RANK:
                fits.append(TargetFit(by_rank, "order"))
    return _best(fits)


def bivariate(sample: PooledRows, first: int, second: int, critical_z: float) -> TargetFit:
    sample = sample.independent(sample.cells[:, first], sample.cells[:, second])
    if not sample.is_large_enough:
        return TargetFit(1.0, "weighted sum")
    a, b = sample.cells[:, first], sample.cells[:, second]
    codes = [np.unique(values, return_inverse=True)[1] for values in (a, b)]
    coarse = [sample.is_text[at] or code.max() < _MOST_CODES for at, code in zip((first, second), codes, strict=True)]
    fits = [TargetFit(1.0, "weighted sum")]
    if all(coarse):
        fits.append(TargetFit(look_up(sample, codes[0] * len(a) + codes[1]), "look-up"))
    elif any(coarse):
        levels, numbers = codes if coarse[0] else codes[::-1]
        within_levels = levels * len(a) + numbers
        fits.append(TargetFit(_rice_variance(sample, sample.target, within_levels, critical_z), "curve in each level"))
    if not sample.is_text[[first, second]].any():
        for form, values in _arithmetic_forms(sample, a, b):
            if sample.is_class:
                fits.append(TargetFit(_rice_variance(sample, sample.target, values, critical_z), form))
            else:
                fits.append(TargetFit(_leave_one_out_line(sample, values), form))
    return _best(fits)


def _arithmetic_forms(sample: PooledRows, a: Floats, b: Floats) -> Iterator[tuple[str, Floats]]:
    with np.errstate(all="ignore"):
        plain = [("sum", a + b), ("difference", a - b), ("product", a * b), ("ratio", a / b), ("ratio", b / a)]
    yield from plain
    both = np.column_stack([scaled(a), scaled(b)])
    weighted = both * sample.weights[:, None]
    slopes = np.linalg.lstsq(weighted.T @ both, weighted.T @ sample.target[:, -1], rcond=None)[0]
    yield "weighted sum", both @ slopes


def look_up(sample: PooledRows, values: Floats | Ints) -> float:
    """The variance within levels, corrected for their sizes. A row alone in its level is not explained at all."""
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    masses = np.bincount(codes, sample.weights)
    means = np.column_stack([np.bincount(codes, sample.weights * part) / masses for part in sample.target.T])
    means[sizes == 1] = 0
    errors = np.square(sample.target - means[codes]).sum(axis=1) * (sizes / np.maximum(sizes - 1, 1))[codes]
    return float((sample.weights * errors).sum())


def scaled(values: Floats) -> Floats:
    """Each column centred and at most 1 in size, with 0 where a cell is missing or infinite."""
    finite = np.isfinite(values)
    values = np.where(finite, values, 0)
    values = values / np.maximum(np.abs(values).max(axis=0), 1e-300)
    centred = np.where(finite, values - values.sum(axis=0) / np.maximum(finite.sum(axis=0), 1), 0)
    return centred / np.maximum(np.abs(centred).max(axis=0), 1e-300)


def _leave_one_out_line(sample: PooledRows, values: Floats) -> float:
    """Least squares, each row predicted by the line through all the others."""
    weights = sample.weights
    target = sample.target[:, 0]
    x = scaled(values)
    x = x - (weights * x).sum()
    if (spread := (weights * x * x).sum()) < 1e-24:
        return 1.0
    errors = target - x * (weights * x * target).sum() / spread
    leverage = weights * (1 + x * x / spread)
    return float((weights * np.square(errors / (1 - leverage))).sum()) if leverage.max() < 1 - 1e-9 else 1.0


def _rice_variance(sample: PooledRows, target: Floats, values: Floats | Ints, critical_z: float) -> float:
    """Rice's estimate: half the mean squared step in the target between rows that are next in the column's order."""
    order = np.argsort(values, kind="stable")
    steps = np.square(np.diff(target[order], axis=0)).sum(axis=1) / 2
    weights = sample.weights[order][1:] + sample.weights[order][:-1]
    unexplained = float(np.average(steps, weights=weights))
    if (1 - unexplained) * len(values) ** 0.5 < critical_z:
        return 1.0
    # A column that is constant within each customer, say, agrees with the target on its ties and nowhere else.
    moves = values[order][1:] > values[order][:-1]
    if moves.sum() > _MOST_CODES and (across := steps[moves].mean()) > max(
        _POOR_ACROSS_TIES, _TIES_FLATTER_RATIO * unexplained
    ):
        return float(across)
    # Even perfectly parted classes meet at their borders.
    borders = (target.shape[1] - 1) * steps.max() / len(steps) if sample.is_class else 0
    return max(unexplained - borders, 0.0)


def _best(fits: list[TargetFit]) -> TargetFit:
    """The first fit that is about as good as any: the plainer forms come first. `fits[0]` is the fallback."""
    least = min(fit.unexplained for fit in fits)
    good_enough = least + min(_AS_GOOD_RATIO * least, _AS_GOOD_MARGIN) + 1e-9
    return next(fit for fit in [*fits[1:], fits[0]] if fit.unexplained <= good_enough)
