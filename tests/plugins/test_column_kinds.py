"""Ordered columns in any wrapping, and columns that are neither numbers nor levels, through whole reports."""

import datetime
from decimal import Decimal

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

import reportgen
from reportgen import Column
from tests.support import (
    LIGHTGBM,
    codes,
    effect,
    events,
    fit_and_explain,
    forest_classifier,
    forest_regressor,
    halves,
    input_type,
    normal_table,
    ranking,
    section,
)

START = pd.Timestamp("2015-01-01")
DAY = pd.Timedelta(days=1)


def dates(numbers):
    return START + pd.to_timedelta(numbers, unit="D")


def decimals(numbers):
    return numbers.map(lambda number: Decimal(number) / 100)


def arrow(values, kind):
    return pd.Series(pa.array(values.tolist(), kind), dtype=pd.ArrowDtype(kind))


def days(value):
    return (pd.Timestamp(value).tz_localize(None) - START) / DAY


def minutes(value):
    return value.total_seconds() / 60


def cents(value):
    return float(value) * 100


# How whole numbers are wrapped, the type of each cell, the way back, and what a lever adds to make 100 more.
FORMS = {
    "object ints": (lambda n: n.astype(object), int, float, 100),
    "object floats": (lambda n: (n / 100).astype(object), float, cents, 1),
    "Decimal": (decimals, Decimal, cents, 1),
    "Arrow decimal": (lambda n: arrow(decimals(n), pa.decimal128(9, 2)), Decimal, cents, 1),
    "date": (lambda n: dates(n).dt.date, datetime.date, days, 100),
    "datetime": (lambda n: dates(n).dt.tz_localize("Asia/Tokyo").astype(object), datetime.datetime, days, 100),
    "Arrow date": (lambda n: arrow(dates(n).dt.date, pa.date32()), datetime.date, days, 100),
    "Arrow timestamp": (lambda n: arrow(dates(n), pa.timestamp("s", "UTC")), datetime.datetime, days, 100),
    "period": (lambda n: dates(n).dt.to_period("D"), pd.Period, lambda value: days(value.start_time), 100),
    "ISO text": (lambda n: dates(n).dt.strftime("%Y-%m-%d"), str, days, 100),
    "timedelta": (lambda n: pd.to_timedelta(n, unit="m"), datetime.timedelta, minutes, 100 / 1440),
    "object timedelta": (lambda n: pd.to_timedelta(n, "m").astype(object), datetime.timedelta, minutes, 100 / 1440),
    "Arrow duration": (
        lambda n: arrow(pd.to_timedelta(n, unit="m"), pa.duration("s")),
        datetime.timedelta,
        minutes,
        100 / 1440,
    ),
    "time of day": (
        lambda n: (START + pd.to_timedelta(10 * n, unit="s")).dt.time,
        datetime.time,
        lambda time: 360 * time.hour + 6 * time.minute + time.second / 10,
        100 / 360,
    ),
}
QUICK = ("Decimal", "date", "Arrow duration")


def forest_that_reads(column, convert):
    step = FunctionTransformer(lambda rows: rows.assign(**{column: convert(rows[column])}))
    return make_pipeline(step, forest_regressor())


def span(report, feature):
    found = effect(report, feature)
    return found["highest"] - found["lowest"]


def review(wrap, cell_type, unwrap, step, container=lambda rows: rows):
    rng = np.random.default_rng(0)
    numbers = pd.Series(rng.integers(0, 3000, 400))
    numbers.iloc[200::3] += 3000
    X = normal_table(rng, 400, "b").assign(x=wrap(numbers))
    X.loc[::17, "x"] = None

    def model(rows):
        cells = list(rows["x"])
        assert all(pd.isna(cell) or isinstance(cell, cell_type) for cell in cells)
        x = np.array([1500 if pd.isna(cell) else unwrap(cell) for cell in cells])
        return x / 600 + np.asarray(rows["b"]) * (1 + x / 2000)

    X_train, X, y_train, y = halves(X, pd.Series(model(X) + rng.normal(size=400)))
    levers = {"goal": "raise", "changes": [{"column": "x", "add": step}]}
    given = {"y": y, "X_train": container(X_train)}
    page = reportgen.case(model, container(X), 3, against=1, **given)
    config = {"plugins": {"levers": levers, "interactions": {"rows": 30}, "dependence": {"rows": 60}}}
    return reportgen.explain(model, container(X), y_train=y_train, config=config, strict=True, **given), page


@pytest.fixture(scope="module")
def plain_twin():
    return review(lambda numbers: numbers.astype(float), float, float, 100)[0]


