"""A zoo of small fitted tree models, each built to catch one way of misreading a model.

`CASES[name]()` returns a `Case`, whose X values are exactly what a user would hand to `model.predict`.
Each builder's docstring names the trap.
"""

from tests import stack
from tests.zoo import boosting, catboost_cases, forests, lightgbm_cases, wrappers, xgboost_cases  # noqa: F401
from tests.zoo.common import CASES, Case

# These are not sums of trees over single columns, so they are explained through their own predict.
UNREADABLE = {"gb_linear_init", "wrap_calibrated", "lgb_linear_leaves", "cat_target_statistics"}
if not stack.has("xgboost", "covers of vector leaves"):
    UNREADABLE.add("xgb_vector_leaves")

__all__ = ["CASES", "UNREADABLE", "Case"]
