"""MLflow's `pyfunc` models. Where one only wraps a library's own model, that is what is explained."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from reportgen.arrays import has_fractions
from reportgen.models.adapters.base import Adapter
from reportgen.models.adapters.mlflow.signature import Signed, column_types, plain_flavour
from reportgen.models.schema import Expected, Kind

_NUMBERS: dict[str, Any] = {"double": np.float64, "float": np.float32, "long": np.int64, "integer": np.int32}
_KINDS: dict[str, Kind] = {"string": "text", "boolean": "boolean", "datetime": "date"}


class MLflow(Adapter):
    package = "mlflow"
    library = "MLflow"
    hides_classes = True

    def handles(self, estimator: Any) -> bool:
        return super().handles(estimator) and hasattr(estimator, "unwrap_python_model")

    def unpacked(self, estimator: Any) -> Signed | None:
        """The library's own model, if the wrapper does nothing but call it."""
        if not hasattr(estimator, "get_raw_model"):  # an early MLflow
            return None
        flavour = plain_flavour(estimator.loader_module, bool(estimator.metadata.get_params_schema()))
        return Signed(estimator.get_raw_model(), tuple(_types(estimator))) if flavour else None

    def input_columns(self, estimator: Any) -> tuple[list[str] | None, int | None]:
        names = list(_types(estimator))
        return names or None, len(names) or None

    def expected(self, estimator: Any) -> dict[int, Expected]:
        kinds = enumerate(_types(estimator).values())
        return {position: Expected(_KINDS.get(kind, "unknown")) for position, kind in kinds if kind not in _NUMBERS}

    def predict(self, estimator: Any, data: Any) -> Any:
        if isinstance(data, pd.DataFrame):
            types = _types(estimator)
            data = data.assign(**{name: _as(kind, data[name]) for name, kind in types.items() if name in data})
        return estimator.predict(data)

    def held_estimators(self, estimator: Any) -> Sequence[Any]:
        try:
            attributes = vars(estimator.unwrap_python_model())
        except Exception:  # MLflow's own error, for a model that is no PythonModel
            return ()
        return [part for part in attributes.values() if hasattr(part, "predict")]


def _types(model: Any) -> dict[str, str]:
    inputs = model.metadata.get_input_schema()
    return column_types(inputs.to_dict()) if inputs else {}


def _as(kind: str, column: pd.Series) -> pd.Series:
    """MLflow refuses even whole numbers for a column of doubles, and a file does not say which it holds."""
    if kind == "string" and isinstance(column.dtype, pd.CategoricalDtype):
        return column.astype(object)
    if kind not in _NUMBERS or not is_numeric_dtype(column):
        return column
    if kind in ("double", "float"):
        return column.astype(_NUMBERS[kind])
    fits = column.notna().all() and not has_fractions(column) and column.abs().max() <= np.iinfo(_NUMBERS[kind]).max
    return column.astype(_NUMBERS[kind]) if fits else column
