"""scikit-learn's estimators, and those of other packages that extend them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sklearn import ensemble, linear_model
from sklearn.base import BaseEstimator, ClusterMixin, OutlierMixin
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import QuantileRegressor
from sklearn.tree import BaseDecisionTree
from sklearn.utils.validation import check_is_fitted

from reportgen.data.frames import library_of
from reportgen.models.adapters.base import Adapter
from reportgen.models.adapters.loading import LoadedModel
from reportgen.models.adapters.parts import LinearPredictor, Reading
from reportgen.models.adapters.scikit_learn import files, hist_trees, linear, trees
from reportgen.models.objective import POWERS, Objective, at_quantile
from reportgen.models.schema import Expected, with_levels


class ScikitLearn(Adapter):
    package = "sklearn"
    library = "scikit-learn"
    file_format = "skops (.skops)"

    def package_of(self, estimator: Any) -> str:
        return library_of(estimator)

    def is_fitted(self, estimator: Any) -> bool:
        # A user's own estimator need not keep the conventions; its predict will tell.
        if isinstance(estimator, BaseEstimator) and library_of(estimator) == self.package:
            try:
                check_is_fitted(estimator)
            except NotFittedError:
                return False
        return True

    def expected(self, estimator: Any) -> dict[int, Expected] | None:
        if library_of(estimator) != self.package:
            return None
        return {position: with_levels(levels) for position, levels in trees.native_levels(estimator).items()}

    def objective(self, estimator: Any) -> Objective:
        if isinstance(estimator, OutlierMixin | ClusterMixin):
            return Objective(estimand="labels")
        if isinstance(estimator, QuantileRegressor):
            return at_quantile("quantile", estimator.quantile)
        if library_of(estimator) != self.package:
            return super().objective(estimator)
        name = getattr(estimator, "loss", None) or getattr(estimator, "criterion", None)
        if name == "quantile":
            return at_quantile(name, getattr(estimator, "quantile", None) or estimator.alpha)
        if name == "absolute_error":
            return at_quantile(name, 0.5)
        if isinstance(estimator, linear_model.TweedieRegressor):
            return Objective("tweedie", "mean", power=estimator.power if estimator.power >= 1 else None)
        glms = {linear_model.PoissonRegressor: "poisson", linear_model.GammaRegressor: "gamma"}
        name = glms.get(type(estimator), name if isinstance(name, str) else None)
        return Objective(name, "mean", power=POWERS.get(name))

    def main_settings(self, estimator: Any) -> dict[str, Any]:
        settings = super().main_settings(estimator)
        match estimator:
            case ensemble.HistGradientBoostingClassifier() | ensemble.HistGradientBoostingRegressor():
                return {"rounds used": estimator.n_iter_, "max_iter": estimator.max_iter} | settings
            case ensemble.GradientBoostingClassifier() | ensemble.GradientBoostingRegressor():
                settings.pop("alpha", None)  # a quantile, and no penalty
                return {"rounds used": estimator.n_estimators_} | settings
        # Those that cross-validation chose.
        settings |= {
            name: getattr(estimator, name) for name in ("alpha_", "C_", "l1_ratio_") if hasattr(estimator, name)
        }
        settings = {name: value for name, value in settings.items() if str(value) not in ("deprecated", "warn")}
        if "C" in settings:  # which overrides alpha, in the releases that take both
            settings.pop("alpha", None)
        return settings

    def recognises(self, start: bytes) -> bool:
        return start.startswith(b"PK")

    def load(self, path: Path, allow_types: Sequence[str]) -> LoadedModel:
        return files.load(path, allow_types)

    def saved_by(self, content: bytes) -> str | None:
        return files.saved_by(content)

    def check(self, part: Any, width: int) -> None:
        files.check(part, width)

    def read_trees(self, estimator: Any, data: Any) -> Reading:
        match estimator:
            case (
                BaseDecisionTree()
                | ensemble.RandomForestClassifier()
                | ensemble.RandomForestRegressor()
                | ensemble.ExtraTreesClassifier()
                | ensemble.ExtraTreesRegressor()
            ):
                return trees.read_forest(estimator)
            case ensemble.BaggingClassifier() | ensemble.BaggingRegressor():
                return trees.read_bagging(estimator)
            case ensemble.GradientBoostingClassifier() | ensemble.GradientBoostingRegressor():
                return trees.read_boosting(estimator)
            case ensemble.HistGradientBoostingClassifier() | ensemble.HistGradientBoostingRegressor():
                return hist_trees.read(estimator)
        return super().read_trees(estimator, data)

    def read_linear(self, estimator: Any, data: Any) -> LinearPredictor | None:
        return linear.read(estimator, data)
