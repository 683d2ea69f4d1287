"""Turns a piece of a table into its reasons. A row's reasons do not depend on the rows that come with it."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Floats, Ints
from reportgen.data.frames import text_of
from reportgen.errors import InputError
from reportgen.explainer import Contributions, Explainer
from reportgen.files.cells.text import as_text
from reportgen.workflows.adverse import CutOff
from reportgen.workflows.reasons.counts import Counts
from reportgen.workflows.reasons.piece import Piece
from reportgen.workflows.reasons.texts import NEITHER, SIDES, ColumnTexts

USUAL_TOP = 4  # more are unlikely to help, says the commentary on Regulation B
LEAST_SHARE = 0.01  # of the row's largest adverse effect; a smaller one is no reason
_TEXT = pa.large_string()
NO_REASON = -1


class Factors(NamedTuple):
    shares: Contributions
    chosen: Ints  # as `most_adverse` gives them


class Reasoned(NamedTuple):
    table: pd.DataFrame
    counts: Counts


@dataclass(frozen=True, eq=False)
class Reasoner:
    """Everything that is fixed for a run. It pickles, and may be called from several threads."""

    explainer: Explainer
    reference: pd.DataFrame
    sign: int  # 1 if a higher prediction is the worse one
    cut_off: CutOff | None
    top: int
    texts: dict[Hashable, ColumnTexts]  # for each of the model's columns
    every_contribution: bool

    def factors(self, rows: pd.DataFrame, predicted: Floats) -> Factors:
        shares = self.explainer.contributions(rows, reference=self.reference)
        return Factors(shares, most_adverse(self.sign * shares.values.to_numpy(), predicted, self.top))

    def count(self, rows: pd.DataFrame) -> Counts:
        predicted = self.explainer.predict(rows)
        chosen = self.factors(rows, predicted).chosen
        return self._counts(predicted, chosen, self._sides(rows, chosen))

    def __call__(self, piece: Piece) -> Reasoned:
        rows = self.explainer.model.rows(piece.rows)
        predicted = self.explainer.predict(rows)
        _require_finite(predicted, piece.start)
        shares, chosen = self.factors(rows, predicted)
        values = shares.values.to_numpy()
        _require_finite(values.sum(axis=1), piece.start)
        names, texts = self._wording
        sides = self._sides(rows, chosen)
        cells = _cells(rows, chosen)

        table: dict[Hashable, Any] = {"prediction": predicted}
        for rank, columns in enumerate(chosen.T):
            places = pa.array(columns, mask=columns == NO_REASON)
            amounts = np.where(columns == NO_REASON, np.nan, values[np.arange(len(rows)), columns])
            table[f"reason_{rank + 1}"] = as_text(names.take(places))
            table[f"value_{rank + 1}"] = as_text(cells.slice(rank * len(rows), len(rows)))
            table[f"effect_{rank + 1}"] = amounts
            table[f"text_{rank + 1}"] = as_text(
                texts.take(pa.array(len(SIDES) * columns + sides[:, rank], mask=columns == NO_REASON))
            )
        if self.every_contribution:
            table["base"] = np.full(len(rows), shares.base)
            table |= {f"contribution_{name}": values[:, place] for place, name in enumerate(self.explainer.columns)}
        name, ids = _identity(piece)
        if name in table:
            raise InputError(f"The ID column is called {name!r}, as a column of the output is. Rename it.")
        frame = pd.DataFrame({name: ids, **table}).set_axis(piece.rows.index)
        return Reasoned(frame, self._counts(predicted, chosen, sides))

    @cached_property
    def _wording(self) -> tuple[pa.Array, pa.Array]:
        """Each column's name, and its text for each side in turn."""
        texts = [one.text(side) or one.label for one in self.texts.values() for side in SIDES]
        return pa.array(map(str, self.explainer.columns), _TEXT), pa.array(texts, _TEXT)

    def _sides(self, rows: pd.DataFrame, chosen: Ints) -> Ints:
        sides = np.full(chosen.shape, NEITHER)
        for column, texts in enumerate(self.texts.values()):
            if texts.middle is not None:
                row, rank = np.nonzero(chosen == column)
                sides[row, rank] = texts.sides(rows.iloc[:, column])[row]
        return sides

    def _counts(self, predicted: Floats, chosen: Ints, sides: Ints) -> Counts:
        declined = np.zeros(len(chosen), bool) if self.cut_off is None else self.cut_off.declines(predicted)
        shape = (len(self.texts), len(SIDES), 2)
        row, rank = np.nonzero(chosen != NO_REASON)
        cells = np.ravel_multi_index((chosen[row, rank], sides[row, rank], declined[row]), shape)
        reasons = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
        return Counts(len(chosen), None if self.cut_off is None else int(declined.sum()), reasons)


def _require_finite(numbers: Floats, start: int) -> None:
    if not (finite := np.isfinite(numbers)).all():
        raise InputError(
            f"The model gives no finite prediction for row {start + finite.argmin()} (counted from 0), "
            "or for a mix of it and a reference row. Check the data for empty or infinite values."
        )


def _identity(piece: Piece) -> tuple[Hashable, pd.Series]:
    if piece.ids is None:
        return "row", pd.Series(np.arange(piece.start, piece.start + len(piece.rows)))
    return piece.ids.name, piece.ids.reset_index(drop=True)


def most_adverse(harm: Floats, predicted: Floats, top: int, least_share: float = LEAST_SHARE) -> Ints:
    """Rows by `top`: the columns that do the most harm, and `NO_REASON` once no more do enough to count."""
    order = np.argsort(-harm, axis=1, kind="stable")[:, :top]
    # A sum that should be zero may keep a trace of rounding, which is no reason.
    rounding = 1e-10 * np.abs(harm).sum(axis=1) + 1e-14 * np.abs(predicted)
    largest = np.take_along_axis(harm, order, axis=1)
    counts = (largest > rounding[:, None]) & (largest >= least_share * largest[:, :1])
    chosen = np.where(counts, order, NO_REASON)
    return np.pad(chosen, [(0, 0), (0, top - chosen.shape[1])], constant_values=NO_REASON)


def _cells(rows: pd.DataFrame, chosen: Ints) -> pa.Array:
    """The chosen cells as text: all rows' first, then all rows' second, and so on."""
    columns = chosen.ravel(order="F")
    order = np.argsort(columns, kind="stable")
    present, starts = np.unique(columns[order], return_index=True)
    parts = [
        pa.nulls(len(places), _TEXT) if column == NO_REASON else _spelt(rows.iloc[:, column].take(places % len(rows)))
        for column, places in zip(present, np.split(order, starts[1:]), strict=True)
    ]
    return pa.chunked_array(parts, _TEXT).combine_chunks().take(np.argsort(order))


def _spelt(values: pd.Series) -> pa.Array:
    """With every digit. Each cell is spelt on its own, whatever the others hold."""
    if isinstance(values.dtype, pd.SparseDtype | pd.CategoricalDtype):
        values = pd.Series(np.asarray(values))
    if values.dtype.kind not in "iufM":
        values = text_of(values)
    text = pa.chunked_array([pa.array(values)]).combine_chunks().cast(_TEXT)
    if values.dtype.kind == "M":
        return pc.replace_substring_regex(text, r" 00:00:00(?:\.0+)?$|\.0+(Z|[+-]\d+)?$", r"\1")
    return text
