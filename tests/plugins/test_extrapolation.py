"""The extrapolation section: each planted cause gives its own finding and no other."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

import reportgen
from tests.zoo import CASES

pytestmark = pytest.mark.filterwarnings("error")


def forest():
    return RandomForestRegressor(20, min_samples_leaf=2, random_state=0)


def coded(model, *names, encoder=None):
    encoder = encoder or OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    return make_pipeline(make_column_transformer((encoder, list(names)), remainder="passthrough"), model)


def inputs(rows=1000, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, 4)), columns=["a", "b", "c", "noise"])


def outcome(X, seed=0):
    return 3 * X["a"] + 2 * X["b"] + X["c"] + np.random.default_rng(seed + 1000).normal(size=len(X))


class Review:
    """Fits on the first rows and reviews the last `held`."""

    def __init__(self, model, X, y, held=300, *, unused=(), **options):
        self.model = model.fit(X[:-held].drop(columns=list(unused)), y[:-held])
        options = {"y": y[-held:], "X_train": X[:-held], "y_train": y[:-held]} | options
        self.report = reportgen.explain(model, X[-held:], plugins=["extrapolation"], strict=True, **options)
        data = self.report.to_dict()
        self.summary, self.tables = (data["sections"][0][key] for key in ("summary", "tables"))
        self.status = data["sections"][0]["status"]
        self.found = {finding["code"]: finding["features"] for finding in data["findings"]}
        self.measured = {finding["code"]: (finding["value"], finding["limit"]) for finding in data["findings"]}
        self.messages = " ".join(finding["message"] for finding in data["findings"])

    def page(self, folder):
        return self.report.save(folder / "report.html").read_text()


def line():
    X = pd.DataFrame({"x": np.arange(50)})
    return X, 2.0 * X["x"] + 1


@pytest.mark.parametrize(("time", "code"), [(None, "out-of-range"), ("x", "trend-beyond-reach")])
def test_a_forest_on_a_straight_line_goes_flat_and_the_report_says_why(time, code, tmp_path):
    X, y = line()
    review = Review(forest(), X, y, 10, time=time)
    assert review.found == {code: ["x"]}
    bias = (y[40:] - review.model.predict(X[40:])).mean()
    assert "flat past their last split" in review.summary and f"{bias:.1f} too low" in review.summary
    assert "The prediction goes flat at the ends of x" in review.page(tmp_path)


@pytest.mark.parametrize("time", [None, "x"])
def test_a_linear_model_is_never_said_to_go_flat(time, tmp_path):
    review = Review(LinearRegression(), *line(), 10, time=time)
    assert review.found == {"out-of-range": ["x"]}
    assert "flat" not in review.page(tmp_path).partition("<body")[2]


def test_rows_beyond_the_range_are_counted_with_their_error():
    X = inputs()
    X.loc[940:, "a"] += 8
    y = outcome(X)
    review = Review(forest(), X, y)
    assert review.found == {"out-of-range": ["a"]}
    outside = ~X["a"][700:].between(X["a"][:700].min(), X["a"][:700].max())
    squared = (review.model.predict(X[700:]) - y[700:]) ** 2
    row = review.tables["outside"][0]
    assert (row["feature"], row["rows"]) == ("a", outside.sum())
    assert row["expected"] == pytest.approx(2 / 701, rel=1e-3)
    assert review.measured["out-of-range"] == pytest.approx((outside.mean(), 2 / 701 + 0.02), rel=1e-3)
    assert row["error_outside"] == pytest.approx(squared[outside].mean() ** 0.5, rel=1e-4)
    assert row["error_inside"] == pytest.approx(squared[~outside].mean() ** 0.5, rel=1e-4)


def test_weights_count_in_the_share():
    X = inputs().assign(exposure=1.0)
    X.loc[940:, ["a", "exposure"]] = 20.0, 4.0
    review = Review(forest(), X, outcome(X), unused=["exposure"], weights="exposure")
    assert review.tables["outside"][0]["share"] == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("model", [forest(), LinearRegression(), HistGradientBoostingRegressor(max_iter=20)])
def test_a_shift_is_drift_and_names_its_column(model):
    X = inputs()
    X.loc[700:, "b"] += 1.2
    review = Review(model, X, outcome(X))
    assert review.found == {"drift": ["b"]}
    # Two normal curves 1.2 deviations apart are told apart with an AUC of Φ(1.2 / √2).
    assert review.tables["drift"][0]["auc"] == pytest.approx(0.802, abs=0.06)
    assert review.measured["drift"] == pytest.approx((0.802, 0.6), abs=0.06)


def test_a_new_mix_of_familiar_values_is_drift():
    X = inputs(2000)
    X.loc[1200:, "b"] = X["a"][1200:]
    assert sorted(Review(forest(), X, outcome(X), 800).found["drift"]) == ["a", "b"]


@pytest.mark.parametrize("shift", [1.5, 10])
@pytest.mark.parametrize("classes", [False, True])
def test_a_column_that_does_not_matter_is_mentioned_but_raises_nothing(shift, classes):
    X = inputs()
    X.loc[700:, "noise"] += shift
    model, y = (RandomForestClassifier(20, random_state=0), outcome(X) > 0) if classes else (forest(), outcome(X))
    review = Review(model, X, y)
    assert not review.found and "noise" in review.summary


@pytest.mark.parametrize("model", [forest(), LinearRegression()])
@pytest.mark.parametrize("years", [(2021, 2022), (2022,)])
@pytest.mark.parametrize("text", [False, True])
def test_a_year_that_no_training_row_had_is_never_called_no_drift(model, years, text):
    X = inputs()
    year = np.r_[np.resize(years, 700), [2023] * 300]
    y = outcome(X) + 4 * (year - 2021)
    X["year"] = year.astype(str) if text else year
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    review = Review(coded(model, "year", encoder=one_hot) if text else model, X, y)
    assert review.found == {"unseen-category" if text else "out-of-range": ["year"]}
    assert review.summary.startswith("Yes: all 300 rows")


def test_rare_levels_and_identifiers_raise_nothing_and_stay_private(tmp_path):
    rng = np.random.default_rng(3)
    X = inputs().assign(shop=[f"shop{k}" for k in rng.zipf(1.4, 1000)], row=np.arange(1000))
    X["email"] = [f"marker{k}@example.org" for k in range(1000)]
    review = Review(coded(forest(), "shop", "email"), X, outcome(X) + 6 * (X["shop"] == "shop1"))
    shops = next(row for row in review.tables["outside"] if row["feature"] == "shop")
    assert shops["share"] > 0.05 and not review.found
    assert "marker" not in review.page(tmp_path) and shops["new_values"].endswith("levels")


def test_gaps_in_a_column_that_had_none_are_new():
    X = inputs()
    y = outcome(X)
    X.loc[930:, "a"] = np.nan
    review = Review(forest(), X, y)
    assert review.found == {"unseen-category": ["a"]} and "a (missing)" in review.messages
    assert review.measured["unseen-category"] == pytest.approx((70 / 300, 1 / 701 + 0.02), rel=1e-3)


def daily(slope):
    day = np.arange(1000)
    season = np.sin(2 * np.pi * day / 365)
    X = inputs().assign(date=pd.date_range("2021-01-01", periods=1000), counter=day, year=2021 + day // 365)
    X["warmth"] = season + np.random.default_rng(5).normal(0, 0.2, 1000)
    return X, outcome(X) + slope * day + 2 * season


@pytest.mark.parametrize(("slope", "side"), [(0.02, "too low"), (-0.02, "too high")])
def test_a_trend_is_one_finding_that_names_the_time_proxies(slope, side):
    review = Review(forest(), *daily(slope), 200, unused=["date"], time="date")
    assert review.found == {"trend-beyond-reach": ["date", "counter", "year"]}
    assert side in review.messages and "drop counter and year" in review.messages
    _, y = daily(slope)
    value, limit = review.measured["trend-beyond-reach"]
    fitted_change = abs(np.polyfit(np.arange(1000), y, 1)[0]) * 999
    assert 0.85 * fitted_change < value < 1.001 * fitted_change  # it is kept to what the periods show
    assert limit == pytest.approx(0.25 * y.std(ddof=0))


def test_a_trend_does_not_hide_another_cause():
    X, y = daily(0.02)
    X.loc[800:, "b"] += 1.5
    found = Review(forest(), X, y, 200, unused=["date"], time="date").found
    assert set(found) == {"trend-beyond-reach", "drift"} and found["drift"] == ["b"]


def test_a_trend_in_a_probability_is_never_more_than_a_hundred_points():
    X, y = daily(0.02)
    review = Review(RandomForestClassifier(20, random_state=0), X, y > 10, 200, unused=["date"], time="date")
    assert 90 < float(review.summary.partition("by about ")[2].split()[0]) <= 100


@pytest.mark.parametrize(("rows", "seed"), [(1000, 0), (60, 2175)])
def test_later_rows_without_a_trend_raise_nothing(rows, seed):
    X = inputs(rows, seed).assign(day=np.arange(rows))
    review = Review(forest(), X, outcome(X, seed), rows // 3, time="day")
    assert not review.found and "no clear trend" in review.summary


def test_without_training_rows_only_the_outermost_splits_are_given():
    X = inputs()
    review = Review(forest(), X, outcome(X), X_train=None, y_train=None)
    cuts = np.concatenate([tree.tree_.threshold[tree.tree_.feature == 0] for tree in review.model.estimators_])
    row = review.tables["splits"][0]
    assert (row["lowest_split"], row["highest_split"]) == pytest.approx((cuts.min(), cuts.max()), abs=0.0051)
    assert not review.found and "cannot be told" in review.summary
    assert Review(LinearRegression(), X, outcome(X), X_train=None, y_train=None).status == "skipped"


@pytest.mark.parametrize("held", [1, 20])
@pytest.mark.parametrize("model", [forest(), HistGradientBoostingRegressor(max_iter=10)])
def test_awkward_columns_and_few_rows(held, model, tmp_path):
    X = inputs(200).assign(same=1.0, flag=lambda X: X["a"] > 0, count=pd.array([1, None, 3, 4] * 50, "Int64"))
    X["when"] = pd.Series(pd.date_range("2024-01-01", periods=200, tz="Asia/Tokyo")).mask(X.index % 9 == 0)
    review = Review(model, X, outcome(X), held, unused=["when"], time="when")
    assert not review.found and review.summary in review.page(tmp_path).replace("&#39;", "'")


@pytest.mark.long
def test_sound_models_raise_nothing():
    """Run with -s for the figure."""
    alarms = 0
    for seed in range(3000, 3100):
        rows = (60, 300, 900)[seed % 3]
        X = inputs(rows, seed).assign(shop=np.random.default_rng(seed).zipf(1.6, rows).astype(str), day=range(rows))
        y = outcome(X, seed) + 3 * (X["shop"] == "1")
        alarms += bool(Review(coded(forest(), "shop"), X, y, rows // 3, time="day" if seed % 2 else None).found)
    print(f"\n{alarms} of 100 sound models got a warning")
    assert alarms <= 2


@pytest.mark.long
@pytest.mark.parametrize("name", CASES)
def test_every_model_of_the_zoo(name):
    with warnings.catch_warnings(action="ignore"):
        case = CASES[name]()
    for training in ({"X_train": case.X_train, "y_train": case.y_train}, {}):
        report = reportgen.explain(
            case.model, case.X_valid, case.y_valid, plugins=["extrapolation"], strict=True, **training
        )
        # Some cases plant gaps, a code for them or a level that the training rows lack.
        for finding in report.findings:
            has_code_for_gaps = name == "xgb_missing_sentinel" or (
                finding["features"] == ["k"] and 9 in case.X_valid["k"].array
            )
            assert finding["code"] == ("out-of-range" if has_code_for_gaps else "unseen-category")


def test_rows_of_one_day_being_alike_is_no_drift():
    rng = np.random.default_rng(0)
    days = pd.DataFrame(rng.normal(size=(240, 4)), columns=list("abcd")).assign(day=np.arange(240))
    X = days.loc[days.index.repeat(25)].reset_index(drop=True)
    y = X[list("abcd")].sum(axis=1) + rng.normal(size=len(X))
    model = RandomForestRegressor(10, min_samples_leaf=30, random_state=0).fit(X[list("abcd")][:3000], y[:3000])
    report = reportgen.explain(
        model, X[3000:], y[3000:], X_train=X[:3000], y_train=y[:3000], time="day", plugins=["extrapolation"]
    )
    assert "drift" not in [finding["code"] for finding in report.findings]


@pytest.mark.parametrize("seed", range(4))
def test_the_curve_lies_at_the_mean_of_all_rows_and_not_of_a_chance_few(seed):
    X = inputs(4000, seed).assign(kind=lambda X: np.where(X["noise"] > 0, "p", "q"))[["a", "kind"]]
    y = 4 * X["a"] + 20 * (X["kind"] == "p")
    review = Review(coded(LinearRegression(), "kind"), X, y, held=2000)
    points = pd.DataFrame(review.report.to_dict()["sections"][0]["figures"]["beyond_range"]["data"])
    level = (points["predicted"] - 4 * points["at"]).dropna()
    assert level.to_numpy() == pytest.approx(20 * (X["kind"][-2000:] == "p").mean(), abs=0.4)


def test_quoted_quartiles_leave_out_a_code_for_unknown():
    X = inputs(1600)
    year = np.concatenate([np.resize(np.arange(1990, 2011), 1300), np.resize(np.arange(1990, 1999), 300)])
    X["year"] = np.where(np.arange(1600) % 10 < 3, 1000, year)
    messages = Review(forest(), X, outcome(X) + year).messages
    assert "year, apart from 1000, is now 1992 to 1996, against 1995 to 2005 in training" in messages


@pytest.mark.parametrize(("step", "found"), [(3, {"out-of-range": ["week"]}), (0, {})])
def test_a_column_that_moves_all_new_rows_alike_matters_though_shuffling_it_does_nothing(step, found):
    X = inputs(2300).assign(week=np.minimum(np.arange(2300) // 50, 42))
    y = outcome(X) + step * (X["week"] >= 39)
    assert Review(HistGradientBoostingRegressor(max_iter=40, max_depth=4), X, y).found == found


def test_a_small_push_from_new_values_is_given_in_figures():
    X = inputs(2300).assign(week=np.minimum(np.arange(2300) // 50, 42))
    model = HistGradientBoostingRegressor(max_iter=100, max_depth=4)
    review = Review(model, X, 3 * X["a"] + 0.25 * (X["week"] >= 39))
    assert not review.found
    assert float(review.summary.split("week raises the prediction by ")[1].split()[0]) == pytest.approx(0.25, abs=0.08)