def assert_alike(report, page, twin):
    assert {"out-of-range", "strong-interaction"} <= set(codes(report)) <= set(codes(twin))
    assert span(report, "x") == pytest.approx(span(twin, "x"), rel=0.1)
    gains = [section(one, "levers")["tables"]["effects"][0]["effect"] for one in (report, twin)]
    assert gains[0] == pytest.approx(gains[1], rel=1e-3)
    assert "than in any training case" in page.to_dict()["findings"][0]["message"]


@pytest.mark.parametrize("form", [pytest.param(f, marks=() if f in QUICK else pytest.mark.long) for f in FORMS])
def test_an_ordered_column_is_reviewed_as_its_plain_twin_and_reaches_the_model_in_its_own_type(form, plain_twin):
    assert_alike(*review(*FORMS[form]), plain_twin)


@pytest.mark.long
@pytest.mark.parametrize("form", ["Decimal", "date", "timedelta", "time of day"])
def test_so_is_one_in_a_polars_frame(form, plain_twin):
    assert_alike(*review(*FORMS[form], container=pl.from_pandas), plain_twin)


@pytest.mark.parametrize("form", FORMS)
def test_numbers_go_back_to_the_values_that_they_came_from(form):
    values = FORMS[form][0](pd.Series([5, 1, 2999, 40]))
    column = Column("x", values)
    assert np.argsort(column.numbers()).tolist() == [1, 0, 3, 2]
    back = column.from_numbers(column.numbers())
    assert (back.tolist(), back.dtype) == (values.tolist(), values.dtype)


def test_dates_that_the_model_takes_as_levels_are_tried_only_at_those_levels(rng):
    numbers = pd.Series(rng.integers(0, 70, 2000) * 5)
    X = normal_table(rng, 2000, "b").assign(day=dates(numbers).dt.strftime("%Y-%m-%d"))
    encoder = make_column_transformer((OneHotEncoder(sparse_output=False), ["day"]), remainder="passthrough")
    model = make_pipeline(encoder, forest_regressor(min_samples_leaf=2))
    assert span(fit_and_explain(model, X, numbers / 50 + X.b / 9, "dependence", strict=True), "day") > 4


@pytest.mark.parametrize(("infinity", "label"), [(np.inf, "∞"), (-np.inf, "−∞")])
def test_infinity_has_its_own_point_and_does_not_hide_the_end_of_the_range(rng, infinity, label):
    X = normal_table(rng, 1200, "b").assign(ratio=np.where(rng.random(1200) < 0.1, infinity, 3 * rng.random(1200)))
    X.loc[600::3, "ratio"] += 4 * np.sign(infinity)
    y = (6 + 3 * X.b) * np.isinf(X.ratio) + X.b / 2 + rng.normal(size=1200) / 2
    report = fit_and_explain(lightgbm.LGBMRegressor(min_child_samples=3, **LIGHTGBM), X, y, ..., strict=True)
    curve = section(report, "dependence")["figures"]["curve:ratio"]["data"]
    predictions = {point["value"]: point["prediction"] for point in curve}
    assert predictions[label] - predictions["2"] > 4
    assert section(report, "extrapolation")["tables"]["outside"][0]["rows"] > 150


@pytest.mark.parametrize(
    ("part", "start", "shape"),
    [
        ("hour", 12, "by hour of the day"),
        ("day_of_week", 5, "by weekday"),
        ("day", 25, "by day of the month"),
        ("month", 10, "by month"),
    ],
)
def test_a_timestamp_is_charted_by_the_cycle_that_the_model_reads(rng, part, start, shape):
    when = START.tz_localize("Asia/Tokyo") + pd.to_timedelta(rng.integers(0, 24 * 1500, 800), unit="h")
    X = normal_table(rng, 800, "b").assign(when=when)
    y = 5 * (getattr(X.when.dt, part) >= start) + X.b + rng.normal(size=800) / 2
    model = forest_that_reads("when", lambda when: getattr(when.dt, part))
    report = fit_and_explain(model, X, y, "dependence", strict=True)
    assert [row["shape"] for row in section(report, "dependence")["tables"]["effects"]].count(shape) == 1
    assert effect(report, "when")["shape"] == shape
    assert span(report, "when") == pytest.approx(5, abs=1)


def test_a_trend_is_not_taken_for_a_cycle(rng):
    X = normal_table(rng, 600, "b").assign(when=START + pd.to_timedelta(rng.integers(0, 24 * 700, 600), unit="h"))
    model = forest_that_reads("when", lambda when: (when - START) / DAY)
    report = fit_and_explain(model, X, (X.when - START) / DAY / 100 + X.b, "dependence")
    assert [row["shape"] for row in section(report, "dependence")["tables"]["effects"]] == ["rises", "rises"]


