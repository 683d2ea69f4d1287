"""Short rules, such as "workingday = 0 and hr > 6", that name a set of rows without giving any away."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from reportgen import words
from reportgen.arrays import Bools, Floats, Ints
from reportgen.data.column import Column
from reportgen.host.context import Context
from reportgen.privacy import FEWEST_ROWS

__all__ = ["Rule", "best_rule", "conditions"]

_MOST_LEVELS = 12
_CUTS = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])
_GAIN_FOR_ANOTHER_TERM = 1.15


@dataclass(frozen=True, eq=False)
class Rule:
    text: str
    features: tuple[Hashable, ...]
    holds: Bools  # for every row under review

    def __and__(self, other: "Rule") -> "Rule":
        features = tuple(dict.fromkeys(self.features + other.features))
        return Rule(f"{self.text} and {other.text}", features, self.holds & other.holds)


def conditions(ctx: Context, features: Iterable[Hashable]) -> list[Rule]:
    """Every one-term rule on these columns that leaves at least five rows on each side. Identifiers give none."""
    columns = [ctx.column(name) for name in features]
    return [
        Rule(f"{column.label} {test}", (column.name,), holds)
        for column in columns
        if not (column.private or column.identifier)
        for test, holds in _tests(column)
        if FEWEST_ROWS <= np.count_nonzero(holds) <= len(holds) - FEWEST_ROWS
    ]


def best_rule(
    candidates: list[Rule],
    rows: Ints,
    values: Floats,
    weights: Floats,
    *,
    terms: int = 2,
    fewest: int = FEWEST_ROWS,
    most: float = np.inf,
    taken: Ints | None = None,
) -> Rule | None:
    """The rule whose rows have the most clearly higher values than the rest, built one term at a time.

    `values` and `weights` belong to the positions `rows`. The search flatters its result: confirm it on other rows.
    The rows at `taken` are not searched, but count towards the `most` that a rule may hold.
    """
    if not candidates or not np.ptp(values):
        return None
    holds = np.array([candidate.holds[rows] for candidate in candidates])
    holds_taken = np.array([candidate.holds[rows[:0] if taken is None else taken] for candidate in candidates])
    shares = weights / weights.sum()
    excess = shares * (values - (shares * values).sum())
    rule, best, inside = None, 0.0, np.ones(len(rows), bool)
    for _ in range(terms):
        kept = holds[:, inside]
        sizes, share = kept.sum(axis=1), np.einsum("cr,r->c", kept, shares[inside])
        allowed = (sizes >= max(fewest, FEWEST_ROWS)) & (sizes < inside.sum())
        allowed &= sizes + holds_taken.sum(axis=1) <= most
        scores = np.einsum("cr,r->c", kept, excess[inside]) / np.sqrt(np.maximum(share * (1 - share), 1e-12))
        winner = int(np.where(allowed, scores, 0).argmax())
        if not allowed[winner] or scores[winner] <= best * _GAIN_FOR_ANOTHER_TERM**0.5:
            break
        rule = candidates[winner] if rule is None else rule & candidates[winner]
        best, inside = scores[winner], inside & holds[winner]
        holds_taken = holds_taken[:, holds_taken[winner]]
    return rule


def _tests(column: Column) -> Iterator[tuple[str, Bools]]:
    numbers = column.numbers()
    missing = np.isnan(numbers)
    if column.kind == "category":
        for rank, level in enumerate(column.counts.index[:_MOST_LEVELS]):
            if column.counts.iloc[rank] >= FEWEST_ROWS:
                yield f"= {column.show(level)}", numbers == rank
        for rank, level in enumerate(column.counts.index[:_MOST_LEVELS]):
            if column.counts.iloc[rank] >= FEWEST_ROWS and len(column.counts) > 2:
                yield f"≠ {column.show(level)}", numbers != rank
    else:
        yield from _comparisons(column, numbers)
    yield "is missing", missing
    yield "is filled in", ~missing


def _comparisons(column: Column, numbers: Floats) -> Iterator[tuple[str, Bools]]:
    """Each cut is rounded before it is applied, so that the rule as written is the rule as applied."""
    finite = numbers[np.isfinite(numbers)]
    few = len(column.counts) <= _MOST_LEVELS
    for value in np.unique(numbers if few else numbers[np.isinf(numbers)]).tolist():
        if column.is_shared(value) or np.isinf(value):
            yield f"= {column.show(value)}", numbers == value
    cuts = np.unique(finite if few or not len(finite) else np.quantile(finite, _CUTS, method="lower")).tolist()
    rounded = sorted(set(map(column.coarse, cuts)))
    for cut in rounded:
        shown = column.show(cut)
        if column.kind == "date" and not column.is_shared(cut):
            yield f"before {shown}", numbers < cut
            yield f"from {shown} on", numbers >= cut
        else:
            yield f"≤ {shown}", numbers <= cut
            yield _above(column, cut, finite), numbers > cut
    # Dates within a few months, say, cannot be told apart by what may be printed of them.
    low, high = ("earliest", "latest") if column.kind == "date" else ("lowest", "highest")
    for cut in cuts if 2 * len(rounded) < len(cuts) else ():
        share = float(np.mean(finite <= cut))
        yield f"is in its {low} {words.percent(share)}", numbers <= cut
        yield f"is in its {high} {words.percent(1 - share)}", numbers > cut


def _above(column: Column, cut: float, finite: Floats) -> str:
    """A level's word is given only if the rule takes that level in."""
    shown = column.show(cut)
    if not column.word(cut):
        return f"> {shown}"
    higher = finite[finite > cut]
    if len(higher) and column.word(lowest := float(higher.min())) and column.is_shared(lowest):
        return f"≥ {column.show(lowest)}"
    return f"> {shown.partition(' (')[0]}"
