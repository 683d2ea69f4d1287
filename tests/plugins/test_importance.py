import lightgbm
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import reportgen
from reportgen_plugins.importance import exhibits
from tests import stack, support
from tests.support import events, halves, normal_table


def review(target, *, options=None, year=False, with_y=True):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 4)), columns=["a", "b", "c", "noise"])
    X["twin"] = X.a + rng.normal(0, 0.01, len(X))
    X["level"] = rng.integers(0, 4, len(X))
    X["word"] = X["level"].map(dict(enumerate("dbca")))
    X["year"] = np.minimum(np.arange(len(X)) // 700, 1) if year else 0
    y = target(X) + rng.normal(0, 0.5, len(X))
    encode = make_column_transformer((OneHotEncoder(), ["word"]), remainder="passthrough")
    model = make_pipeline(encode, RandomForestRegressor(20, min_samples_leaf=5, random_state=0)).fit(X[:1400], y[:1400])
    report = reportgen.explain(
        model,
        X[1400:],
        y[1400:] if with_y else None,
        X_train=X[:1400],
        y_train=y[:1400],
        plugins=["importance"],
        config={"plugins": {"importance": options or {}}},
        strict=True,
    ).to_dict()
    return report["sections"][0], {finding["code"]: finding["features"] for finding in report["findings"]}


def test_ranks_the_planted_drivers_and_finds_twins_and_noise():
    section, found = review(lambda X: 3 * X.b + 2 * X.a + 0.7 * X.c + X.level, options={"refit": True})
    ranking = section["tables"]["permutation"]
    assert ranking[0]["feature"] == "b" and ranking[0]["contribution_rank"] == ranking[0]["builtin_rank"] == 1
    assert [row["importance"] for row in ranking] == sorted((row["importance"] for row in ranking), reverse=True)
    groups = {frozenset(row["columns"]): row for row in section["tables"]["groups"]}
    assert groups.keys() == {frozenset(["a", "twin"]), frozenset(["level", "word"])}
    assert groups[frozenset(["a", "twin"])]["together"] > 1.3 * groups[frozenset(["a", "twin"])]["largest_alone"]
    assert set(found["unused-features"]) == {"noise", "year"}
    assert "dominant-feature" not in found
    full, reduced = (row["score"] for row in section["tables"]["refit"])
    assert reduced == pytest.approx(full, rel=0.05) and reduced != full


def test_one_column_that_dwarfs_the_rest_is_a_finding():
    _, found = review(lambda X: 8 * X.b + X.c)
    assert found["dominant-feature"] == ["b"]


@pytest.mark.parametrize("columns", [{}, {"b": {"known_too_late": False}}])
def test_a_dominant_column_is_not_queried_once_its_owner_vouches_for_it(rng, columns):
    X = pd.DataFrame(rng.normal(size=(500, 2)), columns=["b", "c"])
    y = 8 * X.b + X.c + rng.normal(size=500)
    report = reportgen.explain(lambda X: 8 * X.b + X.c, X, y, plugins=["importance"], config={"columns": columns})
    assert ("dominant-feature" in [finding["code"] for finding in report.to_dict()["findings"]]) == (not columns)


@pytest.mark.parametrize("leak", [False, True])
def test_a_favourite_among_twins_is_dominant_only_if_the_model_rests_on_it(leak):
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    X = X.assign(copy=y, twin=y) if leak else X
    held = np.random.default_rng(0).random(len(X)) < 1 / 3
    model = HistGradientBoostingClassifier(max_iter=30, random_state=0).fit(X[~held], y[~held])
    report = reportgen.explain(model, X[held], y[held], plugins=["importance"], strict=True).to_dict()
    first, second, *_ = report["sections"][0]["tables"]["permutation"]
    if leak or stack.has("sklearn", "tree like the release's"):  # an older one picks no clear favourite here
        assert first["importance"] > 5 * second["importance"]
    assert ("dominant-feature" in [finding["code"] for finding in report["findings"]]) == leak


def test_a_column_that_is_constant_in_the_held_out_rows_is_not_called_needless():
    _, found = review(lambda X: X.b + X.c + 3 * X.year, year=True)
    assert "noise" in found["unused-features"] and "year" not in found["unused-features"]


def test_without_outcomes_it_ranks_by_contribution_and_says_so():
    section, found = review(lambda X: 3 * X.b + X.c, with_y=False)
    assert [row["feature"] for row in section["tables"]["contributions"][:2]] == ["b", "c"]
    assert "Without the true outcomes" in section["gaps"][0] and "unused-features" not in found


def redundant_groups(model, X):
    section, _ = only_section(model, X, None)
    return {frozenset(row["columns"]): row["through"] for row in section["tables"].get("groups", [])}, section


def test_a_chain_of_alike_columns_does_not_join_its_ends(rng):
    X = pd.DataFrame((rng.normal(size=(1000, 3)) * [1, 0.35, 0.45]).cumsum(axis=1), columns=list("abc"))
    alike = X.corr("spearman")
    assert alike.loc["a", "c"] < 0.9 < alike.loc["b", "c"] < alike.loc["a", "b"]
    groups, section = redundant_groups(lambda rows: rows.a + 2 * rows.b + 3 * rows.c, X)
    assert groups == {frozenset("ab"): "values"}
    assert any("not in one group: c and b." in block.get("note", "") for block in section["blocks"])


@pytest.mark.parametrize(("share", "blank", "grouped"), [(0.85, 0, True), (0.04, 0, False), (0.04, 20, True)])
def test_columns_that_are_missing_together_are_redundant_if_that_says_much(rng, share, blank, grouped):
    X = normal_table(rng, 1000, "abc")
    X.loc[rng.random(1000) < share, ["a", "b"]] = np.nan
    X.loc[rng.random(1000) < share, "c"] = np.nan
    groups, _ = redundant_groups(lambda rows: rows.fillna(blank).sum(axis=1), X)
    assert groups == ({frozenset("ab"): "missingness"} if grouped else {})


def test_a_column_that_is_never_split_on_is_not_half_of_a_pair():
    X, y = plain_rows()
    X["copy"] = X.a
    model = lightgbm.LGBMRegressor(n_estimators=30, verbose=-1, n_jobs=1).fit(X, y)
    assert model.feature_importances_[-1] == 0
    section, found = only_section(model, X, y)
    assert "redundant-features" not in found
    assert "one is never used by the model" in section["summary"]


def plain_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 3)), columns=["a", "b", "noise"])
    return X, 8 * X.a + X.b + rng.normal(0, 0.5, len(X))


