"""The results of statsmodels' linear and generalised linear models, from arrays or from a formula."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from reportgen.arrays import Floats, Ints
from reportgen.data.frames import library_of
from reportgen.models import links
from reportgen.models.adapters import formulas
from reportgen.models.adapters.base import Adapter
from reportgen.models.adapters.glm import Glm, family_name, link_name
from reportgen.models.adapters.parts import LinearPredictor
from reportgen.models.adapters.statsmodels import outcome
from reportgen.models.adapters.statsmodels.design import Design
from reportgen.models.objective import Objective, at_quantile
from reportgen.models.schema import Expected

# By the model's own class, as some that extend these, such as the zero-inflated ones, are not linear behind a link.
_COUNTS = {
    "Poisson": Glm("poisson", "log"),
    "NegativeBinomial": Glm("negativebinomial", "log"),
    "NegativeBinomialP": Glm("negativebinomial", "log"),
    "GeneralizedPoisson": Glm("generalised Poisson", "log"),
}
_FIXED = {
    **dict.fromkeys(["OLS", "WLS", "GLS", "GLSAR", "MixedLM"], Glm("gaussian", "identity")),
    "RLM": Glm("robust", "identity"),
    "QuantReg": Glm("quantile", "identity"),
    "Logit": Glm("binomial", "logit"),
    "Probit": Glm("binomial", "probit", ndtr),
    "MNLogit": Glm("multinomial", "logit"),
    **_COUNTS,
}
_WITH_FAMILY = ("GLM", "GEE", "GLMGam")
_ADDED = ("offset", "exposure")


class Statsmodels(Adapter):
    package = "statsmodels"
    library = "statsmodels"

    def handles(self, estimator: Any) -> bool:
        return library_of(estimator) == self.package and self.name_of(estimator) in (*_FIXED, *_WITH_FAMILY)

    def name_of(self, estimator: Any) -> str:
        return type(getattr(estimator, "model", estimator)).__name__

    def is_fitted(self, estimator: Any) -> bool:
        return hasattr(estimator, "model")

    def input_columns(self, estimator: Any) -> tuple[list[str] | None, int | None]:
        design = Design(estimator)
        return design.columns, design.width

    def constant_column(self, estimator: Any) -> int | None:
        return Design(estimator).constant

    def expected(self, estimator: Any) -> dict[int, Expected]:
        return Design(estimator).expected()

    def check_predictions(self, estimator: Any, data: Any) -> None:
        Design(estimator).check()

    def needs_offset(self, estimator: Any) -> bool:
        model = estimator.model
        if model.exog is None:  # its data was removed, and these with it
            return any(getattr(model, f"_has_{name}", hasattr(model, name)) for name in _ADDED)
        return any(np.any(getattr(model, name, None)) for name in _ADDED)

    def classes(self, estimator: Any) -> Sequence[Any]:
        family = self._glm(estimator).family
        if family == "multinomial":
            return outcome.multinomial_classes(estimator.model)
        return outcome.binomial_classes(estimator.model) if family == "binomial" else ()

    def predicts_labels(self, estimator: Any) -> bool:
        return False

    def objective(self, estimator: Any) -> Objective:
        glm = self._glm(estimator)
        if glm.family == "quantile":
            return at_quantile(glm.family, float(estimator.q))
        if glm.family == "binomial" and not outcome.has_two_outcomes(estimator.model):
            return Objective(glm.family, "mean")
        return glm.objective()

    def predict(self, estimator: Any, data: Any) -> Any:
        # Left to themselves, some models of counts would add the training rows' offsets.
        return self._predict(estimator, data, **({"offset": 0.0} if self.name_of(estimator) in _COUNTS else {}))

    def predict_with_offset(self, estimator: Any, data: Any, offset: Floats) -> Any:
        return self._predict(estimator, data, offset=offset)

    def parameters(self, estimator: Any) -> dict[str, tuple[Any, Any]]:
        model, glm = estimator.model, self._glm(estimator)
        settings = {"formula": getattr(model, "formula", getattr(model, "formula_linear", None))}
        if self.name_of(estimator) in _WITH_FAMILY:
            settings |= {"family": glm.family, "link": glm.link, "var_power": glm.variance_power}
        if glm.family == "quantile":
            settings["q"] = estimator.q
        return {name: (value, None) for name, value in settings.items()}

    def read_linear(self, estimator: Any, data: Any) -> LinearPredictor:
        design, glm = Design(estimator), self._glm(estimator)
        if design.columns:
            inputs = formulas.positions(design.features, getattr(data, "columns", design.columns))
        else:
            inputs = np.arange(data.shape[1])
            inputs = inputs if len(inputs) == len(design.features) else np.insert(inputs, design.constant or 0, -1)
        # The last parameters may be those of the variance.
        coefficients = np.asarray(estimator.params, np.float64)[: len(inputs)]
        is_constant = np.array([not feature.columns for feature in design.features]) & (inputs < 0)
        varying = _Varying(design, np.flatnonzero(~is_constant))
        base = design(data)[0, is_constant] @ coefficients[is_constant]
        if glm.family != "multinomial" or coefficients.shape[1] == 1:
            return glm.predictor(coefficients[~is_constant], np.sum(base), varying, inputs[~is_constant])
        with_first_class = np.insert(coefficients[~is_constant], 0, 0.0, axis=1)
        return LinearPredictor(with_first_class, np.insert(base, 0, 0.0), links.SOFTMAX, varying, inputs[~is_constant])

    def _predict(self, estimator: Any, data: Any, **more: Any) -> Any:
        if self.name_of(estimator) in _COUNTS:
            more["exposure"] = 1.0
        predictions = estimator.model.predict(np.asarray(estimator.params), Design(estimator)(data), **more)
        return formulas.refuse_gaps(np.asarray(predictions), data)

    def _glm(self, estimator: Any) -> Glm:
        if fixed := _FIXED.get(self.name_of(estimator)):
            return fixed
        family = estimator.model.family
        link = link_name(family.link, getattr(family.link, "power", None))
        return Glm(family_name(family), link, family.link.inverse, getattr(family, "var_power", None))


@dataclass(frozen=True, eq=False)
class _Varying:
    """The design matrix without its constant."""

    design: Design
    kept: Ints

    def __call__(self, data: Any) -> Floats:
        return self.design(data)[:, self.kept]
