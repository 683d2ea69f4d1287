"""Finds a column that names the customer, store or machine that rows share, when the owner has declared none."""

import re
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from reportgen import privacy
from reportgen.arrays import Bools, Floats, Ints, has_fractions

MOST_COLUMNS = 100  # that callers need pass
_FEWEST_VALUES, _MANY_VALUES = 20, 100
_LARGEST_SHARE = 0.1  # of the rows, for one value
_LARGEST_OVER_MEAN = 4  # among fewer than many values, categories are of far more uneven size than entities
_MOST_PAIRS = 3000
_FEWEST_PAIRS = 20  # that would differ by chance
_ALL_BUT_CONSTANT = 0.02  # of the differences that chance would give
_SEVERAL_ATTRIBUTES = 3
_FINE_ATTRIBUTE = 1 / 3  # its values for each of the column's
_STRONG_CLUSTERING, _STRONG_AMONG_FEW = 0.2, 0.5  # intraclass correlations
_FEW_ROWS_EACH = 30
_CLEAR_ERRORS = 4
_DENSE_CODES = 5  # their span over their number
_SMOOTH = 0.5  # of the way from the likeness of rows with one value to that of any two rows
_TREND = 0.25  # of the variance between the values' means
_CLEAR_TREND = 3  # standard errors
# A store with its size and a region with its population look alike, so a name is never evidence enough.
_CATEGORY_NAME = re.compile(
    r"\b(region|state|province|county|country|city|town|district|area|zone|zip|zipcode|postcode|postal|neighbou?rhood"
    r"|class|category|type|group|segment|sector|industry|occupation|brand|make|model|series|desc|description|age)\b"
)
_TIME_NAME = re.compile(r"\b(date|time|period|wave|year|quarter|month|week|day|hour)\b")
_ENTITY_NAME = re.compile(
    r"school|hospital|clinic|store|shop|branch|site|plant|farm|firm|company|customer|client|account|patient|subject"
    r"|person|household|machine|device"
)


@dataclass(frozen=True, kw_only=True)
class LikelyEntity:
    name: Hashable
    n_values: int
    fewest_values: int = _FEWEST_VALUES
    attributes: tuple[Hashable, ...]  # columns that are constant within it
    clustering: float  # the outcome's intraclass correlation, or 0 unless it is clear


@dataclass(frozen=True, eq=False)
class _Values:
    """A column's values as codes, in their order if they are numbers. Missing is −1."""

    series: pd.Series

    @property
    def is_number(self) -> bool:
        return self.series.dtype.kind in "iuf"

    @property
    def tells_time(self) -> bool:
        return self.series.dtype.kind == "M" or bool(_TIME_NAME.search(privacy.spaced(self.series.name)))

    @cached_property
    def factorized(self) -> tuple[Ints, pd.Index]:
        return pd.factorize(self.series, sort=self.is_number)

    @property
    def codes(self) -> Ints:
        return self.factorized[0]

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes[self.codes >= 0])

    @cached_property
    def rows_by_value(self) -> Ints:
        """Those of one value are in random order, so that the file's order tells nothing."""
        rows = np.random.default_rng(0).permutation(np.flatnonzero(self.codes >= 0))
        return rows[np.argsort(self.codes[rows], kind="stable")]

    @cached_property
    def chance_of_differing(self) -> float:
        return float(1 - np.square(np.bincount(self.codes + 1) / len(self.codes)).sum())

    @cached_property
    def ranks(self) -> Floats:
        sizes = np.bincount(self.codes + 1)
        return (sizes.cumsum() - sizes / 2)[self.codes + 1]

    @cached_property
    def could_be_codes(self) -> bool:
        """Text, or whole numbers that are named, packed or sized as codes are."""
        if not self.is_number:
            return self.series.dtype.kind not in "mMb" and not privacy.holds_measures(self.series.dropna())
        if has_fractions(self.series.iloc[:100]):
            return False
        numbers = self.factorized[1].to_numpy(float)
        if not len(numbers) or not np.isfinite(numbers).all() or (numbers % 1).any() or numbers[0] < 0:
            return False
        is_dense = np.ptp(numbers) <= _DENSE_CODES * len(numbers)
        return is_dense or self.is_named_as_entity or numbers[0] >= privacy.LONG_CODE

    @property
    def is_named_as_entity(self) -> bool:
        name = self.series.name
        return privacy.is_named_as_code(name) or bool(_ENTITY_NAME.fullmatch(privacy.spaced(name)))


