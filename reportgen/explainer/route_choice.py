"""Takes the quickest route that reproduces the model's own predictions."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import pandas as pd

from reportgen import words
from reportgen.errors import InputError
from reportgen.explainer import self_check
from reportgen.explainer.routes.additive import AdditiveRoute
from reportgen.explainer.routes.average import AverageRoute
from reportgen.explainer.routes.predict import GivenRoute, PredictRoute
from reportgen.explainer.routes.probed import probed_route
from reportgen.explainer.routes.route import NotAdditive, Route
from reportgen.explainer.routes.sweeps import sample_of
from reportgen.explainer.routes.trees import TreeRoute
from reportgen.explainer.tolerance import DOUBLE_PRECISION, SINGLE_PRECISION, differing_rows
from reportgen.models import Model, Unreadable, read_trees
from reportgen.models.average import read_average
from reportgen.models.linear import read_linear

log = logging.getLogger("reportgen")

_ROWS_COMPARED = 256
NOT_ADDITIVE = "The model is a sum of one term for each column on most rows, but not on all."
_PROVEN = "The model is a sum of one term for each column. Its coefficients were read, and reproduce its predictions."
_CHECKED = (
    "The model acts as a sum of one term for each column. That was checked, not proven: on every row explained, and on "
    "rows that mix them with others."
)


class RouteChoice(NamedTuple):
    route: Route
    reason: str
    tolerance: float | None = None  # how closely it matched the model's own predict


def choose_route(model: Model, rows: pd.DataFrame, n_jobs: int) -> RouteChoice:
    if model.is_given:
        return RouteChoice(GivenRoute(model, rows), "Only the model's predictions were given.")
    own = cache(lambda: PredictRoute(model, rows))
    attempts: list[Callable[[], RouteChoice | None]] = [
        lambda: _trees(model, rows, n_jobs),
        lambda: _average(model, rows, n_jobs),
        lambda: _linear(model, rows, own),
        lambda: _probed(own(), rows),
    ]
    reason = ""  # that of the last reader to know the model for one of its kind
    for attempt in attempts:
        try:
            if choice := attempt():
                return choice
        except Unreadable as error:
            reason = str(error)
    return RouteChoice(own(), reason)


def _trees(model: Model, rows: pd.DataFrame, n_jobs: int) -> RouteChoice:
    try:
        trees = read_trees(model, rows)
        route = TreeRoute(trees, n_columns=len(model.columns), binary=model.task == "binary", n_jobs=n_jobs)
        tolerance = self_check.check(model, route, rows)
    except InputError:
        raise
    except ValueError as error:  # its text may quote a cell
        log.warning("The model's trees could not be used: %r", error)
        raise Unreadable("The trees, as read, could not be used.") from error
    reason = f"The model's {model.tree_word}s were read, and they reproduce its own predictions."
    return RouteChoice(route, reason, tolerance)


def _average(model: Model, rows: pd.DataFrame, n_jobs: int) -> RouteChoice | None:
    if (average := read_average(model, rows)) is None:
        return None
    members = []
    for member in average.members:
        choice = choose_route(member, rows, n_jobs)
        if isinstance(choice.route, PredictRoute):
            raise Unreadable(f"The model combines several, and one of them has no fast route. {choice.reason}")
        members.append(choice)
    sample = sample_of(rows, _ROWS_COMPARED)
    route = AverageRoute(average, [choice.route for choice in members], sample, binary=model.task == "binary")
    found, expected = route.predict(sample, "output"), model.predict(sample)
    # Members that keep single precision are averaged in it too.
    for tolerance in sorted({max(choice.tolerance or 0.0 for choice in members), SINGLE_PRECISION}):
        if not differing_rows(model, found, expected, tolerance).any():
            reason = f"The model combines {words.count(len(members), 'member')}. Each was read, and together they "
            return RouteChoice(route, f"{reason}reproduce its own predictions.", tolerance)
    raise Unreadable("The model's members, as read, do not add up to its own predictions.")


def _linear(model: Model, rows: pd.DataFrame, own: Callable[[], PredictRoute]) -> RouteChoice | None:
    if (terms := read_linear(model, rows)) is None:
        return None
    for tolerance in (DOUBLE_PRECISION, SINGLE_PRECISION):
        with suppress(NotAdditive):
            route = AdditiveRoute(terms, own(), rows, tolerance)
            return RouteChoice(route, _PROVEN if terms.proven else _CHECKED, tolerance)
    raise Unreadable("The model's coefficients, as read, do not give its own predictions.")


def _probed(own: PredictRoute, rows: pd.DataFrame) -> RouteChoice | None:
    route = None if own.unsteadiness else probed_route(own, rows)
    return None if route is None else RouteChoice(route, _CHECKED, route.tolerance)
