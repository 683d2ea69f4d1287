"""The performance section against scikit-learn's metrics and planted faults."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn import config_context
from sklearn import metrics as oracle
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import reportgen
from reportgen import Context, Figure, InputError, KeyFigure, Table
from reportgen.metrics import metrics_for
from reportgen_plugins.performance import Performance

pytestmark = pytest.mark.filterwarnings("error")
COLUMNS = ["a", "b", "c"]


def rows(n, seed=0, task="regression"):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 3)), columns=COLUMNS).assign(w=rng.uniform(0.2, 3, n))
    if task == "regression":
        return X, pd.Series(signal(X) + rng.normal(size=n), name="price")
    return X, pd.Series((rng.random(n) < expit(signal(X))).astype(int), name="bad")


def signal(X):
    return 2 * X["a"].to_numpy() - X["b"].to_numpy()


def classifier(margin):
    return lambda X: np.column_stack([expit(-margin(X)), expit(margin(X))])


@cache
def fitted(kind, task):
    X, y = rows(1000, 99, task)
    return kind().fit(X[COLUMNS], y), {"X_train": X, "y_train": y}


def section(model, X, y, plugin=None, **settings):
    return (plugin or Performance()).section(Context(model, X, y, **settings))


def table(found, name):
    data = next(block.data for block in found.blocks if isinstance(block, Table | Figure) and block.name == name)
    return data.set_index(data.columns[0])


def codes(found):
    return [finding.code for finding in found.findings]


def test_regression_numbers_are_weighted_and_the_rivals_learn_from_training_rows():
    (model, train), (X, y) = fitted(DecisionTreeRegressor, "regression"), rows(600)
    found = section(model, X, y, weights="w", **train)
    rmse, past = table(found, "metrics").loc["rmse"], train["X_train"]
    line = LinearRegression().fit(past[COLUMNS], train["y_train"], past["w"])
    expected = {
        "value": model.predict(X[COLUMNS]),
        "constant": np.full(600, np.average(train["y_train"], weights=past["w"])),
        "challenger": line.predict(X[COLUMNS]),
    }
    for column, predicted in expected.items():
        truth = oracle.root_mean_squared_error(y, predicted, sample_weight=X["w"])
        assert rmse[column] == pytest.approx(truth, rel=2e-3 if column == "challenger" else 1e-9)
    assert rmse["training"] == pytest.approx(0)
    assert [type(block) for block in found.front] == [KeyFigure] * 4
    assert found.front[1].value == f"{1 - rmse['value'] / rmse['constant']:.0%}"


def test_decisions_follow_the_models_own_threshold_and_positive_class():
    X, y = rows(800, task="binary")
    y = y.map({0: "good", 1: "bad"})
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.2, pos_label="bad").fit(X[COLUMNS], y)
    found = section(model, X, y, Performance(metric="f1"), weights="w")
    decided, values = model.predict(X[COLUMNS]), table(found, "metrics")["value"]
    for name in ("precision", "recall", "f1", "accuracy", "balanced_accuracy"):
        label = {} if "accuracy" in name else {"pos_label": "bad"}
        assert values[name] == pytest.approx(
            getattr(oracle, f"{name}_score")(y, decided, sample_weight=X["w"], **label)
        )
    cells = table(found, "confusion")
    assert cells["rows"].tolist() == oracle.confusion_matrix(y, decided).ravel().tolist()
    weighted = oracle.confusion_matrix(y, decided, sample_weight=X["w"], normalize="true")
    assert cells["share"].to_numpy() == pytest.approx(weighted.ravel())
    assert any("“bad” is a probability of 20.0%" in block.note for block in found.blocks)


def test_without_training_rows_the_challenger_never_sees_the_rows_it_is_scored_on():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(120, 400))).add_prefix("x"), rng.normal(size=120)
    found = section(lambda X: X["x0"], X, y)
    assert table(found, "metrics").loc["r2", "challenger"] < 0
    assert any("cross-fitted" in block.note for block in found.blocks)
    assert "overfitting" in found.gaps[0]


SHARES = [name for name, metric in metrics_for("binary").items() if metric.scale in ("rate", "index")]


BIASED_ON_FEW_ROWS = ("ks", "average_precision")


@pytest.mark.parametrize(
    ("task", "name"), [("regression", "rmse"), ("regression", "r2")] + [("binary", name) for name in SHARES]
)
def test_intervals_cover_on_small_samples(task, name):
    X, y = rows(20_000, 1, task)
    ctx = Context(signal if task == "regression" else classifier(signal), X, y, weights="w")
    metric, everyone = ctx.predicts.metrics[name], (ctx.truth, ctx.explainer.predict_all(X), ctx.weights)
    true = metric(*everyone).value
    samples = np.random.default_rng(0).integers(20_000, size=(600, 400 if name in BIASED_ON_FEW_ROWS else 80))
    scores = [metric.score(*(part[sample] for part in everyone)) for sample in samples]
    assert 0.91 <= np.mean([score.low <= true <= score.high for score in scores]) <= 0.985


def test_a_perfect_score_on_few_rows_is_not_shown_as_certain():
    X, _ = rows(30)
    accuracy = table(section(classifier(signal), X, (signal(X) > 0) * 1), "metrics").loc["accuracy"]
    assert accuracy["high"] == 1
    assert 0.85 < accuracy["low"] < 0.95


@pytest.mark.parametrize("task", ["regression", "binary"])
def test_the_true_model_gets_no_finding_and_an_unrelated_one_is_critical(task):
    wrap = classifier if task == "binary" else lambda function: function
    for seed in range(8):
        X, y = rows(300, seed, task)
        assert codes(section(wrap(signal), X, y)) == []
        assert codes(section(wrap(lambda X: 0.3 * X["c"].to_numpy()), X, y)) == ["no-better-than-baseline"]


def test_a_constant_model_gains_nothing_from_the_constant_being_cross_fitted():
    for seed in range(10):
        X, y = rows(40, seed)
        assert codes(section(DummyRegressor().fit(X, y), X, y)) == ["no-better-than-baseline"]


def test_a_model_that_ranks_well_with_skewed_probabilities_is_miscalibrated_but_not_useless():
    X, y = rows(1500, task="binary")
    found = section(classifier(lambda X: signal(X) + 4), X, y)
    assert codes(found) == ["miscalibrated"]
    assert "ranks rows better" in found.summary
    bands = table(found, "calibration").reset_index()
    gap = np.average(bands["predicted"] - bands["actual"], weights=bands["rows"])
    assert gap == pytest.approx(expit(signal(X) + 4).mean() - y.mean())


def test_a_model_without_probabilities_is_not_judged_on_them():
    model, train = fitted(RidgeClassifier, "binary")
    found = section(model, *rows(1500, task="binary"), **train)
    assert codes(found) == []
    assert "brier" not in table(found, "metrics").index


@pytest.mark.parametrize(("kind", "task"), [(DecisionTreeRegressor, "regression"), (DecisionTreeClassifier, "binary")])
def test_an_unpruned_tree_is_overfit_and_gets_that_one_finding(kind, task):
    model, train = fitted(kind, task)
    assert codes(section(model, *rows(1500, task=task), **train)) == ["overfit"]


def test_a_forests_training_score_alone_is_no_fault():
    (past, before), (X, y) = rows(800, 1), rows(800, 2)
    before, y = before + 3 * past["c"].abs(), y + 3 * X["c"].abs()
    model = RandomForestRegressor(20, random_state=0).fit(past[COLUMNS], before)
    found = section(model, X, y, X_train=past, y_train=before)
    rmse = table(found, "metrics").loc["rmse"]
    assert rmse["training"] < rmse["value"] / 2
    assert codes(found) == []


def test_doing_better_on_held_out_rows_is_no_fault():
    (model, train), (X, _) = fitted(LinearRegression, "regression"), rows(300)
    assert codes(section(model, X, signal(X), **train)) == []


def test_thresholds_pass_and_fail_on_the_right_side():
    found = section(signal, *rows(500), config={"thresholds": {"rmse": 0.5, "mae": 2, "r2": 0.99, "mse": 3}})
    assert table(found, "thresholds")["result"].tolist() == ["fail", "pass", "fail", "pass"]
    assert [(finding.code, finding.level) for finding in found.findings] == [("threshold-missed", "critical")]


def test_a_narrow_miss_shows_two_different_numbers():
    X, _ = rows(50)
    found = section(signal, X, signal(X) + 1.0001, config={"thresholds": {"mae": 1}})
    assert "1.0001 against 1." in found.findings[0].message


def test_a_threshold_that_cannot_be_measured_is_not_passed():
    found = section(classifier(signal), rows(50)[0], np.ones(50, int), config={"thresholds": {"auc": 0.7}})
    assert table(found, "thresholds")["result"].tolist() == ["not measurable"]
    assert "AUC" in found.gaps[-1]


@pytest.mark.parametrize(
    ("thresholds", "message"),
    [
        ({"acuracy": 0.8}, "Did you mean 'accuracy'"),
        ({"rmse": 1}, "Choose from 'auc'"),
        ({"recall": 80}, "0.8 for 80%"),
    ],
)
def test_unusable_thresholds_are_refused_even_without_outcomes(thresholds, message):
    with pytest.raises(InputError, match=message):
        section(classifier(signal), rows(50)[0], None, config={"thresholds": thresholds})


def test_periods_follow_the_calendar_and_show_a_bad_month():
    X, y = rows(600)
    X["when"] = pd.date_range("2024-01-01", "2024-06-30", 600, tz="Europe/Oslo")
    y += 5 * (X["when"].dt.month == 4)
    periods = table(section(signal, X, y, time="when"), "periods")
    assert periods["value"].idxmax() == "Apr 2024"
    expected = np.square(y - signal(X)).groupby(X["when"].dt.month).mean() ** 0.5
    assert periods["value"].to_numpy() == pytest.approx(expected.to_numpy())


def test_many_classes_are_all_covered_in_few_rows_and_rare_ones_are_pooled():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(0, 3, (1500, 26))).add_prefix("x").assign(x25=-99.0)
    y = (X.to_numpy() + rng.gumbel(size=X.shape)).argmax(axis=1)
    y[:2] = 25
    found = section(lambda X: softmax(X.to_numpy(), axis=1), X, y)
    recall = oracle.recall_score(y, X.to_numpy().argmax(axis=1), average=None)
    assert table(found, "classes")["recall"].to_dict() == pytest.approx({str(k): recall[k] for k in range(25)})
    assert "25" not in table(found, "confusion").index
    assert sum(min(block.most, len(block.data)) for block in found.blocks if isinstance(block, Table)) <= 10


@pytest.mark.parametrize("n", [1, 2, 20, 200])
@pytest.mark.parametrize("task", ["regression", "binary"])
def test_odd_columns_and_few_rows_give_a_whole_report(n, task):
    X, y = rows(n, task=task)
    every = np.arange(n)
    X = X.assign(
        empty=np.nan,
        endless=np.where(every % 3, np.inf, 1e300 * (every % 2)),
        flag=pd.array([None if row % 4 == 0 else bool(row % 2) for row in every], "boolean"),
        when=pd.Series(pd.date_range("2020-01-01", periods=n, tz="UTC")).where(every % 5 > 0),
        sparse=pd.arrays.SparseArray(every % 7 == 0, dtype=float),
        lapse=pd.to_timedelta(every, "D"),
        mixed=[row if row % 2 else "text" for row in every],
        email=[f"person{row}@example.org" for row in every],
    )
    X[7] = 1
    model = signal if task == "regression" else classifier(signal)
    settings = {"X_train": X, "y_train": y} if n % 20 else {}
    plugins = ["performance", "segments"]
    report = reportgen.explain(model, X, y, time="when", groups=["flag", 7], plugins=plugins, strict=True, **settings)
    assert report.to_dict()["sections"][0]["status"] == "ok"
    assert "example.org" not in json.dumps(report.to_dict())
    assert "nan" not in report.to_dict()["sections"][0]["summary"]


def test_one_of_several_classes_being_overstated_is_miscalibration():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(0, 1.5, (3000, 4))).add_prefix("x")
    y = (X.to_numpy() + rng.gumbel(size=X.shape)).argmax(axis=1)
    found = section(lambda X: 0.8 * softmax(X.to_numpy(), axis=1) + [0, 0, 0.2, 0], X, y)
    assert codes(found) == ["miscalibrated"]
    assert "the target is 2" in found.findings[0].message


def test_findings_carry_what_was_measured_and_its_limit():
    def only(found):
        (finding,) = found.findings
        return finding.value, finding.limit

    X, y = rows(1500)
    unrelated = section(lambda X: X["c"].to_numpy(), X, y)
    assert only(unrelated) == pytest.approx(tuple(table(unrelated, "metrics").loc["rmse", ["value", "constant"]]))
    missed = section(signal, X, y, config={"thresholds": {"mse": 3, "mae": 0.5, "r2": 0.99}})
    assert only(missed) == pytest.approx((oracle.mean_absolute_error(y, signal(X)), 0.5))
    model, train = fitted(DecisionTreeRegressor, "regression")
    loose = section(model, X, y, **train)
    rmse = table(loose, "metrics").loc["rmse"]
    assert only(loose) == pytest.approx((1 - (rmse["challenger"] / rmse["value"]) ** 2, 0.25))
    X, y = rows(1500, task="binary")
    skewed = section(classifier(lambda X: signal(X) + 4), X, y)
    assert only(skewed) == pytest.approx((expit(signal(X) + 4).mean() - y.mean(), 0.05))


def test_the_tables_on_the_page_hold_numbers_and_print_each_by_its_metric():
    X, y = rows(400, task="binary")
    config = {"thresholds": {"recall": 0.5}}
    report = reportgen.explain(classifier(signal), X, y, plugins=["performance"], config=config, strict=True)
    tables, page = report.to_dict()["sections"][0]["tables"], report.to_html()
    recall = next(row for row in tables["results"] if row["metric"] == "recall")
    assert tables["verdicts"][0]["value"] == recall["value"] == pytest.approx(oracle.recall_score(y, signal(X) > 0))
    assert f"{recall['low']:.1%} to {recall['high']:.1%}" in page
    assert "at least 50%" in page
    counts = oracle.confusion_matrix(y, signal(X) > 0)
    assert [[row["decided 0"], row["decided 1"]] for row in tables["matrix"]] == counts.tolist()
    assert f"{counts[1, 1]} ({recall['value']:.0%})" in page


def test_a_cross_fitted_constant_ranks_nothing():
    found = section(classifier(signal), *rows(103, task="binary"))
    assert table(found, "metrics").loc["auc", "constant"] == pytest.approx(0.5)


@pytest.mark.parametrize("with_training_rows", [False, True])
def test_the_challenger_reads_levels_and_gaps_and_is_not_steered_by_stray_values(with_training_rows):
    rng = np.random.default_rng(0)
    X, y = rows(2000)
    X["shop"] = rng.choice(np.array(["north", "south", None]), len(X))
    X.loc[::4, "c"] = np.nan
    y += 3 * X["shop"].isna() - 3 * (X["shop"] == "north") + 3 * X["c"].isna()
    X.loc[[1, 1001], "a"] = 1e12
    X.loc[1500, "shop"] = "unseen"
    train = {"X_train": X[:1000], "y_train": y[:1000]} if with_training_rows else {}
    with config_context(transform_output="pandas"):
        found = section(lambda X: X["b"].to_numpy(), X[1000:], y[1000:], **train)
    assert table(found, "metrics").loc["rmse", "challenger"] == pytest.approx(1, abs=0.12)


def test_the_challenger_copes_with_text_alone_and_with_classes_rarer_than_the_folds():
    X = pd.DataFrame({"word": ["p"] * 30 + ["q"] * 30 + ["r"] * 2})
    y = X["word"].map({"p": 0, "q": 1, "r": 2})
    found = section(lambda X: np.tile([0.5, 0.4, 0.1], (len(X), 1)), X, y)
    assert table(found, "metrics").loc["accuracy", "challenger"] >= 60 / 62