def likely_entity(
    columns: Mapping[Hashable, pd.Series], outcome: pd.Series | None, is_class: bool, ruled_out: Collection[Hashable]
) -> LikelyEntity | None:
    """Of several, the one with most values. `columns` are as `Column.plain` gives them."""
    table = {name: _Values(values.rename(name)) for name, values in columns.items()}
    candidates = [name for name, values in table.items() if name not in ruled_out and _recurs(values)]
    candidates.sort(
        key=lambda name: (-len(table[name].sizes), not privacy.is_named_as_code(name), table[name].is_number)
    )
    target = None if outcome is None else _Values(outcome)
    return next(filter(None, (_judge(name, table, target, is_class) for name in candidates)), None)


def recurs(column: pd.Series) -> bool:
    """Whether its values recur as an entity's must. It is named, and as `Column.plain` gives it."""
    return _recurs(_Values(column))


def _recurs(values: _Values) -> bool:
    if values.tells_time or not values.could_be_codes:
        return False
    sizes, rows = values.sizes, len(values.codes)
    if not _FEWEST_VALUES <= len(sizes) <= sizes.sum() / 1.5 or sizes.sum() < rows / 2:
        return False
    is_even = len(sizes) >= _MANY_VALUES or sizes.max() <= _LARGEST_OVER_MEAN * sizes.mean()
    return bool(is_even and sizes.max() <= _LARGEST_SHARE * rows)


def _judge(
    name: Hashable, table: Mapping[Hashable, _Values], target: _Values | None, is_class: bool
) -> LikelyEntity | None:
    own, others = table[name], {other: values for other, values in table.items() if other != name}
    period = next((values for values in others.values() if _is_once_in_each(own, values)), None)
    if period is None and _CATEGORY_NAME.search(privacy.spaced(name)):
        return None
    pairs = _pairs_within(own)
    # Copies of a row share everything, and say nothing of entities.
    are_distinct = np.logical_or.reduce([_differ(values, pairs) for values in (*others.values(), target or own)])
    if (pairs := pairs[are_distinct]).shape[0] < _FEWEST_PAIRS:
        return None
    attributes = [other for other in others if _is_attribute(own, others[other], pairs)]
    clustering = 0.0 if target is None else _clustering(own, target, pairs, is_class)
    if clustering and period is None and target is not None and _has_trend(own, target.ranks):
        clustering = 0.0
    if period is not None and target is not None and not is_class:  # growth over time would hide the likeness
        ranks_in_period = pd.Series(target.ranks).groupby(period.codes).rank(pct=True)
        clustering = max(clustering, _clustering(own, _Values(ranks_in_period), pairs, is_class))
    if len(own.sizes) >= _MANY_VALUES or period is not None:
        is_entity = bool(attributes) or clustering >= _STRONG_CLUSTERING
    else:
        has_fine = any(
            others[other].is_number and len(others[other].sizes) >= _FINE_ATTRIBUTE * len(own.sizes)
            for other in attributes
        )
        is_panel = own.sizes.mean() <= _FEW_ROWS_EACH or np.median(own.sizes) == own.sizes.max()
        is_entity = has_fine or len(attributes) >= _SEVERAL_ATTRIBUTES or (is_panel and clustering >= _STRONG_AMONG_FEW)
    if not is_entity:
        return None
    return LikelyEntity(name=name, n_values=len(own.sizes), attributes=tuple(attributes), clustering=clustering)