def only_section(model, X, y, **options):
    config = {"plugins": {"importance": options}}
    record = reportgen.explain(model, X, y, plugins=["importance"], config=config, strict=True).to_dict()
    return record["sections"][0], {row["code"]: (row["value"], row["limit"]) for row in record["findings"]}


def test_findings_carry_what_was_measured_and_its_limit():
    X, y = plain_rows()
    X["twin"] = X.b + 0.2 * X.noise
    section, figures = only_section(lambda rows: 8 * rows.a + 0.5 * (rows.b + rows.twin), X, y)
    first, second, *_ = (row["importance"] for row in section["tables"]["permutation"])
    assert figures == {
        "dominant-feature": pytest.approx((first, 5 * second)),
        "redundant-features": pytest.approx((X.corr("spearman").loc["b", "twin"], 0.9)),
        "unused-features": pytest.approx((0, 0.02)),
    }


@pytest.mark.parametrize("measure", ["split", "gain"])
def test_the_note_says_that_splits_are_counted_only_if_they_are(measure):
    X, y = plain_rows()
    model = lightgbm.LGBMRegressor(n_estimators=5, importance_type=measure, verbose=-1, n_jobs=1).fit(X, y)
    notes = " ".join(block.get("note", "") for block in only_section(model, X, y)[0]["blocks"])
    assert ("counts splits" in notes) == (measure == "split")


def test_a_metric_that_the_rows_do_not_give_yields_to_the_default_and_says_so():
    X, y = plain_rows()

    def never_selects(rows):
        probability = np.where(rows.a > 1, 0.4, 0.01)
        return np.column_stack([1 - probability, probability])

    section, _ = only_section(never_selects, X, (y > 10).astype(int), metric="precision")
    assert "no precision" in section["gaps"][0]
    assert "Shuffling a lowers the AUC" in section["summary"]


def test_a_refit_is_scored_like_the_model_in_the_performance_section():
    X, y = plain_rows()
    model = LinearRegression().fit(X[:300], y[:300])
    settings = {"X_train": X[:300], "y_train": y[:300], "config": {"plugins": {"importance": {"refit": True}}}}
    report = reportgen.explain(model, X[300:], y[300:], plugins=["performance", "importance"], strict=True, **settings)
    performance, importance = (section["tables"] for section in report.to_dict()["sections"])
    rmse, clone = performance["metrics"][0], importance["refit"][0]
    assert [clone["score"], clone["low"], clone["high"]] == pytest.approx([rmse["value"], rmse["low"], rmse["high"]])


