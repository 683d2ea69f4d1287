"""Metrics against scikit-learn, and their standard errors against simulation."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from scipy.special import softmax
from sklearn import metrics as oracle
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import SVC

import reportgen
from reportgen import InputError, metrics
from reportgen.files.starter import starter_config
from tests import test_metrics_in_use

REGRESSION = {
    "rmse": oracle.root_mean_squared_error,
    "mae": oracle.mean_absolute_error,
    "mse": oracle.mean_squared_error,
    "r2": oracle.r2_score,
}


def of_decisions(score):
    return lambda y, p, **kw: score(y, p.argmax(axis=1), **kw)


def brier(y, p, **kw):
    classes = [1] if p.shape[1] == 2 else range(p.shape[1])
    return sum(oracle.brier_score_loss(y == k, p[:, k], **kw) for k in classes)


DECISIONS = {
    "accuracy": oracle.accuracy_score,
    "error_rate": oracle.zero_one_loss,
    "balanced_accuracy": oracle.balanced_accuracy_score,
    "precision": oracle.precision_score,
    "recall": oracle.recall_score,
    "f1": oracle.f1_score,
}
ORACLES = {
    **REGRESSION,
    "brier": brier,
    "log_loss": oracle.log_loss,
    "auc": lambda y, p, **kw: oracle.roc_auc_score(y, p[:, 1] if p.shape[1] == 2 else p, multi_class="ovr", **kw),
    **{name: of_decisions(score) for name, score in DECISIONS.items()},
}
TASKS = ("regression", "binary", "multiclass")
# test_metrics_in_use.py holds these to their oracles, on counts and amounts that they are defined for.
ELSEWHERE = {name for _, name, _, _ in test_metrics_in_use.ORACLES}
each_metric = pytest.mark.parametrize(
    ("task", "name"), [(task, name) for task in TASKS for name in metrics.metrics_for(task) if name not in ELSEWHERE]
)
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
    assert found.value == pytest.approx(ORACLES[name](truth, predicted, sample_weight=weights), rel=1e-9)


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
    for metric in map(metrics.metrics_for("regression").get, [*REGRESSION, "wape", "pinball"]):
        assert metric.loss(truth, predicted).value < metric.loss(truth, -predicted).value


def test_a_misspelt_metric_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'rmse'"):
        metrics.choose("rsme", metrics.metrics_for("regression"))


@each_metric
def test_a_score_holds_the_value_in_an_interval_within_the_metrics_range(task, name):
    metric = metrics.metrics_for(task)[name]
    few, many = (draw(task, rows, np.random.default_rng(7), weighted=True) for rows in (25, 20_000))
    score = metric.score(*few)
    assert metric.bounds[0] <= score.low < score.value < score.high <= metric.bounds[1]
    assert score.value == pytest.approx(metric(*few).value)
    score = metric.score(*many)
    assert (score.low, score.high) == pytest.approx(metric(*many).interval(), abs=0.05 * (score.high - score.low))


def test_the_interval_of_an_unweighted_rate_is_jeffreys():
    truth, predicted, _ = draw("binary", 40, np.random.default_rng(8))
    right = (predicted.argmax(axis=1) == truth).sum()
    score = metrics.metrics_for("binary")["accuracy"].score(truth, predicted)
    assert (score.low, score.high) == pytest.approx(scipy.stats.beta(right + 0.5, 40 - right + 0.5).interval(0.95))


def fitted(task, model=None):
    """A model of which `strong` is the main driver, with weighted rows that it has not seen."""
    rng = np.random.default_rng(9)
    X = pd.DataFrame(rng.normal(size=(500, 3)), columns=["strong", "weak", "noise"])
    y = 2 * X["strong"] + 0.7 * X["weak"] + rng.normal(size=500)
    if task == "regression":
        y += 10  # as a deviance and a Lorenz curve need
    else:
        y = pd.Series(np.digitize(y, [0.5] if task == "binary" else [-1, 1]))
    if model is None:
        model = LinearRegression() if task == "regression" else LogisticRegression()
    return model.fit(X[:300], y[:300]), X[300:].assign(w=rng.uniform(0.2, 3, 200)), y[300:]


def assert_works_everywhere(task, name, score):
    model, X, y = fitted(task)
    predict = model.predict if task == "regression" else model.predict_proba
    expected = score(y.to_numpy(), predict(X.drop(columns="w")), sample_weight=X["w"])
    metric = metrics.metrics_for(task)[name]
    higher_is_better = metric.higher_is_better
    threshold = expected * (1.001 if higher_is_better else 0.999)
    if metric.ideal:
        threshold = (expected + metric.ideal(metric.settings)) / 2
    sections = ["performance", "importance"]
    config = {"thresholds": {name: threshold}, "plugins": {section: {"metric": name} for section in sections}}
    report = reportgen.explain(model, X, y, weights="w", plugins=sections, config=config, strict=True)
    record = report.to_dict()
    performance, importance = record["sections"]

    label = metrics.metrics_for(task)[name].full_label
    assert f"the model's {label} is" in performance["summary"]
    measured = {row["metric"]: row["value"] for row in performance["tables"]["metrics"]}
    assert (measured[name], record["provenance"]["metrics"][name]) == pytest.approx((expected, expected))
    (missed,) = (finding for finding in record["findings"] if finding["code"] == "threshold-missed")
    assert (missed["value"], missed["limit"]) == pytest.approx((expected, threshold))

    if not metric.ideal:  # shuffling a column hardly moves a total
        first = importance["tables"]["permutation"][0]
        assert first["feature"] == "strong" and first["low"] > 0
        assert ("lowers" if higher_is_better else "raises") in importance["summary"]

    assert reportgen.verify(report, model, X, y)
    differences = reportgen.verify(report, model, X, y.sort_values().to_numpy()).differences
    assert f"{name} is " in next(check.message for check in differences if check.subject == "metrics")


def of_second_class(score):
    return lambda y, p, **kw: score(y, p[:, 1], **kw)


IN_USE = {
    (task, name): of_second_class(score) if task == "binary" else score
    for task, name, settings, score in test_metrics_in_use.ORACLES
    if settings in ({}, {"power": 1}, {"quantile": 0.5})
}


@pytest.mark.parametrize(("task", "name"), [(task, name) for task in TASKS for name in metrics.metrics_for(task)])
def test_it_works_as_the_headline_in_importance_in_thresholds_and_in_verify(task, name):
    assert_works_everywhere(task, name, IN_USE.get((task, name)) or ORACLES[name])


def test_a_metric_added_to_the_registry_needs_no_other_edit(monkeypatch):
    def quartic(given):
        return metrics.mean((given.predicted - given.truth) ** 4, given.weights)

    added = metrics.Metric("quartic", "mean quartic error", quartic, ("regression",))
    monkeypatch.setattr(metrics, "_REGISTRY", (*metrics._REGISTRY, added))
    assert_works_everywhere(
        "regression", "quartic", lambda y, p, sample_weight: np.average((y - p) ** 4, weights=sample_weight)
    )
    assert "quartic" in starter_config()


@pytest.mark.filterwarnings("ignore:.*probability.*:FutureWarning")
def test_a_report_holds_one_accuracy_where_decisions_are_not_the_likeliest_class():
    model, X, y = fitted("binary", SVC(probability=True, class_weight={1: 6}, random_state=0))
    rows = X.drop(columns="w")
    own = oracle.accuracy_score(y, model.predict(rows))
    assert abs(own - oracle.accuracy_score(y, model.predict_proba(rows).argmax(axis=1))) > 0.02
    config = {"thresholds": {"accuracy": 0.5}}
    record = reportgen.explain(model, rows, y, plugins=["performance"], config=config, strict=True).to_dict()
    tables = record["sections"][0]["tables"]
    in_table = next(row["value"] for row in tables["metrics"] if row["metric"] == "accuracy")
    stated = [in_table, tables["thresholds"][0]["value"], record["provenance"]["metrics"]["accuracy"]]
    assert stated == pytest.approx([own] * 3)
