"""A small table, and a model of it that takes an unknown city without complaint."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import reportgen
from tests.support import forest_regressor


def houses(rng, cities=("East", "North", "South")):
    codes = rng.integers(0, len(cities), 300)
    table = pd.DataFrame({"id": np.arange(300), "city": np.take(cities, codes), "area": rng.integers(30, 200, 300)})
    table["y"] = 10 * table.area + 1500 * codes + rng.normal(0, 100, 300).round()
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["city"]), remainder="passthrough")
    return table, make_pipeline(encoder, forest_regressor()).fit(table[["city", "area"]], table.y)


def assert_read_rightly(path, table, model, **options):
    found = reportgen.reasons(model, path, adverse="high", id="id", **options)
    predictions = found.prediction.set_axis(found.id.astype(int)).sort_index()
    np.testing.assert_allclose(predictions, model.predict(table[["city", "area"]]))