def main_drivers(report):
    figure = support.section(report, "importance")["figures"].get("drivers", {"data": []})
    return [row["feature"] for row in figure["data"]]


def test_a_class_weighted_booster_of_a_rare_class_ranks_the_true_driver_first(rng):
    X = normal_table(rng, 16_000, ["arrears", "bill", "last_bill", "age"])
    growth = X.last_bill.copy()
    X["last_bill"] = X.bill - 0.3 * growth
    X_train, X, y_train, y = halves(X, events(rng, -4.2 + X.arrears + 0.3 * growth))
    model = lightgbm.LGBMClassifier(n_estimators=150, num_leaves=8, class_weight="balanced", verbose=-1, n_jobs=1)
    model.fit(X_train, y_train)
    by_auc = permutation_importance(model, X, y, scoring="roc_auc", random_state=0).importances_mean
    report = reportgen.explain(model, X, y, plugins=["importance"], strict=True)
    first = support.section(report, "importance")["tables"]["permutation"][0]
    assert first["feature"] == "arrears" and first["low"] < by_auc[0] < first["high"]
    assert reportgen.shared.leading(reportgen.Context(model, X, y), 1) == ["arrears"]
    assert "age" not in main_drivers(report)


@pytest.mark.parametrize("out_of_fold", [False, True])
@pytest.mark.parametrize("signal", [0, 1])
def test_noise_is_no_main_driver(rng, signal, out_of_fold):
    X = normal_table(rng, 800, "abcdefgh")
    y = signal * (X.a + 0.8 * X.b) + rng.normal(0, 1.5, len(X))
    model = RandomForestRegressor(20, random_state=0)
    if out_of_fold:
        X["given"] = cross_val_predict(model, X, y, cv=3)
        model.fit(X.drop(columns="given"), y)
        report = reportgen.explain(model, X, y, predictions="given", plugins=["importance"], strict=True)
        assert "trained on these rows" in support.section(report, "importance")["gaps"][0]
    else:
        report = support.fit_and_explain(model, X, y, "importance", strict=True)
    assert set(main_drivers(report)) == ({"a", "b"} if signal else set())


def test_the_key_of_the_beeswarm_says_why_dots_are_grey(rng):
    X = normal_table(rng, 200, "ab").assign(year=2.0)
    X_train = X.assign(year=rng.normal(size=200))
    model = RandomForestRegressor(5, random_state=0).fit(X_train, X_train.sum(axis=1))
    ctx, ax = reportgen.Context(model, X), Figure().subplots()
    figure = exhibits.contribution_figure(ctx, 3)
    figure.draw(ax, figure.data)
    assert ax.get_legend_handles_labels()[1] == ["low value", "high value", "the same in every row"]


@pytest.mark.parametrize("leak", [False, True])
def test_for_a_rare_class_a_leak_is_dominant_and_a_strong_driver_is_not(rng, leak):
    X = normal_table(rng, 12_000)
    y = events(rng, -4.5 + X.a + 0.4 * X.b + 0.3 * X.c)
    X["d"] += 6 * y * leak
    model = lightgbm.LGBMClassifier(n_estimators=60, num_leaves=6, verbose=-1, n_jobs=1)
    assert ("dominant-feature" in support.codes(support.fit_and_explain(model, X, y, "importance"))) == leak


@pytest.mark.parametrize(("weight", "looks"), [(2, "less"), (-2, "more")])
def test_twins_whose_effects_cancel_look_more_important_alone(weight, looks, rng):
    X = normal_table(rng, 400, "ab").assign(twin=lambda X: X.a + rng.normal(0, 0.2, 400))
    y = 3 * X.a + weight * X.twin + X.b
    report = reportgen.explain(LinearRegression().fit(X, y), X, y, plugins=["importance"], strict=True)
    (message,) = [finding["message"] for finding in report.findings if finding["code"] == "redundant-features"]
    assert f"can look {looks} important" in message


@pytest.mark.parametrize(("gap", "asked"), [(0, False), (0.1, True)])
def test_an_input_that_equals_the_benchmark_is_known_in_time(gap, asked, rng):
    X = normal_table(rng, 400, "ab")
    y = X.a + rng.normal(0, 0.01, 400)
    model, rows = LinearRegression().fit(X, y), X.assign(rival=X.a + gap)
    for plugin, code in (("importance", "dominant-feature"), ("leakage", "target-leak")):
        report = reportgen.explain(model, rows, y, benchmark="rival", plugins=[plugin], strict=True)
        assert any(finding["code"] == code for finding in report.findings) == asked
