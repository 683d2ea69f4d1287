"""The columns that a model was fitted on, and where they are in the user's rows."""

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd
from sklearn.compose import ColumnTransformer

from reportgen.errors import InputError, quoted, suggest
from reportgen.models.layers import Layers, booster_library
from reportgen.models.readers import lightgbm_trees, xgboost_trees


def fitted_columns(part: Any) -> tuple[list[str] | None, int | None]:
    """The names and the number of a transformer's or an estimator's input columns, each None if it does not say."""
    match booster_library(part):
        case "xgboost":
            booster = xgboost_trees.booster_of(part)
            return booster.feature_names, booster.num_features()
        case "lightgbm":
            names, stand_in = lightgbm_trees.booster_of(part).feature_name(), "Column_{}"
        case "catboost":
            names, stand_in = part.feature_names_, "{}"
        case _:
            known = getattr(part, "feature_names_in_", None)
            return (None, getattr(part, "n_features_in_", None)) if known is None else (list(known), len(known))
    return None if names == [stand_in.format(j) for j in range(len(names))] else names, len(names)


def entrance(layers: Layers) -> Any:
    """The part of the model that first sees the rows."""
    return layers.steps[0] if layers.steps else layers.estimator


def dropped_names(part: Any) -> set[str]:
    """Columns that the part saw in training but never reads, and so does not ask for."""
    if not isinstance(part, ColumnTransformer) or not hasattr(part, "feature_names_in_"):
        return set()
    read = [part._transformer_to_input_indices[name] for name, step, _ in part.transformers_ if step != "drop"]
    return set(part.feature_names_in_) - {part.feature_names_in_[j] for positions in read for j in positions}


def match_columns(layers: Layers, frame: pd.DataFrame) -> tuple[tuple[Hashable, ...], bool]:
    """The user's names for the model's columns in the model's order, and whether the model knows them by name."""
    part = entrance(layers)
    names, width = fitted_columns(part)
    if names is None:
        check_width(frame, width or frame.shape[1])
        return tuple(frame.columns.tolist()), False

    # The boosting libraries store names as text, and LightGBM writes a space as an underscore.
    given = {str(name): name for name in frame.columns.tolist()}
    if booster_library(part) == "lightgbm":
        given = {text.replace(" ", "_"): name for text, name in given.items()} | given
    if is_numbered(frame) and not all(name in given for name in names):
        check_width(frame, len(names))
        return tuple(names), True
    optional = dropped_names(part)
    if missing := [name for name in names if name not in given and name not in optional]:
        raise missing_columns(missing, [name for text, name in given.items() if text not in names])
    return tuple(given[name] for name in names if name in given), True


def is_numbered(frame: pd.DataFrame) -> bool:
    """Whether the columns are 0, 1, 2 and so on, as an array's are."""
    return frame.columns.equals(pd.RangeIndex(frame.shape[1]))


def check_width(frame: pd.DataFrame, width: int) -> None:
    if frame.shape[1] != width:
        raise InputError(
            f"X has {frame.shape[1]:,} columns but the model takes {width:,}, and they cannot be matched by name. "
            "Pass exactly the columns that it was fitted on, in the same order."
        )


def missing_columns(missing: Sequence[Hashable], spare: Sequence[Hashable]) -> InputError:
    hint = suggest(missing[0], spare)
    cure = hint if hint.startswith("Did you mean") else "Pass every column that the model was fitted on."
    return InputError(f"X is missing the model's column{'s' * (len(missing) > 1)} {quoted(missing)}. {cure}")
