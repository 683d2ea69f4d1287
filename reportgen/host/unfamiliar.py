"""What the rows hold that a model takes without complaint, but cannot use: levels it never met, and empty columns."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

import pandas as pd

from reportgen import words
from reportgen.models import Schema


@dataclass(frozen=True)
class Unfamiliar:
    """Counts only, never cells. Those of a table's pieces add up to the table's."""

    rows: int = 0
    unknown_levels: Counter[str] = field(default_factory=Counter)  # rows, by column
    empty_columns: tuple[str, ...] = ()

    @classmethod
    def count(cls, inputs: pd.DataFrame, expected: Schema) -> "Unfamiliar":
        """`inputs` are the model's columns."""
        unknown: Counter[str] = Counter()
        for name, column in expected.columns.items():
            if column.levels and name in inputs:
                unknown[str(name)] = int((inputs[name].notna() & ~inputs[name].isin(column.levels)).sum())
        suspects: list[Hashable] = list(inputs.columns[inputs.head(1).isna().to_numpy().all(axis=0)])
        empty = tuple(str(name) for name in suspects if inputs[name].isna().all())
        return cls(len(inputs), +unknown, empty)

    def __add__(self, other: "Unfamiliar") -> "Unfamiliar":
        if not (self.rows and other.rows):
            return self if self.rows else other
        empty = tuple(name for name in self.empty_columns if name in other.empty_columns)
        return Unfamiliar(self.rows + other.rows, self.unknown_levels + other.unknown_levels, empty)

    def sentences(self, noun: str = "row") -> list[str]:
        said = []
        if self.unknown_levels:
            total = words.count(self.rows, noun)
            places = [f"{name} ({rows:,} of {total})" for name, rows in self.unknown_levels.most_common()]
            said.append(f"The model does not know some levels of {words.listed(places)}.")
        if empty := self.empty_columns:
            verb = words.agree(empty, "is", "are")
            said.append(f"The model reads {words.listed(empty)}, which {verb} empty in every {noun}.")
        return said
