"""Judges a slice on the rows that the search did not see."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen import stats
from reportgen.arrays import Bools, Floats
from reportgen.metrics import Estimate, effective_rows
from reportgen.rules import Rule
from reportgen_plugins.segments.compute.errors import BrierScores, RowErrors

FEWEST_IN_SLICE = 12  # in each half
WIDE_BIAS = 0.15  # between the stated and the actual rate
_CLEAR_BIAS = WIDE_BIAS / 3
_BIAS_THAT_MATTERS = 0.02  # the bias times the slice's share
_PROBABILITY_BINS = 10

Verdict = Literal[
    "weak", "biased", "minor", "minor_bias", "size", "uncertain", "calibration", "modest", "unconfirmed"
]  # the worst first


@dataclass(frozen=True, eq=False, kw_only=True)
class ErrorSlice:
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
        """Whether it is confirmed and has no fair reason, however little it costs overall."""
        return self.is_weak or self.verdict in ("minor", "minor_bias")

    @property
    def is_biased(self) -> bool:
        return self.verdict in ("biased", "minor_bias")


def judge(rule: Rule, both_halves: RowErrors, *, unseen: Bools, ratio: float, chance: float) -> ErrorSlice:
    share = both_halves.mean(rule.holds.astype(float)).value
    errors = both_halves.take(unseen)
    inside = rule.holds[unseen]
    own, rest = (errors.mean(errors.values, side) for side in (inside, ~inside))
    expected = errors.expected(inside)
    actual, predicted = (errors.mean(values, inside).value for values in (errors.observed, errors.predicted))
    of_classes = isinstance(errors, BrierScores)

    verdict: Verdict = "modest" if errors.exceeds(inside, rest, 1, chance) else "unconfirmed"
    if errors.exceeds(inside, expected, ratio, chance):
        verdict = "weak" if errors.matters(share, own.value, expected.value) else "minor"
    elif verdict == "modest" and ratio * rest.value <= own.value < ratio * expected.value:
        verdict = "uncertain" if of_classes else "size"
    if verdict != "weak" and of_classes and _is_biased(errors, inside, actual - predicted, chance):
        verdict = "biased" if share * abs(actual - predicted) >= _BIAS_THAT_MATTERS else "minor_bias"
    return ErrorSlice(
        rule=rule,
        verdict=verdict,
        share=share,
        rows=int(inside.sum()),
        error=own,
        elsewhere=rest.value,
        expected=expected.value,
        actual=actual,
        predicted=predicted,
    )


def _is_biased(errors: RowErrors, inside: Bools, bias: float, chance: float) -> bool:
    """A stated 50% is wrong where the outcome comes nine times in ten, though the Brier score cannot tell."""
    residual = errors.mean(_calibrated_residuals(errors, inside), inside)
    rows = effective_rows(errors.weights[inside])
    binomial_variance = max(errors.mean(errors.predicted * (1 - errors.predicted), inside).value, 0)
    margin = stats.t_quantile(rows, chance) * max(residual.error, (binomial_variance / rows) ** 0.5)
    return abs(bias) >= WIDE_BIAS and np.sign(bias) * residual.value - margin >= _CLEAR_BIAS


def _calibrated_residuals(errors: RowErrors, inside: Bools) -> Floats:
    """Outcome less probability, beyond what other rows of a like probability show: that is plain miscalibration."""
    residuals = errors.observed - errors.predicted
    rest = errors.take(~inside)
    bins = (rest.predicted.round(10) * _PROBABILITY_BINS).astype(np.intp).clip(0, _PROBABILITY_BINS - 1)
    full = np.bincount(bins) >= FEWEST_IN_SLICE
    if not full.any():
        return residuals - errors.mean(residuals, ~inside).value
    mass, stated, actual = (np.bincount(bins, rest.weights * v)[full] for v in (1, rest.predicted, rest.observed))
    return residuals - np.interp(errors.predicted, stated / mass, (actual - stated) / mass)
