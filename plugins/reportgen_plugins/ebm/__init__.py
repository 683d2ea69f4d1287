"""Teaches reportgen the explainable boosting machines of the interpret package. It adds no section."""

from typing import Any

import numpy as np
import pandas as pd

from reportgen import Plugin, adapters, hookimpl
from reportgen_plugins.ebm.bins import Axis
from reportgen_plugins.ebm.terms import term_as_tree

_LINKS = {
    "identity": adapters.PREDICTION,
    "log": adapters.LOG,
    "logit": adapters.LOG_ODDS,
    "vlogit": adapters.LOG_ODDS,
    "mlogit": adapters.SOFTMAX,
}
_POWERS = {"poisson_deviance": 1.0, "gamma_deviance": 2.0, "tweedie_deviance": 1.5}


class EbmAdapter(adapters.Adapter):
    package = "interpret"
    library = "InterpretML"
    tree_word = "term"

    def handles(self, estimator: Any) -> bool:
        return super().handles(estimator) and hasattr(estimator, "eval_terms")

    def is_fitted(self, estimator: Any) -> bool:
        return hasattr(estimator, "term_scores_")

    def expected(self, estimator: Any) -> dict[int, adapters.Expected]:
        kinds = enumerate(zip(estimator.feature_types_in_, estimator.bins_, strict=True))
        levels = {column: bins[0] if bins else () for column, (kind, bins) in kinds if kind != "continuous"}
        return {column: adapters.Expected.of_texts(texts) for column, texts in levels.items()}

    def objective(self, estimator: Any) -> adapters.Objective:
        name, _, setting = (getattr(estimator, "objective_", None) or estimator.objective).partition(":")
        power = float(setting.partition("=")[2]) if name == "tweedie_deviance" and setting else _POWERS.get(name)
        return adapters.Objective(name, "mean", power=power)

    def predict_with_offset(self, estimator: Any, data: Any, offset: Any) -> Any:
        return getattr(estimator, "predict_proba", estimator.predict)(data, init_score=offset)

    def read_trees(self, estimator: Any, data: Any) -> adapters.Reading:
        if estimator.link_ not in _LINKS:
            raise adapters.Unreadable(f"The model's link, {estimator.link_}, is not one that can be read.")
        types = list(data.dtypes) if isinstance(data, pd.DataFrame) else [np.dtype(object)] * data.shape[1]
        axes: list[Axis] = []
        trees = []
        tables = zip(estimator.term_features_, estimator.term_scores_, estimator.bin_weights_, strict=True)
        for columns, scores, weights in tables:
            own = [Axis.of(estimator, column, len(columns), types[column]) for column in columns]
            axes += [axis for axis in own if axis not in axes]
            trees.append(term_as_tree(scores, weights, own, [axes.index(axis) for axis in own]))
        levels = {feature: axis.levels for feature, axis in enumerate(axes) if axis.levels}
        return adapters.Reading(
            trees,
            base=np.atleast_1d(estimator.intercept_),
            features=adapters.Features(np.array([axis.column for axis in axes], int), np.float64, levels),
            link=_LINKS[estimator.link_],
            importance=None,
            covers_count_rows=all((weights % 1 == 0).all() for weights in estimator.bin_weights_),
        )


class ExplainableBoosting(Plugin):
    @hookimpl
    def adapters(self) -> list[adapters.Adapter]:
        return [EbmAdapter()]
