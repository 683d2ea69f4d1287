"""One adapter for each model library. No other code asks which library a model comes from."""

from typing import Any

from reportgen.models.adapters.base import Adapter
from reportgen.models.adapters.catboost import CatBoost
from reportgen.models.adapters.lightgbm import LightGBM
from reportgen.models.adapters.scikit_learn import ScikitLearn
from reportgen.models.adapters.xgboost import XGBoost

__all__ = ["Adapter", "adapter_for"]

# The boosting libraries' wrappers extend scikit-learn's classes, so they are asked first.
BUILT_IN = (XGBoost(), LightGBM(), CatBoost(), ScikitLearn())
_PLAIN = Adapter()


def adapter_for(estimator: Any) -> Adapter:
    return next((adapter for adapter in BUILT_IN if adapter.handles(estimator)), _PLAIN)
