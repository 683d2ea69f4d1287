from itertools import combinations

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm
from sklearn import metrics
from sklearn.datasets import make_classification, make_friedman1
from sklearn.linear_model import LogisticRegression, QuantileRegressor
from sklearn.svm import LinearSVC

from reportgen import InputError, verify
from reportgen_plugins.difference import Difference
from tests.comparison.contest import compared, delong, difference, loans, prices, table
from tests.support import codes, events, forest_classifier, forest_regressor, halves, normal_table, section

NO_SLICES = Difference(slices=0)


@pytest.mark.parametrize("n_challengers", [1, 3])
def test_auc_intervals_are_delongs_and_allow_for_the_challengers(rng, n_challengers):
    X, y = loans(rng, 1200)
    X["partial"] = X.partial.round(1)  # with ties
    models = {"old": "partial", "new": "full", "second": "full", "third": "full"}
    report = compared(X, y, NO_SLICES, models=dict(list(models.items())[: n_challengers + 1]))
    value, error = delong(y, X.partial, X.full)
    row = difference(report, "auc")
    assert row["difference"] == pytest.approx(value)
    reach = norm.ppf(1 - 0.025 / n_challengers) * error
    assert [row["difference"] - row["low"], row["high"] - row["difference"]] == pytest.approx([reach] * 2, rel=0.002)
    assert "old" not in set(table(report, "difference", "metrics")["model"])


def test_weighted_differences_at_each_models_own_cut_off_are_scikit_learns(rng):
    X, y = loans(rng, 600)
    X["w"] = rng.exponential(size=len(X))
    report = compared(X, y, NO_SLICES, weights="w", threshold={"old": 0.3, "new": 0.6})
    by_score = {"auc": metrics.roc_auc_score, "brier": metrics.brier_score_loss, "log_loss": metrics.log_loss}
    for name, score in by_score.items():
        expected = score(y, X.full, sample_weight=X.w) - score(y, X.partial, sample_weight=X.w)
        assert difference(report, name)["difference"] == pytest.approx(expected)
    for name, score in {"recall": metrics.recall_score, "f1": metrics.f1_score}.items():
        expected = score(y, X.full >= 0.6, sample_weight=X.w) - score(y, X.partial >= 0.3, sample_weight=X.w)
        assert difference(report, name)["difference"] == pytest.approx(expected)


def test_copies_of_an_entitys_row_add_no_certainty(rng):
    X, y = prices(rng, 300)
    once = difference(compared(X, y, NO_SLICES), "mae")
    copies = np.arange(len(X)).repeat(5)
    clustered = difference(compared(X.iloc[copies].assign(who=copies), y.iloc[copies], NO_SLICES, entity="who"), "mae")
    assert clustered["high"] - clustered["low"] == pytest.approx(once["high"] - once["low"], rel=0.02)


@pytest.mark.parametrize("make", [loans, prices])
def test_a_planted_gain_is_a_note_and_a_planted_loss_a_warning(rng, make):
    X, y = make(rng)
    report = compared(X, y, NO_SLICES, models={"old": "partial", "new": "full"})
    (better,) = report.findings
    assert (better["code"], better["level"]) == ("challenger-better", "note")
    assert better["value"] > better["limit"] > 0
    (worse,) = compared(X, y, NO_SLICES, models={"old": "full", "new": "partial"}).findings
    assert (worse["code"], worse["level"]) == ("challenger-worse", "warning")
    assert worse["value"] == pytest.approx(-better["value"])


def test_no_clear_difference_gives_the_gain_that_is_ruled_out(rng):
    X, y = loans(rng, 500)
    X["partial"], X["full"] = (expit(X.a + X.b + rng.normal(0, 0.5, len(X))) for _ in range(2))
    report = compared(X, y, NO_SLICES)
    assert report.findings == []
    assert (
        f"rule out a gain of more than {difference(report, 'auc')['high']:.3f}"
        in section(report, "difference")["summary"]
    )


def test_a_sure_but_tiny_difference_is_no_finding_unless_the_owner_says_it_matters(rng):
    X, y = prices(rng, 50_000)
    X["partial"] = X.full + 0.2 * X.c
    report = compared(X, y, NO_SLICES)
    assert (difference(report, "rmse")["verdict"], report.findings) == ("slight", [])
    assert codes(compared(X, y, Difference(slices=0, margin=0.001))) == ["challenger-better"]


def test_a_better_order_does_not_hide_worse_probabilities(rng):
    X, y = loans(rng)
    report = compared(X.assign(full=expit(X.a + X.b + 2)), y, NO_SLICES)
    assert codes(report) == ["challenger-worse", "challenger-better"]
    assert "Brier score" in report.findings[0]["message"]


