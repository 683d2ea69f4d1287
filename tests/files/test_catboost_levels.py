"""CatBoost takes no missing levels, so its users fill them with a word, often one that means missing."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from reportgen import Explainer, InputError
from reportgen.files.model_inputs import model_inputs
from reportgen.files.tables import ReadOptions, read_table
from reportgen.host.config import ModelSettings
from reportgen.models import schema


def booster():
    return CatBoostRegressor(iterations=3, cat_features=[0], verbose=0, allow_writing_files=False)


def cabins(filler):
    return pd.DataFrame({"cabin": ["A", "B", filler] * 10, "age": [np.nan, *range(29)]}), [1, 2, 9] * 10


@pytest.mark.parametrize("filler", ["NA", "nan", "N/A"])
def test_the_word_stays_a_level(tmp_path, filler):
    X, y = cabins(filler)
    model = booster().fit(X, y)
    X.to_csv(tmp_path / "rows.csv", index=False)
    assert (model.predict(read_table(tmp_path / "rows.csv", schema=schema(model))) == model.predict(X)).all()


def test_behind_an_imputer_the_word_is_still_an_empty_cell(tmp_path):
    X, y = cabins(np.nan)
    model = make_pipeline(SimpleImputer(strategy="most_frequent"), booster()).fit(X, y)
    X.to_csv(tmp_path / "rows.csv", index=False, na_rep="NA")
    assert read_table(tmp_path / "rows.csv", schema=schema(model))["cabin"].isna().sum() == 10


def test_a_missing_level_is_blamed_and_not_a_missing_number():
    with pytest.raises(InputError, match="missing values in 'cabin':"):
        Explainer(booster().fit(*cabins("NA")), cabins(np.nan)[0])


@pytest.mark.parametrize("levels", [(False, True), (0, 1), ("0", "1"), ("False", "True")])
def test_a_flag_is_read_as_the_model_knew_it(tmp_path, levels):
    X = pd.DataFrame({"insured": [*levels] * 15, "age": 1.0})
    model = booster().fit(X, [1, 9] * 15)
    X.to_csv(tmp_path / "rows.csv", index=False)
    assert np.ptp(model.predict(X)) > 0
    assert (model.predict(read_table(tmp_path / "rows.csv", schema=schema(model))) == model.predict(X)).all()


@pytest.mark.parametrize("one_hot_max_size", [2, 10])
def test_a_padded_level_is_trimmed_only_if_the_model_does_not_know_it(tmp_path, one_hot_max_size):
    X = pd.DataFrame({"cabin": ["A", "B", "B   ", " C"] * 20, "age": 1.0})
    model = booster().set_params(iterations=20, one_hot_max_size=one_hot_max_size).fit(X, [1, 5, 9, 14] * 20)
    X.replace({"A": "A  "}).to_csv(tmp_path / "rows.csv", index=False)
    assert model.predict(X)[1] != model.predict(X)[2]
    assert read_table(tmp_path / "rows.csv", schema=schema(model))["cabin"].tolist() == X["cabin"].tolist()


def test_training_rows_vouch_for_padding_where_a_model_shows_no_levels(tmp_path):
    X = pd.DataFrame({"cabin": ["A", "B", "B   "] * 5})
    model = make_pipeline(FunctionTransformer(lambda rows: rows.map(len)), LinearRegression()).fit(X, [1, 1, 4] * 5)
    X.to_csv(train := tmp_path / "train.csv", index=False)
    X.replace({"A": "A  "}).to_csv(data := tmp_path / "rows.csv", index=False)
    known = model_inputs(model, ModelSettings(), data, train, ReadOptions())
    assert read_table(data, schema=known.schema)["cabin"].tolist() == X["cabin"].tolist()
