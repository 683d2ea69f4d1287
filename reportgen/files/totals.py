"""Finds subtotals and totals among a file's rows, by their numbers and so in any language.

One such row is enough to refuse a file. The first is the sum of all the rows before it or, where totals stand on top,
of the rows that follow it. So running sums find it, in bounded memory. Small numbers agree by chance, and a match is
therefore weighed in digits of evidence: about -log10 of the chance that an ordinary row would do as well.
"""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.errors import InputError

_ENOUGH_DIGITS = 5.0
_ROUNDING = 2e-3  # relative: a spreadsheet adds exact numbers, and exports rounded ones
_LEAST_SHARE_SUMMED = 0.25  # of a row's numbers; the rest may be keys, averages or ratios
_FEWEST_TERMS = 3  # in any column that counts 1, 2, 3, the third row is the sum of two
_HEAD_ROWS = 50  # in which groups that are too small to be sure of are followed up
_MOST_RUNS = 8
_LABELLED_ROWS = 5_000
_SUMMARY_WORD = r"(?i)total|average"


@dataclass
class _Run:
    """The rows from `start` on, and for each column their sum, the sum of their sizes and how many are not zero."""

    start: int
    sums: Floats
    sizes: Floats
    terms: Floats
    evidence: float = 0.0  # from the small groups that came before
    top: tuple[int, Floats] | None = None  # the number and the values of the row that may hold the total, on top


