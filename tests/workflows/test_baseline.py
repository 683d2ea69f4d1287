import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier

from reportgen.data.use import Use
from reportgen.errors import InputError
from reportgen.models.schema import Expected
from reportgen.workflows.baseline.encoder import TableEncoder
from reportgen.workflows.baseline.forest import fit_baseline

ROWS = 400


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    day = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 80, ROWS), unit="D"))
    colour = pd.Series(rng.choice(["red", "green", "blue"], ROWS))
    size = pd.Series(rng.normal(size=ROWS)).mask(rng.random(ROWS) < 0.3)
    y = 10.0 * (day.dt.day_of_week >= 5) + 10 * (colour == "green") + 10 * size.isna()
    return pd.DataFrame({"day": day, "colour": colour, "size": size, "y": y})


def test_it_learns_from_weekdays_text_and_gaps(table):
    baseline = fit_baseline(table, "y")
    held_out = table.iloc[baseline.held_out]
    assert baseline.model.score(held_out, held_out["y"]) > 0.9
    assert "on 300 rows and held out 100 others, drawn at random" in baseline.note


def test_the_latest_rows_are_held_out_and_no_day_is_split(table):
    table.loc[:9, "day"] = pd.NaT
    table.loc[10:19, "y"] = np.nan
    baseline = fit_baseline(table, "y", use=Use(time="day"))
    start = table["day"].iloc[baseline.held_out].min()
    assert table["day"].iloc[baseline.train].max() < start
    assert set(range(10)) <= set(baseline.train)
    assert sorted([*baseline.train, *baseline.held_out]) == [*range(10), *range(20, ROWS)]
    assert 0.22 < len(baseline.held_out) / 380 < 0.28
    assert f"with day from {start:%Y-%m-%d} on" in baseline.note


def test_each_class_gives_its_share_and_keeps_a_row_for_training(table):
    table["y"] = ["common"] * 379 + ["rare"] * 20 + ["single"]
    held_out = table["y"].iloc[fit_baseline(table, "y").held_out]
    assert held_out.value_counts().to_dict() == {"common": 95, "rare": 5}


def test_the_seed_alone_decides_and_the_table_is_unchanged(table):
    before = table.copy()
    first, again, other = (fit_baseline(table, "y", seed=seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.model.predict(table), again.model.predict(table))
    assert first.model[-1].n_jobs is None
    assert set(first.held_out) != set(other.held_out)
    pd.testing.assert_frame_equal(table, before)


def test_weights_count_and_are_no_input():
    table = pd.DataFrame({"x": 1, "id": range(100), "w": [1, 0] * 50, "y": [0.5, 9.5] * 50})
    baseline = fit_baseline(table, "y", use=Use(weights="w"), exclude=["id"])
    assert list(baseline.model.feature_names_in_) == ["x"]
    assert baseline.model.predict(table[:1]) == [0.5]
    assert "left out id" in baseline.note


@pytest.mark.parametrize(
    ("values", "task", "classes"),
    [
        (["no", "yes"], None, ["no", "yes"]),
        ([False, True, np.nan], None, [False, True]),
        ([0, 1, np.nan], None, [0, 1]),
        (["same"], None, ["same"]),
        ([3, 4, 5], "multiclass", [3, 4, 5]),
        (["a", "A"], "classification", ["A", "a"]),
        ([3, 4, 5], None, None),
        ([7], None, None),
        ([0, 1], "regression", None),
    ],
)
def test_the_task_on_twenty_rows_of_one_column(values, task, classes):
    model = fit_baseline(pd.DataFrame({"x": range(20), "y": (values * 20)[:20]}), "y", task=task).model
    assert (model.classes_.tolist() if is_classifier(model) else None) == classes


@pytest.mark.parametrize(
    ("change", "arguments", "cause"),
    [
        ({"y": [f"name {row}" for row in range(ROWS)]}, {}, "too many to be classes"),
        ({"y": ["Yes", "yes", "No", "No"] * 100}, {}, "letter case: 'Yes', 'yes'"),
        ({"y": np.nan}, {}, "Too few rows"),
        ({"y": np.inf}, {}, "finite"),
        ({"y": "word"}, {"task": "regression"}, "finite numbers"),
        ({"y": 0.5}, {"task": "classification"}, "fractions"),
        ({"y": pd.Timestamp("2024")}, {}, "dates"),
        ({}, {"task": "binary"}, "not two"),
        ({}, {"task": "regresion"}, "Did you mean 'regression'"),
        ({}, {"use": Use(time="colour")}, "dates or numbers"),
        ({}, {"use": Use(time="days")}, "Did you mean 'day'"),
        ({"day": 1}, {"use": Use(time="day")}, "never changes"),
        ({}, {"use": Use(weights="size")}, "none empty or negative"),
        ({}, {"exclude": ["day", "colour", "size"]}, "no column to predict"),
    ],
)
def test_bad_input(table, change, arguments, cause):
    with pytest.raises(InputError, match=cause):
        fit_baseline(table.assign(**change), "y", **arguments)


def test_too_many_classes():
    with pytest.raises(InputError, match="limit is 1,000"):
        fit_baseline(pd.DataFrame({"x": 1, "y": range(1_001)}), "y", task="classification")


def test_the_encoder_codes_each_kind_and_names_its_sources():
    train = pd.DataFrame(
        {
            "word": ["b", "a", None],
            "day": pd.to_datetime(["2024-01-01", "2024-01-02", None]),
            "size": pd.Categorical(["S", "L", "L"], ["S", "L"], ordered=True),
            "paid": [True, False, True],
        }
    )
    encoder = TableEncoder().fit(train)
    new = pd.DataFrame(
        {"paid": [False, True], "size": ["L", None], "day": pd.to_datetime(["2024-01-06", None]), "word": ["new", None]}
    )
    nan = np.nan
    np.testing.assert_array_equal(encoder.transform(new), [[nan, 5, 6, 5, 1, 0], [-1, nan, nan, nan, nan, 1]])
    assert encoder.column_sources().tolist() == [0, 1, 1, 1, 2, 3]
    assert encoder.get_feature_names_out()[1:4].tolist() == ["day (elapsed)", "day (day)", "day (day_of_week)"]
    assert encoder.expected_columns() == {
        "word": Expected("text", ("a", "b")),
        "day": Expected("date"),
        "size": Expected("text", ("S", "L"), ordered=True),
        "paid": Expected("boolean"),
    }


def test_a_date_part_that_the_table_already_has_is_not_made_again():
    days = pd.Series(pd.date_range("2024-01-01", periods=90))
    names = TableEncoder().fit(pd.DataFrame({"when": days, "weekday": days.dt.day_name()})).get_feature_names_out()
    assert list(names) == ["when (elapsed)", "when (month)", "when (day)", "weekday"]
