"""How far rows lie on the adverse side of the cut-off."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Floats
from reportgen.digits import Digits
from reportgen.host.context import Context
from reportgen.workflows.adverse import adverse_sign

_ROWS_FOR_THE_SPREAD = 500
_BARELY = 1e-6


class CutOffGauge:
    """A row's excess is above zero on the adverse side. The context must explain the adverse class.

    Its unit is the room between a probability's cut-off and the nearer of 0 and 1, or the spread of a regression's
    predictions. Where the likeliest of many classes is chosen, it is the adverse class's lead over the next.
    """

    def __init__(self, ctx: Context) -> None:
        self._explainer = ctx.explainer
        self._outcome = outcome = ctx.explainer.outcome
        self._by_lead = outcome.task == "multiclass" and outcome.cut_off is None
        self._level = 0.5 if outcome.cut_off is None else outcome.cut_off
        if outcome.is_class:
            self._unit = min(self._level, 1 - self._level) or 1.0
        else:
            rows = ctx.X_train if ctx.has_train else ctx.X
            sample = rows.iloc[ctx.sample("recourse", _ROWS_FOR_THE_SPREAD, train=ctx.has_train)]
            self._unit = Digits.of(ctx.explainer.predict(sample)).spread or abs(self._level) or 1.0
        # An exact route gives a whole curve for about the cost of a few rows.
        self.has_quick_curves = ctx.explainer.capabilities.exact and not self._by_lead

    def excess(self, rows: pd.DataFrame) -> Floats:
        return self._of_all(self._explainer.predict_all(rows))

    def excess_along(self, rows: pd.DataFrame, name: Hashable, values: pd.Series) -> Floats:
        """Rows by values. It needs `has_quick_curves`."""
        return self._of_explained(self._explainer.ice(rows, name, values))

    def own_excess(self, rows: pd.DataFrame) -> Floats:
        """By the model itself, whose decisions need not follow its probabilities."""
        predicted, passes = self._by_the_model(rows)
        excess = self._of_all(predicted)
        return np.where(passes, np.minimum(excess, -_BARELY), np.maximum(excess, _BARELY))

    def verdict(self, rows: pd.DataFrame) -> tuple[Floats, Bools]:
        """The model's own prediction for each row, and whether that passes."""
        predicted, passes = self._by_the_model(rows)
        return self._explained(predicted), passes

    def _by_the_model(self, rows: pd.DataFrame) -> tuple[Floats, Bools]:
        model, outcome = self._explainer.model, self._outcome
        rows = model.rows(rows)
        predicted = outcome.for_metrics(model.predict(rows))
        decided = model.decide(rows) if outcome.is_class and not outcome.threshold_is_stated else None
        return predicted, np.isfinite(self._explained(predicted)) & ~outcome.selected(predicted, decided)

    def _explained(self, predicted: Floats) -> Floats:
        return predicted[:, self._outcome.index] if self._outcome.is_class else predicted

    def _of_all(self, predicted: Floats) -> Floats:
        if self._by_lead:
            return self._explained(predicted) - np.delete(predicted, self._outcome.index, axis=1).max(axis=1)
        return self._of_explained(self._explained(predicted))

    def _of_explained(self, predicted: Floats) -> Floats:
        return (predicted - self._level) * (adverse_sign(self._outcome) / self._unit)
