"""scikit-learn's linear models, alone and in pipelines."""

import numpy as np
from scipy import sparse
from sklearn import linear_model as linear
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, SplineTransformer, StandardScaler
from sklearn.svm import LinearSVC

from tests.zoo.common import as_counts, case, encode_city, fit_case, mostly_zero_data, relevel, sample_data

additive = case(route="additive")


@additive
def logistic_pipeline():
    """A column's term is spread over its indicator and its one-hot features, and an unseen level has none."""
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    branches = [("city", OneHotEncoder(handle_unknown="ignore"), ["city"]), ("rest", numbers, ["k", "c", "b", "a"])]
    model = make_pipeline(ColumnTransformer(branches), linear.LogisticRegression())
    return relevel(fit_case(model, *sample_data("binary", nan=True, city=True), "binary"), unseen=True)


@additive
def logistic_multinomial():
    """The classes compete through a softmax."""
    return fit_case(linear.LogisticRegression(), *sample_data("multiclass"), "multiclass")


@additive
def sgd_one_against_rest():
    """Each class has its own sigmoid, and they are then normalised."""
    model = linear.SGDClassifier("log_loss", alpha=0.05, random_state=0)
    return fit_case(model, *sample_data("multiclass"), "multiclass")


@additive
def poisson_splines():
    """Curved terms behind a log link."""
    X, score = sample_data()
    return fit_case(make_pipeline(SplineTransformer(), linear.PoissonRegressor(alpha=0.01)), X, as_counts(score))


@additive
def lasso_sparse():
    """The input is a sparse matrix."""
    X, y = mostly_zero_data()
    return fit_case(linear.Lasso(0.3), sparse.csr_matrix(X), y)


@additive
def ridge_scaled_target():
    """A change of units belongs in the terms, so that they add up to the prediction itself."""
    X, y = sample_data(city=True)
    model = make_pipeline(encode_city(OneHotEncoder(drop="first")), linear.Ridge())
    return fit_case(TransformedTargetRegressor(model, transformer=StandardScaler()), X, 1000 + 50 * y)


@additive
def linear_two_targets():
    """Each target has its own coefficients."""
    return fit_case(linear.LinearRegression(), *sample_data("multioutput"), "multioutput")


@additive
def svm_calibrated():
    """Only the calibrator gives it probabilities."""
    return fit_case(CalibratedClassifierCV(LinearSVC(), ensemble=False), *sample_data("binary"), "binary")


def _bent(frame):
    return np.sign(frame) * np.sqrt(np.abs(frame))


@additive
def linear_after_a_function():
    """Only experiment tells which column each feature comes from."""
    return fit_case(make_pipeline(FunctionTransformer(_bent), linear.LinearRegression()), *sample_data())


@additive
def logistic_after_pca():
    """Every feature mixes all the columns, yet the whole is still a sum of terms."""
    return fit_case(make_pipeline(PCA(3), linear.LogisticRegression()), *sample_data("binary"), "binary")
