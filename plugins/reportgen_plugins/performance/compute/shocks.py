"""Shocks that a period's rows share, such as a holiday. The overall level is then known by periods, not by rows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from reportgen import Context
from reportgen.arrays import Ints
from reportgen.metrics import Score
from reportgen.rivalry import Answers

LEVEL = "actual_over_expected"
_FEWEST_PERIODS = 5
_CHANCE = 0.01  # of taking sampling noise for shocks


def level_over_periods(ctx: Context, rows: Ints, model: Answers, scores: Mapping[str, Score]) -> Score | None:
    """Actual over expected, clustered by period. None unless periods clearly differ and that widens the interval."""
    if ctx.time is None or LEVEL not in scores:
        return None
    moments = ctx.time.numbers()[rows]
    codes, periods = pd.factorize(np.floor(moments) if ctx.time.kind == "date" else moments, use_na_sentinel=False)
    if not _FEWEST_PERIODS <= len(periods) <= len(rows) / 2:
        return None
    metric, by_period = ctx.predicts.metrics[LEVEL], replace(model, design=replace(model.design, entities=codes))
    estimate, freedom = by_period.estimate(metric), len(periods) - 1
    if_independent = replace(estimate, entities=None).error
    if not (if_independent > 0 and chdtrc(freedom, freedom * (estimate.error / if_independent) ** 2) < _CHANCE):
        return None
    score, usual = by_period.score(metric), scores[LEVEL]
    return score if score.high - score.low > usual.high - usual.low else None
