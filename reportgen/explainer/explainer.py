"""One interface over the routes, in the user's own columns and labels."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import wraps
from typing import Any, Concatenate, Literal, ParamSpec, Self, TypeVar

import joblib
import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.data.frames import own_gaps
from reportgen.data.limits import MAX_CLASSES, MAX_COLUMNS
from reportgen.data.targets import as_series, as_weights, check_same_order, find_output
from reportgen.errors import InputError, RefusedRequest, Unexplainable, suggest
from reportgen.explainer.permutation import draw_donors, rise_in_loss
from reportgen.explainer.results import Contributions, Interaction
from reportgen.explainer.route_choice import NOT_ADDITIVE, choose_route
from reportgen.explainer.routes.predict import PredictRoute
from reportgen.explainer.routes.route import Capabilities, NotAdditive, Scale, Shares
from reportgen.explainer.routes.steadiness import Unsteadiness
from reportgen.explainer.routes.sweeps import sample_of
from reportgen.kinds import Storage, storage_of
from reportgen.metrics import Design, Estimate, Metric, choose, require_own
from reportgen.models import Model
from reportgen.models.outcomes import outcome_of

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_Z_95 = 1.959964
_ROWS_KEPT = 500  # for the predict route to start from, should it have to take over


def _request(
    method: Callable[Concatenate["Explainer", Arguments], Result],
) -> Callable[Concatenate["Explainer", Arguments], Result]:
    """Marks a refusal as the request's fault, and starts again if the route has to hand over."""

    @wraps(method)
    def marked(self: "Explainer", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return method(self, *args, **kwargs)
        except NotAdditive:
            self.hand_over()
            return marked(self, *args, **kwargs)
        except (Unexplainable, RefusedRequest):
            raise
        except InputError as error:
            raise RefusedRequest(str(error)) from error

    return marked


class Explainer:
    """Explains one output of a fitted model. It pickles, and may be called from several threads.

    `X` gives the columns, and the rows on which the route is checked against the model's own predict. `metrics`
    are ones of your own, which can then be named.
    """

    reason: str  # why its route was taken
    tolerance: float | None  # how closely the route matched the model's own predict

    def __init__(
        self, model: Any, X: Any, output: Any = None, n_jobs: int | None = None, *, metrics: Iterable[Metric] = ()
    ) -> None:
        _refuse_above(MAX_COLUMNS, getattr(X, "shape", (0,))[1:], "columns")
        self.model = model if isinstance(model, Model) else Model(model, X)
        _refuse_above(MAX_CLASSES, [len(self.model.outputs)], "classes or targets")
        self.columns = self.model.columns
        self.task = self.model.task
        self.classes = () if self.task == "regression" else self.model.outputs
        self._labels = pd.Index(self.columns)
        if output is not None:
            self.output_index = find_output(output, self.model.outputs, self.task)
        rows = self.model.rows(X)
        self._gaps = own_gaps(rows)
        n_jobs = joblib.cpu_count() if n_jobs is None else joblib.effective_n_jobs(n_jobs)
        self._route, self.reason, self.tolerance = choose_route(self.model, rows, n_jobs)
        self._rows = sample_of(rows, _ROWS_KEPT) if self._route.may_hand_over else None
        if output is None:
            self.output_index = self._default_output(rows)
        self.output = self.model.outputs[self.output_index]
        self.outcome = outcome_of(self.model, self.output_index, has_probabilities=self.model.has_probabilities(rows))
        self.outcome = replace(self.outcome, added_metrics=require_own(metrics))

    @property
    def route(self) -> str:
        return self._route.name

    @property
    def capabilities(self) -> Capabilities:
        return self._route.capabilities

    @property
    def bagged(self) -> bool:
        """Whether each tree is a prediction of its own, so that `tree_spread` means something."""
        return self._route.bagged

    @property
    def n_trees(self) -> int | None:
        return self._route.n_trees

    @property
    def raw_scale(self) -> str | None:
        """The name of the raw scale, such as "log-odds", or None if it is the output's own."""
        return self._route.raw_scale

    @property
    def used_columns(self) -> list[Hashable] | None:
        """The columns that some split or coefficient reads. None where that is not known."""
        positions = self._route.used_columns
        return None if positions is None else [self.columns[position] for position in positions]

    @property
    def unsteadiness(self) -> Unsteadiness | None:
        return self._route.unsteadiness

    @property
    def metrics(self) -> dict[str, Metric]:
        """The metrics that suit this model, the default first."""
        return dict(self.outcome.metrics)

    def starting_from(self, rows: pd.DataFrame, weights: Floats, described: str, *, are_training_rows: bool) -> Self:
        """One whose contributions start from these rows, unless the trees' own covers count the training rows."""
        explainer = copy(self)
        try:
            explainer._route = self._route.starting_from(rows, weights, described, are_training_rows=are_training_rows)
        except NotAdditive:
            explainer.hand_over()
        return explainer

    @_request
    def predict(self, X: Any, scale: Scale = "output") -> Floats:
        """The prediction, or the probability of the explained class."""
        return self._route.predict(self.model.rows(X), _checked(scale))[:, self.output_index]

    @_request
    def predict_all(self, X: Any) -> Floats:
        """What metrics take: a column of probabilities for each class, or the 1-D prediction of a regression."""
        return self.outcome.for_metrics(self._route.predict(self.model.rows(X), "output"))

    @_request
    def decide(self, X: Any) -> Ints:
        """The position in `classes` of the class that the model decides on, by its own rule or the stated cut-off."""
        if self.outcome.threshold_is_stated and (decided := self.outcome.decide(self.predict_all(X))) is not None:
            return decided
        return self.model.decide(self.model.rows(X))

    @_request
    def contributions(
        self, X: Any, method: Literal["shapley", "path"] = "shapley", reference: Any = None, scale: Scale = "output"
    ) -> Contributions:
        """How far each column moves each prediction from a starting value, or from the `reference` rows."""
        if method not in ("shapley", "path"):
            raise InputError(f"There is no method {method!r}. {suggest(method, ['shapley', 'path'])}")
        if method == "path" and reference is not None:
            raise InputError("Path contributions start at the trees' roots. To use a reference, use method='shapley'.")
        rows, scale = self.model.rows(X), _checked(scale)
        references = None if reference is None else self.model.rows(reference)
        self._require_steady()
        if method == "path" and self.capabilities.paths:
            shares = self._route.path(rows, self.output_index, scale)
        else:
            method, shares = "shapley", self._route.shapley(rows, self.output_index, scale, references)
        self._require_answers(shares.values, rows)
        index = X.index if isinstance(X, pd.DataFrame) else rows.index
        values, error = (
            None if cells is None else pd.DataFrame(cells, index, self._labels, copy=False)
            for cells in (shares.values, shares.error)
        )
        start = self._start_in_words(references, shares)
        exact = error is None and not shares.linked and shares.approximation is None
        return Contributions(shares.base, values, method, start, exact, error, shares.approximation)

    @_request
    def ice(self, X: Any, feature: Hashable, grid: Iterable[Any], scale: Scale = "output") -> Floats:
        """Rows by grid: each row's prediction when `feature` takes each value and all else stays."""
        rows, column, points = self._sweep(X, feature, grid)
        self._require_steady()
        curves = self._route.ice(rows, column, points, self.output_index, _checked(scale))
        self._require_answers(curves, rows)
        return curves

    @_request
    def term(self, X: Any, feature: Hashable, grid: Iterable[Any]) -> Floats:
        """What an additive model adds on the raw scale for each value of `feature`. `X` gives the columns' types."""
        if not self.capabilities.additive:
            raise InputError("Only an additive model has a term for each column, and this model is not one.")
        return self._route.term(*self._sweep(X, feature, grid), self.output_index)

    @_request
    def points(self, X: Any, feature: Hashable, grid: Iterable[Any]) -> Floats | None:
        """The points that a scorecard gives for each value of `feature`. None for any other model."""
        return self._route.points(*self._sweep(X, feature, grid))

    @_request
    def permutation_importance(
        self,
        X: Any,
        y: Any,
        repeats: int = 5,
        seed: int = 0,
        metric: str | None = None,
        *,
        groups: dict[Hashable, Sequence[Hashable]] | None = None,
        weights: Any = None,
        stands_for: Any = None,
    ) -> pd.DataFrame:
        """The rise in loss when each column is shuffled, or each of the named `groups` of columns together.

        `error` is its standard error over rows and shuffles; `low` and `high` are its 95% interval.

        If `X` is a sample that favours some rows, `stands_for` says how many each one represents. It multiplies the
        weights, and values are drawn in proportion to it: a plain shuffle would hand out the favoured rows' too often.
        """
        if repeats < 1:
            raise InputError(f"repeats must be 1 or more, not {repeats}.")
        rows, chosen = self.model.rows(X), choose(metric, self.metrics)
        check_same_order(X, y)
        check_same_order(X, weights, y_name="weights")
        self._require_steady()
        truth = self.outcome.truth(as_series(y, len(rows), self.model.n_targets, self.output_index))
        if not isinstance(weights, Design | None):
            weights = as_weights(weights, len(rows))
        if stands_for is not None:
            check_same_order(X, stands_for, y_name="stands_for")
            stands_for = as_weights(stands_for, len(rows), "values of stands_for")
            weights = stands_for if weights is None else weights * stands_for
        groups = {name: [name] for name in self.columns} if groups is None else groups
        members = {name: [self._position(feature) for feature in group] for name, group in groups.items()}
        if self._route.used_columns is not None:
            used = set(self._route.used_columns)
            members = {name: group for name, group in members.items() if not used.isdisjoint(group)}

        rng = np.random.default_rng(seed)
        donors = np.array([draw_donors(rng, len(rows), stands_for) for _ in range(repeats)])
        # Shuffling no columns gives the plain predictions, which both routes have at hand.
        shuffles = self._route.shuffled(rows, [[], *members.values()], donors)
        as_given = next(shuffles)
        chosen.require_sound(truth, self.outcome.for_metrics(as_given[0]), weights)

        def loss(outputs: Floats, donor: Ints) -> Estimate:
            return chosen.loss(truth, self.outcome.for_metrics(outputs), weights, donors=donor)

        unshuffled = [loss(as_given[0], donor) for donor in donors]
        rises = {}
        for name, predicted in zip(members, shuffles, strict=True):
            self._require_answers(predicted, rows)
            if np.isfinite(unshuffled[0].value) and (predicted == as_given).all():
                continue
            each = zip(predicted, donors, unshuffled, strict=True)
            rises[name] = rise_in_loss([loss(outputs, donor) - before for outputs, donor, before in each])
        rise, error = np.array([rises.get(name, (0.0, 0.0)) for name in groups]).reshape(-1, 2).T
        table = {"importance": rise, "low": rise - _Z_95 * error, "high": rise + _Z_95 * error, "error": error}
        return pd.DataFrame(table, pd.Index(list(groups), name="feature", tupleize_cols=False))

    def dependence(self, X: Any, features: Sequence[Hashable]) -> Floats:
        """For each row, the mean raw prediction of all rows if they had its values in `features`."""
        return self.dependences(X, [features])[tuple(features)]

    @_request
    def dependences(self, X: Any, groups: Iterable[Sequence[Hashable]]) -> dict[tuple[Hashable, ...], Floats]:
        """`dependence` for several groups of columns, which share their work."""
        distinct = list(dict.fromkeys(map(tuple, groups)))
        positions = [[*map(self._position, group)] for group in distinct]
        self._require_steady()
        rows = self.model.rows(X)
        found = self._route.dependence(rows, positions, self.output_index)
        for values in found:
            self._require_answers(values, rows)
        return dict(zip(distinct, found, strict=True))

    def interaction(self, X: Any, first: Hashable, second: Hashable | None = None) -> Interaction:
        """Friedman's H for two columns, or for one against all the others."""
        return self.interactions(X, [(first, second)])[0]

    @_request
    def interactions(
        self, X: Any, pairs: Iterable[tuple[Hashable, Hashable | None]], weights: Any = None
    ) -> list[Interaction]:
        """`interaction` for several pairs, which share their work."""
        rows, sides = self.model.rows(X), []
        for first, second in pairs:
            others = tuple(name for name in self.columns if name != first) if second is None else (second,)
            sides.append(((first,), others, () if second is None else (first, second)))
        effects = self.dependences(rows, (group for groups in sides for group in groups if group))
        predicted = self.predict(rows, "raw")
        return [
            Interaction.between(effects[one], effects.get(other, 0), effects.get(both, predicted), predicted, weights)
            for one, other, both in sides
        ]

    @_request
    def candidate_pairs(self, X: Any) -> list[tuple[Hashable, Hashable]]:
        """Pairs of columns that may act together, the likeliest first. Confirm them with `interactions`."""
        self._require_steady()
        rows = self.model.rows(X)
        scores = self._route.pair_scores(rows, self.output_index)
        self._require_answers(np.array([*scores.values()]), rows)
        ranked = sorted((pair for pair in scores if scores[pair] > 0), key=lambda pair: -scores[pair])
        return [(self.columns[first], self.columns[second]) for first, second in ranked]

    @_request
    def tree_spread(self, X: Any) -> Floats:
        """The standard deviation of the prediction across the trees of a bagged forest."""
        if not self.bagged:
            raise InputError("Only a bagged forest has a spread across trees, and this model is not one.")
        return self._route.tree_spread(self.model.rows(X), self.output_index)

    def builtin_importance(self) -> pd.Series | None:
        """The library's own measure, summed for each of the user's columns, if it has one. Its name says what it is."""
        found = self._route.builtin_importance()
        return None if found is None else pd.Series(found.shares, self._labels, name=found.measure)

    def bounds(self) -> tuple[float, float] | None:
        """A floor and a ceiling that the trees cannot pass, whatever the input. None on the predict route."""
        return self._route.bounds(self.output_index)

    @_request
    def split_range(self, X: Any, feature: Hashable, storage: Storage | None = None) -> tuple[float, float] | None:
        """The lowest and highest split on a numeric column, in its own units. Beyond them the model is flat.

        A `Column`'s `storage` gives them on the scale of its `numbers`.
        """
        rows, column = self.model.rows(X), self._position(feature)
        return self._route.split_range(rows, column, storage or storage_of(rows.iloc[:, column]))

    def hand_over(self) -> None:
        """Changes from an additive route that has failed its check to the predict route."""
        assert self._rows is not None
        self._route, self.reason, self.tolerance = PredictRoute(self.model, self._rows), NOT_ADDITIVE, None

    def _sweep(self, X: Any, feature: Hashable, grid: Iterable[Any]) -> tuple[pd.DataFrame, int, pd.Series]:
        rows, column = self.model.rows(X), self._position(feature)
        return rows, column, _like(grid, rows.iloc[:, column], self._gaps.get(column, np.nan))

    def _require_steady(self) -> None:
        if self.unsteadiness and self.unsteadiness.spoils_explanations:
            raise Unexplainable(
                "The model does not always give a row the same prediction, so a change cannot be put down to a column."
            )

    def _require_answers(self, results: Floats, rows: pd.DataFrame) -> None:
        """A real row with no prediction is the caller's to report."""
        if not np.isfinite(results.sum()) and np.isfinite(self._route.predict(rows, "output")).all():
            raise Unexplainable(
                "The model gives no finite prediction for some made-up rows, which mix the values of real ones. "
                "To have it explained, pass a function that says what it does in use for such a row."
            )

    def _default_output(self, rows: pd.DataFrame) -> int:
        if self.task != "multiclass":
            return self.model.positive or 0
        return int(np.bincount(self._route.predict(rows, "output").argmax(axis=1)).argmax())

    def _position(self, feature: Hashable) -> int:
        if feature not in self._labels:
            raise InputError(f"The model has no column {feature!r}. {suggest(feature, self.columns)}")
        return int(self._labels.get_loc(feature))

    def _start_in_words(self, references: pd.DataFrame | None, shares: Shares) -> str:
        if references is not None and len(references) == 1:
            return "the prediction for the reference row"
        over = self._route.start if references is None else f"the {len(references):,} reference rows"
        if shares.by_member:
            return f"the prediction when each member is at its average raw score over {over}"
        if shares.linked:
            return f"the prediction that goes with the average {self.raw_scale} over {over}"
        return f"the average prediction over {over}"


def _refuse_above(limit: int, counts: Sequence[int], things: str) -> None:
    if counts and counts[0] > limit:
        raise InputError(f"There are {counts[0]:,} {things}, and the limit is {limit:,}.")


def _checked(scale: Scale) -> Scale:
    if scale not in ("output", "raw"):
        raise InputError(f"There is no scale {scale!r}. {suggest(scale, ['output', 'raw'])}")
    return scale


def _like(grid: Iterable[Any], column: pd.Series, gap: Any) -> pd.Series:
    """The grid with the column's type, where that loses nothing. A missing point is the `gap` that the model knows."""
    points = pd.Series(grid if isinstance(grid, pd.Series | pd.Index | np.ndarray) else list(grid))
    points = points.reset_index(drop=True)
    if isinstance(column.dtype, pd.CategoricalDtype):
        known = column.cat.categories
        added = [level for level in points.dropna().unique() if level not in known]
        return points.astype(object).astype(column.cat.add_categories(added).dtype if added else column.dtype)
    if column.dtype.kind == "M":
        return pd.to_datetime(points).astype(column.dtype)
    if column.dtype.kind in "iuf":
        return pd.to_numeric(points) if points.dtype.kind == "O" else points
    if column.dtype.kind == "b" and points.isna().any():
        return points.astype("boolean")
    return points.astype(object).where(points.notna(), gap).astype(column.dtype)
