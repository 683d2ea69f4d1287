"""Recourse from files to a file."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from reportgen.data.use import OF_ONE_ROW
from reportgen.document.plain import plain
from reportgen.errors import InputError
from reportgen.files.read_options import ReadOptions
from reportgen.host.config import Config, PrivacySettings
from reportgen.host.provenance import report_date
from reportgen.workflows.case.files import read_case_files
from reportgen.workflows.reasons.files import write_reasons
from reportgen.workflows.reasons.sources import input_names
from reportgen.workflows.recourse.run import recourse


def write_recourse(
    model: Any,
    data: Path,
    to: Path,
    *,
    train: Path | None,
    id_column: str | None,
    protected: Sequence[str],
    config: Config,
    reading: ReadOptions,
) -> dict[str, Any]:
    """Returns the record of the run, which is saved with the rows."""
    config = config.with_use(protected=[*config.use.protected, *protected])
    # The ID is read as a case's label is: as it is written.
    labelled = config.model_copy(update={"privacy": PrivacySettings(case_label=id_column)})
    files = read_case_files(model, data, train, None, labelled, reading)
    X, use = files.X, config.use.only(*OF_ONE_ROW, "protected")
    if not files.inputs.schema.columns:
        X = X[input_names(list(X.columns), files.inputs.schema, id_column, use.names())]
    table = recourse(files.inputs.fitted, X, X_train=files.X_train, protected=protected, config=config)
    if id_column is not None:
        if id_column in table:
            raise InputError(f"The result has a column {id_column!r} already, so that cannot be the ID.")
        table.insert(0, id_column, files.X[id_column])
    is_changed = table["n_changes"] > 0
    bounds = {"change", "at_least", "at_most"}
    record = plain(
        {
            "rows": len(table),
            "not_passing": (is_changed | ~table["found"]).sum(),
            "changed": is_changed.sum(),
            "use": use.model_dump(exclude_defaults=True),
            "columns": {name: one.model_dump(include=bounds) for name, one in config.columns.items() if one.change},
            "ranges_from": "the rows given" if train is None else "the training rows",
            "notes": files.notes(),
            "version": version("reportgen"),
            "date": report_date(),
        }
    )
    write_reasons(to, [table], lambda: record)
    return record
