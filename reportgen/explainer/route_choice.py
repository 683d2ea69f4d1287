"""Takes the quickest route that reproduces the model's own predictions."""

import logging
from typing import NamedTuple

import pandas as pd

from reportgen.errors import InputError
from reportgen.explainer import self_check
from reportgen.explainer.routes.predict import GivenRoute, PredictRoute
from reportgen.explainer.routes.route import Route
from reportgen.explainer.routes.trees import TreeRoute
from reportgen.models import Model, Unreadable, read_trees

log = logging.getLogger("reportgen")


class RouteChoice(NamedTuple):
    route: Route
    reason: str
    tolerance: float | None = None  # how closely it matched the model's own predict


def choose_route(model: Model, rows: pd.DataFrame, n_jobs: int) -> RouteChoice:
    if model.is_given:
        return RouteChoice(GivenRoute(model, rows), "Only the model's predictions were given.")
    try:
        trees = read_trees(model, rows)
        route = TreeRoute(trees, n_columns=len(model.columns), binary=model.task == "binary", n_jobs=n_jobs)
        tolerance = self_check.check(model, route, rows)
        return RouteChoice(route, "The model's trees were read, and they reproduce its own predictions.", tolerance)
    except InputError:
        raise
    except Unreadable as error:
        reason = str(error)
    except ValueError as error:  # its text may quote a cell
        log.warning("The model's trees could not be used: %r", error)
        reason = "The trees, as read, could not be used."
    return RouteChoice(PredictRoute(model, rows), reason)
