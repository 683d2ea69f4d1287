"""LightGBM's scikit-learn wrappers and its bare `Booster`."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from reportgen.arrays import Floats
from reportgen.models.adapters.base import NOT_RECORDED, Adapter
from reportgen.models.adapters.lightgbm import files, trees
from reportgen.models.adapters.lightgbm.trees import booster_of
from reportgen.models.adapters.loading import LoadedModel
from reportgen.models.adapters.parts import Reading
from reportgen.models.objective import Estimand, Objective, at_quantile
from reportgen.models.schema import Expected

_ESTIMANDS: dict[str, Estimand] = {
    "binary": "probability",
    "cross_entropy": "probability",
    "lambdarank": "ranking",
    "rank_xendcg": "ranking",
    "custom": "unknown",
}
_DEFAULT_QUANTILE = 0.9
_DEFAULT_POWER = 1.5
# By the wrapper's names, with those of the model's text.
_MAIN_SETTINGS = {
    "max_depth": "max_depth",
    "num_leaves": "num_leaves",
    "min_child_samples": "min_data_in_leaf",
    "learning_rate": "learning_rate",
    "subsample": "bagging_fraction",
    "subsample_freq": "bagging_freq",
    "colsample_bytree": "feature_fraction",
    "reg_alpha": "lambda_l1",
    "reg_lambda": "lambda_l2",
    "min_split_gain": "min_gain_to_split",
}


class LightGBM(Adapter):
    package = "lightgbm"
    library = "LightGBM"
    file_format = "LightGBM (.txt)"
    recodes_levels = True

    def is_fitted(self, estimator: Any) -> bool:
        return _is_bare(estimator) or estimator.__sklearn_is_fitted__()

    def input_columns(self, estimator: Any) -> tuple[list[str] | None, int | None]:
        names = booster_of(estimator).feature_name()
        return None if names == [f"Column_{position}" for position in range(len(names))] else names, len(names)

    def stored_name(self, name: str) -> str:
        return name.replace(" ", "_")

    def expected(self, estimator: Any) -> dict[int, Expected]:
        return trees.expected(estimator)

    def classes(self, estimator: Any) -> Sequence[Any]:
        if hasattr(estimator, "classes_") or not _is_bare(estimator):
            return super().classes(estimator)
        name = _objective_name(estimator)
        if name.startswith("multiclass"):
            return range(estimator.num_model_per_iteration())
        return range(2 if name == "binary" else 0)

    def objective(self, estimator: Any) -> Objective:
        name = _objective_name(estimator)
        if name == "quantile":
            return at_quantile(name, float(booster_of(estimator).params.get("alpha", _DEFAULT_QUANTILE)))
        if name == "custom" and hasattr(estimator, "predict_proba"):
            return Objective(name, "log-odds")
        if name in ("regression_l1", "mape"):
            return at_quantile(name, 0.5)
        power = float(booster_of(estimator).params.get("tweedie_variance_power", _DEFAULT_POWER))
        return Objective(
            name, _ESTIMANDS.get(name, "mean"), power={"poisson": 1, "gamma": 2, "tweedie": power}.get(name)
        )

    def predict_with_offset(self, estimator: Any, data: Any, offset: Floats) -> Any:
        link, slope = trees.link_of(_objective_text(estimator).split())
        return link(slope * (booster_of(estimator).predict(data, raw_score=True) + offset))

    def predicts_labels(self, estimator: Any) -> bool:
        # With a custom objective, predict gives raw scores too.
        return hasattr(estimator, "predict_proba") and _objective_name(estimator) != "custom"

    def main_settings(self, estimator: Any) -> dict[str, Any]:
        """From the model's text, which holds the values that were used, under whichever alias they were given."""
        booster = booster_of(estimator)
        text = booster.model_to_string(num_iteration=1).partition("\nparameters:")[2]
        used = dict(re.findall(r"^\[(\w+): (.*)\]$", text, re.MULTILINE))
        rounds = booster.best_iteration if booster.best_iteration > 0 else booster.current_iteration()
        settings = {
            name: json.loads(used[key]) if key in used else NOT_RECORDED for name, key in _MAIN_SETTINGS.items()
        }
        return {"rounds used": rounds} | settings

    def state(self, estimator: Any) -> str:
        booster = booster_of(estimator)
        header, stored = trees.parse(booster.model_to_string())
        state: list[Any] = [header.get("objective"), "average_output" in header, header["feature_names"], stored]
        state.append(booster.pandas_categorical or None)
        # The wrapper hands these on to each call of predict.
        settings = {} if _is_bare(estimator) else estimator.get_params()
        if settings.get("pred_early_stop"):
            state.append({name: value for name, value in settings.items() if name.startswith("pred_early_stop")})
        return json.dumps(state, sort_keys=True, default=str)

    def recognises(self, start: bytes) -> bool:
        return start.startswith((b"tree\n", b"tree\r"))

    def load(self, path: Path, allow_types: Sequence[str]) -> LoadedModel:
        return files.load(path)

    def check(self, part: Any, width: int) -> None:
        if type(part).__name__ == "Booster":
            files.check(part.model_to_string())

    def lost_labels(self, estimator: Any) -> int:
        if not _is_bare(estimator):
            return 0
        return 2 if self.objective(estimator).estimand == "probability" else len(self.classes(estimator))

    def read_trees(self, estimator: Any, data: Any) -> Reading:
        return trees.read(estimator, data)


def _is_bare(estimator: Any) -> bool:
    return not hasattr(estimator, "get_params")


def _objective_name(estimator: Any) -> str:
    return _objective_text(estimator).split()[0]


def _objective_text(estimator: Any) -> str:
    return booster_of(estimator).dump_model(num_iteration=1).get("objective", "custom")
