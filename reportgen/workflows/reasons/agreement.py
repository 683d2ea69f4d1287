"""How often the reasons against a few reference rows are those against many more."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.workflows.reasons.reasoner import Reasoner
from reportgen.workflows.reasons.reference import Reference

_TIMES_AS_MANY = 10
# Each row that is checked costs as much as ten others.
_SHARE_CHECKED = 0.025
_FEWEST_CHECKED, _MOST_CHECKED = 30, 200
_WORST_SHARE = 0.2  # these stand for the declined rows where there are none


def measure_agreement(reasoner: Reasoner, reference: Reference, sample: pd.DataFrame, n_rows: int) -> dict[str, Any]:
    """On some of the declined rows in a `sample` of the table's `n_rows`."""
    explainer, cut_off = reasoner.explainer, reasoner.cut_off
    budget = explainer.capabilities.reference_budget
    fuller = reference.afresh(max(_TIMES_AS_MANY * len(reference.rows), budget), draw=1)
    wanted = int(np.clip(_SHARE_CHECKED * n_rows, _FEWEST_CHECKED, _MOST_CHECKED))
    if len(fuller.rows) <= budget:
        wanted = _MOST_CHECKED

    predicted = explainer.predict(sample)
    harm = pd.Series(reasoner.sign * predicted)
    declined = np.zeros(len(sample), bool) if cut_off is None else cut_off.declines(predicted)
    chosen = declined if declined.any() else (harm >= harm.quantile(1 - _WORST_SHARE)).to_numpy()
    picks = np.random.default_rng(0).permutation(np.flatnonzero(chosen))[:wanted]
    rows, both = sample.iloc[picks], (reasoner, replace(reasoner, reference=fuller.rows))
    ours, theirs = (np.sort(one.factors(rows, predicted[picks]).chosen) for one in both)
    agreeing = int((ours == theirs).all(axis=1).sum())

    checked = words.count(len(rows), "declined row") if declined.any() else f"{len(rows):,} of the worst-scored rows"
    against = "the whole group" if len(fuller.rows) == fuller.group.members else f"{len(fuller.rows):,} of the group"
    share = agreeing / len(rows)
    return {
        "share": share,
        "rows": len(rows),
        "reference_size": len(fuller.rows),
        "description": f"In a check on {checked}, {agreeing:,} ({words.percent(share, 0)}) had the same set of reasons "
        f"against {against}." + (" A larger reference size brings closer agreement." if share < 1 else ""),
    }
