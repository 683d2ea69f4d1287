"""The route for a sum of one term for each column. A Shapley value is then a term less its mean in the reference."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.arrays import Floats, Ints
from reportgen.errors import InputError
from reportgen.explainer.routes.margins import MarginRoute
from reportgen.explainer.routes.mixing import extreme_rows, mixes
from reportgen.explainer.routes.predict import PredictRoute
from reportgen.explainer.routes.recent import RecentRows
from reportgen.explainer.routes.route import Capabilities, NotAdditive, RowBudget, Scale, Shares
from reportgen.explainer.routes.sweeps import sample_of, with_grid
from reportgen.explainer.tolerance import differing_rows
from reportgen.kernels.tasks import spans
from reportgen.models.linear import AdditiveModel, Matrix, as_array

_CELLS_AT_ONCE = 1 << 22
_ROWS_CHECKED_AT_FIRST = 2000
_MIXING_PARTNERS = 256
_MOST_REFERENCES = 50_000
_CHECKED = (
    "The model was checked to be a sum of one term for each column, on every row explained and on rows that mix them "
    "with others. That is no proof: where it holds, these are its Shapley values."
)


@dataclass(frozen=True, eq=False)
class _Reference:
    """What contributions start from."""

    terms: Floats  # their mean, columns by margins
    partners: pd.DataFrame  # some of its rows, to mix with those that are explained
    partner_features: Matrix


class AdditiveRoute(MarginRoute):
    """Raises NotAdditive, at once or in any later call, if the terms do not give the model's own predictions."""

    name = "additive"
    may_hand_over = True

    def __init__(self, terms: AdditiveModel, own: PredictRoute, rows: pd.DataFrame, tolerance: float) -> None:
        super().__init__(terms.link, len(terms.base), binary=own.model.task == "binary")
        self.tolerance = tolerance
        self._terms = terms
        self._own = own
        self._n_columns = rows.shape[1]
        self._features = RecentRows(terms.encode, len(terms.source))
        self._reference = RecentRows(self._reference_of, 1)
        self.capabilities = Capabilities(
            row_budget=self._row_budget(),
            reference_budget=min(_MOST_REFERENCES, (1 << 20) // self._n_columns),
            exact=terms.proven,
            additive=True,
        )
        sample = sample_of(rows, min(_ROWS_CHECKED_AT_FIRST, _CELLS_AT_ONCE // self._n_columns))
        self.start = "the rows given" if len(sample) == len(rows) else f"a sample of {len(sample):,} of the rows given"
        self._start = self._reference_of(sample)
        if not terms.is_bare:
            self._check_mixes(self._start.partners, self._start.partner_features, self._start)
        if not terms.proven:
            self.shapley(rows.iloc[extreme_rows(rows)], 0, "raw", None)

    def starting_from(self, rows: pd.DataFrame, weights: Floats, described: str, *, are_training_rows: bool) -> Self:
        route = copy(self)
        route._start, route.start = self._reference_of(rows, weights), described
        return route

    def predict(self, rows: pd.DataFrame, scale: Scale) -> Floats:
        if scale == "output" or self.raw_scale is None:
            return self._own.predict(rows, "output")
        return self._outputs(np.vstack([self._margins(features) for _, features in self._encoded(rows)]), scale)

    def shapley(self, rows: pd.DataFrame, output: int, scale: Scale, reference: pd.DataFrame | None) -> Shares:
        against = self._start if reference is None else self._reference(reference)
        start = self._terms.base + against.terms.sum(axis=0)
        values = np.empty(rows.shape)
        for chunk, features in self._encoded(rows):
            self._check(rows.iloc[chunk], self._margins(features))
            if not self._terms.proven:
                self._check_mixes(rows.iloc[chunk], features, against)
            shares_of = partial(self._shares_of, features, against)
            values[chunk] = self._carried(shares_of, start, partial(self._margins, features), output, scale)
        approximation = None if self._terms.proven else _CHECKED
        return Shares(self._base(start, output, scale), values, None, self._is_linked(scale), approximation)

    def ice(self, rows: pd.DataFrame, column: int, grid: pd.Series, output: int, scale: Scale) -> Floats:
        if not len(rows) or not len(grid):
            return np.empty((len(rows), len(grid)))
        parts = [self._margins(features) - self._joint_term(features, [column]) for _, features in self._encoded(rows)]
        others, swept = np.vstack(parts), self._swept_term(rows, column, grid)
        return self._one_output(lambda margin: others[:, [margin]] + swept[:, margin], output, scale)

    def shuffled(self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], donors: Ints) -> Iterator[Floats]:
        features = _by_feature(self._features(rows))
        margins = self._margins(features)
        for group in groups:
            term = self._joint_term(features, group)
            yield self._outputs(margins + (term[donors] - term), "output")

    def dependence(self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], output: int) -> list[Floats]:
        features = _by_feature(self._features(rows))
        mean = self._margins(features).mean(axis=0)
        terms = (self._joint_term(features, group) for group in groups)
        return [self._outputs(mean + term - term.mean(axis=0), "raw")[:, output] for term in terms]

    def pair_scores(self, rows: pd.DataFrame, output: int) -> dict[tuple[int, int], float]:
        return {}

    def term(self, rows: pd.DataFrame, column: int, grid: pd.Series, output: int) -> Floats:
        term = self._swept_term(rows, column, grid)[:, self._margin(output)]
        return 0.0 - term if self._binary and output == 0 else term

    def points(self, rows: pd.DataFrame, column: int, grid: pd.Series) -> Floats | None:
        return None if self._terms.points is None else self._terms.points(with_grid(rows, column, grid), column)

    @cached_property
    def used_columns(self) -> list[int] | None:
        return np.unique(self._terms.source[self._terms.coefficients.any(axis=1)]).tolist()

    @property
    def _start_margins(self) -> Floats:  # type: ignore[override]
        return self._terms.base + self._start.terms.sum(axis=0)

    def _row_budget(self) -> RowBudget:
        return RowBudget(
            permutation=5000, contributions=int(np.clip(10**6 // self._n_columns, 100, 2000)), interactions=400
        )

    def _encoded(self, rows: pd.DataFrame) -> Iterator[tuple[slice, Matrix]]:
        chunks = spans(len(rows), _CELLS_AT_ONCE // max(len(self._terms.source), self._n_columns * self._n_margins))
        for chunk in chunks:
            yield chunk, self._features(rows) if len(chunks) == 1 else self._terms.encode(rows.iloc[chunk])

    def _margins(self, features: Matrix) -> Floats:
        return self._terms.base + features @ self._terms.coefficients

    def _joint_term(self, features: Matrix, columns: Sequence[int]) -> Floats:
        """Rows by margins: the sum of these columns' terms."""
        own = np.flatnonzero(
            self._terms.source == columns[0] if len(columns) == 1 else np.isin(self._terms.source, columns)
        )
        if len(own) != 1 or getattr(features, "format", None) != "csc":
            return np.asarray(features[:, own] @ self._terms.coefficients[own])
        # Slicing a sparse matrix would cost ten times as much, for each of thousands of columns.
        stored = slice(features.indptr[own[0]], features.indptr[own[0] + 1])
        values = np.bincount(features.indices[stored], features.data[stored], features.shape[0])
        return values[:, None] * self._terms.coefficients[own]

    def _swept_term(self, rows: pd.DataFrame, column: int, grid: pd.Series) -> Floats:
        swept = self._encoded(with_grid(rows, column, grid))
        return np.vstack([self._joint_term(features, [column]) for _, features in swept])

    def _each_term(self, features: Matrix, margin: int) -> Floats:
        """Rows by columns."""
        return as_array(features @ self._spreads[margin])

    def _shares_of(self, features: Matrix, against: _Reference, margin: int) -> Floats:
        return self._each_term(features, margin) - against.terms[:, margin]

    @cached_property
    def _spreads(self) -> list[Matrix]:
        """For each margin, features by columns: each coefficient, in its own column's place."""
        source = self._terms.source
        places, shape = (np.arange(len(source)), source), (len(source), self._n_columns)
        return [sparse.csr_matrix((weights, places), shape) for weights in self._terms.coefficients.T]

    def _reference_of(self, rows: pd.DataFrame, weights: Floats | None = None) -> _Reference:
        shares = np.full(len(rows), 1 / len(rows)) if weights is None else weights / weights.sum()
        terms, first = np.zeros((self._n_columns, self._n_margins)), None
        for chunk, features in self._encoded(rows):
            self._check(rows.iloc[chunk], self._margins(features))
            each = np.stack([self._each_term(features, margin) for margin in range(self._n_margins)], axis=-1)
            # Measured from the first row, so that a column with one value has exactly that value's term.
            first = each[0] if first is None else first
            terms += np.tensordot(shares[chunk], each - first, 1)
        partners = sample_of(rows, _MIXING_PARTNERS)
        return _Reference(first + terms, partners, self._terms.encode(partners))

    def _check(self, rows: pd.DataFrame, margins: Floats) -> None:
        expected = self._own.predict(rows, "output")
        with np.errstate(all="ignore"):
            found = self._outputs(margins, "output")
        if not np.isfinite(margins).all() or differing_rows(self._own.model, found, expected, self.tolerance).any():
            raise NotAdditive

    def _check_mixes(self, rows: pd.DataFrame, features: Matrix, against: _Reference) -> None:
        """Adding up on real rows is not enough, as Shapley values also depend on rows that mix two of them."""
        for mixed, own, partner, from_own in mixes(rows, against.partners):
            margins = np.tile(self._terms.base, (len(mixed), 1))
            for margin in range(self._n_margins):
                sides = (
                    self._each_term(features[own], margin),
                    self._each_term(against.partner_features[partner], margin),
                )
                margins[:, margin] += np.where(from_own, *sides).sum(axis=1)
            try:
                self._check(mixed, margins)
            except InputError as error:  # the model refuses made-up rows
                raise NotAdditive from error


def _by_feature(features: Matrix) -> Matrix:
    return features.tocsc() if sparse.issparse(features) else np.asfortranarray(features)
