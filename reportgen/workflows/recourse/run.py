"""`recourse`: for every row of a table, the smallest change that would have taken it across the cut-off."""

import warnings
from collections.abc import Hashable, Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.data.dataset import require
from reportgen.data.use import column_list
from reportgen.errors import InputError, quoted, suggest
from reportgen.files.model_inputs import as_stated
from reportgen.host.config import Config, ConfigSource, PrivacySettings, load_config
from reportgen.host.context import Context
from reportgen.models.interpretation import column_names
from reportgen.workflows.adverse import require_adverse
from reportgen.workflows.recourse.answers import find_answers
from reportgen.workflows.recourse.changeable import changeable_names, lacks_range

_OWN_COLUMNS = ("found", "n_changes", "prediction_before", "prediction_after")


def recourse(
    model: Any,
    X: Any,
    *,
    adverse: Any = None,
    threshold: float | None = None,
    config: ConfigSource = None,
    X_train: Any = None,
    protected: Iterable[Hashable] = (),
    exposure: Hashable | None = None,
    offset: Hashable | None = None,
    target_transform: Literal["log", "log1p"] | None = None,
    output: int | None = None,
) -> pd.DataFrame:
    """For each row on the `adverse` side of the cut-off, the smallest change of up to three columns that passes.

    The configuration says which columns can change, which way and how far. `X_train`, or else `X`, gives their ranges.
    Neither `protected` columns nor the configuration's ever change. `output` chooses among a regression's targets.

    The result has a row for each row of `X`: `found`, `n_changes`, `prediction_before`, `prediction_after`, and each
    changeable column with its new value or its old one. A row that passes as it is has `found` and no changes.
    """
    protected = column_list(protected or ())
    settings = load_config(config).with_use(
        threshold=threshold, adverse=adverse, exposure=exposure, offset=offset, target_transform=target_transform
    )
    settings = settings.with_use(protected=[*protected, *settings.use.protected])
    ctx = _context(model, X, X_train, settings, output)
    frame = ctx.frame
    for name in protected:
        require(frame, name, "protected")
    marked = _marked(settings, frame)
    names = changeable_names(ctx, settings.use.protected)
    _check_changeable(ctx, marked, names)

    answers = find_answers(ctx, names, np.arange(ctx.n_rows))
    own = (answers.found, answers.n_changes, answers.before, answers.after)
    table = pd.DataFrame(dict(zip(_OWN_COLUMNS, own, strict=True)))
    for name in marked:
        table[name] = answers.values.get(name, frame[name])
    return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table


def _context(model: Any, X: Any, X_train: Any, settings: Config, output: int | None) -> Context:
    use = settings.use
    if model is None:
        raise InputError("Recourse tries changes on the model itself, so its predictions alone will not do.")
    require_adverse(settings)
    # A rate needs no exposure, and the report's configuration may name columns that a file of new rows lacks.
    facts = ["threshold", "adverse", "target_transform", *([] if use.offset is None else ["offset", "exposure"])]
    config = settings.model_copy(update={"use": use.only(*facts), "privacy": PrivacySettings()})
    config = config.with_use(protected=[name for name in use.protected if name in column_names(X)])
    model, X, X_train = as_stated(model, settings.model, X, X_train)
    ctx = Context(model, X, X_train=X_train, output=output, config=config)
    outcome = ctx.explainer.outcome
    if outcome.is_class and outcome.index != outcome.selected_class:
        raise InputError("output chooses among a regression's targets. For a classifier, give adverse alone.")
    if not outcome.is_class and outcome.threshold is None:
        raise InputError("The model predicts numbers and has no cut-off of its own. Give a threshold.")
    return ctx


def _marked(settings: Config, frame: pd.DataFrame) -> list[Hashable]:
    """The columns that the configuration marks as changeable, in its order."""
    columns = {str(name): name for name in frame.columns}
    marked = [name for name, column in settings.columns.items() if column.change]
    for name in marked:
        if name not in columns:
            raise InputError(
                f"The configuration has a change for a column {name!r}, which is not in the data. "
                f"{suggest(name, columns)}"
            )
        if name in _OWN_COLUMNS:
            raise InputError(f"The result has a column {name!r} of its own. Rename the changeable one.")
    return [columns[name] for name in marked]


def _check_changeable(ctx: Context, marked: list[Hashable], names: list[Hashable]) -> None:
    if not marked:
        raise InputError(
            'No column is marked as changeable. Under [columns.NAME] in the configuration, set change to "up", '
            '"down" or "any".'
        )
    if not names:
        raise InputError(f"Each changeable column is protected or not one of the model's: {quoted(marked)}.")
    if kept := [name for name in marked if name not in names]:
        warnings.warn(f"Protected, or not read by the model, and so left unchanged: {quoted(kept)}.", stacklevel=3)
    if unknown := [name for name in names if lacks_range(ctx.column(name), ctx.settings(name))]:
        fault = (
            f"From {words.count(ctx.n_rows, 'row')}, little is known of the values that {quoted(unknown)} can take. "
            "Give the training rows, or at_least and at_most."
        )
        if all(ctx.column(name).values.nunique() < 2 for name in unknown):
            raise InputError(fault)
        warnings.warn(fault, stacklevel=3)
