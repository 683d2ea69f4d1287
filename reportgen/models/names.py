"""The columns that a model was fitted on, and where they are in the user's rows."""

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer

from reportgen.errors import InputError, quoted, suggest
from reportgen.models.adapters import adapter_for
from reportgen.models.layers import Layers, members, unwrap


def fitted_columns(part: Any) -> tuple[list[str] | None, int | None]:
    """The names and the number of a transformer's or an estimator's input columns, each None if it does not say."""
    if takes_one_column_of_text(part):
        return None, 1
    names, width = adapter_for(part).input_columns(part)
    # A vote or a selector copies its estimator's names, also those that LightGBM 4.5 makes up for an array.
    for member in [*members(part), getattr(part, "estimator_", None)] if names else ():
        is_copied = names == list(getattr(member, "feature_names_in_", ()))
        if is_copied and fitted_columns(entrance(unwrap(member)))[0] is None:
            return None, width
    return names, width


def columns_taken(part: Any, frame: pd.DataFrame) -> tuple[list[str] | None, int | None]:
    """`fitted_columns`, with the model's column of ones if rows that go by position bring their own."""
    names, width = fitted_columns(part)
    position = adapter_for(part).constant_column(part)
    if position is None or width is None or frame.shape[1] <= width or not (names is None or is_numbered(frame)):
        return names, width
    if not frame.iloc[:, position].isin([1]).all():
        return names, width
    return names and [*names[:position], "const", *names[position:]], width + 1


def takes_one_column_of_text(part: Any) -> bool:
    return isinstance(part, CountVectorizer | HashingVectorizer)


def entrance(layers: Layers) -> Any:
    """The part of the model that first sees the rows."""
    return layers.steps[0] if layers.steps else layers.estimator


def dropped_names(part: Any) -> set[str]:
    """Columns that the part saw in training but never reads, and so does not ask for."""
    if not isinstance(part, ColumnTransformer) or not hasattr(part, "feature_names_in_"):
        return adapter_for(part).unread_columns(part)
    try:
        read = [part._transformer_to_input_indices[name] for name, step, _ in part.transformers_ if step != "drop"]
    except (AttributeError, KeyError):  # a private record; without it, every column is asked for
        return set()
    return set(part.feature_names_in_) - {part.feature_names_in_[j] for positions in read for j in positions}


def match_columns(layers: Layers, frame: pd.DataFrame) -> tuple[tuple[Hashable, ...], bool]:
    """The user's names for the model's columns in the model's order, and whether the model knows them by name."""
    part = entrance(layers)
    names, width = columns_taken(part, frame)
    if names is None and layers.signature and not is_numbered(frame):
        if absent := [name for name in layers.signature if name not in frame]:
            raise missing_columns(absent, frame.columns.difference(layers.signature).tolist())
        return layers.signature, False
    if names is None:
        check_width(frame, width or frame.shape[1])
        return tuple(frame.columns.tolist()), False

    given = {str(name): name for name in frame.columns.tolist()}  # the libraries store names as text
    stored_name = adapter_for(part).stored_name
    given = {stored_name(text): name for text, name in given.items()} | given
    if is_numbered(frame) and not all(name in given for name in names):
        check_width(frame, len(names))
        return tuple(names), True
    optional = dropped_names(part)
    if missing := [name for name in names if name not in given and name not in optional]:
        raise missing_columns(missing, [name for text, name in given.items() if text not in names])
    unread = adapter_for(part).unread_columns(part)
    return tuple(given[name] for name in names if name in given and name not in unread), True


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
