"""optbinning's scorecards, and its binning process as a step of a pipeline."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.models.adapters.base import Adapter
from reportgen.models.adapters.parts import LinearPredictor, named_columns
from reportgen.models.objective import Objective
from reportgen.models.schema import Expected, with_levels


class BinningProcess(Adapter):
    package = "optbinning"
    library = "OptBinning"

    def handles(self, estimator: Any) -> bool:
        return super().handles(estimator) and hasattr(estimator, "get_binned_variable")

    def is_fitted(self, estimator: Any) -> bool:
        return estimator._is_fitted

    def input_columns(self, estimator: Any) -> tuple[list[str] | None, int | None]:
        names = [*map(str, self._process(estimator).variable_names)]
        return names, len(names)

    def unread_columns(self, estimator: Any) -> set[str]:
        process = self._process(estimator)
        return {*map(str, process.variable_names)} - {*_selected(process)}

    def expected(self, estimator: Any) -> dict[int, Expected]:
        process = self._process(estimator)
        binnings = map(process.get_binned_variable, process.variable_names)
        return {position: _expected(binning) for position, binning in enumerate(binnings)}

    def column_sources(self, estimator: Any, width: int) -> Ints | None:
        selected = self._process(estimator).get_support()
        if selected.sum() < width < len(selected):
            return None  # it cannot be told which of the unread columns are absent
        return np.arange(width) if width == selected.sum() else np.flatnonzero(selected)

    def _process(self, estimator: Any) -> Any:
        return estimator


class Scorecard(BinningProcess):
    """`adapter_for` finds the adapter of the linear model that the scorecard holds."""

    def __init__(self, adapter_for: Callable[[Any], Adapter]) -> None:
        self._adapter_for = adapter_for

    def handles(self, estimator: Any) -> bool:
        return Adapter.handles(self, estimator) and hasattr(estimator, "scaling_method")

    def classes(self, estimator: Any) -> Sequence[Any]:
        return super().classes(estimator.estimator_)

    def gives_probabilities(self, estimator: Any) -> bool:
        return hasattr(estimator.estimator_, "predict_proba")

    def objective(self, estimator: Any) -> Objective:
        return self._adapter_for(estimator.estimator_).objective(estimator.estimator_)

    def predict(self, estimator: Any, data: Any) -> Any:
        predict = estimator.predict_proba if self.gives_probabilities(estimator) else estimator.predict
        return predict(_with_unread(estimator, data))

    def decide(self, estimator: Any, data: Any) -> Any:
        return estimator.predict(_with_unread(estimator, data))

    def read_linear(self, estimator: Any, data: Any) -> LinearPredictor | None:
        design = _Binned(estimator)
        inner = self._adapter_for(estimator.estimator_).read_linear(estimator.estimator_, design(data))
        if inner is None or len(inner.coefficients) != len(_selected(estimator.binning_process_)):
            return None
        return replace(inner, design=design, inputs=design.inputs(data), points=design.points)

    def _process(self, estimator: Any) -> Any:
        return estimator.binning_process_


def _selected(process: Any) -> list[str]:
    return [*map(str, process.get_support(names=True))]


def _expected(binning: Any) -> Expected:
    if binning.dtype == "numerical":
        return Expected("number")
    codes = binning.special_codes or []
    special = [np.ravel(one) for one in (codes.values() if isinstance(codes, dict) else codes)]
    return with_levels(list(dict.fromkeys(level for levels in (*binning.splits, *special) for level in levels)))


def _with_unread(scorecard: Any, data: Any) -> pd.DataFrame:
    """It asks for the columns that it did not select, though it never reads them."""
    process = scorecard.binning_process_
    return named_columns(data, _selected(process)).reindex(columns=process.variable_names)


@dataclass(frozen=True, eq=False)
class _Binned:
    scorecard: Any

    def __call__(self, data: Any) -> pd.DataFrame:
        """The weight of evidence, or the mean target, of each row's bin in each selected column."""
        card = self.scorecard
        return self._transform(data, None, card._metric_special, card._metric_missing)

    def inputs(self, data: Any) -> Ints:
        return pd.Index(map(str, data.columns)).get_indexer(_selected(self.scorecard.binning_process_))

    def points(self, data: Any) -> Floats:
        """As the scorecard's own `score` counts them, without its intercept."""
        bins = self._transform(data, "indices", "empirical", "empirical")
        table = self.scorecard.table()
        points = np.zeros(data.shape)
        for position, name in zip(self.inputs(data), bins, strict=True):
            points[:, position] = table.Points[table.Variable == name].to_numpy(float)[bins[name].to_numpy(int)]
        return points

    def _transform(self, data: Any, metric: str | None, special: Any, missing: Any) -> pd.DataFrame:
        process = self.scorecard.binning_process_
        return process.transform(named_columns(data, _selected(process)), metric, special, missing)
