"""From files to the rows and outcomes that a case's page needs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from reportgen.data.use import OF_ONE_ROW
from reportgen.files.model_inputs import ModelInputs, model_inputs
from reportgen.files.read_options import ReadOptions
from reportgen.files.tables import read_table
from reportgen.host.config import Config
from reportgen.host.unfamiliar import Unfamiliar
from reportgen.workflows.reasons.sources import input_names


@dataclass(frozen=True, eq=False)
class CaseFiles:
    inputs: ModelInputs
    X: pd.DataFrame
    y: pd.Series | None
    X_train: pd.DataFrame | None  # which need hold no outcomes

    def notes(self) -> list[str]:
        rows = self.X[input_names(list(self.X.columns), self.inputs.schema, None)]
        return [*self.inputs.notes(), *Unfamiliar.count(rows, self.inputs.schema).sentences()]


def read_case_files(
    model: Any, data: Path, train: Path | None, target: str | None, config: Config, reading: ReadOptions
) -> CaseFiles:
    label = [config.privacy.case_label] if config.privacy.case_label else []
    amounts = [str(name) for name in config.use.only(*OF_ONE_ROW).names()]
    inputs = model_inputs(model, config.model, data, train, reading, target=target, roles=[*label, *amounts])
    optional = [name for name in (config.use.entity, config.use.predictions, *config.use.protected) if name is not None]
    rows = read_table(data, schema=inputs.schema, named=amounts, target=target, verbatim=label, options=reading)
    outcomes = None if target is None else rows.pop(target)
    training = None
    if train is not None:
        training = read_table(train, schema=inputs.schema, options=reading)
        training = training[input_names(list(training.columns), inputs.schema, target, amounts)]
    return CaseFiles(inputs, inputs.arranged(rows, keep=[*label, *amounts, *optional]), outcomes, training)
