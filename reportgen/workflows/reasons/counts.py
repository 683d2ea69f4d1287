"""How often each column was a reason, and what the owner has to be told of that."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from reportgen import words
from reportgen.arrays import Ints
from reportgen.workflows.reasons.texts import HIGH, LOW, NEITHER, ColumnTexts

_SIDE_NAMES = {HIGH: "high", LOW: "low"}


@dataclass(frozen=True, eq=False)
class Counts:
    rows: int
    declined_rows: int | None  # None without a cut-off
    reasons: Ints  # by column, by the side of the row's value, and by whether the row is declined

    def __add__(self, other: "Counts") -> "Counts":
        declined = None if self.declined_rows is None else self.declined_rows + (other.declined_rows or 0)
        return Counts(self.rows + other.rows, declined, self.reasons + other.reasons)


def needs_counts(texts: Mapping[Hashable, ColumnTexts], protected: Collection[Hashable]) -> bool:
    return any(name in protected or column.middle is not None for name, column in texts.items())


def about_counts(
    counts: Counts | None, n_rows: int, texts: Mapping[Hashable, ColumnTexts], protected: Collection[Hashable]
) -> dict[str, Any]:
    """For the record. The counts may be those of a sample of the `n_rows`, and None if none are needed."""
    if counts is None or not needs_counts(texts, protected):
        return {"protected_reasons": {}, "both_sides": {}, "counted_rows": n_rows, "notes": []}
    among = words.count(counts.rows, "row") if counts.rows == n_rows else f"a sample of {counts.rows:,} rows"
    protected_reasons, both_sides, notes = {}, {}, []
    for (name, column), reasons in zip(texts.items(), counts.reasons, strict=True):
        if name in protected:
            protected_reasons[str(name)] = int(reasons.sum())
        if name in protected and reasons.any():
            note = f"{name} is protected, and is among the reasons for {reasons.sum():,} of {among}"
            if counts.declined_rows:
                note += f", including {reasons[:, 1].sum():,} of the {counts.declined_rows:,} declined"
            notes.append(f"{note}.")
        sides = {side: int(reasons[side].sum()) for side in _SIDE_NAMES}
        is_contradicted = any(count and not column.text(side) for side, count in sides.items())
        if column.has_one_text_for_two_sides and (all(sides.values()) or is_contradicted):
            both_sides[str(name)] = {_SIDE_NAMES[side]: count for side, count in sides.items()}
            notes.append(_one_text_note(name, column, sides, among))
        if column.middle is not None and not column.text(NEITHER) and reasons[NEITHER].any():
            notes.append(
                f"{name} is a reason for {reasons[NEITHER].sum():,} of {among} in which it is missing, or neither high "
                f"nor low. Its text might not be true of them, so they are told only “{column.label}”."
            )
    return {
        "protected_reasons": protected_reasons,
        "both_sides": both_sides,
        "counted_rows": counts.rows,
        "notes": notes,
    }


def _one_text_note(name: Hashable, column: ColumnTexts, sides: dict[int, int], among: str) -> str:
    where = "both sides" if all(sides.values()) else "the wrong side for it"
    if column.adverse_side is None:
        cure = f"All are told “{column.settings.reason}”. Unless that is true of both, give reason_high and reason_low."
    else:
        other = _SIDE_NAMES[LOW if column.adverse_side == HIGH else HIGH]
        cure = f"The {other} ones, who go against its direction, are told only “{column.label}”. Give reason_{other}."
    return (
        f"{name} has one reason text, but counts against people on {where}: of {among}, it is a reason for "
        f"{sides[HIGH]:,} with a high value and {sides[LOW]:,} with a low one. {cure}"
    )
