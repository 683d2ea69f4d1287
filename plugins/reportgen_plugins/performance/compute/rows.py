"""Which rows the model is judged on, and whether it has seen them or their entities."""

from dataclasses import dataclass

import numpy as np

from reportgen import Context, shared, words
from reportgen.arrays import Bools, Ints
from reportgen.rivalry import FEWEST_TO_JUDGE
from reportgen_plugins.performance.compute import forests


@dataclass(frozen=True, eq=False)
class JudgedRows:
    positions: Ints
    repeats: int = 0  # rows that repeat a training row beyond chance; left out, unless too few others remain
    sign_of_training: str | None = None  # why they are taken for the training rows, as a clause

    @property
    def left_out(self) -> int:
        return 0 if self.sign_of_training else self.repeats


def judged_rows(ctx: Context) -> JudgedRows:
    every = np.arange(len(ctx.class_truth))
    if ctx.out_of_fold:
        return JudgedRows(every)
    repeats = shared.repeated_rows(ctx) if ctx.has_train else np.zeros(ctx.n_rows, bool)
    count = int(repeats.sum())
    if not count:
        return JudgedRows(every, sign_of_training=forests.sign_of_training_rows(ctx) if ctx.has_y else None)
    others = ctx.n_rows - count
    if others >= min(FEWEST_TO_JUDGE, count):
        return JudgedRows(every[~repeats], count)
    which = f"all but {others}" if others else "all"
    return JudgedRows(every, count, f"{which} of the {words.count(ctx.n_rows, 'row')} repeat a training row")


def of_seen_entities(ctx: Context, rows: JudgedRows) -> Bools | None:
    """For each judged row, whether training rows have its entity. None if that cannot be told, or says nothing."""
    if ctx.use.entity is None or ctx.out_of_fold or rows.sign_of_training:
        return None
    column = ctx.column(ctx.use.entity)
    if column.train is None:
        return None
    return column.values.astype(object).isin(column.train.dropna().astype(object)).to_numpy()[rows.positions]
