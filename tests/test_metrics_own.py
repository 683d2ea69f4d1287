"""Metrics from plain functions: their intervals, and their way through each kind of report."""

import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsRegressor

import reportgen
from reportgen import Explainer, InputError, Plugin, hookimpl, metrics
from reportgen.metrics import Design, Metric

MAE, AUC = metrics.metrics_for("regression")["mae"], metrics.metrics_for("binary")["auc"]


def made(function, **changes):
    usual = {"name": "own", "label": "own", "higher_is_better": False, "tasks": ["regression", "binary", "multiclass"]}
    return Metric.from_function(function, **usual | changes)


def absolute_error(truth, predicted, weights):
    return np.average(np.abs(truth - predicted), weights=weights)


def total_error(truth, predicted, weights):
    return np.abs(truth - predicted) @ weights


def amounts(rows, seed=0, entities=None):
    """Errors are normal with a variance of 2, of which half is the entity's."""
    rng = np.random.default_rng(seed)
    codes = np.arange(rows) if entities is None else rng.integers(entities, size=rows)
    errors = rng.normal(size=rows)[codes] + rng.normal(size=rows)
    return errors, np.zeros(rows), Design(rng.uniform(0.2, 3, rows), None if entities is None else codes)


class TestIntervals:
    @pytest.mark.parametrize(("rows", "entities"), [(300, None), (600, 40), (30_000, None), (30_000, 300)])
    def test_agree_with_the_built_in_twin(self, rows, entities):
        truth, predicted, design = amounts(rows, entities=entities)
        own, twin = (metric(truth, predicted, design) for metric in (made(absolute_error), MAE))
        assert own.value == pytest.approx(twin.value)
        assert own.error == pytest.approx(twin.error, rel=0.12)

    def test_are_paired(self):
        truth, predicted, design = amounts(500)
        own, twin = (
            one(truth, predicted, design) - one(truth, 0.02 * truth, design) for one in (made(absolute_error), MAE)
        )
        assert own.error == pytest.approx(twin.error, rel=0.12)
        with pytest.raises(TypeError, match="paired only with another"):
            own - twin

    @pytest.mark.parametrize("rows", [200, pytest.param(12_000, marks=pytest.mark.long)])
    def test_of_a_total_agree_with_scipy(self, rows):
        truth, predicted, design = amounts(rows)
        parts = np.abs(truth) * design.weights
        theirs = stats.bootstrap([parts], np.sum, n_resamples=600, method="percentile", random_state=0)
        own = made(total_error, total=True).score(truth, predicted, design)
        assert (own.low, own.high) == pytest.approx(theirs.confidence_interval, abs=0.4 * theirs.standard_error)

    def test_large_data_costs_a_few_passes(self):
        seen = []
        metric = made(lambda truth, predicted, weights: seen.append(len(truth)) or 1.0)
        metric(*amounts(200_000))
        assert sum(seen) <= 12 * 200_000

    def test_stay_within_what_the_function_gives(self):
        truth = np.append(np.ones(2), np.zeros(98))
        assert made(absolute_error).score(truth, np.zeros(100)).low == pytest.approx(0, abs=0.002)

    def test_an_estimate_is_taken_as_it_is(self):
        truth, predicted, design = amounts(200, entities=20)
        design = design * (truth > -1)
        own = made(lambda truth, predicted, weights: metrics.mean(np.abs(truth - predicted), weights))
        assert own(truth, predicted, design).error == pytest.approx(MAE(truth, predicted, design).error)

    def test_an_estimate_may_be_set_against_no_value(self):
        own = made(lambda truth, predicted, weights: metrics.mean(truth / predicted, weights))
        truth = np.arange(1.0, 21)
        assert np.isnan((own(truth, truth) - own(truth, 0 * truth)).value)

    def test_there_is_none_if_many_resamples_have_no_value(self):
        def per_event(truth, predicted, weights):
            return float(predicted @ weights) / float(truth @ weights)

        score = made(per_event).score(np.append(1.0, np.zeros(49)), np.full(50, 0.02))
        assert score.value == pytest.approx(1)
        assert np.isnan(score.low)

    @pytest.mark.long
    def test_of_auc_agree_with_delong(self):
        rng = np.random.default_rng(0)
        chance, weights = rng.random(500), rng.uniform(0.2, 3, 500)
        given = (rng.random(500) < chance) * 1, np.column_stack([1 - chance, chance]), weights
        own = made(lambda truth, predicted, weights: roc_auc_score(truth, predicted, sample_weight=weights))
        assert vars(own.score(*given)) == pytest.approx(vars(AUC.score(*given)), abs=0.006)

    @pytest.mark.long
    @pytest.mark.parametrize("entities", [None, 40])
    def test_cover_the_truth(self, entities):
        scores = [made(absolute_error).score(*amounts(300, seed, entities)) for seed in range(300)]
        assert 0.91 <= np.mean([score.low <= 2 / np.pi**0.5 <= score.high for score in scores]) <= 0.98


