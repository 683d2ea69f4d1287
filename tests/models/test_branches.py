"""The short cuts through a ColumnTransformer, and round rows that repeat, against the pipeline's own predict."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler, TargetEncoder

import reportgen

NUMBERS, LEVELS = ["size", "count"], ["town", "kind", "grade"]


def table(rows, seed=0):
    """`kind` holds both None and NaN, which the encoders take for two levels."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows)),
            "count": rng.integers(9, size=rows),
            "town": rng.choice(list("abcdefg"), rows),
            "kind": pd.Series(rng.choice(np.array(["x", "y", None, np.nan], object), rows), dtype=object),
            "grade": rng.integers(3, size=rows),
        }
    )
    is_none = np.array([kind is None for kind in X.kind])
    return X, X["size"].fillna(2) + X["count"] / 3 + (X.town < "c") + 3 * is_none + X.grade


def one_hot(**options):
    return OneHotEncoder(handle_unknown="ignore", sparse_output=False, **options)


def fitted(numbers, levels):
    prepare = make_column_transformer((numbers, NUMBERS), (levels, LEVELS))
    return make_pipeline(prepare, HistGradientBoostingRegressor(max_iter=20)).fit(*table(600))


BRANCHES = {
    "imputed and one-hot": lambda: (SimpleImputer(strategy="median"), one_hot()),
    "indicated and pooled": lambda: (SimpleImputer(add_indicator=True), one_hot(max_categories=3)),
    "scaled and ordinal": lambda: (
        make_pipeline(SimpleImputer(), StandardScaler()),
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
    ),
    "passed and by target": lambda: ("passthrough", TargetEncoder(target_type="continuous")),
}


@pytest.mark.parametrize("name", BRANCHES)
def test_levels_that_come_late_or_never_came_are_encoded_as_the_pipeline_does(name):
    model, (X, _) = fitted(*BRANCHES[name]()), table(300, seed=1)
    explainer = reportgen.Explainer(model, X[:2])
    assert explainer.route == "trees"
    X.loc[::7, "town"] = "unseen"
    for rows in (X, X[::-1], X.astype({"size": np.float32, "town": object}), X[5:6]):
        assert_allclose(explainer.predict(rows), model.predict(rows), atol=1e-12)
    assert_allclose(pickle.loads(pickle.dumps(explainer)).predict(X), model.predict(X), atol=1e-12)
    for column, grid in (("size", [-1, np.nan, 0.5]), ("town", ["g", "new", "a"]), ("grade", [2, 0])):
        expected = np.column_stack([model.predict(X.assign(**{column: value})) for value in grid])
        assert_allclose(explainer.ice(X, column, grid), expected, atol=1e-12)


@pytest.mark.parametrize(("column", "value"), [("town", "unseen"), ("size", np.inf)])
def test_a_row_that_the_pipeline_refuses_is_still_refused(column, value):
    X, _ = table(50)
    explainer = reportgen.Explainer(fitted(SimpleImputer(), OneHotEncoder(sparse_output=False)), X)
    for _ in range(2):
        with pytest.raises(reportgen.InputError, match="cannot predict"):
            explainer.predict(X.assign(**{column: value}))


def test_the_two_routes_agree_on_rows_that_share_values():
    model, (X, y) = fitted(SimpleImputer(), one_hot()), table(200, seed=1)
    by_trees, by_predict = reportgen.Explainer(model, X), reportgen.Explainer(lambda rows: model.predict(rows), X)
    assert_allclose(by_predict.permutation_importance(X, y), by_trees.permutation_importance(X, y), atol=1e-12)
    assert_allclose(by_predict.dependence(X, ["kind"]), by_trees.dependence(X, ["kind"]), atol=1e-12)
    sampled, exact = (explainer.contributions(X[:20], reference=X[:1]) for explainer in (by_predict, by_trees))
    assert_allclose(sampled.base + sampled.values.sum(axis=1), model.predict(X[:20]), atol=1e-12)
    assert (abs(sampled.values - exact.values) <= 5 * sampled.error + 1e-3).all(axis=None)
    assert not sampled.values.to_numpy()[(X[:20] == X.iloc[0]).to_numpy()].any()


@pytest.mark.parametrize("as_function", [False, True])
def test_a_missing_grid_point_is_the_gap_that_the_column_has(as_function):
    model, (X, _) = fitted(SimpleImputer(), one_hot()), table(200, seed=1)
    X = X[[kind is None or kind == "x" for kind in X.kind]]
    explainer = reportgen.Explainer((lambda rows: model.predict(rows)) if as_function else model, X)
    filled = X[X.kind == "x"]
    assert_allclose(explainer.ice(filled, "kind", [np.nan])[:, 0], model.predict(filled.assign(kind=None)))
