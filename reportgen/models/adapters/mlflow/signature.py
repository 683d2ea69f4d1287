"""What an MLflow signature says of a model's columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

# MLflow's loaders that only hand the rows to a library's own model, and the key of that model's file in MLmodel.
FILE_KEYS = {"sklearn": "pickled_model", "xgboost": "data", "lightgbm": "data", "catboost": "data"}


@dataclass(frozen=True, eq=False)
class Signed:
    """A library's own model, with the names by which MLflow would have put its columns in order."""

    model: Any
    columns: tuple[str, ...]


def column_types(inputs: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """MLflow's name for each column's type. Empty if the signature does not name the columns."""
    return {column["name"]: column["type"] for column in inputs if isinstance(column.get("name"), str)}


def plain_flavour(loader: str | None, has_params: bool) -> str | None:
    """The flavour whose own model is all that the loader adds up to. Boosters would be handed a signature's params."""
    flavour = (loader or "").removeprefix("mlflow.")
    is_plain = loader != flavour and flavour in FILE_KEYS and (flavour == "sklearn" or not has_params)
    return flavour if is_plain else None
