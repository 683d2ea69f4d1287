"""How closely a route must reproduce the model's own predictions."""

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.models import Model

DOUBLE_PRECISION, SINGLE_PRECISION = 1e-9, 1e-5


def differing_rows(model: Model, found: Floats, expected: Floats, tolerance: float) -> Bools:
    """`tolerance` is a share of the largest output."""
    if found.shape != expected.shape:
        return np.ones(len(expected), bool)
    largest = np.abs(expected).max(axis=0, where=np.isfinite(expected), initial=np.finfo(float).tiny)
    scale = largest if model.task == "regression" else 1.0
    return ~np.isclose(found / scale, expected / scale, rtol=0, atol=tolerance, equal_nan=True).all(axis=1)
