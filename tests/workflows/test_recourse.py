"""Recourse against exhaustive search and planted truths."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier, XGBRegressor

import reportgen
from reportgen import Context, InputError
from reportgen.workflows.recourse.rounding import Rounding
from reportgen.workflows.recourse.wording import case_recourse
from tests.support import LIGHTGBM, XGBOOST, events, forest_classifier, forest_regressor, normal_table


def changes(**columns):
    return {"columns": {name: {"change": one} if isinstance(one, str) else one for name, one in columns.items()}}


def applied(X, found):
    return X.assign(**{name: found[name] for name in X if name in found})


def distances(X, found, X_train):
    names = [name for name in X if name in found]
    return ((found[names] - X[names]).abs() / (X_train[names].max() - X_train[names].min())).sum(axis=1)


@pytest.fixture
def people(rng):
    return pd.DataFrame(
        {
            "income": rng.uniform(20_000, 100_000, 600).round(2),
            "debt": rng.integers(0, 40_001, 600),
            "cards": rng.integers(0, 7, 600),
            "home": rng.choice(["rents", "owns", "lodges"], 600),
            "insured": rng.random(600) < 0.5,
            "sex": rng.integers(1, 3, 600),
        }
    )


def person(people, **values):
    return people.head(1).assign(**values)


def points(rows):
    """Across its range, income is worth 80 points and debt 20."""
    return rows["income"] / 1000 - rows["debt"] / 2000


def for_points(people, X, config, model=points, threshold=50, **options):
    return reportgen.recourse(model, X, adverse="low", threshold=threshold, config=config, X_train=people, **options)


@pytest.mark.parametrize(
    "model",
    [forest_classifier(), XGBClassifier(**XGBOOST), LGBMClassifier(**LIGHTGBM), LogisticRegression()],
    ids=lambda model: type(model).__name__,
)
def test_it_matches_exhaustive_search(rng, model):
    X_train = pd.DataFrame(rng.integers(0, 6, (900, 5)), columns=list("abcde"))
    a, b, c, d, e = (X_train[name] - 2.5 for name in X_train)
    model.fit(X_train, events(rng, 1 + a + 0.5 * b * c - 0.6 * d + 0.5 * c + 0.5 * e))
    X = X_train.head(40)
    config = changes(a={"change": "down", "at_least": 2}, b="any", c="any", d="up")
    found = reportgen.recourse(model, X, adverse=1, threshold=0.3, config=config, X_train=X_train)

    grid = np.array([*itertools.product(range(6), repeat=4)])
    for label, row in X.iterrows():
        moves = grid - row.to_numpy()[:4]
        allowed = ((moves != 0).sum(axis=1) <= 3) & (moves[:, 3] >= 0)
        allowed &= (moves[:, 0] == 0) | ((moves[:, 0] < 0) & (grid[:, 0] >= 2))
        risk = model.predict_proba(pd.DataFrame(grid, columns=list("abcd")).assign(e=row["e"]))[:, 1]
        passes = allowed & (risk < 0.3)
        with_margin = passes & ((risk < 0.2985) | ~moves.any(axis=1))
        assert found["found"][label] == passes.any()
        if passes.any():
            least = np.abs(moves[with_margin if with_margin.any() else passes]).sum(axis=1).min()
            assert distances(X, found, X_train)[label] == pytest.approx(least / 5)
    assert found["n_changes"].max() == 3
    assert found["prediction_after"].to_numpy() == pytest.approx(model.predict_proba(applied(X, found))[:, 1])
    assert found["prediction_before"].to_numpy() == pytest.approx(model.predict_proba(X)[:, 1])


def test_a_linear_model_gets_its_cheapest_column_alone_rounded_and_with_a_margin(people):
    X = people[points(people).between(20, 49)].head(30)
    found = for_points(people, X, changes(income="any", debt="any"))
    needed = 50_000 + X["debt"] / 2
    assert found["found"].all()
    assert found["debt"].equals(X["debt"])
    assert (found["income"] % 1000 == 0).all()
    assert (found["income"] - needed).between(150, 1500).all()


def test_a_bound_hands_the_rest_to_the_next_column(people):
    config = changes(income={"change": "up", "at_most": 52_500}, debt="down")
    found = for_points(people, person(people, income=40_000.0, debt=30_000), config)
    assert found["income"].item() == 52_500
    assert 3500 <= found["debt"].item() < 5000
    assert found["debt"].dtype == people["debt"].dtype


@pytest.mark.parametrize("config", [changes(income="down"), changes(income={"change": "up", "at_most": 45_000})])
def test_it_says_when_there_is_none_and_leaves_a_passing_row_alone(people, config):
    X = pd.concat([person(people, income=40_000.0, debt=0), person(people, income=50_000.0, debt=0)])
    found = for_points(people, X, config)
    assert found.index.equals(X.index)
    assert found[["found", "n_changes", "prediction_after"]].to_numpy().tolist() == [[False, 0, 40], [True, 0, 50]]
    assert found["income"].equals(X["income"])


def test_it_stays_in_the_training_range_whatever_the_bounds(people):
    config = changes(income={"change": "up", "at_most": 1e9})
    assert not for_points(people, people.head(3), config, threshold=101)["found"].any()


def test_a_narrow_way_through_is_found_without_the_margin(people):
    config = changes(income={"change": "up", "at_most": 50_100})
    assert for_points(people, person(people, income=40_000.0, debt=0), config)["income"].item() == 50_100


def test_a_step_just_below_the_value_asks_for_a_real_change(people):
    def model(rows):
        return 100.0 * (rows["debt"] < 5000)

    assert for_points(people, person(people, debt=5000), changes(debt="any"), model)["debt"].item() == 4900


@pytest.mark.parametrize("oddity", [-552, -165_580])
def test_an_odd_negative_value_or_a_placeholder_is_never_offered(people, oddity):
    people.loc[:11, "debt"] = oddity
    people.loc[12:40, "income"] = 9_999_999

    def model(rows):
        return 100.0 * ((rows["debt"] < 0) | (rows["income"] > 200_000))

    assert not for_points(people, people.tail(2), changes(debt="any", income="any"), model)["found"].any()


def test_a_value_that_few_rows_have_is_never_offered(people):
    people["income"] = (people["cards"] * 10_000 + 20_000.0).mask(people.index == 5, 51_234.56)
    people["home"] = people["home"].mask(people.index == 5, "castle")
    X, config = person(people, income=40_000.0, debt=0), changes(income="up", home="any")
    assert for_points(people, X, config)["income"].item() == 60_000
    assert not for_points(people, X, config, lambda rows: 99.0 * (rows["home"] == "castle"))["found"].item()


@pytest.mark.parametrize("n_needed", [2, 3, 4])
def test_columns_that_do_nothing_alone_are_found_together_up_to_three(rng, n_needed):
    X_train = pd.DataFrame(rng.uniform(0, 100, (500, 5)), columns=list("abcde"))

    def model(rows):
        return 1.0 * (rows[list("abcd")[:n_needed]] > 80.5).all(axis=1)

    config = changes(**dict.fromkeys("abcde", "any"))
    found = for_points(X_train, X_train.head(1) * 0 + 20, config, model, threshold=0.5).iloc[0]
    expected = [81] * n_needed + [20] * (5 - n_needed) if n_needed <= 3 else [20] * 5
    assert (found["found"], found[list("abcde")].tolist()) == (n_needed <= 3, expected)


@pytest.mark.parametrize("dtype", [object, "category", "string"])
@pytest.mark.parametrize("final", [forest_regressor(), LinearRegression()], ids=["trees", "linear"])
def test_levels_and_booleans_change_through_a_pipeline(people, dtype, final):
    people = people.astype({"home": dtype})
    y = 30 * (people["home"] == "owns").astype(float) + 30 * people["insured"]
    encode = make_column_transformer((OneHotEncoder(), ["home"]), remainder="passthrough")
    model = make_pipeline(encode, final).fit(people, y)
    X = people.head(20)
    kept, before = X.copy(deep=True), pickle.dumps(model)
    found = for_points(people, X, changes(home="any", insured="up", cards="any"), model)
    assert (found["home"] == "owns").all() and found["insured"].all()
    assert found["cards"].equals(X["cards"])
    assert found[["home", "insured"]].dtypes.equals(X[["home", "insured"]].dtypes)
    assert X.equals(kept) and pickle.dumps(model) == before
    assert for_points(people, X, changes(home="any", insured="down"), model)["found"].equals(X["insured"])


def test_an_ordered_category_moves_the_fewest_steps(people):
    grades = pd.CategoricalDtype(["none", "bronze", "silver", "gold"], ordered=True)
    people["grade"] = pd.Categorical.from_codes(people["cards"] % 4, dtype=grades)
    X = people[people["grade"] == "none"].head(2)
    found = for_points(people, X, changes(grade="up"), lambda rows: 30.0 * rows["grade"].cat.codes)
    assert found["grade"].tolist() == ["silver"] * 2


def test_dates_durations_and_gaps(people):
    people["since"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(600), "D")
    people["notice"] = pd.to_timedelta(10 + np.arange(600) % 80, "h")
    people["cards"] = people["cards"].astype("Int64").mask(people.index == 0)

    def model(rows):
        return 30.0 * (rows["since"] > "2020-06-30") + 30.0 * (rows["notice"] > pd.Timedelta(hours=40))

    config = changes(since="up", notice={"change": "up", "at_most": 2}, cards="any")
    found = for_points(people, people.head(1), config, model).iloc[0]
    assert pd.Timestamp("2020-06-30") < found["since"] < pd.Timestamp("2020-07-15")
    assert (found["notice"], pd.isna(found["cards"])) == (pd.Timedelta(hours=41), True)
    config["columns"]["notice"]["at_most"] = 1.5  # days
    assert not for_points(people, people.head(1), config, model)["found"].item()


@pytest.mark.parametrize("where", ["argument", "configuration"])
def test_a_protected_column_never_changes(people, where):
    config = changes(sex="any", income="up") | {"use": {"protected": ["sex" if where == "configuration" else "home"]}}
    X = person(people, income=20_000.0, debt=40_000, sex=1)
    protected = ["sex" if where == "argument" else "home"]
    with pytest.warns(UserWarning, match="left unchanged: 'sex'"):
        found = for_points(
            people, X, config, lambda rows: points(rows) + 99 * (rows["sex"] - 1), 85, protected=protected
        )
    assert found[["found", "sex"]].to_numpy().tolist() == [[False, 1]]


def test_a_model_without_names_is_not_handed_a_protected_column(people):
    model = LinearRegression().fit(people[["income", "debt"]].to_numpy(), points(people))
    X = people[["sex", "income", "debt"]]
    found = for_points(None, X, changes(income="up"), model, protected="sex")
    assert found["prediction_after"].to_numpy() == pytest.approx(points(applied(X, found)).to_numpy())


@pytest.mark.parametrize("threshold", [None, 0.2])
@pytest.mark.parametrize("model", [forest_classifier(), LogisticRegression()], ids=["trees", "linear"])
def test_among_many_classes_a_row_leaves_the_adverse_one(rng, model, threshold):
    X = normal_table(rng, 400)
    model.fit(X, pd.cut(X["a"] + X["b"], [-9, -0.5, 0.5, 9], labels=["accept", "refer", "decline"]).astype(str))
    rows, config = X.head(20), changes(a="any", b="down")
    found = reportgen.recourse(model, rows, adverse="decline", threshold=threshold, config=config, X_train=X)

    def declined(rows):
        return model.predict(rows) == "decline" if threshold is None else model.predict_proba(rows)[:, 1] >= threshold

    assert (found["n_changes"] > 0).tolist() == declined(rows).tolist()
    assert declined(rows).any() and not declined(applied(rows, found)).any()


def test_a_model_whose_decisions_differ_from_its_probabilities_has_the_last_word(rng):
    class Strict(LogisticRegression):
        def predict(self, X):
            return (super().predict(X) | (np.asarray(X)[:, 1] > -1)).astype(int)

    X = normal_table(rng, 300)
    model = Strict().fit(X, events(rng, 3 * X["a"]))
    rows = X[X["a"] > 0.5].head(5)
    found = reportgen.recourse(model, rows, adverse=1, config=changes(a="any", b="any"), X_train=X)
    assert found["found"].all() and not model.predict(applied(rows, found)).any()


def test_the_adverse_class_may_be_the_first_and_the_rows_an_array(rng):
    X = normal_table(rng, 300).to_numpy()
    model = forest_classifier().fit(X, X[:, 2] > 0)
    config = changes(**{"2": "up"}) | {"use": {"adverse": False, "threshold": 0.3}}
    found = reportgen.recourse(model, X[:12], config=config, X_train=X)
    after = X[:12].copy()
    after[:, 2] = found[2]
    assert found["found"].all() and found["n_changes"].any()
    assert found["prediction_after"].to_numpy() == pytest.approx(model.predict_proba(after)[:, 0])
    assert (found["prediction_after"] < 0.3).all()


def test_the_threshold_is_in_natural_units(people):
    X = person(people, income=40_000.0, debt=0)
    found = for_points(
        people, X, changes(income="up"), lambda rows: np.log(rows["income"] / 1000), target_transform="log"
    )
    assert found[["income", "prediction_after"]].iloc[0].tolist() == pytest.approx([51_000, 51])


@pytest.mark.parametrize("exposure", [None, "years"])
def test_with_an_offset_the_threshold_is_on_the_total_or_the_rate(rng, exposure):
    X = normal_table(rng, 500, "ab").assign(years=rng.uniform(0.5, 2, 500))
    X["log_years"] = np.log(X["years"])
    model = XGBRegressor(objective="count:poisson", **XGBOOST)
    model.fit(X[["a", "b"]], rng.poisson(X["years"] * np.exp(X["a"])), base_margin=X["log_years"])
    use = {"adverse": "high", "threshold": 1.0, "offset": "log_years", "exposure": exposure}
    found = reportgen.recourse(model, X.head(20), config=changes(a="down"), X_train=X, **use)
    after = applied(X.head(20), found)
    predicted = model.predict(after[["a", "b"]], base_margin=after["log_years"]) / (after["years"] if exposure else 1)
    assert found["prediction_after"].to_numpy() == pytest.approx(np.asarray(predicted), rel=1e-5)
    assert found["n_changes"].any() and (predicted < 1).all()
    with pytest.raises(InputError, match="offset or the exposure"):
        reportgen.recourse(model, X, config=changes(log_years="down"), **use | {"exposure": None})


def test_a_row_gets_the_same_answer_alone_or_in_company(rng):
    X = normal_table(rng, 500)
    model = LGBMClassifier(**LIGHTGBM).fit(X, events(rng, X["a"] * X["b"] + X["c"] + 1))
    options = {"adverse": 1, "config": changes(a="any", b="any", c="any", d="any"), "X_train": X}
    together = reportgen.recourse(model, X.head(80), **options)
    pd.testing.assert_frame_equal(reportgen.recourse(model, X[70:74], **options), together[70:74])


def test_one_row_needs_training_rows_or_bounds(people):
    X = person(people, income=40_000.0, debt=0)
    with pytest.raises(InputError, match="Give the training rows"):
        for_points(None, X, changes(income="up"))
    found = for_points(None, X, changes(income={"change": "up", "at_least": 0, "at_most": 90_000}))
    assert found["income"].item() == 51_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adverse": None}, "bad news"),
        ({"threshold": None}, "Give a threshold"),
        ({"config": None}, "No column is marked"),
        ({"config": changes(incme="up")}, "income"),
        ({"protected": "income"}, "protected or not one of the model's"),
        ({"protected": "Sx"}, "not in the data"),
    ],
)
def test_bad_input_is_refused(people, options, message):
    with pytest.raises(InputError, match=message):
        reportgen.recourse(
            points, people, **{"adverse": "low", "threshold": 5, "config": changes(income="up")} | options
        )


@pytest.mark.parametrize(
    ("rounding", "low", "high", "expected"),
    [
        (Rounding(25_000, 45_000, whole=False), 41_234.5, 44_100, [42_000, 43_000, 44_000]),
        (Rounding(20, 1990, whole=True), 1987, 1989, [1987, 1988, 1989]),
        (Rounding(1.3, 0, whole=False), -0.025, 0.03, [-0.02, -0.01, 0, 0.01, 0.02, 0.03]),
        (Rounding(4000, 2000, whole=True), 295_000, 320_000, [300_000, 310_000, 320_000]),
    ],
)
def test_round_values_suit_the_spread(rounding, low, high, expected):
    assert rounding.between(low, high).tolist() == expected


def in_words(people, X, model=points, protected=(), **config):
    config = {"use": {"adverse": "low", "threshold": 50}} | config
    return case_recourse(Context(model, X, X_train=people, config=config), 0, protected=protected)


def test_the_words_give_the_change_and_promise_nothing(people):
    columns = {
        "income": {"change": "up", "label": "yearly income", "unit": "EUR"},
        "sex": {"change": "any"},
        "cards": {"change": "down", "levels": {0: "none"}, "unit": "cards"},
    }
    X = person(people, income=40_000.5, debt=0, cards=1)
    answer = in_words(people, X, lambda rows: points(rows) - 99 * rows["cards"], ["sex"], columns=columns)
    assert answer.text.startswith("If yearly income had been 5")
    assert "000 EUR in place of 40,000.5 EUR and cards had been none in place of 1 cards," in answer.text
    assert "would have reached the cut-off" in answer.text and "not a promise" in answer.text
    assert (answer.needed, answer.found, list(answer.changes)) == (True, True, ["income", "cards"])


def test_the_words_hold_in_the_other_branches(people):
    short, enough = person(people, income=40_000.0, debt=0), person(people, income=60_000.0, debt=0)
    none = in_words(people, short, **changes(income="down", debt="down"))
    assert "no change to one or both of income and debt was found" in none.text
    assert (none.needed, none.found) == (True, False)
    assert "too few other cases" in in_words(None, short, **changes(income="up")).text
    assert not in_words(people, enough, **changes(income="up")).needed
    assert in_words(people, short) is None
    assert in_words(people, short, protected=["income"], **changes(income="up")) is None
    assert in_words(people, short, use={"adverse": "low"}, **changes(income="up")) is None
    own = in_words(people, short, lambda rows: expit(50 - points(rows)), use={"adverse": 1}, **changes(income="up"))
    assert "would not have been “1”" in own.text
