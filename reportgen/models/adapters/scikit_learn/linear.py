"""Reads scikit-learn's linear models."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.svm import SVR, LinearSVC, LinearSVR

from reportgen.models import links
from reportgen.models.adapters.parts import LinearPredictor
from reportgen.models.tree_model import Link

_OTHER_LINEAR_MODELS = (LinearDiscriminantAnalysis, LinearSVC, LinearSVR, SVR)
_DECISION_SCORE = Link("decision score")  # only a calibrator turns it into a probability


def read(estimator: Any, data: Any) -> LinearPredictor | None:
    """A subclass from elsewhere may predict in any way, so it is not read."""
    kind = type(estimator)
    is_linear = kind.__module__.startswith("sklearn.linear_model.") or kind in _OTHER_LINEAR_MODELS
    if not is_linear or not hasattr(estimator, "coef_"):
        return None
    weights = estimator.coef_.toarray() if sparse.issparse(estimator.coef_) else estimator.coef_
    coefficients = np.atleast_2d(weights).T.astype(np.float64)
    base = np.zeros(coefficients.shape[1]) + estimator.intercept_
    return LinearPredictor(coefficients, base, _link(estimator, data, len(base)))


def _link(estimator: Any, data: Any, n_margins: int) -> Link:
    if not hasattr(estimator, "classes_"):
        glm_link = getattr(getattr(estimator, "_base_loss", None), "link", None)
        return links.LOG if type(glm_link).__name__ == "LogLink" else links.PREDICTION
    if not hasattr(estimator, "predict_proba"):
        return _DECISION_SCORE
    if n_margins == 1:
        return links.LOG_ODDS
    # Whether the classes compete depends on the solver and the release, so the estimator is asked.
    competing = links.SOFTMAX(estimator.decision_function(data))
    return links.SOFTMAX if np.allclose(competing, estimator.predict_proba(data), atol=1e-6) else links.LOG_ODDS
