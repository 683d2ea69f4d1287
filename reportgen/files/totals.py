"""Finds subtotals and totals among a file's rows, by their numbers and so in any language.

One such row is enough to refuse a file. The first is the sum of all the rows before it or, where totals stand on top,
of the rows that follow it. So running sums find it, in bounded memory. Small numbers agree by chance, and a match is
therefore weighed in digits of evidence: about -log10 of the chance that an ordinary row would do as well.
"""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.errors import InputError
from reportgen.files.formats.source import block_rows

_ENOUGH_DIGITS = 5.0
_FEW_ROWS_DIGITS = 12.0  # over the square of the terms: what a match of so few is worth less
_ROUNDING = 2e-3  # relative: a spreadsheet adds exact numbers, and exports rounded ones
_SINGLE_PRECISION = 1e-7
_LEAST_SHARE_SUMMED = 0.25  # of a row's numbers; the rest may be keys, averages or ratios
_FEWEST_TERMS = 3  # in any column that counts 1, 2, 3, the third row is the sum of two
_LEAST_GROWTH = 0.1  # of a typical term times the root of their number
_ROWS_AT_ONCE = 10_000
_HEAD_ROWS = 50  # in which groups that are too small to be sure of are followed up
_MOST_MATCHES = 50  # that are weighed in one block
_MOST_RUNS = 12
_ROWS_ON_TOP = 2  # a grand total, then a subtotal
_LABELLED_ROWS = 5_000
_SUMMARY_WORD = r"(?i)total|average"


@dataclass(frozen=True)
class _RowBlock:
    """Consecutive rows of a file."""

    start: int  # the position of the first among the file's rows
    rows: pd.DataFrame
    values: Floats  # rows by numeric columns, with 0 for a gap
    row_numbers: Ints  # as the user sees them

    def since(self, start: int) -> "_RowBlock":
        skip = max(start - self.start, 0)
        return _RowBlock(self.start + skip, self.rows.iloc[skip:], self.values[skip:], self.row_numbers[skip:])


class _Run:
    """The rows from `start` on. Their total is looked for in each next row, or else in the first row of `top`."""

    def __init__(self, start: int, width: int, *, top: _RowBlock | None = None, after: "_Match | None" = None) -> None:
        self.start = start
        self.top = top
        self._after = after  # the end of a group that was too small to be sure of
        # For each column: the sum so far, the sum of the sizes, and how many terms are not zero.
        self._sums, self._sizes, self._terms = np.zeros((3, width))

    def follow(self, block: _RowBlock) -> list["_Match"]:
        sizes = np.abs(block.values)
        # Even where signs cancel, a sum grows with the root of its terms, and soon leaves ordinary rows behind.
        reach = _LEAST_GROWTH * self._sizes / np.sqrt(np.maximum(self._terms, 1))
        matches = list(self._matches(block)) if self.top or (sizes.max(axis=0) > reach).any() else []
        self._sums += block.values.sum(axis=0)
        self._sizes += sizes.sum(axis=0)
        self._terms += (sizes > 0).sum(axis=0)
        return matches

    def _matches(self, block: _RowBlock) -> Iterator["_Match"]:
        values, on_top = block.values, self.top is not None
        sums = np.cumsum(values, axis=0) + self._sums
        totals = values if self.top is None else np.broadcast_to(self.top.values[0], values.shape)
        added = sums if on_top else sums - values
        gaps = np.abs(added - totals)
        agrees = gaps < _ROUNDING * np.abs(totals)
        likely = np.flatnonzero(agrees.any(axis=1))
        shares = agrees[likely].sum(axis=1) / np.count_nonzero(totals[likely], axis=1)
        closest = (gaps[likely] / np.abs(totals[likely])).min(axis=1, where=agrees[likely], initial=1)
        best_first = np.lexsort((closest, -shares))[:_MOST_MATCHES]
        for at in likely[best_first[shares[best_first] >= _LEAST_SHARE_SUMMED]]:
            columns, end = np.flatnonzero(agrees[at]), at + on_top
            if self._after and np.array_equal(self._after.total.values[0, columns], totals[at, columns]):
                continue  # values that come round again are no news
            summed = np.abs(values[:end, columns])
            terms = self._terms[columns] + np.count_nonzero(summed, axis=0)
            sizes = self._sizes[columns] + summed.sum(axis=0)
            evidence = _evidence(totals[at, columns], added[at, columns], sizes, terms)
            filled = np.count_nonzero(totals[at])
            evidence -= math.log10(math.comb(filled, len(columns)))  # any of the columns might have agreed
            total = self.top or block.since(block.start + at)
            oddness = _oddness(block.rows.iloc[max(end - _HEAD_ROWS, 0) : end], total.rows.astype(object).iloc[0])
            yield _Match(total, int(terms.max()), evidence, oddness, self._after.weight if self._after else 0.0)

    @property
    def is_over(self) -> bool:
        """Whether the sums have long passed the row on top, or their terms have outgrown it."""
        if self.top is None:
            return False
        top = np.abs(self.top.values[0])
        within_reach = (np.abs(self._sums) < 2 * top) & (_LEAST_GROWTH * self._sizes <= top * np.sqrt(self._terms))
        return bool(within_reach.sum() < max(_LEAST_SHARE_SUMMED * np.count_nonzero(top), 1))


