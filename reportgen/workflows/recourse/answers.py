"""Each row's answer, as the model itself confirms it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Floats, Ints
from reportgen.data.changes import with_values
from reportgen.errors import Unexplainable
from reportgen.host.context import Context
from reportgen.kernels.tasks import spans
from reportgen.workflows.recourse.changeable import Changeable, changeable
from reportgen.workflows.recourse.changes import UNCHANGED
from reportgen.workflows.recourse.cut_off import CutOffGauge
from reportgen.workflows.recourse.search import Search
from reportgen.workflows.recourse.trials import Trials

_ROWS_AND_COLUMNS_AT_ONCE = 256


@dataclass(frozen=True)
class Precision:
    finer: int = 1  # how many times as close together as round values those on offer lie
    margin: float = 0.005  # in the unit of `CutOffGauge`
    is_rounded: bool = True  # if not, no change is too slight


# Where no round value passes with a margin, a less round one that only passes is better than no answer.
_ATTEMPTS = (Precision(), Precision(finer=5, margin=0))


@dataclass(frozen=True, eq=False)
class Answers:
    """For each of the rows asked about. One that passes as it is counts as `found`, with no change."""

    before: Floats  # predictions
    after: Floats
    found: Bools
    values: dict[Hashable, pd.Series]  # new or old
    is_changed: dict[Hashable, Bools]

    @property
    def n_changes(self) -> Ints:
        return np.sum([*self.is_changed.values()], axis=0)


def find_answers(
    ctx: Context, names: Sequence[Hashable], positions: Ints, attempts: Sequence[Precision] = _ATTEMPTS
) -> Answers:
    """For these rows of `ctx.X`, by changing the columns with these names."""
    if (unsteadiness := ctx.explainer.unsteadiness) and unsteadiness.spoils_explanations:
        raise Unexplainable("The model does not always give a row the same prediction, so no change can be confirmed.")
    X, cut_off = ctx.X, CutOffGauge(ctx)
    before, passes = cut_off.verdict(X.take(positions))
    values = {name: ctx.column(name).values.take(positions).reset_index(drop=True) for name in names}
    answers = Answers(before, before.copy(), passes, values, {name: np.zeros(len(positions), bool) for name in names})
    for precision in attempts:
        unanswered = np.flatnonzero(~answers.found & np.isfinite(before))
        if not len(unanswered):
            break
        columns = [changeable(ctx.column(name), ctx.settings(name), precision.finer) for name in names]
        columns = columns if precision.is_rounded else [replace(one, rounding=None) for one in columns]
        codes = np.full((len(positions), len(names)), UNCHANGED)
        for span in spans(len(unanswered), _ROWS_AND_COLUMNS_AT_ONCE // len(names)):
            batch = unanswered[span]
            # Rows whose answer the model does not bear out are searched again, with the model itself.
            for by_model in (False, True):
                trials = Trials(X, positions[batch], columns, cut_off, by_model=by_model)
                if not len(smallest := Search(trials, precision.margin).smallest()):
                    break
                after, holds = cut_off.verdict(trials.rows(smallest.row, smallest.codes))
                confirmed, batch = batch[smallest.row[holds]], batch[smallest.row[~holds]]
                codes[confirmed] = smallest.codes[holds]
                answers.after[confirmed] = after[holds]
                answers.found[confirmed] = True
                if holds.all():
                    break
        _enter(answers, columns, codes)
    return answers


def _enter(answers: Answers, columns: Sequence[Changeable], codes: Ints) -> None:
    for one, own in zip(columns, codes.T, strict=True):
        name, changed = one.column.name, np.flatnonzero(own != UNCHANGED)
        answers.values[name] = with_values(answers.values[name], changed, one.values.take(own[changed]))
        answers.is_changed[name][changed] = True
