"""What an Explainer hands back."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.stats import variance


@dataclass(frozen=True, eq=False)
class Contributions:
    """`base` plus a row of `values` is that row's prediction."""

    base: float
    values: pd.DataFrame  # rows by the user's columns
    method: Literal["shapley", "path"]  # a model without readable trees has no paths, and always gives "shapley"
    start: str  # what `base` is, in words
    exact: bool  # False if the values were sampled, carried through a link, or have an `approximation`
    error: pd.DataFrame | None = None  # the standard error of each sampled value
    approximation: str | None = None  # a sentence on any other way in which they fall short of the exact values


@dataclass(frozen=True)
class Interaction:
    """The part of a joint effect that is not the sum of the separate effects, on the raw scale."""

    h: float  # Friedman's H, not squared: `strength` over the standard deviation of the joint effect
    strength: float  # that part's standard deviation
    share: float  # its variance over the prediction's

    @classmethod
    def between(
        cls, first: Floats, second: Floats | float, joint: Floats, predicted: Floats, weights: Any = None
    ) -> "Interaction":
        """From the separate and the joint dependence, and the raw prediction, all at the same rows."""
        extra, noise = float(variance(joint - first - second, weights)), (1e-12 * np.abs(predicted).max()) ** 2
        if extra <= noise:
            return cls(0.0, 0.0, 0.0)
        of_joint, of_whole = (extra / max(float(variance(whole, weights)), noise) for whole in (joint, predicted))
        return cls(of_joint**0.5, extra**0.5, of_whole)
