"""Can a classifier tell the training rows from these, and by which columns?"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Column, Context, metrics, shared
from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics import effective_rows
from reportgen.stats import binned
from reportgen_plugins.extrapolation.compute.rows import CLEAR
from reportgen_plugins.extrapolation.compute.two_samples import TwoSamples, pooled_row_weights
from reportgen_plugins.extrapolation.compute.weighing import WeighedColumn

_MOST_ROWS = 1500
FEWEST_ROWS_TO_COMPARE = 10
STRETCHES = 24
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
    entities: Ints | None

    def auc(self, scores: Floats) -> float:
        """For the scores of the testing rows."""
        tested = ~self.fitted
        return _AUC(self.is_new[tested].astype(int), np.column_stack([1 - scores, scores]), self.weights[tested]).value

    def auc_error(self, scores: Floats) -> float:
        """The standard error of that AUC if both kinds of row come from one source.

        For independent rows it is √((1/n₀ + 1/n₁) / 12). The AUC is ½ plus the difference of the mean ranks.
        """
        sizes = [effective_rows(self.weights[~self.fitted & (self.is_new == kind)]) for kind in (False, True)]
        independent = float(np.sqrt((1 / sizes[0] + 1 / sizes[1]) / 12))
        if self.entities is None:
            return independent
        tested = ~self.fitted
        samples = TwoSamples(self.is_new[tested], self.weights[tested], (self.entities[tested],))
        return max(independent, samples.error(pd.Series(scores).rank(pct=True).to_numpy()))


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
    if min(len(old), len(new)) < FEWEST_ROWS_TO_COMPARE or not inputs:
        return None
    rng = ctx.rng("drift halves")
    ranks = {weighed.name: pooled_ranks(weighed.column, old, new, rng) for weighed in inputs}
    sides = np.split(pooled_row_weights(ctx, old, new), [len(old)])
    times: list[Floats] = [np.zeros(len(old)), np.zeros(len(new))]
    if ctx.time and ctx.time.train is not None:
        times = [ctx.time.numbers(ctx.time.train.iloc[old]), ctx.time.numbers(ctx.time.values.iloc[new])]
    is_new = np.arange(len(old) + len(new)) >= len(old)
    entities = shared.pooled_entities(ctx, old, new)
    if entities is None:
        fitted = np.concatenate([_alternate_stretches(side, rng) for side in times])
    else:
        fitted = _alternate_entities(entities, is_new, rng)
    if len(np.unique(2 * is_new + fitted)) < 4:  # each half needs both kinds of row
        return None
    return PooledSample(
        ranks=ranks,
        is_new=is_new,
        positions=np.concatenate([old, new]),
        weights=np.concatenate([weights / weights.sum() for weights in sides]),
        fitted=fitted,
        entities=entities,
    )


def univariate_drift_auc(sample: PooledSample, names: Sequence[Hashable]) -> pd.Series:
    """The AUC of each column by itself, largest first."""
    return _ranked([sample.auc(_binned_scores(sample, name)) for name in names], names)


def _binned_scores(sample: PooledSample, name: Hashable) -> Floats:
    """Each testing row scores the share of new rows in its bin of this column."""
    n_bins = int(np.clip(np.count_nonzero(sample.is_new) // _ROWS_FOR_A_BIN, *_BINS))
    fitting_weights = sample.weights * sample.fitted
    prior = 1 / sample.fitted.sum()
    bins = binned(sample.ranks[name], n_bins)
    new_weight = np.bincount(bins, fitting_weights * sample.is_new)
    share_new = (new_weight + prior / 2) / (np.bincount(bins, fitting_weights) + prior)
    return share_new[bins[~sample.fitted]]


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
    errors = np.array([sample.auc_error(_binned_scores(sample, name)) for name in own_aucs.index])
    is_clear = own_aucs.to_numpy() > np.maximum(_LEAST_UNIVARIATE_AUC, 0.5 + critical_z * errors)
    clear_aucs = own_aucs[is_clear]
    scores = forest.predict(X[~fitted])
    candidates = [(sample.auc(scores), sample.auc_error(scores)), *zip(clear_aucs, errors[is_clear], strict=True)]
    limited = [(auc, max(_LEAST_AUC, 0.5 + CLEAR * error)) for auc, error in candidates]
    auc, limit = max(limited, key=lambda pair: (pair[0] > pair[1], pair[0]))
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


def pooled_ranks(column: Column, old: Ints, new: Ints, rng: np.random.Generator) -> Floats:
    """The ranks of its values in these training rows and then these rows under review, among both."""
    assert column.train is not None
    parts = [column.train.iloc[old], column.values.iloc[new]]
    if column.kind == "category":
        # Levels go by their count in both kinds of row together, so that the order gives nothing away.
        codes, _ = pd.factorize(np.concatenate([part.to_numpy(object) for part in parts]), use_na_sentinel=False)
        numbers = (np.bincount(codes) + rng.random(codes.max() + 1))[codes]
    else:
        numbers = np.concatenate([column.numbers(part) for part in parts])
    return pd.Series(numbers).rank(na_option="bottom", pct=True).to_numpy()


def _alternate_stretches(times: Floats, rng: np.random.Generator) -> Bools:
    """Half of the rows. Rows of one day are alike, so a classifier tested on a day it has met would just recall it."""
    places = np.lexsort([rng.random(len(times)), times]).argsort()
    stretches = places * min(STRETCHES, len(times)) // len(times)
    return stretches % 2 == 0


def _alternate_entities(entities: Ints, is_new: Bools, rng: np.random.Generator) -> Bools:
    """The rows of half of the entities of each kind, as a classifier would recall an entity that it has met."""
    share_new = np.bincount(entities, is_new) / np.bincount(entities)
    places = np.lexsort([rng.random(len(share_new)), share_new]).argsort()
    return places[entities] % 2 == 0


def _ranked(values: Sequence[float], names: Sequence[Hashable]) -> pd.Series:
    labels = pd.Index(names, object, tupleize_cols=False)
    return pd.Series(values, labels).round(12).sort_values(ascending=False, kind="stable")
