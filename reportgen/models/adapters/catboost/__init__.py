"""CatBoost's classifier, regressor and ranker, and the plain `CatBoost` that files and sums of models give."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.frames import library_of
from reportgen.models.adapters.base import NOT_RECORDED, Adapter
from reportgen.models.adapters.catboost import files, trees
from reportgen.models.adapters.catboost.levels import KnownLevels, exported, flag_columns
from reportgen.models.adapters.catboost.trees import loss_of
from reportgen.models.adapters.loading import LoadedModel
from reportgen.models.adapters.parts import Reading
from reportgen.models.objective import Estimand, Objective, at_expectile, at_quantile
from reportgen.models.schema import Expected

_RANKING = ("YetiRank", "PairLogit", "Query", "Stochastic", "LambdaMart", "GroupQuantile")
_MAIN_SETTINGS = ("depth", "learning_rate", "l2_leaf_reg")
_MAIN_IF_USED = ("grow_policy", "subsample", "rsm", "random_strength")
_ESTIMANDS: dict[str, Estimand] = {
    "Cox": "hazard",
    "SurvivalAft": "survival",
    "MultiQuantile": "tail",
    "PythonUserDefinedPerObject": "unknown",
    "": "unknown",
}


class CatBoost(Adapter):
    package = "catboost"
    library = "CatBoost"
    file_format = "CatBoost (.cbm)"

    def is_fitted(self, estimator: Any) -> bool:
        return estimator.is_fitted()

    def input_columns(self, estimator: Any) -> tuple[list[str] | None, int | None]:
        names = estimator.feature_names_
        return None if names == [str(position) for position in range(len(names))] else names, len(names)

    def expected(self, estimator: Any) -> dict[int, Expected]:
        texts = [*estimator.get_cat_feature_indices(), *estimator.get_text_feature_indices()]
        known = KnownLevels(estimator, has_export=bool(texts) and not trees.derives_features(estimator))
        expected = {
            position: Expected("text", takes_missing=False, recognised=partial(known.among, position))
            for position in texts
        }
        if known.has_export:
            # As text, a file's "True" would be a level that it has never seen.
            expected |= dict.fromkeys(flag_columns(estimator), Expected(takes_missing=False))
        return expected

    def for_many_calls(self, estimator: Any, rows: pd.DataFrame) -> pd.DataFrame:
        """It hashes every cell of text, but a category only once."""
        levelled = rows.iloc[:0, estimator.get_cat_feature_indices()].select_dtypes(exclude="category")
        texts = [name for name in levelled if pd.api.types.infer_dtype(rows[name], skipna=False) == "string"]
        return rows.astype(dict.fromkeys(texts, "category"))

    def is_multilabel(self, estimator: Any) -> bool:
        return loss_of(estimator) in ("MultiLogloss", "MultiCrossEntropy")

    def objective(self, estimator: Any) -> Objective:
        loss = trees.loss_settings(estimator)
        name = loss.get("type", "")
        settings = loss.get("params", {})
        if name in ("Quantile", "LogLinQuantile", "MAE", "MAPE"):
            return at_quantile(name, float(settings.get("alpha", 0.5)))
        if name == "Expectile":
            return at_expectile(name, float(settings.get("alpha", 0.5)))
        estimand = "ranking" if name.startswith(_RANKING) else _ESTIMANDS.get(name, "mean")
        power = 1.0 if name == "Poisson" else float(settings["variance_power"]) if name == "Tweedie" else None
        return Objective(name or None, estimand, power=power)

    def predict_with_offset(self, estimator: Any, data: Any, offset: Floats) -> Any:
        return trees.link_of(estimator, 1)(estimator.predict(data, prediction_type="RawFormulaVal") + offset)

    def predict(self, estimator: Any, data: Any) -> Any:
        """Left to itself, a plain `CatBoost` gives raw scores, and so does a regressor that was read from a file."""
        if library_of(data) == "polars" and estimator.get_cat_feature_indices():  # where a missing level crashes it
            data = data.to_pandas()
        if len(estimator.classes_) and not hasattr(estimator, "predict_proba"):
            return estimator.predict(data, prediction_type="Probability")
        if library_of(estimator) == self.package and loss_of(estimator) in trees.LOG_LOSSES:
            return estimator.predict(data, prediction_type="Exponent")
        return super().predict(estimator, data)

    def predicts_labels(self, estimator: Any) -> bool:
        return hasattr(estimator, "predict_proba")

    def decision_threshold(self, estimator: Any) -> float | None:
        return float(estimator.get_probability_threshold()) if hasattr(estimator, "get_probability_threshold") else None

    def main_settings(self, estimator: Any) -> dict[str, Any]:
        """With the learning rate that it chose for itself. A sum of models keeps none of them."""
        used = estimator.get_all_params() if "params" in estimator.get_metadata() else {}
        settings = {name: used.get(name, NOT_RECORDED) for name in _MAIN_SETTINGS}
        settings |= {name: used[name] for name in _MAIN_IF_USED if name in used}
        # It keeps them in float32.
        settings = {name: float(f"{one:.6g}") if isinstance(one, float) else one for name, one in settings.items()}
        return {"rounds used": estimator.tree_count_} | settings

    def state(self, estimator: Any) -> str | None:
        if trees.derives_features(estimator):  # such a model has no export
            return None
        state = [exported(estimator) | {"model_info": None}, loss_of(estimator)]
        state.append(estimator.get_metadata().get("binclass_probability_threshold"))
        return json.dumps(state, sort_keys=True, default=str)

    def recognises(self, start: bytes) -> bool:
        return start.startswith(files.BINARY_START) or files.JSON_START.match(start) is not None

    def load(self, path: Path, allow_types: Sequence[str]) -> LoadedModel:
        return files.load(path)

    def read_trees(self, estimator: Any, data: Any) -> Reading:
        return trees.read(estimator, data)
