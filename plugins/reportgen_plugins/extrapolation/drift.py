"""Can a classifier tell the training rows from these, and by which columns?"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Context, metrics
from reportgen.arrays import Bools, Floats
from reportgen.metrics import effective_rows
from reportgen.stats import binned
from reportgen_plugins.extrapolation.novelty import CLEAR
from reportgen_plugins.extrapolation.weighing import Input

_MOST_ROWS = 1500
_FEWEST_ROWS = 10
_STRETCHES = 24
_TELLING_AUC = 0.6
_AUC = metrics.metrics_for("binary")["auc"]


@dataclass(frozen=True, eq=False)
class Pool:
    """A sample of training rows, followed by a sample of the rows under review."""

    ranks: dict[Hashable, Floats]
    is_new: Bools
    positions: np.ndarray  # in the training rows or the rows under review
    weights: Floats
    fitted: Bools  # half of each kind teach the classifier, and the rest test it

    def auc(self, scores: Floats) -> float:
        """For the scores of the testing rows."""
        tested = ~self.fitted
        return _AUC(self.is_new[tested].astype(int), np.column_stack([1 - scores, scores]), self.weights[tested]).value

    @property
    def noise(self) -> float:
        """The standard error of the AUC if both kinds of row come from one source."""
        sizes = [effective_rows(self.weights[~self.fitted & (self.is_new == kind)]) for kind in (False, True)]
        return float(np.sqrt((1 / sizes[0] + 1 / sizes[1]) / 12))


@dataclass(frozen=True, eq=False)
class Drift:
    auc: float
    clear: bool
    telling: list[Hashable]  # the columns that give the rows away, the plainest first


def pool(ctx: Context, inputs: list[Input]) -> Pool | None:
    """None if there are too few rows of either kind to try."""
    old, new = ctx.sample("drift", _MOST_ROWS, train=True), ctx.sample("drift", _MOST_ROWS)
    if min(len(old), len(new)) < _FEWEST_ROWS or not inputs:
        return None
    rng, ranks = ctx.rng("drift halves"), {}
    for one in inputs:
        parts = [one.train.iloc[old], one.column.values.iloc[new]]
        if one.column.kind == "category":
            # Levels go by their count in both kinds of row together, so that the order gives nothing away.
            codes, _ = pd.factorize(np.concatenate([part.to_numpy(object) for part in parts]), use_na_sentinel=False)
            numbers = (np.bincount(codes) + rng.random(codes.max() + 1))[codes]
        else:
            numbers = np.concatenate([one.column.numbers(part) for part in parts])
        ranks[one.name] = pd.Series(numbers).rank(na_option="bottom", pct=True).to_numpy()
    # Weights on one side alone would look like drift.
    sides = [ctx.weights_train[old], ctx.weights[new] if np.ptp(ctx.weights_train) else np.ones(len(new))]
    times: list[Floats] = [np.zeros(len(old)), np.zeros(len(new))]
    if ctx.time and ctx.time.train is not None:
        times = [ctx.time.numbers(ctx.time.train.iloc[old]), ctx.time.numbers(ctx.time.values.iloc[new])]
    return Pool(
        ranks,
        np.arange(len(old) + len(new)) >= len(old),
        np.concatenate([old, new]),
        np.concatenate([weights / weights.sum() for weights in sides]),
        np.concatenate([_alternate_stretches(side, rng) for side in times]),
    )


def _alternate_stretches(times: Floats, rng: np.random.Generator) -> Bools:
    """Half of the rows. Rows of one day are alike, so a classifier tested on a day it has met would just recall it."""
    places = np.lexsort([rng.random(len(times)), times]).argsort()
    return places * min(_STRETCHES, len(times)) // len(times) % 2 == 0


def alone(rows: Pool, names: Sequence[Hashable]) -> pd.Series:
    """The AUC of each column by itself, largest first: each bin scores the share of new rows in it."""
    fitted, aucs = rows.fitted, []
    prior = 1 / fitted.sum()
    for name in names:
        bins = binned(rows.ranks[name], int(np.clip(np.count_nonzero(rows.is_new) // 20, 5, 12)))
        new, both = (np.bincount(bins, rows.weights * fitted * kind) for kind in (rows.is_new, True))
        aucs.append(rows.auc(((new + prior / 2) / (both + prior))[bins[~fitted]]))
    return _ranked(aucs, names)


def together(ctx: Context, rows: Pool, singly: pd.Series, names: Sequence[Hashable]) -> Drift:
    """What a small forest makes of these columns, or the best of them alone if that does better."""
    from sklearn.ensemble import ExtraTreesRegressor

    table, fitted = np.column_stack([rows.ranks[name] for name in names]), rows.fitted
    leaf, seed = int(np.clip(fitted.sum() // 60, 2, 20)), int(ctx.rng("drift forest").integers(2**32))
    forest = ExtraTreesRegressor(16, min_samples_leaf=leaf, max_features=min(len(names), 12), random_state=seed)
    forest.fit(table[fitted], rows.is_new[fitted], rows.weights[fitted])
    own = singly[singly.index.isin(names)]
    # The best of many columns is flattered by chance, so it must clear a higher bar.
    plain = own[own > max(0.5 + np.sqrt(CLEAR**2 + 2 * np.log(len(own))) * rows.noise, 0.55)]
    auc = max([rows.auc(forest.predict(table[~fitted])), *plain])
    clear = auc > max(_TELLING_AUC, 0.5 + CLEAR * rows.noise)
    used = _ranked(forest.feature_importances_, names)
    telling = plain if len(plain) else used[used >= used.max() / 2]
    return Drift(auc, clear, telling.index.tolist() if clear else [])


def companions(rows: Pool, names: Sequence[Hashable]) -> list[Hashable]:
    """The columns that went closely with one of these in the training rows, and so would move with it."""
    if not names:
        return []
    ranks = pd.DataFrame(np.column_stack(list(rows.ranks.values()))[~rows.is_new])
    close = ranks.corr().abs().to_numpy()[:, [name in names for name in rows.ranks]] > 0.7
    return [name for name, ties in zip(rows.ranks, close, strict=True) if ties.any()]


def _ranked(values: Sequence[float], names: Sequence[Hashable]) -> pd.Series:
    labels = pd.Index(names, object, tupleize_cols=False)
    return pd.Series(values, labels).round(12).sort_values(ascending=False, kind="stable")
