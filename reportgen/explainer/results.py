"""What an Explainer hands back."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd


@dataclass(frozen=True, eq=False)
class Contributions:
    """`base` plus a row of `values` is that row's prediction."""

    base: float
    values: pd.DataFrame  # rows by the user's columns
    method: Literal["shapley", "path"]  # a model without readable trees has no paths, and always gives "shapley"
    start: str  # what `base` is, in words
    exact: bool  # False if the values were sampled, or carried through a link
    error: pd.DataFrame | None = None  # the standard error of each sampled value


@dataclass(frozen=True)
class Interaction:
    """The part of a joint effect that is not the sum of the separate effects, on the raw scale."""

    h: float  # Friedman's H, not squared: `strength` over the standard deviation of the joint effect
    strength: float  # that part's standard deviation
    share: float  # its variance over the prediction's
