"""The rows that a report is about, checked against each other before any work starts."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.errors import InputError, quoted, suggest
from reportgen.explainer import Explainer
from reportgen.explainer.targets import as_series, as_truth, as_weights
from reportgen.models import as_frame


@dataclass(frozen=True, eq=False)
class Rows:
    """Held-out or training rows. The user's index is gone: in its place stands each row's position as given."""

    frame: pd.DataFrame  # every column
    X: pd.DataFrame  # the model's columns
    y: pd.Series | None
    truth: Floats | Ints | None
    weights: Floats
    set_aside: int  # rows with no target or no weight


def gather(
    explainer: Explainer,
    X: Any,
    y: Any,
    *,
    weights: Hashable | None,
    numbers: Sequence[int] | Ints | None = None,
    y_name: str = "y",
) -> Rows:
    """Training rows need not carry the `weights` column. `numbers` are the rows' positions in a larger table."""
    model, frame = explainer.model, as_frame(X)
    inputs = model.rows(X)
    if not set(model.columns) <= set(frame.columns):
        frame = inputs
    index = pd.RangeIndex(len(frame)) if numbers is None else pd.Index(numbers)
    target = None if y is None else as_series(y, model, explainer.output_index, len(frame), y_name).set_axis(index)
    frame, inputs = frame.set_axis(index), inputs.set_axis(index)

    kept = np.ones(len(frame), bool) if target is None else target.notna().to_numpy(copy=True)
    if not kept.any():
        raise InputError(f"{y_name} is empty in every row. Give the targets, or leave {y_name} out.")
    amounts = np.ones(len(frame))
    if weights is not None and weights in frame:
        amounts[kept] = as_weights(frame[weights][kept], int(kept.sum()), f"weights in {weights!r}")
        kept &= amounts > 0
    if not kept.all():
        frame, inputs, amounts = frame[kept], inputs[kept], amounts[kept]
        target = None if target is None else target[kept]
    truth = None if target is None else read_only(as_truth(target, model, y_name))
    return Rows(frame, inputs, target, truth, read_only(amounts), int((~kept).sum()))


def require(frame: pd.DataFrame, name: Hashable, role: str) -> None:
    if not isinstance(name, Hashable):
        raise InputError(f"{role} takes the name of a column of X, not its values. Add them to X as a column.")
    if name not in frame.columns:
        raise InputError(f"{role} names the column {name!r}, which is not in the data. {suggest(name, frame.columns)}")


def as_times(values: pd.Series) -> pd.Series:
    """Dates or numbers. A model may take its dates as text, so ISO dates are accepted too."""
    if values.dtype.kind in "iufM":
        return values
    times = pd.to_datetime(values.astype("str"), format="ISO8601", errors="coerce", utc=True).dt.tz_localize(None)
    if (unread := times.isna() & values.notna()).any():
        raise InputError(
            f"The time column {values.name!r} must hold dates or numbers, not {quoted(values[unread].unique(), 3)}. "
            "Convert it with pandas.to_datetime, into a column of its own if the model takes the text."
        )
    return times


def read_only(array: Any) -> Any:
    """Plugins share arrays, so none may write to one."""
    view = array.view()
    view.flags.writeable = False
    return view