class TestExplainer:
    @pytest.mark.parametrize(
        ("model", "route"),
        [
            (RandomForestRegressor(5, max_depth=4, random_state=0), "trees"),
            (LinearRegression(), "additive"),
            (KNeighborsRegressor(), "predict"),
        ],
    )
    def test_importance_agrees_with_the_twin(self, model, route):
        rng = np.random.default_rng(0)
        X = pd.DataFrame(rng.normal(size=(300, 2)), columns=["a", "b"])
        y = 2 * X["a"] + X["b"] + rng.normal(size=300)
        explainer = pickle.loads(pickle.dumps(Explainer(model.fit(X, y), X, metrics=[made(absolute_error)])))
        own, twin = (explainer.permutation_importance(X, y, metric=name) for name in ("own", "mae"))
        assert explainer.route == route
        np.testing.assert_allclose(own["importance"], twin["importance"])
        np.testing.assert_allclose(own["error"], twin["error"], rtol=0.2)


class Profit(Plugin):
    gain: float = 100.0
    loss: float = 400.0
    total: bool = False

    @hookimpl
    def metrics(self):
        def profit(bad, declined, weights):
            earned = (1 - declined) * np.where(bad, -self.loss, self.gain)
            return earned @ weights if self.total else np.average(earned, weights=weights)

        changes = {"takes": "decisions", "total": self.total, "unit": "EUR", "tasks": ["binary"]}
        return [made(profit, name="profit", label="profit", higher_is_better=True, **changes)]


def adding(*added):
    class Adding(Plugin):
        @hookimpl
        def metrics(self):
            return list(added)

    return Adding()


def loans(rows=600, seed=1, strength=2.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["debt", "age"])
    is_bad = rng.logistic(size=rows) < strength * X["debt"] + 0.3 * X["age"] - 2
    return X, pd.Series(np.where(is_bad, "bad", "good"), name="status")


@cache
def lender(*columns):
    X, y = loans(seed=0)
    return LogisticRegression().fit(X[list(columns or X)], y)


def earned(model, X, y, threshold=0.2, gain=100, loss=400):
    approved = model.predict_proba(X[model.feature_names_in_])[:, 0] < threshold
    return approved * np.where(y == "bad", -loss, gain)


def review(plugin, *sections, threshold=0.2, rows=None, config=None, **more):
    settings = {"plugins": {name: {"metric": "profit"} for name in sections}} | (config or {})
    arguments = {"adverse": "bad", "threshold": threshold, "config": settings, "strict": True} | more
    return reportgen.explain(lender(), *(rows or loans()), plugins=[plugin, *sections], **arguments)


def summary(report):
    return report.to_dict()["sections"][-1]["summary"]


def findings(report):
    return {finding["code"]: finding for finding in report.to_dict()["findings"]}


def recorded(report):
    return report.to_dict()["provenance"]["metrics"]


@pytest.mark.long
class TestWhatIsHanded:
    @pytest.mark.parametrize("output", [None, "good"])
    def test_the_adverse_class_is_one(self, output):
        X, y = loans()
        weights = 1.0 + np.arange(len(X)) % 3
        report = review(Profit(total=True), rows=(X.assign(w=weights), y), weights="w", output=output)
        assert recorded(report)["profit"] == pytest.approx(earned(lender(), X, y) @ weights)
        assert recorded(report)["profit_per_row"] == pytest.approx(np.average(earned(lender(), X, y), weights=weights))

    def test_probabilities(self):
        X, y = loans()
        expected = np.abs((y == "bad") - lender().predict_proba(X)[:, 0]).mean()
        assert recorded(review(adding(made(absolute_error))))["own"] == pytest.approx(expected)

    def test_many_classes_go_by_position(self):
        X, _ = loans()
        y = pd.cut(X["debt"] + X["age"] ** 2, 3, labels=False).map({0: "c", 1: "a", 2: "b"})
        of_truth = made(
            lambda truth, chances, weights: np.average(chances[np.arange(len(truth)), truth], weights=weights)
        )
        model = LogisticRegression().fit(X, y)
        expected = (model.predict_proba(X) * pd.get_dummies(y).to_numpy()).sum(axis=1).mean()
        assert recorded(reportgen.explain(model, X, y, plugins=[adding(of_truth)]))["own"] == pytest.approx(expected)

    def test_amounts_are_selected_by_each_models_own_cut_off(self):
        X, _ = loans()
        y = 10 + 3 * X["debt"] + X["age"]
        model = LinearRegression().fit(X, y)
        taken = made(lambda truth, selected, weights: (truth * selected) @ weights, takes="decisions", total=True)
        report = reportgen.compare(
            {"a": model, "b": model},
            X,
            y,
            adverse="low",
            threshold={"a": 8, "b": 9},
            plugins=[adding(taken), "difference"],
        )
        row = report.table("difference", "metrics").set_index("metric").loc["own"]
        assert row["difference"] == pytest.approx(y[y.between(8, 9)].sum())

    def test_a_function_cannot_change_the_rows(self):
        def careless(truth, predicted, weights):
            predicted -= truth
            return np.average(np.abs(predicted), weights=weights)

        assert recorded(review(adding(made(careless)))) == recorded(review(adding(made(absolute_error))))


