"""CatBoost takes no missing levels, so its users fill them with a word, often one that means missing."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from reportgen import Explainer, InputError
from reportgen.files.tables import read_table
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