@dataclass(frozen=True)
class _Match:
    total: _RowBlock  # from the row that may be a total
    terms: int
    evidence: float  # from its numbers
    oddness: float  # from its other cells
    earlier_weight: float  # of the small groups that came before

    @property
    def weight(self) -> float:
        """All the evidence so far that the file has totals."""
        if self.terms < _FEWEST_TERMS and not (self.terms > 1 and self.oddness):
            return self.earlier_weight
        # A few rows may be one order in several sizes, whose columns all agree together.
        return self.earlier_weight + max(self.evidence + self.oddness - _FEW_ROWS_DIGITS / self.terms**2, 0)

    @property
    def is_sure(self) -> bool:
        is_alone = self.terms < _FEWEST_TERMS and not self.earlier_weight
        return not is_alone and self.weight >= max(_ENOUGH_DIGITS, self.earlier_weight + 1)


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
        numeric = [column.to_numpy() for _, column in rows.items() if column.dtype.kind in "if"]
        step = min(block_rows(rows.shape[1]), _ROWS_AT_ONCE)
        for start in range(0, len(rows) if numeric else 0, step):
            part = slice(start, start + step)
            values = np.array([column[part] for column in numeric], float).T
            values[~np.isfinite(values)] = 0
            with np.errstate(all="ignore"):
                self._check_sums(_RowBlock(self._seen + start, rows.iloc[part], values, row_numbers[part]))
        self._seen += len(rows)

    def _check_sums(self, block: _RowBlock) -> None:
        end, width = block.start + len(block.rows), block.values.shape[1]
        if block.start == 0:
            self._runs.append(_Run(0, width))
        for position in range(block.start, min(_ROWS_ON_TOP, end)):
            self._runs.append(_Run(position + 1, width, top=block.since(position)))
        for run in self._runs:  # which may grow meanwhile
            if run.start >= end or run.is_over:
                continue
            for match in run.follow(block.since(run.start)):
                if match.is_sure:
                    side = "above" if run.top is None else "below"
                    raise self._refusal(match.total.row_numbers[0], f"holds the sums of the rows {side} it")
                if run.top is None and match.total.start < _HEAD_ROWS and len(self._runs) < _MOST_RUNS:
                    self._runs.append(_Run(match.total.start + 1, width, after=match))

    def _check_labels(self, rows: pd.DataFrame, row_numbers: Ints) -> None:
        """A spreadsheet's own labels also give away averages, and sums of rows that were since filtered out."""
        for _, column in rows.items():
            if column.dtype.kind != "O":
                continue
            labels = column.astype("string").fillna("")
            suspects = labels.str.contains(_SUMMARY_WORD) & ~labels.duplicated()
            for at in np.flatnonzero(suspects).tolist():
                if labels.iloc[at] not in self._levels and _names_a_summary(labels, at):
                    raise self._refusal(row_numbers[at], f"is labelled {labels.iloc[at]!r}")

    def _refusal(self, row: int, sign: str) -> InputError:
        return InputError(
            f"Row {row:,} of {self._file} {sign}, so it looks like a total or a subtotal. Remove all such rows "
            "(--skip-footer 1 leaves out a last one), or give --totals keep if every row is data."
        )


def _names_a_summary(labels: pd.Series, at: int) -> bool:
    """Such as "Subtotal", or a single "East Total" under several rows of "East"."""
    label = labels.iloc[at]
    if re.fullmatch(r"(grand|sub)[ -]?total:?", label, re.IGNORECASE):
        return True
    if at < 2 or not (group := labels.iloc[at - 1]) or group != labels.iloc[at - 2]:
        return False
    added = label.removeprefix(f"{group} ").removesuffix(f" {group}")
    return added != label and added.lower() in ("total", "subtotal", "average") and (labels == label).sum() == 1


def _evidence(totals: Floats, sums: Floats, sizes: Floats, terms: Floats) -> float:
    """For each different total: the digits in which it agrees with the sum, and those by which it outgrows a term."""
    digits = {}
    for total, added, size, count in zip(np.abs(totals), np.abs(sums), sizes, terms, strict=True):
        significant = int(f"{total:.11e}".partition("e")[0].replace(".", "").rstrip("0"))
        last_digit = min(total / significant, 1)
        gap = abs(total - added)
        if count > 1 and gap <= max(last_digit * math.sqrt(count), _SINGLE_PRECISION * total):
            agreement = min(significant, total / max(2 * gap, _SINGLE_PRECISION * total))
            multiple = total / (size / count)
            # Where signs cancel, the sum stays within reach of ordinary rows, each of which has its chance.
            digits[total] = math.log10(agreement * multiple) - math.log10(size / total)
    return sum(max(column, 0) for column in digits.values())


def _oddness(above: pd.DataFrame, row: pd.Series) -> float:
    """The evidence in a gap where the summed rows are full, or in a new label where they repeat one."""
    for name, column in above.items() if len(above) > 1 else ():
        is_gap = pd.isna(row[name]) is True and column.notna().all()
        is_new_label = isinstance(row[name], str) and column.nunique() == 1 and not column.eq(row[name]).any()
        if is_gap or is_new_label:
            return math.log10(2 * len(above) + 1) + is_gap
    return 0.0
