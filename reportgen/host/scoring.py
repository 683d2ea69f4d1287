"""Pairs a model with the rows under review and its training rows."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from reportgen.arrays import Ints
from reportgen.explainer import Explainer
from reportgen.host.rows import Rows, gather


@dataclass(frozen=True, eq=False)
class Scored:
    explainer: Explainer
    rows: Rows
    train: Rows | None
    unjudged: str | None = None  # why the predictions cannot be set against the targets, if they cannot
    notes: tuple[str, ...] = ()  # for the first page


def score(
    model: Any,
    X: Any,
    y: Any,
    *,
    X_train: Any,
    y_train: Any,
    output: Any,
    weights: Hashable | None,
    row_numbers: Ints | None,
) -> Scored:
    explainer = Explainer(model, X, output)
    rows = gather(explainer, X, y, weights=weights, numbers=row_numbers)
    train = None if X_train is None else gather(explainer, X_train, y_train, weights=weights, y_name="y_train")
    return Scored(explainer, rows, train)
