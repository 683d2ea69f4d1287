"""What a model was trained to predict, which settles how its predictions may be set against the targets."""

from dataclasses import dataclass
from typing import Literal

Estimand = Literal[
    "mean",  # or a median or other centre: any single guess at the target, and a classifier's probabilities
    "quantile",  # other than the median
    "tail",  # an expectile, or several quantiles
    "probability",  # one probability for each row, from a model that does not list its classes
    "log-odds",  # of a class, or a score before softmax for each of several
    "ranking",
    "hazard",  # a survival model's relative risk, or any score that rises with it
    "survival",  # a time to the event, or its logarithm
    "labels",  # clusters, or marks on outliers
    "unknown",  # as with a plain function or a custom objective
]

POWERS: dict[str | None, float] = {"poisson": 1.0, "gamma": 2.0}


@dataclass(frozen=True)
class Objective:
    name: str | None = None  # as the library spells it
    estimand: Estimand = "unknown"
    quantile: float | None = None  # 0.5 for a median
    power: float | None = None  # of a Tweedie loss: 1 is Poisson's, and 2 the gamma's


def at_quantile(name: str, quantile: float) -> Objective:
    return Objective(name, "mean" if quantile == 0.5 else "quantile", quantile)


def at_expectile(name: str, level: float) -> Objective:
    return Objective(name, "mean" if level == 0.5 else "tail")


def why_unjudged(objective: Objective) -> str | None:
    """Why the model's predictions cannot be scored as guesses at the target, if they cannot."""
    named = f" ({objective.name})" if objective.name else ""
    gives = {
        "ranking": f"The model is a ranker{named}: its scores only put rows in order",
        "hazard": f"The model is a survival model{named}: a higher risk score means an earlier event",
        "survival": f"The model is a survival model{named}: its times allow for cases that have not ended",
        "labels": "The model marks clusters or outliers",
        "tail": f"The model aims above or below most outcomes on purpose{named}",
    }.get(objective.estimand)
    return gives and f"{gives}, so its errors cannot be measured as if it predicted the target."


def name_of_score(objective: Objective) -> str | None:
    """What to call the prediction, if it is not in the target's units."""
    names = {"ranking": "ranking score", "hazard": "risk score", "survival": "survival score", "labels": "mark"}
    return names.get(objective.estimand)