class TestFaults:
    @pytest.mark.parametrize(
        ("metric", "message"),
        [
            (made(absolute_error, name="auc"), "In the plugin 'adding': The metric 'auc' has the name of a built-in"),
            (made(absolute_error, name="profit"), "'profit' and 'adding' both add a metric 'profit'"),
            (made(lambda *given: 1 / 0), "'own' raised ZeroDivisionError"),
            (made(lambda *given: {}["x"]), "'own' raised KeyError"),
            (made(lambda *given: "1"), "type str. It must return one number"),
            (made(lambda truth, *rest: truth), "type ndarray"),
            (made(lambda truth, predicted, _: np.abs(truth - predicted).mean()), "ignores its weights"),
            (made(lambda *given: np.random.default_rng().random()), "another value each time"),
            (made(total_error), "Say total=True"),
            (made(absolute_error, total=True), "Leave out total=True"),
        ],
    )
    def test_are_refused(self, metric, message):
        with pytest.raises(InputError, match=message):
            reportgen.explain(lender(), *loans(), adverse="bad", plugins=[Profit(), adding(metric)])

    @pytest.mark.parametrize(
        "changes", [{"name": "My own"}, {"tasks": ["ranking"]}, {"takes": "labels"}, {"label": " "}]
    )
    def test_of_the_constructor(self, changes):
        with pytest.raises(InputError):
            made(absolute_error, **changes)

    def test_a_faulty_hook_fails_its_plugin(self):
        report = reportgen.explain(lender(), *loans(), plugins=[adding(absolute_error)])
        assert report.to_dict()["sections"][0]["status"] == "failed"

    @pytest.mark.long
    def test_no_value_is_no_pass(self):
        plugin = adding(made(lambda *given: np.nan, name="profit", label="profit"))
        report = review(plugin, "importance", "performance", config={"thresholds": {"profit": 1}})
        assert list(report.table("performance", "thresholds")["result"]) == ["not measurable"]
        assert "These rows give no profit, so the headline is" in report.to_html()

    @pytest.mark.long
    def test_check_plugin(self):
        from reportgen.testing import check_plugin

        check_plugin(Profit(total=True), formats=[])
        with pytest.raises(AssertionError, match="'own' gives no number"):
            check_plugin(adding(made(lambda *given: np.nan)), formats=[])


def test_the_model_is_the_object_that_was_given():
    X, y = loans(50)
    assert reportgen.Context(lender(), X, y).model is lender()
    assert reportgen.Context(None, X, config={"use": {"predictions": "debt"}}).model is None


@pytest.mark.long
def test_the_page_runs():
    names = {}
    exec(
        re.findall(
            r"```python\n(.*?)```", (Path(__file__).parents[1] / "docs/metrics.md").read_text("utf-8"), re.DOTALL
        )[0],
        names,
    )
    assert "the model's profit per applicant is" in summary(names["report"])


