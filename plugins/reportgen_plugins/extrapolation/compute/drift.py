"""Can a classifier tell the training rows from these, and by which columns?"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Context, metrics
from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics import effective_rows
from reportgen.stats import binned
from reportgen_plugins.extrapolation.compute.rows import CLEAR
from reportgen_plugins.extrapolation.compute.weighing import WeighedColumn

_MOST_ROWS = 1500
_FEWEST_ROWS = 10
_STRETCHES = 24
_LEAST_AUC = 0.6
_LEAST_UNIVARIATE_AUC = 0.55
_CORRELATED = 0.7
_ROWS_FOR_A_BIN = 20
_BINS = (5, 12)  # the fewest and the most
_TREES = 16
_LEAVES = 60
_LEAF_ROWS = (2, 20)  # the fewest and the most
_MOST_FEATURES_FOR_A_SPLIT = 12
_AUC = metrics.metrics_for("binary")["auc"]


@dataclass(frozen=True, eq=False)
class PooledSample:
    """A sample of training rows, followed by a sample of the rows under review."""

    ranks: dict[Hashable, Floats]
    is_new: Bools
    positions: Ints  # in the training rows or the rows under review
    weights: Floats
    fitted: Bools  # half of each kind teach the classifier, and the rest test it

    def auc(self, scores: Floats) -> float:
        """For the scores of the testing rows."""
        tested = ~self.fitted
        return _AUC(self.is_new[tested].astype(int), np.column_stack([1 - scores, scores]), self.weights[tested]).value

    @property
    def auc_error(self) -> float:
        """The standard error of the AUC if both kinds of row come from one source: √((1/n₀ + 1/n₁) / 12)."""
        sizes = [effective_rows(self.weights[~self.fitted & (self.is_new == kind)]) for kind in (False, True)]
        return float(np.sqrt((1 / sizes[0] + 1 / sizes[1]) / 12))


@dataclass(frozen=True, eq=False)
class Drift:
    auc: float
    limit: float
    telling: list[Hashable]  # if it is clear, the columns that give the rows away, the plainest first

    @property
    def clear(self) -> bool:
        return self.auc > self.limit


def pooled_sample(ctx: Context, inputs: list[WeighedColumn]) -> PooledSample | None:
    """None if there are too few rows of either kind to try."""
    old, new = ctx.sample("drift", _MOST_ROWS, train=True), ctx.sample("drift", _MOST_ROWS)
    if min(len(old), len(new)) < _FEWEST_ROWS or not inputs:
        return None
    rng = ctx.rng("drift halves")
    ranks = {weighed.name: _pooled_ranks(weighed, old, new, rng) for weighed in inputs}
    # Weights on one side alone would look like drift.
    sides = [ctx.weights_train[old], ctx.weights[new] if np.ptp(ctx.weights_train) else np.ones(len(new))]
    times: list[Floats] = [np.zeros(len(old)), np.zeros(len(new))]
    if ctx.time and ctx.time.train is not None:
        times = [ctx.time.numbers(ctx.time.train.iloc[old]), ctx.time.numbers(ctx.time.values.iloc[new])]
    return PooledSample(
        ranks=ranks,
        is_new=np.arange(len(old) + len(new)) >= len(old),
        positions=np.concatenate([old, new]),
        weights=np.concatenate([weights / weights.sum() for weights in sides]),
        fitted=np.concatenate([_alternate_stretches(side, rng) for side in times]),
    )


def univariate_drift_auc(sample: PooledSample, names: Sequence[Hashable]) -> pd.Series:
    """The AUC of each column by itself, largest first: each bin scores the share of new rows in it."""
    n_bins = int(np.clip(np.count_nonzero(sample.is_new) // _ROWS_FOR_A_BIN, *_BINS))
    fitting_weights = sample.weights * sample.fitted
    prior = 1 / sample.fitted.sum()
    aucs = []
    for name in names:
        bins = binned(sample.ranks[name], n_bins)
        new_weight = np.bincount(bins, fitting_weights * sample.is_new)
        share_new = (new_weight + prior / 2) / (np.bincount(bins, fitting_weights) + prior)
        aucs.append(sample.auc(share_new[bins[~sample.fitted]]))
    return _ranked(aucs, names)


def domain_classifier_auc(
    ctx: Context, sample: PooledSample, univariate_auc: pd.Series, names: Sequence[Hashable]
) -> Drift:
    """What a small forest makes of these columns, or the best of them alone if that does better."""
    from sklearn.ensemble import ExtraTreesRegressor

    X = np.column_stack([sample.ranks[name] for name in names])
    fitted = sample.fitted
    forest = ExtraTreesRegressor(
        _TREES,
        min_samples_leaf=int(np.clip(fitted.sum() // _LEAVES, *_LEAF_ROWS)),
        max_features=min(len(names), _MOST_FEATURES_FOR_A_SPLIT),
        random_state=int(ctx.rng("drift forest").integers(2**32)),
    )
    forest.fit(X[fitted], sample.is_new[fitted], sample.weights[fitted])
    own_aucs = univariate_auc[univariate_auc.index.isin(names)]
    # The best of many columns is flattered by chance, so it must clear a higher bar.
    critical_z = np.sqrt(CLEAR**2 + 2 * np.log(len(own_aucs)))
    clear_aucs = own_aucs[own_aucs > max(_LEAST_UNIVARIATE_AUC, 0.5 + critical_z * sample.auc_error)]
    auc = max([sample.auc(forest.predict(X[~fitted])), *clear_aucs])
    limit = max(_LEAST_AUC, 0.5 + CLEAR * sample.auc_error)
    importances = _ranked(forest.feature_importances_, names)
    telling = clear_aucs if len(clear_aucs) else importances[importances >= importances.max() / 2]
    return Drift(auc, limit, telling.index.tolist() if auc > limit else [])


def correlated_with(sample: PooledSample, names: Sequence[Hashable]) -> list[Hashable]:
    """The columns that went closely with one of these in the training rows, and so would move with it."""
    if not names:
        return []
    ranks = pd.DataFrame(np.column_stack(list(sample.ranks.values()))[~sample.is_new])
    is_close = ranks.corr().abs().to_numpy()[:, [name in names for name in sample.ranks]] > _CORRELATED
    return [name for name, ties in zip(sample.ranks, is_close, strict=True) if ties.any()]


def _pooled_ranks(weighed: WeighedColumn, old: Ints, new: Ints, rng: np.random.Generator) -> Floats:
    parts = [weighed.train.iloc[old], weighed.column.values.iloc[new]]
    if weighed.column.kind == "category":
        # Levels go by their count in both kinds of row together, so that the order gives nothing away.
        codes, _ = pd.factorize(np.concatenate([part.to_numpy(object) for part in parts]), use_na_sentinel=False)
        numbers = (np.bincount(codes) + rng.random(codes.max() + 1))[codes]
    else:
        numbers = np.concatenate([weighed.column.numbers(part) for part in parts])
    return pd.Series(numbers).rank(na_option="bottom", pct=True).to_numpy()


def _alternate_stretches(times: Floats, rng: np.random.Generator) -> Bools:
    """Half of the rows. Rows of one day are alike, so a classifier tested on a day it has met would just recall it."""
    places = np.lexsort([rng.random(len(times)), times]).argsort()
    stretches = places * min(_STRETCHES, len(times)) // len(times)
    return stretches % 2 == 0


def _ranked(values: Sequence[float], names: Sequence[Hashable]) -> pd.Series:
    labels = pd.Index(names, object, tupleize_cols=False)
    return pd.Series(values, labels).round(12).sort_values(ascending=False, kind="stable")