@pytest.mark.parametrize("make", [loans, prices])
def test_a_slice_where_a_better_challenger_is_worse_is_named(rng, make):
    X, y = make(rng, 5000)
    broken = X.full.median() * 2 - X.partial if make is prices else 1 - X.full
    X["region"] = np.where(rng.random(len(X)) < 0.05, "isles", rng.choice(["north", "south"], len(X)))
    assert codes(compared(X, y, "difference")) == ["challenger-better"]
    report = compared(
        X.assign(full=X.full.mask(X.region == "isles", (broken + X.partial) / 2 if make is prices else broken)),
        y,
        "difference",
    )
    assert codes(report) == ["worse-slice", "challenger-better"]
    assert "region = isles" in table(report, "difference", "slices")["rule"][0]
    assert "region" in report.findings[0]["features"]


def test_points_are_judged_by_their_order_and_their_own_cut_off(rng):
    X, y = loans(rng, 800)
    X["points"] = 600 - 40 * X.a
    y = y.map({0: "repaid", 1: "default"}).mask(np.arange(len(y)) < 20)
    models = {"old": "points", "new": "full"}
    report = compared(X, y, NO_SLICES, "swaps", models=models, adverse="default", threshold={"old": 580, "new": 0.6})
    X, is_bad = X[20:], y[20:] == "default"
    assert difference(report, "auc")["difference"] == pytest.approx(delong(is_bad, -X.points, X.full)[0])
    assert difference(report, "recall")["incumbent"] == pytest.approx((X.points < 580)[is_bad].mean())
    assert "brier" not in set(table(report, "difference", "metrics")["metric"])
    assert table(report, "swaps", "counts")["newly_selected"][0] == ((X.points >= 580) & (X.full >= 0.6)).sum()


@pytest.mark.parametrize("adverse", ["default", "low"])
def test_two_scorecards_in_points_need_no_classifier(rng, adverse):
    X, y = loans(rng, 500)
    X = X.assign(partial=600 - 40 * X.a, full=500 + 20 * (X.a + X.b))  # the second runs the other way
    labels = y.map({0: "repaid", 1: "default"})
    report = compared(X, labels, adverse=adverse, threshold={"new": 520})
    assert difference(report, "auc")["difference"] == pytest.approx(delong(y, -X.partial, X.full)[0])
    lowest = X.partial.rank() <= (X.full >= 520).sum()
    assert table(report, "swaps", "equal_rates")["newly_cleared"][0] == (lowest & (X.full < 520)).sum()
    assert "“default”" in section(report, "swaps")["summary"]
    assert verify(report, {}, X, labels)


def test_one_outcome_for_all_gives_no_verdict(rng):
    X, y = loans(rng, 100)
    assert section(compared(X[y == 1], y[y == 1], "difference"), "difference")["status"] == "skipped"


def test_a_model_that_only_names_a_class_is_judged_by_its_decisions(rng):
    X, y = loans(rng, 400)
    models = {"old": LinearSVC().fit(X[["a"]], y), "new": LogisticRegression().fit(X[["a", "b"]], y)}
    report = compared(X, y, "difference", models=models)
    old, new = (metrics.balanced_accuracy_score(y, one.predict(X[one.feature_names_in_])) for one in models.values())
    first = table(report, "difference", "metrics").iloc[0]
    assert (first["metric"], first["difference"]) == ("balanced_accuracy", pytest.approx(new - old))
    with pytest.raises(InputError, match="cannot be compared by auc"):
        compared(X, y, Difference(metric="auc"), models=models)


def test_training_rows_win_no_verdict(rng):
    X, y = prices(rng, 300)
    X = X[["a", "b", "c"]]
    X_train, _, y_train, _ = halves(X, y)
    models = {
        name: forest_regressor(min_samples_leaf=leaf).fit(X_train, y_train) for name, leaf in (("old", 9), ("new", 1))
    }
    training = {"X_train": X_train, "y_train": y_train, "models": models}
    assert codes(compared(X_train, y_train, NO_SLICES, **training)) == ["not-held-out"]
    mixed, clean = (compared(X[start:], y[start:], NO_SLICES, **training) for start in (0, 150))
    assert "row-overlap" in codes(mixed)
    assert difference(mixed, "rmse")["difference"] == pytest.approx(difference(clean, "rmse")["difference"])


def test_absurd_gaps_point_at_the_set_up(rng):
    X, y = loans(rng, 400)
    assert "another class" in compared(X.assign(full=1 - X.full), y, NO_SLICES).findings[0]["message"]
    X, y = prices(rng, 400)
    assert "transform" in compared(X.assign(full=np.log(X.full)), y, NO_SLICES).findings[0]["message"]


def test_a_challenger_is_held_to_the_owners_thresholds(rng):
    X, y = loans(rng, 400)
    auc = metrics.roc_auc_score(y, X.full)
    assert "threshold-missed" not in codes(compared(X, y, NO_SLICES, config={"thresholds": {"auc": auc - 0.01}}))
    missed = compared(X, y, NO_SLICES, config={"thresholds": {"auc": auc + 0.01}}).findings[0]
    assert (missed["code"], missed["value"]) == ("threshold-missed", pytest.approx(auc))
    in_points = compared(X.assign(full=600 - 40 * X.a), y, NO_SLICES, config={"thresholds": {"brier": 0.1}})
    assert "“new” cannot be held to the owner's threshold for brier." in section(in_points, "difference")["gaps"]


