"""From files to the rows and outcomes that a case's page needs."""

from pathlib import Path
from typing import Any

import pandas as pd

from reportgen.decisions.sources import model_inputs
from reportgen.errors import InputError
from reportgen.files.tables import ReadOptions, read_table
from reportgen.host.config import Config
from reportgen.models import schema


def read_case_files(
    model: Any, data: Path, train: Path | None, target: str | None, config: Config, reading: ReadOptions
) -> tuple[pd.DataFrame, pd.Series | None, pd.DataFrame | None]:
    """The rows, their outcomes and the training rows, which need hold no outcomes."""
    expected, label = schema(model), config.privacy.case_label
    if target in expected.columns:
        raise InputError(f"The target {target!r} is one of the model's own inputs. Check --target.")
    rows = read_table(data, schema=expected, target=target, verbatim=[label] if label else [], options=reading)
    outcomes = None if target is None else rows.pop(target)
    if train is None:
        return rows, outcomes, None
    training = read_table(train, schema=expected, options=reading)
    return rows, outcomes, training[model_inputs(list(training.columns), expected, target)]
