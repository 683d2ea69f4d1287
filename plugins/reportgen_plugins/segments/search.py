"""Finds slices with large errors in one half of the rows, and judges them on the other half."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, get_args

import numpy as np
import pandas as pd

from reportgen import Context, rules, stats
from reportgen.arrays import Bools, Floats, Ints
from reportgen.columns import type_code
from reportgen.metrics import Estimate, effective_rows
from reportgen.rules import Rule
from reportgen_plugins.segments.errors import SMALL_ERROR, Errors, recalibrated

FEWEST_TO_SEARCH = 80
_MOST_ROWS = 20_000
_MOST_COLUMNS = 40
_MOST_CELLS = 12_000_000  # rules are worked out for every row
_LARGEST_SHARE = 0.6  # more than that is the model's usual case, not a slice
_FEWEST_IN_SLICE = 12  # in each half
_CHANCE = 0.01  # of any false confirmation, shared among the slices tried
_BURDEN = 0.1  # the share of the model's whole error that a slice's excess must make up
_SMALL_BRIER_GAP = 0.05
_WIDE_BIAS = 0.15
_BIAS_THAT_MATTERS = 0.02  # the bias times the slice's share

Verdict = Literal[
    "weak", "biased", "minor", "minor_bias", "size", "uncertain", "calibration", "modest", "unconfirmed"
]  # the worst first


@dataclass(frozen=True, eq=False)
class Slice:
    """Every figure but `share` comes from the rows that the search did not see."""

    rule: Rule
    verdict: Verdict
    share: float
    rows: int
    error: Estimate
    elsewhere: float
    expected: float
    actual: float
    predicted: float

    @property
    def is_weak(self) -> bool:
        return self.verdict in ("weak", "biased")

    @property
    def is_worse(self) -> bool:
        """Whether it is confirmed and has no excuse, however little it costs overall."""
        return self.is_weak or self.verdict in ("minor", "minor_bias")


@dataclass(frozen=True, eq=False)
class Search:
    slices: list[Slice]  # the weak ones first
    columns: int
    searched: int
    confirming: int


def search(ctx: Context, errors: Errors, *, most: int, terms: int, min_share: float, ratio: float) -> Search:
    rows = ctx.rng("segment halves").permutation(ctx.sample("segments", _MOST_ROWS))
    errors, seen = errors.take(rows), np.arange(len(rows)) < len(rows) // 2
    searched, unseen = errors.take(seen), errors.take(~seen)
    targets = list(_targets(searched))
    candidates = [
        replace(rule, holds=rule.holds[rows])
        for name in _columns(ctx, rows[seen], targets[0][0])
        for rule in rules.conditions(ctx, [name])
    ]
    fewest = max(_FEWEST_IN_SLICE, round(min_share * seen.sum()))
    tried: dict[str, Rule] = {}
    for values, repeated in targets:
        for rule in _peel(candidates, values, searched.weights, most if repeated else 1, terms, fewest):
            if _FEWEST_IN_SLICE <= rule.holds[~seen].sum() <= len(unseen.values) - _FEWEST_IN_SLICE:
                tried.setdefault(rule.text, rule)
    judge = partial(_judged, seen=seen, ratio=ratio, chance=_CHANCE / max(len(tried), 1))
    slices = [judge(rule, errors) for rule in tried.values()]
    if errors.classifies and any(one.is_worse for one in slices):
        # A fault of all the probabilities is no fault of a slice. It is that if one cure helps the other rows too.
        cured = recalibrated(ctx, rows)
        for place, one in enumerate(slices):
            helps_others = errors.mean(errors.values - cured.values, ~one.rule.holds).value > 0
            if one.is_worse and helps_others and not judge(one.rule, cured).is_worse:
                slices[place] = replace(one, verdict="calibration")
    slices = [one for one in slices if one.verdict != "unconfirmed" or one.error.value > one.elsewhere]
    columns = len({rule.features for rule in candidates})
    return Search(_distinct(slices)[:most], columns, len(searched.values), len(unseen.values))


def _targets(errors: Errors) -> Iterator[tuple[Floats, bool]]:
    """What to search for high values of, and whether to go on after the first slice."""
    if errors.classifies:
        yield (errors.values - errors.excuse).round(10), True
        yield (errors.observed - errors.predicted).round(10), False
        yield (errors.predicted - errors.observed).round(10), False
        yield errors.values.round(10), False
        return
    typical = errors.mean(errors.values).value
    line = typical + max(errors.slope().value, 0) * (errors.excuse - errors.mean(errors.excuse).value)
    for scale, repeated in ((np.maximum(line, typical), True), (typical, False)):
        values = (errors.values / (scale if typical else 1)).round(9)
        yield np.minimum(values, np.quantile(values, 0.99)), repeated


def _columns(ctx: Context, rows: Ints, values: Floats) -> list[Hashable]:
    """All the model's columns, or of very many, those whose quarters or levels differ most in the searched rows."""
    most = int(np.clip(_MOST_CELLS // ctx.n_rows, 8, _MOST_COLUMNS))
    if len(ctx.features) <= most:
        return list(ctx.features)
    frame, values = ctx.X.iloc[rows[:4000]], values[:4000] - values[:4000].mean()
    is_number = np.array([type_code(dtype) in "iufb" for dtype in frame.dtypes])
    cells = frame.loc[:, is_number].to_numpy(float, na_value=np.nan)
    cuts = np.sort(cells, axis=0)[(np.array([0.1, 0.3, 0.5, 0.7, 0.9]) * len(cells)).astype(np.intp)]
    strength = np.zeros(len(is_number))
    strength[is_number] = np.max(
        [_contrast(side, values) for side in (np.isnan(cells), *(cells > c for c in cuts))], axis=0
    )
    for position in np.flatnonzero(~is_number)[:300]:
        column = ctx.column(ctx.features[position])
        plain = column.plain(frame.iloc[:, position])
        codes = plain if column.kind == "category" else pd.qcut(plain.rank(), 5, labels=False, duplicates="drop")
        codes = pd.factorize(codes, use_na_sentinel=False)[0]
        strength[position] = _contrast(
            codes[:, None] == np.argsort(-np.bincount(codes), kind="stable")[:12], values
        ).max()
    return [ctx.features[position] for position in np.sort(np.argsort(-strength.round(9), kind="stable")[:most])]


def _contrast(sides: Bools, centred: Floats) -> Floats:
    sizes = sides.sum(axis=0)
    return np.abs(np.einsum("rc,r->c", sides, centred)) / np.sqrt(
        np.maximum(sizes * (len(sides) - sizes), 5 * len(sides))
    )


def _peel(
    candidates: list[Rule], values: Floats, weights: Floats, most: int, terms: int, fewest: int
) -> Iterator[Rule]:
    """The best slice, then the best among the rows that are left, and so on."""
    left, largest = np.arange(len(values)), _LARGEST_SHARE * len(values)
    for _ in range(most):
        rule = rules.best_rule(candidates, left, values[left], weights[left], terms=terms, fewest=fewest, most=largest)
        if rule is None:
            return
        yield rule
        left = left[~rule.holds[left]]


def _judged(rule: Rule, both: Errors, seen: Bools, ratio: float, chance: float) -> Slice:
    errors, inside, share = both.take(~seen), rule.holds[~seen], both.mean(rule.holds * 1.0).value
    own, rest, expected = (
        errors.mean(errors.values, inside),
        errors.mean(errors.values, ~inside),
        errors.expected(inside),
    )
    actual, predicted = (errors.mean(values, inside).value for values in (errors.observed, errors.predicted))
    verdict: Verdict = "modest" if errors.exceeds(inside, rest, 1, chance) else "unconfirmed"
    if errors.exceeds(inside, expected, ratio, chance):
        verdict = "weak" if _matters(errors, share, own.value, expected.value) else "minor"
    elif verdict == "modest" and ratio * rest.value <= own.value < ratio * expected.value:
        verdict = "uncertain" if errors.classifies else "size"
    if verdict != "weak" and errors.classifies and _is_biased(errors, inside, actual - predicted, chance):
        verdict = "biased" if share * abs(actual - predicted) >= _BIAS_THAT_MATTERS else "minor_bias"
    return Slice(rule, verdict, share, int(inside.sum()), own, rest.value, expected.value, actual, predicted)


def _matters(errors: Errors, share: float, error: float, expected: float) -> bool:
    """Every sound model is somewhat worse in the thin corners of its data, which cost it little in all."""
    burden = share * (error - expected) / errors.mean(errors.values).value
    if errors.classifies:
        return burden >= _BURDEN and error - expected >= _SMALL_BRIER_GAP
    size = error / errors.spread if errors.spread else 0
    return size >= SMALL_ERROR and burden >= _BURDEN * (1 if size >= 2 * SMALL_ERROR else 2)


def _is_biased(errors: Errors, inside: Bools, gap: float, chance: float) -> bool:
    """A stated 50% is no excuse where the outcome comes nine times in ten, though the Brier score cannot tell."""
    surprise, rows = errors.mean(_surprise(errors, inside), inside), effective_rows(errors.weights[inside])
    variance = errors.mean(errors.predicted * (1 - errors.predicted), inside).value
    doubt = stats.t_quantile(rows, chance) * max(surprise.error, (max(variance, 0) / rows) ** 0.5)
    return abs(gap) >= _WIDE_BIAS and np.sign(gap) * surprise.value - doubt >= _WIDE_BIAS / 3


def _surprise(errors: Errors, inside: Bools) -> Floats:
    """Outcome less probability, beyond what other rows of a like probability show: that is plain miscalibration."""
    misses, rest = errors.observed - errors.predicted, errors.take(~inside)
    bands = (rest.predicted.round(10) * 10).astype(np.intp).clip(0, 9)
    full = np.bincount(bands) >= _FEWEST_IN_SLICE
    if not full.any():
        return misses - errors.mean(misses, ~inside).value
    mass, stated, actual = (np.bincount(bands, rest.weights * v)[full] for v in (1, rest.predicted, rest.observed))
    return misses - np.interp(errors.predicted, stated / mass, (actual - stated) / mass)


def _distinct(slices: list[Slice]) -> list[Slice]:
    """Without those that are mostly the same rows as a worse one."""
    kept: list[Slice] = []
    for one in sorted(
        slices, key=lambda s: (get_args(Verdict).index(s.verdict), -(s.error.value - s.elsewhere) * s.share**0.5)
    ):
        holds = one.rule.holds
        if all((holds & k.rule.holds).sum() <= 0.5 * min(holds.sum(), k.rule.holds.sum()) for k in kept):
            kept.append(one)
    return kept
