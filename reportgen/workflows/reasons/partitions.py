"""A Dask DataFrame as a source of rows. Its partitions are worked on wherever Dask runs them."""

from collections.abc import Callable, Hashable, Iterator
from functools import reduce
from itertools import accumulate
from operator import add
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
from dask.base import compute
from dask.dataframe.utils import clear_known_categories
from dask.delayed import delayed

from reportgen.data.frames import text_of
from reportgen.errors import InputError
from reportgen.files.model_inputs import ModelInputs
from reportgen.host.unfamiliar import Unfamiliar
from reportgen.kernels.tasks import spans
from reportgen.workflows.reasons.files import RECORD_KEY
from reportgen.workflows.reasons.piece import Piece
from reportgen.workflows.reasons.progress import Meter
from reportgen.workflows.reasons.reasoner import Reasoned, Reasoner
from reportgen.workflows.reasons.sources import FIRST_ROWS, RowSource, input_names

_PARTITIONS_AT_ONCE = 8


class Partitions(RowSource):
    def __init__(self, X: Any, known: ModelInputs, id_column: Hashable | None) -> None:
        if not isinstance(X, dd.DataFrame):
            raise InputError(f"X is a Dask {type(X).__name__}. Pass a Dask DataFrame.")
        parts = [delayed(_with_usual_text)(part) for part in X.to_delayed()]
        inputs = input_names(list(X.columns), known.schema, id_column)
        expected = delayed(known.schema, traverse=False)
        counts = compute(*(delayed(Unfamiliar.count)(part[inputs], expected) for part in parts))
        self.unfamiliar = sum(counts, Unfamiliar())
        lengths = [count.rows for count in counts]
        self.n_rows = sum(lengths)
        if not self.n_rows:
            raise InputError("X has no rows. Pass the rows that the model is to score.")
        starts = accumulate(lengths, initial=0)
        filled = [(part, start) for part, start, length in zip(parts, starts, lengths, strict=False) if length]
        self._head = filled[0][0].head(FIRST_ROWS).compute()
        self._begin(self._head, known, id_column)
        cutter = _sent_once(self._cutter)
        self._parts = [cutter(part, start) for part, start in filled]
        self._divisions = X.divisions if X.known_divisions and len(filled) == len(parts) else None

    def total(self, summarise: Callable[[Piece], Any]) -> Any:
        """Added up on the workers, a few at a time, so that only the sum comes back."""
        sums = list(map(_sent_once(summarise), self._parts))
        while len(sums) > 1:
            sums = [delayed(reduce)(add, sums[span]) for span in spans(len(sums), _PARTITIONS_AT_ONCE)]
        return sums[0].compute()

    def lazily(self, reasoner: Reasoner, record: dict[str, Any]) -> Any:
        """The reasons as a Dask DataFrame."""
        like = reasoner(self._cutter(self._head.head(1), 0)).table.head(0)
        shared = _sent_once(reasoner)
        shared_record = _sent_once(record)
        results = [delayed(_reasons)(shared, part, shared_record) for part in self._parts]
        with dask.config.set({"dataframe.convert-string": False}):
            return dd.from_delayed(results, clear_known_categories(like), self._divisions, verify_meta=False)

    def results(self, reasoner: Reasoner, meter: Meter) -> Iterator[Reasoned]:
        """The reasons in order, a few partitions at a time."""
        shared = _sent_once(reasoner).persist()
        for first in range(0, len(self._parts), _PARTITIONS_AT_ONCE):
            yield from compute(*map(shared, self._parts[first : first + _PARTITIONS_AT_ONCE]))


def _sent_once(work: Any) -> Any:
    """As a task of its own, so that it is not copied into each of those that use it."""
    return delayed(work, traverse=False)


def _with_usual_text(part: pd.DataFrame) -> pd.DataFrame:
    """Dask marks missing text with pd.NA, which scikit-learn's encoders and imputers do not take for missing."""
    part = part.copy(deep=False)
    for position, dtype in enumerate(part.dtypes):
        if isinstance(dtype, pd.StringDtype):
            part.isetitem(position, text_of(part.iloc[:, position]))
    return part


def _reasons(reasoner: Reasoner, piece: Piece, record: dict[str, Any]) -> pd.DataFrame:
    result = reasoner(piece).table
    result.attrs[RECORD_KEY] = record
    return result
