"""One model set against a `Dataset`. Several models may share the same one."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.arrays import Floats, Ints
from reportgen.data.dataset import Dataset, Rows, read_only
from reportgen.data.outcome import Outcome
from reportgen.digits import Digits
from reportgen.explainer import Explainer
from reportgen.models import Model
from reportgen.models.interpretation import meaning_note

_FEWEST_ROWS_TO_START_FROM = 30
_MOST_ROWS_TO_START_FROM = 50_000
_ROWS_FOR_DIGITS = 500


class ScoredModel:
    """`X` and `X_train` are the model's own columns of the rows. A `truth` is None if there is none to judge it by."""

    def __init__(self, model: Model, dataset: Dataset, output: Any = None) -> None:
        self.model, self.dataset = model, dataset
        self.X = self._inputs(dataset.rows)
        self.X_train = None if dataset.train is None else self._inputs(dataset.train)
        # A class may have been named for a score that then proved to be no probability.
        self.explainer = self._starting_from_real_rows(
            Explainer(model, self.X, None if model.meaning and model.unjudged else output)
        )
        self.truth = self._truth(dataset.rows, "y")
        self.truth_train = None if dataset.train is None else self._truth(dataset.train, "y_train")

    @cached_property
    def outcome(self) -> Outcome:
        """The explainer's, with the owner's words for the target and the digits that its spread needs."""
        outcome, name = self.explainer.outcome, self.dataset.target_name
        described = self.dataset.described.get(str(name))
        unnamed = f"target {self.explainer.output}" if self.model.n_targets > 1 else "the target"
        outcome = replace(outcome, target=words.visible((described and described.label) or name or unnamed))
        if outcome.is_class:
            return outcome
        unit = described.unit if described else ""
        if self.model.score_name:
            outcome, unit = replace(outcome, target=self.model.score_name), ""
        if self.truth is None:
            amounts = self.explainer.predict(self.X.iloc[_spread_through(len(self.X), _ROWS_FOR_DIGITS)])
        else:
            amounts = outcome.observed(self.truth)
        return replace(outcome, unit=unit, digits=Digits.of(amounts))

    def notes(self) -> list[str]:
        """What page one must say of how the model was read."""
        notes = meaning_note(self.model)
        if self.model.unjudged:
            notes.append(self.model.unjudged)
        if self.explainer.unsteadiness:
            notes.append(str(self.explainer.unsteadiness))
        if self.model.description.parameters is None:
            notes.append("The model's settings could not be read, so they are not recorded.")
        return notes

    def _inputs(self, rows: Rows) -> pd.DataFrame:
        return self.model.rows(rows.frame).set_axis(rows.frame.index)

    def _truth(self, rows: Rows, name: str) -> Floats | Ints | None:
        return None if rows.y is None or self.model.unjudged else read_only(self.explainer.outcome.truth(rows.y, name))

    def _starting_from_real_rows(self, explainer: Explainer) -> Explainer:
        sides = [(self.X_train, self.dataset.train, "training rows"), (self.X, self.dataset.rows, "rows under review")]
        for X, rows, kind in sides:
            if X is not None and rows is not None and len(X) >= _FEWEST_ROWS_TO_START_FROM:
                is_whole = len(X) <= _MOST_ROWS_TO_START_FROM
                chosen = slice(None) if is_whole else _spread_through(len(X), _MOST_ROWS_TO_START_FROM)
                return explainer.starting_from(
                    X.iloc[chosen],
                    rows.weights[chosen],
                    f"the {kind}" if is_whole else f"a sample of {_MOST_ROWS_TO_START_FROM:,} {kind}",
                    are_training_rows=rows is self.dataset.train,
                )
        return explainer


def _spread_through(rows: int, most: int) -> Ints:
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])
