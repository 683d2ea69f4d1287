"""How far predictions of an amount move, and which model the outcomes follow where the two part."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Comparison, Contender, stats
from reportgen.arrays import Floats
from reportgen.privacy import FEWEST_ROWS

LARGE_MOVE = 0.1  # of the incumbent's prediction
_PERCENTILES = np.arange(5, 100, 5)
_MOST_BANDS = 10
_ROWS_IN_A_BAND = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class Moves:
    mean: float
    median_size: float
    large_size: float  # which one row in ten passes
    # The shares of rows that rise and that fall by `LARGE_MOVE`. NaN unless the incumbent's are all above 0.
    far_up: float
    far_down: float
    percentiles: pd.DataFrame
    double_lift: pd.DataFrame | None  # for each `band`, the mean `actual`, `incumbent` and `challenger`

    @property
    def are_relative(self) -> bool:
        return not np.isnan(self.far_up)


def moves_of(comparison: Comparison, challenger: Contender) -> Moves:
    ctx, old, new = comparison.ctx, comparison.incumbent.predictions, challenger.predictions
    weights, changes = ctx.design.row_weights, new - old
    median_size, large_size = stats.quantile(np.abs(changes), [0.5, 0.9], weights)
    relative = changes / old if old.min() > 0 else None
    return Moves(
        mean=float(np.average(changes, weights=ctx.weights)),
        median_size=median_size,
        large_size=large_size,
        far_up=np.nan if relative is None else float(np.average(relative > LARGE_MOVE, weights=weights)),
        far_down=np.nan if relative is None else float(np.average(relative < -LARGE_MOVE, weights=weights)),
        percentiles=pd.DataFrame(
            {"share": _PERCENTILES / 100, "change": stats.quantile(changes, _PERCENTILES / 100, weights)}
        ),
        double_lift=_double_lift(comparison, old, new, changes if relative is None else relative),
    )


def _double_lift(comparison: Comparison, old: Floats, new: Floats, order: Floats) -> pd.DataFrame | None:
    ctx = comparison.ctx
    n_bands = min(_MOST_BANDS, ctx.n_rows // _ROWS_IN_A_BAND)
    if not ctx.has_y or n_bands < 2:
        return None
    band_of = stats.binned(order.round(9), n_bands, _ROWS_IN_A_BAND // 2)
    bands = [band_of == band for band in np.unique(band_of)]
    sides = {"actual": ctx.observed, "incumbent": old, "challenger": new}
    records = [
        {"band": number, "rows": int(rows.sum())}
        | {side: np.average(values[rows], weights=ctx.weights[rows]) for side, values in sides.items()}
        for number, rows in enumerate(bands, 1)
        if ctx.design[rows].units >= FEWEST_ROWS
    ]
    return pd.DataFrame(records) if len(records) > 1 else None
