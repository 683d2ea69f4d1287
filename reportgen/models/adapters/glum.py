"""glum's generalised linear models, with or without a formula."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.arrays import Floats
from reportgen.models.adapters import formulas
from reportgen.models.adapters.base import Adapter
from reportgen.models.adapters.formulas import Feature
from reportgen.models.adapters.glm import Glm, family_name, link_name
from reportgen.models.adapters.parts import LinearPredictor, named_columns
from reportgen.models.objective import Objective
from reportgen.models.schema import Expected

_WIDEST_DENSE = 64  # features


class Glum(Adapter):
    package = "glum"
    library = "glum"
    recodes_levels = True
    tolerances = (1e-9, 1e-5)  # it fits in single precision if the data comes that way

    def handles(self, estimator: Any) -> bool:
        return super().handles(estimator) and hasattr(estimator, "linear_predictor")

    def is_fitted(self, estimator: Any) -> bool:
        return hasattr(estimator, "coef_")

    def input_columns(self, estimator: Any) -> tuple[list[str] | None, int | None]:
        names = _columns(estimator)
        return names, len(names or estimator.coef_)

    def expected(self, estimator: Any) -> dict[int, Expected]:
        names = _columns(estimator) or []
        if not hasattr(estimator, "X_model_spec_"):
            levels = _levels(estimator)
            return {names.index(name): Expected("category", tuple(levels[name])) for name in levels}
        texts = formulas.levels_of(estimator.X_model_spec_)
        bare = {feature.term for feature in _features(estimator)} - set(texts)
        return {at: Expected.of_texts(texts.get(name, ())) for at, name in enumerate(names) if name not in bare}

    def check_predictions(self, estimator: Any, data: Any) -> None:
        if hasattr(estimator, "X_model_spec_"):
            rows, design = named_columns(data, _columns(estimator) or []), _Design(estimator)
            terms = [feature.term for feature in _features(estimator)]
            formulas.require_row_wise(lambda part: design.matrix(part).toarray(), rows, terms)

    def objective(self, estimator: Any) -> Objective:
        return _glm(estimator).objective()

    def predict(self, estimator: Any, data: Any) -> Any:
        return formulas.refuse_gaps(estimator.predict(_as_trained(estimator, data)), data)

    def predict_with_offset(self, estimator: Any, data: Any, offset: Floats) -> Any:
        return formulas.refuse_gaps(estimator.predict(_as_trained(estimator, data), offset=offset), data)

    def parameters(self, estimator: Any) -> dict[str, tuple[Any, Any]]:
        glm = _glm(estimator)
        settings = {"family": glm.family, "link": glm.link, "power": glm.variance_power}
        return super().parameters(estimator) | {name: (value, None) for name, value in settings.items()}

    def read_linear(self, estimator: Any, data: Any) -> LinearPredictor:
        design, inputs = None, None
        if names := _columns(estimator):
            design = _Design(estimator)
            inputs = formulas.positions(_features(estimator), getattr(data, "columns", names))
        return _glm(estimator).predictor(estimator.coef_, estimator.intercept_, design, inputs)


def _glm(estimator: Any) -> Glm:
    family, link = estimator.family_instance, estimator.link_instance
    power = (1 - link.power) if hasattr(link, "power") else None
    return Glm(family_name(family), link_name(link, power), partial(_inverse, link), getattr(family, "power", None))


def _inverse(link: Any, margins: Floats) -> Floats:
    """Some links' own methods do not pickle."""
    return link.inverse(margins)


def _features(estimator: Any) -> list[Feature]:
    if hasattr(estimator, "X_model_spec_"):
        return formulas.features_of(estimator.X_model_spec_)
    return [Feature(str(term), frozenset([str(term)])) for term in estimator.term_names_]


def _columns(estimator: Any) -> list[str] | None:
    """None if it was fitted on an array. A column of plain text is ignored in fitting, and so is no input."""
    names = list(dict.fromkeys(name for feature in _features(estimator) for name in sorted(feature.columns)))
    return None if all(re.fullmatch(r"_col_\d+", name) for name in names) else names


def _levels(estimator: Any) -> dict[str, Sequence[Any]]:
    return {str(name): levels for name, levels in getattr(estimator, "categorical_levels_", {}).items()}


def _as_trained(estimator: Any, data: Any) -> Any:
    """It takes a frame's columns by position."""
    names = _columns(estimator)
    return data if names is None else named_columns(data, names)


@dataclass(frozen=True, eq=False)
class _Design:
    estimator: Any

    def __call__(self, data: Any) -> Any:
        matrix = self.matrix(data)
        if matrix.shape[1] <= _WIDEST_DENSE:
            return matrix.toarray()
        blocks = getattr(matrix, "matrices", [matrix])
        stacked = sparse.hstack([one.tocsr() if hasattr(one, "tocsr") else _from_dense(one) for one in blocks], "csr")
        return stacked[:, np.argsort(np.concatenate(matrix.indices))] if hasattr(matrix, "matrices") else stacked

    def matrix(self, data: pd.DataFrame) -> Any:
        """One of tabmat's matrices."""
        return self.estimator._convert_from_df(_as_trained(self.estimator, data))


def _from_dense(block: Any) -> Any:
    return sparse.csr_matrix(block.toarray())