class TotalsCheck:
    """Is shown one file's rows, in order. `levels` are labels that the model knows, and `kept` is a row of data."""

    def __init__(self, file: str, levels: Collection[str], kept: int | None) -> None:
        self._file, self._levels, self._kept = file, levels, kept
        self._runs: list[_Run] = []
        self._seen = 0

    def see(self, rows: pd.DataFrame, row_numbers: Ints) -> None:
        if row_numbers[-1] == self._kept:
            rows = rows.iloc[:-1]
        if self._seen < _LABELLED_ROWS:
            self._check_labels(rows.head(_LABELLED_ROWS - self._seen), row_numbers)
        numeric = rows.loc[:, [dtype.kind in "if" for dtype in rows.dtypes]]
        values = numeric.to_numpy(float, copy=True, na_value=0.0)
        values[~np.isfinite(values)] = 0
        if self._seen == 0:
            self._begin(0, values)
        for position in range(self._seen, min(2, self._seen + len(rows))):  # a grand total, then a subtotal
            at = position - self._seen
            self._begin(position + 1, values, top=(row_numbers[at], values[at].copy()))
        for run in self._runs:  # which may grow meanwhile
            first = max(run.start - self._seen, 0)
            if first < len(rows):
                with np.errstate(over="ignore", invalid="ignore"):
                    self._follow(run, rows.iloc[first:], values[first:], row_numbers[first:], self._seen + first)
        self._seen += len(rows)

    def _begin(self, start: int, values: Floats, evidence: float = 0.0, top: tuple[int, Floats] | None = None) -> None:
        sums, sizes, terms = np.zeros((3, values.shape[1]))
        self._runs.append(_Run(start, sums, sizes, terms, evidence, top))

    def _follow(self, run: _Run, rows: pd.DataFrame, values: Floats, row_numbers: Ints, position: int) -> None:
        if run.top is not None and (np.abs(run.sums) >= 2 * np.abs(run.top[1])).mean() > 1 - _LEAST_SHARE_SUMMED:
            return  # the sums have long passed that row
        sums = np.cumsum(values, axis=0) + run.sums
        if run.top is None:
            totals, added = values, sums - values
        else:
            totals, added = np.broadcast_to(run.top[1], values.shape), sums
        agrees = np.abs(added - totals) < _ROUNDING * np.abs(totals)
        likely = np.flatnonzero(agrees.any(axis=1))
        likely = likely[agrees[likely].sum(axis=1) >= _LEAST_SHARE_SUMMED * np.count_nonzero(totals[likely], axis=1)]
        closest_first = np.argsort(-agrees[likely].sum(axis=1), kind="stable")
        for at in likely[closest_first][:_HEAD_ROWS]:
            columns = np.flatnonzero(agrees[at])
            summed = np.abs(values[: at + (run.top is not None), columns])
            terms = run.terms[columns] + np.count_nonzero(summed, axis=0)
            sizes = run.sizes[columns] + summed.sum(axis=0)
            evidence = _evidence(totals[at, columns], added[at, columns], sizes, terms)
            evidence -= math.log10(np.count_nonzero(totals[at]))
            if run.top is None and terms.max() > 1:
                evidence += _oddness(rows.iloc[max(at - _HEAD_ROWS, 0) : at], rows.iloc[at])
            if (terms.max() >= _FEWEST_TERMS or run.evidence) and evidence + run.evidence >= _ENOUGH_DIGITS:
                if run.top is None:
                    raise self._refusal(row_numbers[at], "holds the sums of the rows above it")
                raise self._refusal(run.top[0], "holds the sums of the rows below it")
            if run.top is None and position + at < _HEAD_ROWS and len(self._runs) < _MOST_RUNS:
                carried = run.evidence + max(min(evidence, _ENOUGH_DIGITS) - 2, 0)
                self._begin(position + at + 1, values, carried)
        run.sums = sums[-1]
        run.sizes += np.abs(values).sum(axis=0)
        run.terms += np.count_nonzero(values, axis=0)

    def _check_labels(self, rows: pd.DataFrame, row_numbers: Ints) -> None:
        """A spreadsheet's own labels also give away averages, and sums of rows that were since filtered out."""
        for _, column in rows.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]).items():
            labels = column.astype("string").fillna("")
            for at in np.flatnonzero(labels.str.contains(_SUMMARY_WORD)):
                label = labels.iloc[at]
                group = re.escape(labels.iloc[at - 1] or "\0") if at else "\0"
                pattern = rf"(grand|sub)[ -]?total:?|{group} (sub)?total|(sub)?total {group}|{group} average"
                if label not in self._levels and re.fullmatch(pattern, label, re.IGNORECASE):
                    if (labels == label).sum() == 1 or not labels.iloc[at + 1 :].eq(labels.iloc[at - 1]).any():
                        raise self._refusal(row_numbers[at], f"is labelled {label!r}")

    def _refusal(self, row: int, sign: str) -> InputError:
        return InputError(
            f"Row {row:,} of {self._file} {sign}, so it looks like a total or a subtotal. Remove all such rows "
            "(--skip-footer 1 leaves out a last one), or give --totals keep if every row is data."
        )


def _evidence(totals: Floats, sums: Floats, sizes: Floats, terms: Floats) -> float:
    """For each different total: the digits in which it agrees with the sum, and those by which it outgrows a term."""
    digits = {}
    for total, added, size, count in zip(np.abs(totals), np.abs(sums), sizes, terms, strict=True):
        if count > 1:
            significant = int(f"{total:.11e}".partition("e")[0].replace(".", "").rstrip("0"))
            precision = max(abs(total - added) / total * 2, 1 / significant)
            multiple = total / (size / count)
            # Where signs cancel, the sum stays within reach of ordinary rows, each of which has its chance.
            digits[total] = math.log10(multiple / precision) - math.log10(size / total)
    return sum(max(column, 0) for column in digits.values())


def _oddness(above: pd.DataFrame, row: pd.Series) -> float:
    """The evidence in a gap where the rows above are full, or in a new label where they repeat one."""
    for name, column in above.items():
        is_gap = pd.isna(row[name]) is True and column.notna().all()
        is_new_label = isinstance(row[name], str) and column.nunique() == 1 and not column.eq(row[name]).any()
        if is_gap or is_new_label:
            return math.log10(2 * len(above) + 1) + is_gap
    return 0.0
