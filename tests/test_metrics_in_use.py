"""The metrics of scorecards, counts and quantiles against other libraries', and their errors against resampling."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn import metrics as sk

from reportgen.metrics import Design, mean, metrics_for


def events(rng, rows=600):
    score = rng.normal(size=rows).round(1)
    stated = expit(score - 1)
    return (rng.random(rows) < stated).astype(int), np.c_[1 - stated, stated]


def amounts(rng, rows=600):
    expected = np.exp(rng.normal(0, 0.7, rows)).round(1) + 0.1
    return rng.gamma(2, expected / 2), expected


def lorenz_gini(y, predicted, sample_weight):
    ranks = np.unique(predicted, return_inverse=True)[1]
    rows, total = (np.append(0, np.bincount(ranks, w).cumsum() / w.sum()) for w in (sample_weight, sample_weight * y))
    return 1 - 2 * sk.auc(rows, total)


def widest_gap(y, stated, sample_weight):
    false, true, _ = sk.roc_curve(y, stated, sample_weight=sample_weight)
    return np.abs(true - false).max()


ORACLES = [
    ("binary", "gini", {}, lambda y, p, **w: 2 * sk.roc_auc_score(y, p, **w) - 1),
    ("binary", "ks", {}, widest_gap),
    ("binary", "average_precision", {}, sk.average_precision_score),
    ("binary", "actual_over_expected", {}, lambda y, p, sample_weight: y @ sample_weight / (p @ sample_weight)),
    ("regression", "actual_over_expected", {}, lambda y, p, sample_weight: y @ sample_weight / (p @ sample_weight)),
    ("regression", "pinball", {"quantile": 0.5}, sk.mean_pinball_loss),
    ("regression", "gini", {}, lorenz_gini),
    ("regression", "deviance", {"power": 1}, sk.mean_poisson_deviance),
    ("regression", "deviance", {"power": 2}, sk.mean_gamma_deviance),
    ("regression", "deviance", {"power": 1.5}, lambda y, p, **w: sk.mean_tweedie_deviance(y, p, power=1.5, **w)),
    ("regression", "pinball", {"quantile": 0.9}, lambda y, p, **w: sk.mean_pinball_loss(y, p, alpha=0.9, **w)),
    ("regression", "coverage", {}, lambda y, p, sample_weight: np.average(y <= p, weights=sample_weight)),
    (
        "regression",
        "wape",
        {},
        lambda y, p, **w: sk.mean_absolute_error(y, p, **w) / sk.mean_absolute_error(y, 0 * y, **w),
    ),
]


@pytest.mark.parametrize(("task", "name", "settings", "oracle"), ORACLES)
def test_value_and_influence(rng, task, name, settings, oracle):
    truth, predicted = (events if task == "binary" else amounts)(rng)
    weights = rng.uniform(0.5, 2, len(truth))
    metric = metrics_for(task, **settings)[name]
    found = metric(truth, predicted, weights)
    assert found.value == pytest.approx(
        oracle(truth, predicted[:, 1] if task == "binary" else predicted, sample_weight=weights)
    )
    for row in range(8):
        nudged = weights * (1 + 1e-6 * (np.arange(len(truth)) == row))
        assert (metric(truth, predicted, nudged).value - found.value) / 1e-6 == pytest.approx(
            found.influence[row], abs=1e-7
        )
    score = metric.score(truth, predicted, weights)
    assert metric.bounds[0] <= score.low < score.value < score.high <= metric.bounds[1]


def test_ks_is_scipys(rng):
    truth, predicted = events(rng)
    expected = stats.ks_2samp(predicted[truth == 1, 1], predicted[truth == 0, 1]).statistic
    assert metrics_for("binary")["ks"](truth, predicted).value == pytest.approx(expected)


def test_a_ratio_is_judged_by_its_distance_from_one():
    metric = metrics_for("regression")["actual_over_expected"]
    assert [metric.margin(value, 1.1) > 0 for value in (0.85, 0.95, 1.05, 1.15)] == [False, True, True, False]
    assert [metric.loss(np.ones(3), np.full(3, 1 / ratio)).value for ratio in (0.8, 1.2)] == pytest.approx([0.2, 0.2])


@pytest.mark.parametrize("entities", [20, 100])
def test_clustered_intervals_cover_at_their_level(rng, entities):
    codes = np.repeat(np.arange(entities), 15)
    design = Design(np.ones(len(codes)), codes)
    rmse, accuracy = metrics_for("regression")["rmse"], metrics_for("binary")["accuracy"]
    covered = []
    for _ in range(1000):
        errors = (rng.normal(size=entities)[codes] + rng.normal(size=len(codes))) / 2**0.5
        low, high = mean(errors, design).interval()
        as_if_independent = mean(errors).interval()
        size = rmse.score(errors, 0 * errors, design)
        right = accuracy.score((errors > stats.norm.ppf(0.7)).astype(int), np.tile([1.0, 0.0], (len(codes), 1)), design)
        truths = [low < 0 < high, size.low < 1 < size.high, right.low < 0.7 < right.high]
        covered.append([*truths, as_if_independent[0] < 0 < as_if_independent[1]])
    *clustered, unclustered = np.mean(covered, axis=0)
    assert clustered == pytest.approx([0.95] * 3, abs=0.03)
    assert unclustered < 0.6


@pytest.mark.parametrize("separation", [1, 100])
def test_the_interval_of_gini_is_that_of_the_auc(rng, separation):
    y = np.arange(200) % 5 == 0
    stated = expit((rng.normal(size=200) + separation * y) / separation)
    auc, gini = (
        metrics_for("binary")[name].score(y * 1, np.column_stack([1 - stated, stated])) for name in ("auc", "gini")
    )
    assert (gini.low, gini.high) == pytest.approx((2 * auc.low - 1, 2 * auc.high - 1))
    assert gini.low < gini.value
