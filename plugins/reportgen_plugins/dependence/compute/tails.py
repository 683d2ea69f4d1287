"""What the model does beyond the ends of a curve, so that no verdict on the curve passes for one on all rows."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen import Context, InputError, shared
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.dependence.compute.curves import IceCurves, steadied

# A move from the end of the curve must pass both.
_OF_SPREAD = 0.05  # the predictions' standard deviation
_OF_SPAN = 0.2  # the curve's range


@dataclass(frozen=True)
class Tail:
    """The rows beyond one end of the grid."""

    is_upper: bool
    label: str  # of their median
    share: float
    prediction: float  # the average, at that median
    rise: float  # between there and the end of the curve, from the lower value to the higher


@shared.memoised
def moving_tails(ctx: Context, curve: IceCurves) -> list[Tail]:
    """Those in which the prediction lies well off the end of the curve."""
    column, grid = curve.column, curve.grid
    if column.kind == "category" or not grid.ordered:
        return []
    numbers, weights = column.numbers()[curve.counted], ctx.weights[curve.counted]
    least = max(_OF_SPREAD * shared.prediction_spread(ctx), _OF_SPAN * curve.span)
    tails = []
    for end, outwards in ((0, -1), (grid.ordered - 1, 1)):
        is_beyond = (grid.point_of < 0) & np.isfinite(numbers) & (outwards * (numbers - grid.numbers[end]) > 0)
        if is_beyond.sum() < FEWEST_ROWS:
            continue
        median = np.quantile(numbers[is_beyond], [0.5], method="lower")
        probe = replace(grid, values=column.from_numbers(median).tolist(), numbers=median)
        try:
            predicted = steadied(curve.trace(curve.rows, probe, "output"))[:, 0]
        except InputError:  # the model has no answer for other rows at so wild a value
            continue
        prediction = float(np.average(predicted, weights=curve.weights))
        if abs(move := prediction - curve.mean[end]) >= least:
            share = float(weights[is_beyond].sum() / weights.sum())
            label = column.show_case(int(curve.counted[np.argmax(numbers == median[0])]))
            tails.append(Tail(outwards > 0, label, share, prediction, outwards * move))
    return tails
