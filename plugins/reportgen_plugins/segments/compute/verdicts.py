"""Judges a slice on the rows that the search did not see."""

from dataclasses import dataclass
from typing import Literal

from reportgen import metrics
from reportgen.arrays import Bools
from reportgen.metrics import Estimate
from reportgen.rules import Rule
from reportgen_plugins.segments.compute.bias import Bias, find_bias
from reportgen_plugins.segments.compute.errors import AbsoluteErrors, Deviances, PinballLosses, RowErrors

Verdict = Literal[
    "weak", "biased", "minor", "minor_bias", "spread", "size", "uncertain", "calibration", "modest", "unconfirmed"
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
    bias: Bias | None

    @property
    def is_weak(self) -> bool:
        return self.verdict in ("weak", "biased")

    @property
    def is_worse(self) -> bool:
        """Whether it is confirmed and has no fair reason, however little it costs overall."""
        return self.is_weak or self.verdict in ("minor", "minor_bias")

    @property
    def is_partly_explained(self) -> bool:
        """Whether its error is clearly more than its fair reason gives, though too little more to be weak."""
        return self.verdict in ("size", "uncertain") and self.error.interval()[0] > self.expected


def judge(rule: Rule, both_halves: RowErrors, *, unseen: Bools, ratio: float, chance: float) -> ErrorSlice:
    share = metrics.mean(rule.holds * 1.0, both_halves.design.row_weights).value
    errors = both_halves.take(unseen)
    inside = rule.holds[unseen]
    own, rest = (errors.mean(errors.values, side) for side in (inside, ~inside))
    expected = errors.expected(inside)
    actual, predicted = (errors.mean(values, inside).value for values in (errors.observed, errors.predicted))
    weight_share = both_halves.mean(rule.holds * 1.0).value

    verdict: Verdict = "modest" if errors.exceeds(inside, rest, 1, chance) else "unconfirmed"
    if errors.exceeds(inside, expected, ratio, chance):
        verdict = "weak" if errors.matters(weight_share, own.value, expected.value) else "minor"
        if isinstance(errors, PinballLosses):  # outcomes that vary more raise the loss of the truest quantile too
            verdict = "spread"
    elif verdict == "modest" and (
        own.value <= expected.value or ratio * rest.value <= own.value < ratio * expected.value
    ):
        verdict = "size" if isinstance(errors, AbsoluteErrors) and not isinstance(errors, Deviances) else "uncertain"
    bias = find_bias(errors, inside, weight_share, chance)
    if bias and (verdict != "weak" or (bias.matters and isinstance(errors, Deviances))):
        verdict = "biased" if bias.matters else "minor_bias"
    else:
        bias = None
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
        bias=bias,
    )