class TestReports:
    def test_do_not_share_a_metric(self):
        with ThreadPoolExecutor(2) as pool:
            reports = list(pool.map(review, [Profit(gain=1), Profit(gain=500)]))
        for report, gain in zip(reports, (1, 500), strict=True):
            assert recorded(report)["profit"] == pytest.approx(earned(lender(), *loans(), gain=gain).mean())
            assert report.to_dict()["sections"] == []
            assert report.to_dict()["provenance"]["silent_plugins"][0]["options"]["gain"] == gain
        assert "profit" not in recorded(reportgen.explain(lender(), *loans(), plugins=[]))

    @pytest.mark.long
    def test_verify(self):
        report = review(Profit())
        assert all(
            check.status == "same" for check in reportgen.verify(report, lender(), *loans(), plugins=[Profit()]).checks
        )
        assert (
            "profit is"
            in reportgen.verify(report, lender(), *loans(), plugins=[Profit(gain=99)]).differences[0].message
        )
        without = reportgen.verify(report, lender(), *loans())
        assert without
        assert [one.subject for one in without.checks if one.status == "unchecked"] == ["plugin metrics", "results"]

    @pytest.mark.long
    @pytest.mark.parametrize(
        ("plugin", "threshold", "said", "level"),
        [
            (Profit(), 0.2, "so the model is clearly better", None),
            (Profit(loss=0), 0.3, "so the model is clearly worse", "warning"),
            (Profit(gain=0), 0.3, "that selects every row gets 0 EUR, so the model is clearly worse", "warning"),
            (Profit(), 0, "that selects every row gets 0 EUR, so the model is neither", "warning"),
        ],
    )
    def test_a_headline_of_any_sign(self, plugin, threshold, said, level):
        report = review(plugin, "performance", threshold=threshold)
        assert said in summary(report)
        assert findings(report).get("no-better-than-baseline", {}).get("level") == level
        assert "Less error" not in report.to_html()

    @pytest.mark.long
    def test_a_total_is_never_set_beside_that_of_other_rows(self):
        (X, y), (X_train, y_train) = loans(6000), loans(seed=0)
        X["old"] = np.where(X.index < 3000, 0.1, np.nan)
        given = {"rows": (X, y), "X_train": X_train, "y_train": y_train, "benchmark": "old"}
        report = review(Profit(total=True), "importance", "performance", **given)
        table = report.table("performance", "metrics").set_index("metric")
        assert table.loc["profit", ["benchmark", "training"]].isna().all()
        assert table.loc["profit_per_row", "training"] == pytest.approx(earned(lender(), X_train, y_train).mean())
        assert "The benchmark does clearly worse: its profit is" in summary(report)
        shuffled = X.assign(debt=np.roll(X["debt"], 1))
        fall = earned(lender(), X, y).sum() - earned(lender(), shuffled, y).sum()
        assert report.table("importance", "permutation")["importance"][0] == pytest.approx(fall, rel=0.1)

    @pytest.mark.long
    def test_compare(self):
        X, y = loans(2000)
        config = {"plugins": {"difference": {"metric": "profit"}}, "thresholds": {"profit": 1000}}
        models = {"old": lender("age"), "new": lender()}
        report = reportgen.compare(
            models, X, y, adverse="bad", threshold=0.2, config=config, plugins=[Profit(), "difference"]
        )
        gains = earned(lender(), X, y) - earned(lender("age"), X, y)
        row = report.table("difference", "metrics").set_index("metric").loc["profit"]
        assert row["difference"] == pytest.approx(gains.mean())
        assert row["high"] - row["low"] == pytest.approx(2 * 1.96 * stats.sem(gains), rel=0.12)
        assert findings(report).keys() >= {"challenger-better", "threshold-missed"}
        assert "%" not in findings(report)["challenger-better"]["message"]
        assert reportgen.verify(report, models, X, y, plugins=[Profit()])

    @pytest.mark.long
    def test_monitor(self):
        plugin = Profit(total=True)
        signed = review(plugin, "performance", rows=loans(2000), config={"thresholds": {"profit": 40_000}})

        def monitored(rows, *plugins):
            return reportgen.monitor(signed, lender(), *rows, plugins=[*plugins, "outlook"], strict=True)

        fewer = loans(700, seed=2)
        steady = monitored(fewer, plugin)
        assert summary(steady).startswith("On all the new rows, profit per row is")
        assert not findings(steady)
        assert steady.table("outlook", "thresholds")["threshold"][0] == 20
        expected = steady.table("outlook", "estimates").set_index("metric").loc["profit_per_row"]
        assert expected["low"] < earned(lender(), *fewer).mean() < expected["high"]
        assert reportgen.verify(steady, lender(), *fewer, plugins=[plugin])

        X, y = loans(3000, seed=2)
        fallen = findings(monitored((X, y.mask(y.index % 8 == 0, "bad")), plugin))
        assert "profit per row is" in fallen["performance-drop"]["message"]
        assert fallen["threshold-missed"]["level"] == "critical"
        with pytest.raises(InputError, match="not the one that was signed"):
            monitored(fewer, Profit(total=True, loss=399))
        with pytest.raises(InputError, match="a metric that no plugin here adds"):
            monitored(fewer)

    @pytest.mark.long
    def test_monitor_keeps_the_usual_estimate_where_there_is_none_of_the_headline(self):
        X, _ = loans()
        y = X["debt"] + np.sin(9 * X["age"])
        model, plugin = LinearRegression().fit(X, y), adding(made(absolute_error))
        config = {"plugins": {"performance": {"metric": "own"}}}
        signed = reportgen.explain(model, X, y, plugins=[plugin, "performance"], config=config)
        assert "RMSE is expected to be" in summary(reportgen.monitor(signed, model, X, plugins=[plugin, "outlook"]))

    @pytest.mark.long
    def test_monitor_without_the_plugin(self):
        report = reportgen.monitor(review(Profit()), lender(), *loans(seed=2), plugins=["outlook"], strict=True)
        assert "The signed profit could not be followed" in report.to_html()
