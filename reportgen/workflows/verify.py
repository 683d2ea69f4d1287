"""`verify`: is a saved report as it was written, and was it made from this model and these rows?"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from reportgen.document.seal import short_form
from reportgen.errors import InputError, local_path
from reportgen.host.config import Config, ConfigSource, load_config
from reportgen.host.discovery import Choice
from reportgen.models.adapters import using
from reportgen.workflows.given import Given
from reportgen.workflows.monitoring.opening import Watch
from reportgen.workflows.progress import showing_progress
from reportgen.workflows.report import Report
from reportgen.workflows.signed_metrics import recorded_metrics
from reportgen.workflows.verifying.checks import Check, Verification
from reportgen.workflows.verifying.inputs import check_configuration, compared_models
from reportgen.workflows.verifying.plugins import restore
from reportgen.workflows.verifying.remaking import not_remade, remade
from reportgen.workflows.verifying.sealed import check_sealed, intact_seal, is_format_1
from reportgen.workflows.verifying.sources import Sources, of_comparison, of_monitoring, of_review
from reportgen.writers.saved import Saved, read_saved


@dataclass(frozen=True, kw_only=True)
class Request:
    """What was asked, besides the model and the rows."""

    seal: str | None = None
    config: Config = field(default_factory=Config)
    config_file: Path | None = None
    checks_config: bool = False
    plugins: Sequence[Choice] = ()
    remake: bool = True


def verify(
    report: Report | str | PathLike[str],
    model: Any = None,
    X: Any = None,
    y: Any = None,
    *,
    X_train: Any = None,
    y_train: Any = None,
    seal: str | None = None,
    config: ConfigSource = None,
    plugins: Iterable[Choice] = (),
    remake: bool = True,
) -> Verification:
    """Checks a report, or its saved HTML, PDF or JSON, against its own seal and the digest of its pages.

    With what `explain`, `compare` or `monitor` was given, it checks their fingerprints too and, unless `remake` is
    off, makes the report again and compares the two. `seal` is the one that a signer quoted. `config` is compared with
    the record, and supplies the house style and the plugins' files. `plugins` are those that are not installed.
    """
    if X is None and any(given is not None for given in (model, y, X_train, y_train)):
        raise InputError("To check what a report was made from, give its rows as X too.")
    saved = in_memory(report) if isinstance(report, Report) else read_saved(report)
    request = Request(
        seal=seal,
        config=load_config(config),
        config_file=local_path(config) if isinstance(config, str | PathLike) else None,
        checks_config=config is not None,
        plugins=list(plugins),
        remake=remake,
    )
    record, given = saved.record, Given(model, X, y, X_train, y_train, config=request.config)

    def sources() -> Sources:
        if record["kind"] == "monitoring":
            return of_monitoring(record, Watch(model=model, X=X, y=y, X_train=X_train, config=request.config))
        if record["kind"] == "comparison":
            models = compared_models(record, model)
            return of_comparison(record, {name: replace(given, model=fitted) for name, fitted in models.items()})
        return of_review(record, given)

    with showing_progress():
        return examine(saved, request, None if X is None else sources)


def in_memory(report: Report) -> Saved:
    record = report.to_dict()
    return Saved(record, record)


def examine(saved: Saved, request: Request, open_sources: Callable[[], Sources] | None) -> Verification:
    record, config = saved.record, request.config
    own = check_sealed(saved, request.seal)
    folders = [path.parent for path in (request.config_file, saved.path) if path]
    plugins = restore(record, request.plugins, config, folders, load=open_sources is not None)
    own += [*([check_configuration(record, config)] if request.checks_config else []), *plugins.files]
    seal = short_form(intact_seal(saved) or "") or None
    if open_sources is None:
        message = "No model or data was given, so nothing shows that the results follow from them."
        return Verification(
            (*own, Check("inputs", "unchecked", message, "the model, the data and a new run")), seal=seal
        )

    with using(*(entry.plugin for entry in plugins.entries if entry.plugin)):
        sources = open_sources()
        with_files = [one.plugin for one in plugins.entries if one.files and one.name not in plugins.given]
        inputs = sources.check(recorded_metrics(record, [*request.plugins, *filter(None, with_files)], config))
        if why := _obstacle(saved, request, inputs):
            again = not_remade(saved, why)
        else:
            again = remade(saved, sources.make, plugins, config)
    return Verification((*inputs.checks, *own, *again), inputs.notes, seal)


def _obstacle(saved: Saved, request: Request, inputs: Verification) -> str | None:
    """Why a new run would show nothing."""
    if is_format_1(saved):
        return "format 1 keeps neither all its settings nor its words."
    if not request.remake:
        return "that was switched off."
    if any(check.subject in ("model", "data", "train") for check in inputs.differences):
        return "these are not its model and data."
    if any(check.subject == "train" for check in inputs.unchecked):
        return "that needs its training rows."
    return None
