"""The families and links of generalised linear models, in whichever library."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.models import links
from reportgen.models.adapters.parts import LinearPredictor
from reportgen.models.objective import POWERS, Objective
from reportgen.models.tree_model import Link

Inverse = Callable[[Floats], Floats]

_LINKS = {"identity": links.PREDICTION, "log": links.LOG, "logit": links.LOG_ODDS}
_LINKS_BY_POWER = {0: "log", 1: "identity", 0.5: "sqrt", -1: "inversepower"}
_SCALES = {
    "probit": "probit score",
    "cloglog": "complementary log-log",
    "sqrt": "square root of the prediction",
    "inversepower": "reciprocal of the prediction",
}
_POWERS = POWERS | {"inversegaussian": 3.0}
_FAMILY_NAMES = {"inversegaussian": "inverse Gaussian", "negativebinomial": "negative binomial"}
# Behind these, a binomial model's prediction can pass 0 or 1.
_UNBOUNDED_LINKS = ("identity", "log", "logc")


@dataclass(frozen=True)
class Glm:
    """Names are those of the library's classes, in lower case and without "distribution" or "link"."""

    family: str
    link: str
    inverse: Inverse | None = None  # from the linear predictor to the mean; the commonest links need none
    variance_power: float | None = None  # of a Tweedie family

    def objective(self) -> Objective:
        if self.family == "binomial":
            return Objective(self.family, "unknown" if self.link in _UNBOUNDED_LINKS else "probability")
        power = _POWERS.get(self.family, self.variance_power)
        name = _FAMILY_NAMES.get(self.family, self.family)
        return Objective(name, "mean", power=float(power) if power and power >= 1 else None)

    def predictor(
        self, coefficients: Floats, base: float, design: Callable[[Any], Any] | None, inputs: Ints | None
    ) -> LinearPredictor:
        """Its link rises, so that a higher term always means a higher prediction."""
        link, sign = _LINKS.get(self.link), 1.0
        if link is None:
            assert self.inverse is not None
            link = Link(_SCALES.get(self.link, "linear predictor"), self.inverse)
            lower, higher = self.inverse(np.array([0.5, 1.0]))
            if higher < lower:
                link, sign = Link(f"negative {link.scale}", _Mirrored(self.inverse)), -1.0
        weights = sign * np.asarray(coefficients, np.float64).reshape(-1, 1)
        return LinearPredictor(weights, np.array([sign * base], np.float64), link, design, inputs)


def family_name(family: Any) -> str:
    return type(family).__name__.lower().removesuffix("distribution")


def link_name(link: Any, power: float | None) -> str:
    """`power` is that to which a power link raises the mean."""
    name = type(link).__name__.lower().removesuffix("link")
    return name if power is None else _LINKS_BY_POWER.get(float(power), name)


@dataclass(frozen=True)
class _Mirrored:
    inverse: Inverse

    def __call__(self, margins: Floats) -> Floats:
        return self.inverse(-margins)
