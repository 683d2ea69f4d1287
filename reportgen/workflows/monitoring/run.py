"""`monitor`: is a signed model still all right on new rows?"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any

from reportgen.errors import InputError
from reportgen.files.tables import NO_OPTIONS, ReadOptions
from reportgen.host.clauses import load_maps
from reportgen.host.config import ConfigSource, load_config
from reportgen.host.discovery import Choice, Entry
from reportgen.models.adapters import using
from reportgen.workflows.building import build
from reportgen.workflows.monitoring.cover import cover_of
from reportgen.workflows.monitoring.mismatch import MISMATCH
from reportgen.workflows.monitoring.opening import Watch, open_monitoring
from reportgen.workflows.monitoring.signed_plugins import select_as_signed
from reportgen.workflows.progress import showing_progress
from reportgen.workflows.reasons.run import check_scheduler
from reportgen.workflows.report import Report
from reportgen.workflows.signed_metrics import add_as_signed
from reportgen.workflows.sweeping import sweeping_rarely
from reportgen.workflows.verifying.sealed import check_sealed
from reportgen.writers.saved import read_saved


@sweeping_rarely()
def monitor(
    signed: Report | str | PathLike[str],
    model: Any,
    X: Any,
    y: Any = None,
    time: Hashable | None = None,
    *,
    reference_rows: Any = None,
    reference_y: Any = None,
    X_train: Any = None,
    plugins: Iterable[Choice] | None = None,
    config: ConfigSource = None,
    seed: int = 0,
    strict: bool = False,
    scheduler: str | None = None,
    reading: ReadOptions = NO_OPTIONS,
) -> Report:
    """Sets new rows against a `signed` review, or its saved HTML, PDF or JSON, which also says how the model is used.

    `X` is a frame, an array, a Dask DataFrame, or the path of a file or folder. `y` holds the outcomes, with gaps
    where they are not yet known, or names their column. `time` names a column by which to divide the rows into
    periods. For a review of given predictions, the model is None.

    A review of format 1 needs the rows that it was made from, as `reference_rows` and `reference_y`. `X_train` gives
    the levels of a model that does not record them. `scheduler` is the address of a Dask cluster to run on.
    """
    record = signed_record(signed)
    check_scheduler(scheduler, X)
    settings, entries = select_as_signed(record, load_config(config), plugins)
    load_maps(settings)  # a faulty one is refused before the work starts
    watch = Watch(
        model=model,
        X=X,
        y=y,
        time=time,
        reference_rows=reference_rows,
        reference_y=reference_y,
        X_train=X_train,
        config=settings,
        seed=seed,
        scheduler=scheduler,
        reading=reading,
    )
    with showing_progress():
        return build_monitoring(record, watch, entries, strict=strict)


def signed_record(signed: Any) -> dict[str, Any]:
    if not isinstance(signed, Report | str | PathLike):
        raise InputError(f"The first argument is the signed report or its path, not a {type(signed).__name__}.")
    record = signed.to_dict() if isinstance(signed, Report) else _unedited(signed)
    if record["kind"] != "review":
        raise InputError(f"That is a {record['kind']} report. Give the review of the model, as explain or run made it.")
    return record


def _unedited(path: str | PathLike[str]) -> dict[str, Any]:
    saved = read_saved(path)
    if faults := [check.message for check in check_sealed(saved) if check.status == "differs"]:
        raise InputError(f"The seal of {saved.path} is broken. {faults[0]} Give the report as it was saved and signed.")
    return saved.record


def build_monitoring(record: Mapping[str, Any], watch: Watch, entries: Sequence[Entry], *, strict: bool) -> Report:
    with using(*(entry.plugin for entry in entries if entry.plugin)):
        monitoring = open_monitoring(record, watch)
        add_as_signed(monitoring, entries)
        return build(monitoring, cover_of(monitoring), [MISMATCH, *entries], strict=strict)