def _is_once_in_each(own: _Values, period: _Values) -> bool:
    """Whether no value has two rows in one period, as in a panel, although chance would give many such pairs."""
    if not period.tells_time:
        return False
    by_chance = (own.sizes * (own.sizes - 1)).sum() / 2 * (1 - period.chance_of_differing)
    if by_chance < _FEWEST_PAIRS:
        return False
    cells = (own.codes.astype(np.int64) * (len(period.sizes) + 1) + period.codes)[own.codes >= 0]
    return bool(len(cells) - len(pd.unique(cells)) <= _ALL_BUT_CONSTANT * min(by_chance, len(cells)))


def _pairs_within(own: _Values) -> Ints:
    """A sample of pairs of rows with one value."""
    rows = own.rows_by_value
    firsts = np.random.default_rng(0).permutation(np.flatnonzero(np.diff(own.codes[rows]) == 0))[:_MOST_PAIRS]
    return np.column_stack([rows[firsts], rows[firsts + 1]])


def _differ(values: _Values, pairs: Ints) -> Bools:
    return values.codes[pairs[:, 0]] != values.codes[pairs[:, 1]]


def _is_attribute(own: _Values, other: _Values, pairs: Ints) -> bool:
    differ = _differ(other, pairs)
    by_chance = other.chance_of_differing * len(differ)
    if by_chance < _FEWEST_PAIRS or differ.sum() > _ALL_BUT_CONSTANT * by_chance:
        return False
    is_another_spelling = len(other.sizes) == len(own.sizes) and other.could_be_codes
    return not is_another_spelling and not _follows_smoothly(own, other.ranks, pairs)


def _clustering(own: _Values, target: _Values, pairs: Ints, is_class: bool) -> float:
    if not target.chance_of_differing or _follows_smoothly(own, target.ranks, pairs):
        return 0.0
    if is_class:
        correlation = 1 - _differ(target, pairs).mean() / target.chance_of_differing
    else:
        correlation = 1 - np.square(np.diff(target.ranks[pairs])).mean() / (2 * target.ranks.var())
    telling_pairs = len(pairs) * min(2 * target.chance_of_differing, 1)
    return float(correlation) if correlation * telling_pairs**0.5 >= _CLEAR_ERRORS else 0.0


def _has_trend(own: _Values, numbers: Floats) -> bool:
    """Whether the values' means clearly rise or fall with them, as a measurement's do however bumpy its effect."""
    if not own.is_number or own.is_named_as_entity:
        return False
    is_filled = own.codes >= 0
    means = np.bincount(own.codes[is_filled], numbers[is_filled]) / own.sizes
    (of_order, shared), (_, of_means) = np.cov(own.sizes.cumsum() - own.sizes / 2, means, fweights=own.sizes)
    effective_values = own.sizes.sum() ** 2 / np.square(own.sizes).sum()
    explained = shared**2 / (of_order * of_means) if of_means else 0.0
    return bool(explained >= _TREND and explained * (effective_values - 2) >= _CLEAR_TREND**2 * (1 - explained))


def _follows_smoothly(own: _Values, numbers: Floats, pairs: Ints) -> bool:
    """Whether rows with neighbouring values are nearly as alike in these as rows with one, as a measurement's are."""
    if not own.is_number:
        return False
    rows, others = pairs.T
    codes = own.codes[rows]
    next_codes = np.where(codes + 1 < len(own.sizes), codes + 1, codes - 1)
    places = np.random.default_rng(0).integers(own.sizes[next_codes])
    neighbours = own.rows_by_value[(own.sizes.cumsum() - own.sizes)[next_codes] + places]
    within, across = (np.square(numbers[rows] - numbers[partners]).mean() for partners in (others, neighbours))
    return bool(across - within <= _SMOOTH * (2 * numbers.var() - within))
