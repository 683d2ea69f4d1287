"""Metrics against scikit-learn, and their standard errors against simulation."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics as oracle

from reportgen import InputError, metrics

REGRESSION = {
    "rmse": oracle.root_mean_squared_error,
    "mae": oracle.mean_absolute_error,
    "mse": oracle.mean_squared_error,
    "r2": oracle.r2_score,
}
CLASSES = {
    "brier": oracle.brier_score_loss,
    "log_loss": oracle.log_loss,
    "auc": lambda y, p, **kw: oracle.roc_auc_score(y, p[:, 1] if p.shape[1] == 2 else p, multi_class="ovr", **kw),
    "accuracy": lambda y, p, **kw: oracle.accuracy_score(y, p.argmax(axis=1), **kw),
}
ORACLES = {"regression": REGRESSION, "binary": CLASSES, "multiclass": CLASSES}
each_metric = pytest.mark.parametrize(("task", "name"), [(task, name) for task in ORACLES for name in ORACLES[task]])
with_and_without_weights = pytest.mark.parametrize("weighted", [False, True])


def draw(task, rows, rng, weighted=False):
    """Heavier rows are harder, so a metric that ignored the weights would be wrong."""
    weights = rng.uniform(0.2, 3, rows)
    if task == "regression":
        predicted = rng.normal(0, 2, rows)
        truth = predicted + rng.normal(0, weights**0.5)
    else:
        scores = rng.normal(0, 1.5, (rows, 2 if task == "binary" else 4)).round(1) / weights[:, None].round().clip(1)
        predicted, truth = softmax(scores, axis=1).round(13), (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    return truth, predicted, weights if weighted else None


@each_metric
@with_and_without_weights
def test_values_equal_scikit_learns(task, name, weighted):
    truth, predicted, weights = draw(task, 500, np.random.default_rng(0), weighted)
    found = metrics.metrics_for(task)[name](truth, predicted, weights)
    assert found.value == pytest.approx(ORACLES[task][name](truth, predicted, sample_weight=weights), rel=1e-9)


@each_metric
def test_influence_is_the_change_when_a_row_weighs_a_little_more(task, name):
    truth, predicted, weights = draw(task, 60, np.random.default_rng(1), weighted=True)
    metric, step = metrics.metrics_for(task)[name], 1e-6
    found = metric(truth, predicted, weights)
    nudged = [metric(truth, predicted, weights * (1 + step * row)).value for row in np.eye(60)]
    assert found.influence == pytest.approx((np.array(nudged) - found.value) / step, abs=1e-6)


@each_metric
@with_and_without_weights
def test_intervals_cover_the_true_value(task, name, weighted):
    rng, metric = np.random.default_rng(2), metrics.metrics_for(task)[name]
    population = draw(task, 50_000, rng, weighted)
    true = metric(*population).value
    covered = []
    for rows in rng.integers(50_000, size=(500, 400)):
        low, high = metric(*(None if part is None else part[rows] for part in population)).interval()
        covered.append(low <= true <= high)
    assert 0.915 <= np.mean(covered) <= 0.98


def test_a_difference_on_the_same_rows_has_the_paired_error():
    rng, rmse = np.random.default_rng(3), metrics.metrics_for("regression")["rmse"]
    differences = []
    for truth, extra in rng.normal(size=(600, 2, 300)):
        differences.append(rmse(truth, 0.2 * extra) - rmse(truth, np.zeros(300)))
    spread = np.std([one.value for one in differences])
    assert np.mean([one.error for one in differences]) == pytest.approx(spread, rel=0.1)


@pytest.mark.parametrize("positive", [0, 1])
def test_accuracy_follows_the_threshold(positive):
    truth, predicted, _ = draw("binary", 300, np.random.default_rng(4))
    expected = np.mean((predicted[:, positive] >= 0.2) == (truth == positive))
    assert metrics.metrics_for("binary", positive, 0.2)["accuracy"](truth, predicted).value == pytest.approx(expected)


def test_auc_averages_over_the_classes_present():
    truth, predicted, _ = draw("multiclass", 300, np.random.default_rng(5))
    truth, predicted = truth[truth != 2], predicted[truth != 2]
    expected = np.mean([oracle.roc_auc_score(truth == k, predicted[:, k]) for k in (0, 1, 3)])
    assert metrics.metrics_for("multiclass")["auc"](truth, predicted).value == pytest.approx(expected)


def test_one_outcome_gives_no_auc_and_no_r2():
    assert np.isnan(metrics.metrics_for("binary")["auc"](np.ones(5, int), np.full((5, 2), 0.5)).value)
    assert np.isnan(metrics.metrics_for("regression")["r2"](np.ones(5), np.arange(5.0)).value)


def test_a_loss_is_lower_for_the_better_model():
    truth, predicted, _ = draw("regression", 100, np.random.default_rng(6))
    for metric in metrics.metrics_for("regression").values():
        assert metric.loss(truth, predicted).value < metric.loss(truth, -predicted).value


def test_a_misspelt_metric_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'rmse'"):
        metrics.choose("rsme", metrics.metrics_for("regression"))
