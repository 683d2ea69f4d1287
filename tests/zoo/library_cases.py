"""Linear models and scorecards of libraries other than scikit-learn."""

import numpy as np  # noqa: F401  (the formula calls it)
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from tests.zoo.common import Case, as_counts, case, fit_case, sample_data, small_binning, split_rows

additive = case(route="additive")


@additive
def statsmodels_formula_poisson():
    """Terms are transformed and spread over several features, and the results are no estimator."""
    import statsmodels.api as sm

    X, score = sample_data(city=True)
    (X_train, X_valid), (y_train, y_valid) = split_rows(X), split_rows(as_counts(score))
    formula = "y ~ cr(a, df=3, constraints='center') + I(b ** 2) + city + center(c) + np.log1p(np.abs(k))"
    fitted = sm.GLM.from_formula(formula, X_train.assign(y=y_train), family=sm.families.Poisson()).fit()
    return Case(fitted, X_train, y_train, X_valid, y_valid, "regression")


@additive
def glum_categories():
    """A category becomes a feature for each level but the first, in the middle of the other columns."""
    import glum

    X, score = sample_data(city=True)
    return fit_case(glum.GeneralizedLinearRegressor(family="tweedie (1.5)", drop_first=True), X, as_counts(score))


@additive
def optbinning_scorecard():
    """It lists no classes, leaves a column out, and has bins of missing values."""
    from optbinning import Scorecard

    X, y = sample_data("binary", nan=True, city=True)
    card = Scorecard(
        small_binning(X, top=4, categorical_variables=["city"]), LogisticRegression(), "min_max", {"min": 0, "max": 100}
    )
    return fit_case(card, X, y, "binary", metric_missing="empirical")


@additive
def optbinning_step():
    """The step gives fewer columns than it takes."""
    X, y = sample_data("binary", nan=True, city=True)
    return fit_case(
        make_pipeline(small_binning(X, top=3, categorical_variables=["city"]), LogisticRegression()), X, y, "binary"
    )
