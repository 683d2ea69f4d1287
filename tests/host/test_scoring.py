"""Several models on one Dataset."""

import numpy as np
from sklearn.linear_model import LinearRegression

from reportgen.data.dataset import Dataset, Rows
from reportgen.host.scoring import ScoredModel
from reportgen.models import Model


def test_models_with_other_columns_share_the_rows_and_their_columns(study):
    forest, X, y = study
    line = LinearRegression().fit(X[["age"]], y)
    dataset = Dataset(Rows.of(X, y.mask(y.index < 5)), target_name="price")
    scored = [ScoredModel(Model(model, X), dataset) for model in (forest, line)]
    assert [list(one.X) for one in scored] == [list(X), ["age"]]
    for one, model in zip(scored, (forest, line), strict=True):
        np.testing.assert_allclose(one.explainer.predict(one.X), model.predict(X[list(one.X)][5:]))
        np.testing.assert_array_equal(one.truth, y[5:])
        assert one.outcome.phrase == "price"