def test_quantiles_are_judged_by_pinball_loss_and_other_aims_are_pointed_out(rng):
    X, y = prices(rng, 200)
    high = QuantileRegressor(quantile=0.9, alpha=0).fit(X[["a", "b"]], y)
    report = compared(X, y, NO_SLICES, models={"old": forest_regressor().fit(X[["a"]], y), "new": high})
    assert any("90% quantile" in gap for gap in section(report, "difference")["gaps"])
    report = compared(X, y, NO_SLICES, models={"old": "full", "new": high})
    old, new = (metrics.mean_pinball_loss(y, one, alpha=0.9) for one in (X.full, high.predict(X[["a", "b"]])))
    first = table(report, "difference", "metrics").iloc[0]
    assert (first["metric"], first["difference"]) == ("pinball", pytest.approx(new - old))


BOOSTER = {
    "n_estimators": 60,
    "subsample": 0.7,
    "subsample_freq": 1,
    "colsample_bytree": 0.7,
    "n_jobs": 1,
    "verbose": -1,
}
REFITS = {
    "forest classifier": lambda seed: forest_classifier(n_estimators=30, random_state=seed),
    "boosted classifier": lambda seed: lightgbm.LGBMClassifier(**BOOSTER, random_state=seed),
    "forest regressor": lambda seed: forest_regressor(n_estimators=30, max_features=0.5, random_state=seed),
    "boosted regressor": lambda seed: lightgbm.LGBMRegressor(**BOOSTER, random_state=seed),
}


@pytest.mark.long
@pytest.mark.parametrize("rows", [500, 10_000])
def test_refits_with_another_seed_are_seldom_called_different(rows):
    called = []
    for trial in range(8):
        for name, make in REFITS.items():
            if name.endswith("regressor"):
                X, y = make_friedman1(3000 + rows, 6, noise=1, random_state=trial)
            else:
                X, y = make_classification(3000 + rows, 8, n_informative=5, flip_y=0.1, random_state=trial)
            fits = [make(3 * trial + seed).fit(X[:3000], y[:3000]) for seed in range(3)]
            for old, new in combinations(fits, 2):
                report = compared(X[3000:], y[3000:], "difference", models={"old": old, "new": new})
                called.append(bool(report.findings))
    assert np.mean(called) <= 0.05


@pytest.mark.long
@pytest.mark.parametrize("make", REFITS.values(), ids=REFITS)
def test_a_column_gained_or_lost_is_nearly_always_found(make):
    found = []
    for trial in range(10):
        rng = np.random.default_rng(trial)
        X = normal_table(rng, 4000)
        signal = X.a + X.b + 0.5 * X.c
        is_class = hasattr(make(0), "predict_proba")
        X_train, X, y_train, y = halves(X, events(rng, signal) if is_class else signal + rng.normal(size=len(X)))
        blind, full = make(0).fit(X_train.drop(columns="b"), y_train), make(1).fit(X_train, y_train)
        found.append(codes(compared(X, y, "difference", models={"old": blind, "new": full})) == ["challenger-better"])
        found.append(codes(compared(X, y, "difference", models={"old": full, "new": blind})) == ["challenger-worse"])
    assert np.mean(found) >= 0.95


@pytest.mark.parametrize(("entities", "is_weak"), [(40, True), (400, False)])
def test_a_search_among_few_entities_says_how_little_it_could_show(rng, entities, is_weak):
    X, y = prices(rng)
    found = section(compared(X.assign(who=np.arange(len(X)) % entities), y, "difference", entity="who"), "difference")
    for text in (found["summary"], " ".join(found["gaps"])):
        assert (f"{entities} entities could reveal only a glaring" in text) == is_weak


def test_errors_are_judged_by_their_ratio_where_one_entity_dwarfs_the_rest(rng):
    who = np.arange(1200) % 40
    size = np.where(who == 0, 30, 1 + who / 10)
    noise = size * rng.normal(size=len(who))
    y = pd.Series(100 * size)
    X = pd.DataFrame({"who": who, "partial": y + noise, "full": y + 0.6 * noise * rng.uniform(0.9, 1.1, len(who))})
    report = compared(X, y, NO_SLICES, entity="who")
    rmse, r2 = difference(report, "rmse"), difference(report, "r2")
    assert (rmse["verdict"], r2["verdict"]) == ("better", "better") and r2["difference"] < 0.001
    assert -0.45 < rmse["low"] / rmse["incumbent"] < -0.4 < rmse["high"] / rmse["incumbent"] < -0.35
    assert (
        f"a difference of −{-100 * rmse['difference'] / rmse['incumbent']:.1f}%"
        in section(report, "difference")["summary"]
    )


def test_one_wild_prediction_wins_no_verdict(rng):
    X, y = prices(rng)
    X["partial"] = X.full.mask(X.index == 0, 1000)
    assert difference(compared(X, y, NO_SLICES), "rmse")["verdict"] == "unclear"
