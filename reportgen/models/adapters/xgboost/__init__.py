"""XGBoost's scikit-learn wrappers and its bare `Booster`."""

import json
from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from reportgen.arrays import Floats
from reportgen.models.adapters.base import Adapter
from reportgen.models.adapters.loading import LoadedModel
from reportgen.models.adapters.parts import Reading
from reportgen.models.adapters.xgboost import files, training, trees
from reportgen.models.adapters.xgboost.trees import booster_of
from reportgen.models.objective import Estimand, Objective, at_expectile, at_quantile
from reportgen.models.schema import Expected

_ESTIMANDS: dict[str, Estimand] = {
    "binary:logistic": "probability",
    "reg:logistic": "probability",
    "binary:logitraw": "log-odds",
    "rank:ndcg": "ranking",
    "rank:map": "ranking",
    "rank:pairwise": "ranking",
    "survival:cox": "hazard",
    "survival:aft": "survival",
}
_POWERS = {"count:poisson": 1, "reg:gamma": 2}
_TAILS = {"reg:quantileerror": "quantile", "reg:expectileerror": "expectile"}
_NO_LEVELS: dict[str, list[int]] = {"enc": [], "feature_segments": [], "sorted_idx": []}  # as 3.1 and later write it


class XGBoost(Adapter):
    package = "xgboost"
    library = "XGBoost"
    file_format = "XGBoost (.json or .ubj)"
    offset_replaces_intercept = True
    tolerances = (1e-5, 1e-4)  # it adds its trees up in float32

    def is_fitted(self, estimator: Any) -> bool:
        return bool(estimator.num_boosted_rounds()) if _is_bare(estimator) else estimator.__sklearn_is_fitted__()

    def input_columns(self, estimator: Any) -> tuple[list[str] | None, int | None]:
        booster = booster_of(estimator)
        return booster.feature_names, booster.num_features()

    def expected(self, estimator: Any) -> dict[int, Expected]:
        return trees.expected(estimator)

    def classes(self, estimator: Any) -> Sequence[Any]:
        if not _is_bare(estimator):
            return super().classes(estimator)
        learner = _settings(estimator)
        sizes = learner["learner_model_param"]
        binary = learner["objective"]["name"].startswith("binary:") and sizes["num_target"] == "1"
        return range(2 if binary else int(sizes["num_class"]))

    def is_multilabel(self, estimator: Any) -> bool:
        return int(_settings(estimator)["learner_model_param"]["num_target"]) > 1

    def objective(self, estimator: Any) -> Objective:
        settings = _settings(estimator)["objective"]
        name = settings["name"]
        if tail := _TAILS.get(name):
            levels = np.ravel(json.loads(settings[f"{tail}_loss_param"][f"{tail}_alpha"]))
            at_level = at_quantile if tail == "quantile" else at_expectile
            return at_level(name, round(float(levels[0]), 6)) if len(levels) == 1 else Objective(name, "tail")
        if name == "reg:absoluteerror":
            return at_quantile(name, 0.5)
        # A custom objective leaves the default's name in the booster.
        if callable(getattr(estimator, "objective", None)):
            return Objective("custom", _ESTIMANDS.get(name, "unknown"))
        power = settings.get("tweedie_regression_param", {}).get("tweedie_variance_power", _POWERS.get(name))
        return Objective(name, _ESTIMANDS.get(name, "mean"), power=power and round(float(power), 6))

    def predict(self, estimator: Any, data: Any) -> Any:
        return (
            self.predict_with_offset(estimator, data, None) if _is_bare(estimator) else super().predict(estimator, data)
        )

    def predict_with_offset(self, estimator: Any, data: Any, offset: Floats | None) -> Any:
        if not _is_bare(estimator):
            return getattr(estimator, "predict_proba", estimator.predict)(data, base_margin=offset)
        import xgboost

        matrix = xgboost.DMatrix(
            data, base_margin=offset, missing=getattr(estimator, "missing", np.nan), enable_categorical=True
        )
        if _settings(estimator)["objective"]["name"] == "multi:softmax":
            return softmax(estimator.predict(matrix, output_margin=True, validate_features=False), axis=1)
        return estimator.predict(matrix, validate_features=False)

    def predicts_labels(self, estimator: Any) -> bool:
        # The wrapper takes two columns of probabilities for two targets, and gives a mark for each.
        two_columns = getattr(estimator, "n_classes_", None) == 2 and estimator.objective == "multi:softprob"
        return hasattr(estimator, "predict_proba") and not two_columns

    def decision_threshold(self, estimator: Any) -> float | None:
        # The wrapper cuts even raw log-odds here.
        return 0.5 if self.predicts_labels(estimator) else None

    def main_settings(self, estimator: Any) -> dict[str, Any]:
        return training.main_settings(estimator)

    def state(self, estimator: Any) -> str:
        learner = trees.learner_of(estimator)
        forest, weights = trees.forest_of(learner)
        if "trees" in forest:
            count, levels = trees.trees_in_use(estimator, forest), forest.get("cats", _NO_LEVELS)
            forest = {name: forest[name][:count] for name in ("trees", "tree_info")} | {"cats": levels}
        missing = getattr(estimator, "missing", None)
        state = [forest, weights, learner["objective"]["name"], _base_scores(learner["learner_model_param"])]
        state += [learner["feature_names"], np.nan if missing is None else float(missing)]
        return json.dumps(state, sort_keys=True, default=str)

    def recognises(self, start: bytes) -> bool:
        return start.lstrip().startswith(b"{")

    def load(self, path: Path, allow_types: Sequence[str]) -> LoadedModel:
        return files.load(path)

    def saved_by(self, content: bytes) -> str | None:
        return files.saved_by(content)

    def check(self, part: Any, width: int) -> None:
        if type(part).__name__ == "Booster":
            files.check(trees.learner_of(part))

    def fewest_levels(self, estimator: Any) -> dict[str, int]:
        return trees.fewest_levels(estimator)

    def with_missing(self, estimator: Any, missing: float) -> Any:
        estimator = copy(estimator)
        estimator.missing = missing
        return estimator

    def read_trees(self, estimator: Any, data: Any) -> Reading:
        return trees.read(estimator, data)


def _is_bare(estimator: Any) -> bool:
    return not hasattr(estimator, "get_booster")


def _base_scores(sizes: dict[str, str]) -> str:
    """As 3.1 and later write them, one for each output, so that a file has one fingerprint under any version."""
    score, n_margins = sizes["base_score"], max(int(sizes["num_class"]), int(sizes["num_target"]))
    return score if score.startswith("[") else f"[{','.join([score] * n_margins)}]"


def _settings(estimator: Any) -> dict[str, Any]:
    return json.loads(booster_of(estimator).save_config())["learner"]
