"""One model set against a `Dataset`. Several models may share the same one."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.arrays import Floats, Ints
from reportgen.data.code_words import CodeWords
from reportgen.data.dataset import Dataset, Rows, read_only
from reportgen.data.outcome import Amount, OneOfTwo, Outcome, TweedieMean
from reportgen.data.targets import as_finite, find_output
from reportgen.digits import Digits
from reportgen.errors import InputError
from reportgen.estimation.amounts import has_deviance, lacks_deviance
from reportgen.explainer import Explainer
from reportgen.metrics import Metric
from reportgen.models import Model
from reportgen.models.interpretation import meaning_note
from reportgen.models.outcomes import adverse_side, with_cut_off
from reportgen.models.scores import two_labels

_FEWEST_ROWS_TO_START_FROM = 30
_MOST_ROWS_TO_START_FROM = 50_000
_ROWS_FOR_DIGITS = 500


class ScoredModel:
    """`X` and `X_train` are the model's own columns of the rows. A `truth` is None if there is none to judge it by."""

    def __init__(self, model: Model, dataset: Dataset, output: Any = None) -> None:
        self.model, self.dataset = model, dataset
        use = dataset.use
        if use.exposure is not None and model.task != "regression":
            raise InputError("exposure is for a model of counts or amounts, and this is a classifier. Give weights.")
        adverse = adverse_side(model, use.adverse)
        if model.meaning and model.unjudged:  # a class may have been named for a score that proved no probability
            output = None
        elif output is None and model.task != "regression":
            output = adverse
        self.features = self._features()
        self.X = self._inputs(dataset.rows)
        self.X_train = None if dataset.train is None else self._inputs(dataset.train)
        self.explainer = self._starting_from_real_rows(Explainer(model, self._asked(), output))
        self.truth = self._truth(dataset.rows, "y")
        self.truth_train = None if dataset.train is None else self._truth(dataset.train, "y_train")
        self.explainer.outcome = with_cut_off(self._as_the_rows_allow(), use.threshold, adverse)

    @cached_property
    def predictions(self) -> Floats:
        """What metrics take: the model's own, or out-of-fold predictions where they were given beside it."""
        name, outcome = self.dataset.use.predictions, self.explainer.outcome
        if name is None or self.model.is_given:
            return self.explainer.predict_all(self._asked())
        given = as_finite(self.dataset.rows.frame[name], "predictions")
        if not outcome.is_class:
            return given
        if len(outcome.classes) > 2 or given.min() < 0 or given.max() > 1:
            raise InputError(
                f"The predictions in {name!r} must be the probability, from 0 to 1, of one of two classes."
            )
        return np.column_stack([given, 1 - given] if outcome.index == 0 else [1 - given, given])

    @cached_property
    def outcome(self) -> Outcome:
        """The explainer's, with the owner's words for the target and the digits that its spread needs."""
        outcome, name = self.explainer.outcome, self.dataset.target_name
        described = self.dataset.described.get(str(name))
        outcome = replace(outcome, target=self._target_label)
        if described:
            outcome = replace(outcome, code_words=CodeWords(described.levels))
        if outcome.is_class:
            return outcome
        unit = described.unit if described else ""
        if self.model.score_name:
            outcome, unit = replace(outcome, target=self.model.score_name), ""
        if isinstance(outcome, Amount) and (exposure := self.dataset.use.exposure) is not None:
            per = self.dataset.column(exposure).label
            outcome = replace(outcome, per=per, target=f"{outcome.target} per unit of {per}")
        if self.truth is None:
            amounts = self.explainer.predict(self._asked().iloc[_spread_through(len(self.X), _ROWS_FOR_DIGITS)])
        else:
            amounts = outcome.observed(self.truth)
        return replace(outcome, unit=unit, digits=Digits.of(amounts))

    @cached_property
    def ranked_classes(self) -> Outcome | None:
        """For a score in points, the two-valued outcome by which its order can be judged."""
        y, named = self.dataset.rows.y, self.dataset.use.adverse_class
        if not (self.model.meaning and self.model.unjudged) or y is None or (labels := two_labels(y)) is None:
            return None
        return OneOfTwo(
            index=1,
            positive=1,
            classes=labels,
            adverse=None if named is None else labels[find_output(named, labels, "binary")],
            target=self._target_label,
            code_words=self.outcome.code_words,
            has_probabilities=True,
        )

    @property
    def _target_label(self) -> str:
        name = self.dataset.target_name
        described = self.dataset.described.get(str(name))
        unnamed = f"target {self.explainer.output}" if self.model.n_targets > 1 else "the target"
        return words.visible((described and described.label) or name or unnamed)

    def add_metrics(self, metrics: Sequence[Metric]) -> None:
        """Before any section runs. They belong to this model on these rows, so no other report sees them."""
        if metrics:
            self.outcome = replace(self.outcome, added_metrics=tuple(metrics))
            self.explainer.outcome = replace(self.explainer.outcome, added_metrics=tuple(metrics))
            self._require_adverse()

    def _require_adverse(self) -> None:
        outcome = self.outcome
        needy = [name for name, metric in outcome.own_metrics.items() if metric.needs_adverse]
        if needy and outcome.task == "binary" and outcome.adverse is None:
            raise InputError(
                f"The metric {needy[0]!r} needs to know which class is bad news. Set adverse to "
                f"{' or '.join(repr(words.class_name(one)) for one in outcome.classes)}, or switch its plugin off."
            )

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

    def _features(self) -> tuple[Hashable, ...]:
        """With no model, the columns that have no other role describe the rows."""
        if not self.model.is_given:
            return self.model.columns
        use, frames = self.dataset.use, [rows.frame for rows in (self.dataset.rows, self.dataset.train) if rows]
        taken = {*use.names()} - {*use.compared}
        return tuple(name for name in frames[0] if name not in taken and name in frames[-1])

    def _inputs(self, rows: Rows) -> pd.DataFrame:
        if self.model.is_given:
            return rows.frame[list(self.features)]
        return self.model.rows(rows.frame).set_axis(rows.frame.index)

    def _asked(self) -> pd.DataFrame:
        """The rows under review as the model is asked about them."""
        return self.dataset.rows.frame if self.model.is_given else self.X

    def _truth(self, rows: Rows, name: str) -> Floats | Ints | None:
        if rows.y is None or self.model.unjudged:
            return None
        truth = self.explainer.outcome.truth(rows.y, name)
        return read_only(truth if rows.design.exposure is None else truth / rows.design.exposure)

    def _as_the_rows_allow(self) -> Outcome:
        """A rate of unknown objective is judged as a count. A deviance that the rows rule out gives way to RMSE."""
        outcome, design = self.explainer.outcome, self.dataset.rows.design
        if design.exposure is not None and type(outcome) is Amount and self.model.objective.estimand == "unknown":
            outcome = TweedieMean(index=outcome.index)
        if not isinstance(outcome, TweedieMean):
            return outcome
        truths = [truth for truth in (self.truth, self.truth_train) if truth is not None]
        if any(truth.min() < 0 for truth in truths):  # so no prediction is impossible
            return Amount(index=outcome.index)
        if not all(has_deviance(truth, outcome.power) for truth in truths) or (
            self.truth is not None and lacks_deviance(self.truth, self.predictions).any()
        ):
            return Amount(index=outcome.index, ruled_out_power=outcome.power)
        if design.exposure is None:
            return outcome
        return replace(outcome, mean_exposure=float(np.average(design.exposure, weights=design.row_weights)))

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
