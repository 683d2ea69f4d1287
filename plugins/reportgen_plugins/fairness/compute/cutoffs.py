"""How a pair of groups, and the model's results, fare at other cut-offs."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from reportgen import Context, impact, metrics, shared, stats
from reportgen.arrays import Bools, Ints

_STEPS = np.linspace(-2, 2, 17)  # in the log-odds of being selected, from the cut-off in use
_NEARBY_STEPS = np.array([-4, -2, 0, 2, 4])  # rows of the curve, from the cut-off in use
_FEWEST_ON_A_SIDE = 20  # rows


def cutoff_curve(ctx: Context, group: Ints, reference: Ints, limit: float) -> pd.DataFrame:
    """A row for each cut-off, from the one that selects fewest. `group` and `reference` are positions."""
    design, scores, in_use = ctx.design.by_row, shared.selection_scores(ctx), impact.selected(ctx)

    def measured(threshold: float | None, selected: Bools) -> dict[str, Any]:
        own, other = (metrics.mean(selected[rows] * 1.0, design.weights[rows]).value for rows in (group, reference))
        record = {
            "threshold": np.nan if threshold is None else threshold,
            "in_use": selected is in_use,
            "selected": float(np.average(selected, weights=design.weights)),
            "ratio": (1 - own) / (1 - other) if not selected[reference].all() else np.nan,
            "adverse_ratio": own / other if other else np.nan,
            "adverse_limit": impact.adverse_limit_at(other, limit) or np.nan,
        }
        if events := impact.events(ctx):
            actual = events.rows * 1.0
            record["recall"] = metrics.ratio(actual * selected, actual, design.weights).value
            record["precision"] = metrics.ratio(actual * selected, selected * 1.0, design.weights).value
        elif ctx.has_y:
            record["actual"] = metrics.ratio(ctx.observed * selected, selected * 1.0, ctx.weights).value
        return record

    records = [] if in_use is None else [measured(ctx.predicts.selection_threshold, in_use)]
    for threshold in _thresholds(ctx, records[0]["selected"] if records else 0.5):
        selected = (scores < threshold) if ctx.predicts.selects_low else (scores >= threshold)
        if min(selected.sum(), (~selected).sum()) >= _FEWEST_ON_A_SIDE:
            records.append(measured(threshold, selected))
    curve = pd.DataFrame(records)
    return curve.drop_duplicates("selected").sort_values("selected", ignore_index=True) if records else curve


def nearby(curve: pd.DataFrame) -> Ints:
    """The positions of the few cut-offs that the page lists."""
    middle = curve["in_use"].argmax() if curve["in_use"].any() else len(curve) // 2
    return np.unique(np.clip(middle + _NEARBY_STEPS, 0, len(curve) - 1))


def _thresholds(ctx: Context, share_in_use: float) -> list[float]:
    """Round ones, so that none is a row's own prediction."""
    least = min(_FEWEST_ON_A_SIDE / ctx.n_rows, 0.5)
    shares = expit(logit(np.clip(share_in_use, least, 1 - least)) + _STEPS)
    levels = shares if ctx.predicts.selects_low else 1 - shares
    exact = stats.quantile(shared.selection_scores(ctx), levels, ctx.design.row_weights)
    if not ctx.predicts.is_class:
        return sorted({ctx.predicts.digits.coarse(value) for value in exact})
    return sorted({round(value, 2) if value >= 0.1 else float(f"{value:.2g}") for value in exact})