@pytest.mark.parametrize(
    "cell",
    [
        lambda length: ["secret"] * length,
        pytest.param(lambda length: dict.fromkeys(range(length), "secret"), marks=pytest.mark.long),
        pytest.param(lambda length: np.array(["secret"] * length), marks=pytest.mark.long),
    ],
)
def test_collections_in_cells_fail_no_section_and_are_withheld(rng, cell):
    lengths = rng.integers(0, 5, 300)
    X = normal_table(rng, 300, "b").assign(tags=[cell(length) for length in lengths])
    model = forest_that_reads("tags", lambda tags: tags.map(len))
    config = {"plugins": {"levers": {"goal": "raise", "changes": [{"column": "b", "add": 1}]}}}
    report = fit_and_explain(model, X, lengths + X.b + rng.normal(size=300), ..., strict=True, config=config)
    assert input_type(report, "tags") == "collection"
    assert "secret" not in str(report.to_dict())
    assert "tags" in reportgen.case(model, X, 0, against=1, X_train=X).to_html()


def test_tuples_as_column_names_fail_no_section(rng):
    X = normal_table(rng, 400, "abc")
    X = X.assign(d=X.a + X.c / 9, e=rng.normal(size=400)).mask(rng.random((400, 5)) < [0, 0.1, 0, 0, 0])
    y = 2 * X.a + X.b.fillna(2) * X.a + rng.normal(size=400)
    X.columns = pd.MultiIndex.from_tuples([("sales", "mean"), ("sales", "max"), ("visits", ""), ("a", "b"), ("a", "c")])
    X.iloc[200:, 0] += 1
    model = forest_regressor()
    report = fit_and_explain(model, X, y, ..., strict=True, groups=[("visits", "")])
    assert len(ranking(report)) == 5
    assert "sales / mean" in report.to_html()
    assert "sales / m" in reportgen.case(model, X, 0, against=1, y=y, X_train=X).to_html()


def test_free_text_is_withheld_but_is_no_identifier_and_no_new_level(rng):
    X = normal_table(rng, 400, "b")
    y = events(rng, X.b)
    filler = [
        "the",
        "parcel",
        "came",
        "on",
        "a",
        "weekday",
        "and",
        "was",
        "left",
        "with",
        "someone",
        "at",
        "front",
        "desk",
        "after",
        "two",
        "calls",
    ]
    X["review"] = [" ".join([*rng.choice(filler, 8), "broken" if bad else "fine"]) for bad in y]
    y = y.where(rng.random(400) > 0.1, 1 - y)
    words = make_column_transformer((TfidfVectorizer(), "review"), remainder="passthrough")
    model = make_pipeline(words, forest_classifier())
    report = fit_and_explain(model, X, y, "leakage", "data", "extrapolation", "waterfall", strict=True)
    assert not {"identifier-used", "unseen-category"} & set(codes(report))
    assert input_type(report, "review") == "text"
    assert "parcel" not in str(report.to_dict())


def test_a_new_code_between_known_ones_is_an_unseen_level(rng):
    X = normal_table(rng, 600, "b").assign(branch=rng.choice([10, 20, 40], 600))
    X.loc[300::4, "branch"] = 30
    report = fit_and_explain(forest_regressor(), X, X.branch / 5 + X.b, "extrapolation")
    assert "unseen-category" in codes(report)
    assert section(report, "extrapolation")["tables"]["outside"][0]["new_values"] == "30"


def test_the_last_day_of_the_calendar_may_stand_for_never(rng):
    numbers = pd.Series(rng.integers(0, 300, 400))
    numbers.iloc[200::3] -= 300
    X = normal_table(rng, 400, "b").assign(ends=dates(numbers).dt.date.where(numbers < 250, datetime.date.max))
    model = forest_that_reads("ends", lambda ends: ends.map(datetime.date.toordinal))
    report = fit_and_explain(model, X, numbers / 50 + X.b, "dependence", "extrapolation", "data", strict=True)
    assert "out-of-range" in codes(report)
    assert effect(report, "ends")["highest_at"] == "9999-12-31"


def test_no_section_says_that_outcomes_were_not_given_when_they_only_cannot_be_judged(rng):
    X = normal_table(rng, 300, "ab").mask(rng.random((300, 2)) < 0.1)
    y = (X.a > 0).astype(int) + (X.b > 0)
    model = lightgbm.LGBMRanker(**LIGHTGBM).fit(X, y, group=[10] * 30)
    record = reportgen.explain(model, X, y, X_train=X, y_train=y, strict=True).to_dict()
    said = " ".join(text for found in record["sections"] for text in (found["summary"], *found["gaps"]))
    assert "that the predictions can be set against" in said
    assert "not given" not in said
    assert "true outcomes" not in said
    assert "No known outcomes" not in reportgen.case(model, X, 0, y=y).to_html()
