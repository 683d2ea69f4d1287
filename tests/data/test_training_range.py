from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from reportgen.columns import Column, TrainingRange

DAYS = pd.to_datetime(["2020-01-01", "2020-06-01", "2021-01-01"])


def flags(unseen):
    return [" ".join(name for name, rows in asdict(unseen).items() if rows[at]) for at in range(len(unseen.below))]


@pytest.mark.parametrize(
    ("train", "values", "expected"),
    [
        ([0.5, 1.96], [0.4, 1.0, 1.86 + 0.1, 1.97, np.nan], ["below", "", "", "above", "new_missing"]),
        ([0.5, 2, np.inf, np.nan], [3, np.inf, -np.inf, np.nan], ["above", "", "below", ""]),
        ([1, 2, 4] * 10, [2, 3, 5], ["", "new_code", "above"]),
        ([1, 2, 4], [3], [""]),
        ([1.7e12, 1.8e12], [1.8e12 + 1], ["above"]),
        (["a", "b"] * 10, ["a", "c", None], ["", "new_level", "new_missing"]),
        (pd.Categorical(["a"] * 10, ["a", "b"]), pd.Categorical(["a", "b"]), ["", "new_level"]),
        ([np.nan] * 3, [1.0, np.nan], ["new_level", ""]),
        (DAYS[:2], DAYS, ["", "", "above"]),
    ],
)
def test_each_way_of_being_new(train, values, expected):
    assert flags(TrainingRange(Column("x", pd.Series(values), pd.Series(train))).unseen()) == expected


def test_without_training_rows_the_rows_under_review_are_the_measure():
    unseen = TrainingRange(Column("x", pd.Series([1.5, 2.5]))).unseen(pd.Series([1.0, 2.0, 3.0]))
    assert unseen.outside.tolist() == [True, False, True]


def test_an_identifier_is_not_a_new_level():
    column = Column("x", pd.Series(["c", "d"]), pd.Series(["a", "b"]), identifier=True)
    assert not TrainingRange(column).unseen().outside.any()
