"""How well each input that matters tells a protected group from the other rows."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from reportgen import Context, impact, metrics, shared
from reportgen.arrays import Floats, Ints
from reportgen.columns import MISSING, OTHER
from reportgen_plugins.fairness.compute.decomposition import GapSplit, bins_of

_MOST_GROUPS = 12
_MOST_ROWS = 10_000
_FEWEST_ENTITIES = 10
_LARGE_PART = 0.1  # of the predictions' spread: an input with so much of the gap matters, whatever its overall size
_FOLDS = 5
_PRIOR_ROWS = 2  # with the overall share, added to each bin
_FALSE_ALARM_CHANCE = 0.025  # shared among a protected column's tests
_AUC = metrics.metrics_for("binary", 1, 0.5)["auc"]


def proxy_strengths(
    ctx: Context, groups: pd.Categorical, split: GapSplit | None, limit: float
) -> tuple[pd.DataFrame | None, list[str]]:
    """For each `feature`, the `group` that it tells best, with the `auc`, the strongest first; and the untested groups.

    There is no table if no group is large enough to test.
    """
    sample = ctx.sample("fairness proxies", _MOST_ROWS)
    sample = sample[(groups.codes[sample] >= 0) & np.asarray(groups[sample] != MISSING)]
    design = ctx.design[sample].by_row
    targets = _targets(groups[sample], design)
    untested = [label for label in groups.categories if label not in (*targets, MISSING)]
    if not targets:
        return None, untested
    if len(targets) == len(untested) == 1 and groups[sample].unique().size == 2:  # one test answers for both
        untested = []
    units = np.arange(len(sample)) if design.entities is None else pd.factorize(design.entities)[0]
    folds = ctx.rng("fairness folds").permutation(units.max() + 1)[units] % _FOLDS
    candidates = _candidates(ctx, split)
    level = 1 - 2 * _FALSE_ALARM_CHANCE / max(len(candidates) * len(targets), 1)
    records = []
    for name in candidates:
        bins = bins_of(ctx.column(name), sample)
        tests = []
        for group, inside in targets.items():
            ranks = _out_of_fold_ranks(inside, bins, folds, design.weights)
            auc = _AUC(inside, np.column_stack([1 - ranks, ranks]), design)
            tests.append(
                {"feature": name, "group": group, "auc": auc.value, "is_proxy": auc.interval(level)[0] > limit}
            )
        records.append(max(tests, key=lambda test: (test["is_proxy"], test["auc"])))
    table = pd.DataFrame(records, columns=["feature", "group", "auc", "is_proxy"], dtype=object)
    table = table.astype({"auc": float, "is_proxy": bool})
    return table.sort_values(["is_proxy", "auc"], ascending=False, kind="stable", ignore_index=True), untested


def _targets(groups: pd.Categorical, design: metrics.Design) -> dict[str, Ints]:
    """For each of the largest groups, 1 for its rows and 0 for the others. Of two, the smaller stands for both."""

    def is_large(side: metrics.Design) -> bool:
        return len(side) >= impact.FEWEST_IN_REFERENCE and side.units >= _FEWEST_ENTITIES

    sizes = pd.Series(groups).value_counts()
    labels = [label for label in sizes.index[sizes > 0] if label != OTHER]
    labels = labels[-1:] if np.count_nonzero(sizes) == 2 else labels[:_MOST_GROUPS]
    sides = {label: np.asarray(groups == label) for label in labels}
    return {
        label: inside.astype(np.intp)
        for label, inside in sides.items()
        if is_large(design[inside]) and is_large(design[~inside])
    }


def _candidates(ctx: Context, split: GapSplit | None) -> list[Hashable]:
    large_parts = (
        [] if split is None else split.parts.index[split.parts.abs() >= _LARGE_PART * shared.prediction_spread(ctx)]
    )
    return [
        name
        for name in dict.fromkeys([*shared.columns_that_matter(ctx), *large_parts])
        if name not in ctx.use.protected
    ]


def _out_of_fold_ranks(inside: Ints, bins: Ints, folds: Ints, weights: Floats) -> Floats:
    """For each row, its bin's rank from 0 to 1, by the group's share of each bin in the other folds.

    The shares themselves cannot be pooled: they are lowest in the fold that holds most of the group.
    """
    weights = weights / weights.mean()
    sizes, prior = np.bincount(bins, weights), np.average(inside, weights=weights)
    ranks = np.empty(len(bins))
    for fold in range(_FOLDS):
        held_out = folds == fold
        others = weights * ~held_out
        shares = (np.bincount(bins, others * inside) + _PRIOR_ROWS * prior) / (np.bincount(bins, others) + _PRIOR_ROWS)
        places = np.unique(shares, return_inverse=True)[1]
        tied = np.bincount(places, sizes)
        ranks[held_out] = ((tied.cumsum() - tied / 2) / sizes.sum())[places[bins[held_out]]]
    return ranks.round(12)
