"""The sampling error of a number that has no formula for each row's influence.

Each resample's deviation, scaled so that the squares add up to the variance, takes the place of a row's influence. The
resamples depend on the design alone, so two estimates from the same rows are paired, and `Estimate` does the rest.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.estimation.design import Design
from reportgen.estimation.estimate import Estimate, effective_rows

_RESAMPLES = 400
_RESAMPLES_OF_A_SHUFFLE = 100  # there are many shuffles
_ROWS_IN_A_RESAMPLE = 5000  # beyond which it is the m-out-of-n bootstrap
_FEWEST_ENTITIES_DRAWN = 50
_LEAST_DRAWS_OF_A_ROW = 10  # on average over all resamples, so that a rare large row is not missed
_MOST_UNDEFINED = 0.1  # of the resamples


def bootstrap(statistic: Callable[[Ints, float], float], design: Design, donors: Ints | None = None) -> Estimate:
    """`statistic` takes the positions of rows, and a factor for their weights that keeps a total at its size.

    After a shuffle, `donors` says whose value each row has. A row that is drawn then brings those that it gave to.
    """
    value = statistic(np.arange(len(design)), 1.0)
    count = _RESAMPLES if donors is None else _RESAMPLES_OF_A_SHUFFLE
    entities = np.arange(len(design)) if design.entities is None else np.unique(design.entities, return_inverse=True)[1]
    units, freedom = len(np.bincount(entities)), max(effective_rows(design) - 1, 1)
    if math.isnan(value) or units < 2:
        return Estimate(value, np.full(count, np.nan), resampled=freedom)

    share = max(_ROWS_IN_A_RESAMPLE / len(design), _FEWEST_ENTITIES_DRAWN / units, _LEAST_DRAWS_OF_A_ROW / count)
    drawn = min(math.ceil(share * units), units)
    resamples = _resamples(entities, units, drawn, count)
    if donors is None:
        values = np.array([statistic(rows, units / drawn) for rows in resamples])
    else:  # each of a row's two parts has half the weight, so the deviations are doubled
        receivers = _members(donors)
        values = 2 * np.array([statistic(np.append(rows, receivers(rows)), units / drawn / 2) for rows in resamples])
    return Estimate(value, deviations(values) * math.sqrt(drawn / (units - 1)), resampled=freedom)


def deviations(values: Floats) -> Floats:
    """From their mean, with squares that add up to their variance. All are NaN if too many of the values are."""
    is_defined = ~np.isnan(values)
    if is_defined.mean() < 1 - _MOST_UNDEFINED:
        return np.full(len(values), np.nan)
    shifted = values - values[is_defined][0]  # so that equal values leave exactly nothing
    return np.where(is_defined, shifted - shifted[is_defined].mean(), 0) / math.sqrt(is_defined.sum() - 1)


def _resamples(entities: Ints, units: int, drawn: int, count: int) -> Iterator[Ints]:
    """The rows of so many entities, drawn with replacement."""
    rng = np.random.default_rng(0)
    rows_of = _members(entities)
    for _ in range(count):
        yield rows_of(rng.integers(units, size=drawn))


def _members(codes: Ints) -> Callable[[Ints], Ints]:
    """A function from some codes to the rows that have each in turn."""
    sizes = np.bincount(codes, minlength=len(codes))
    by_code, ends, is_one_each = np.argsort(codes, kind="stable"), sizes.cumsum(), sizes.all()

    def rows_of(chosen: Ints) -> Ints:
        if is_one_each:
            return by_code[chosen]
        own = sizes[chosen]
        return by_code[np.repeat(ends[chosen] - own.cumsum(), own) + np.arange(own.sum())]

    return rows_of
