"""What the oldest libraries that reportgen runs beside cannot do themselves."""

from importlib import import_module

import pytest
from packaging.version import Version

_SINCE = {
    "gaps with monotone constraints": {"sklearn": "1.10"},
    "tree like the release's": {"sklearn": "1.10"},
    "custom grids": {"sklearn": "1.7"},
    "polars": {"sklearn": "1.6", "xgboost": "3.0", "catboost": "1.2.9"},
    "recorded levels": {"xgboost": "3.1"},
    "covers of vector leaves": {"xgboost": "3.2"},
}


def has(package, feature):
    return Version(import_module(package).__version__) >= Version(_SINCE[feature].get(package, "0"))


def require(package, feature):
    if not has(package, feature):
        pytest.skip(f"This {package} has no {feature}.")
