"""`reasons`: for every row of a table, the factors that pushed it toward the adverse outcome."""

import warnings
from collections.abc import Generator, Hashable, Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from importlib.metadata import version
from importlib.util import find_spec
from os import PathLike
from typing import Any, Literal

import pandas as pd
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from reportgen import words
from reportgen.data.frames import library_of
from reportgen.data.use import OF_ONE_ROW
from reportgen.document.plain import plain
from reportgen.errors import InputError, suggest
from reportgen.explainer import Explainer
from reportgen.files.model_inputs import ModelInputs, model_inputs
from reportgen.files.tables import NO_OPTIONS, ReadOptions
from reportgen.host.config import ColumnSettings, ConfigSource, load_config
from reportgen.host.provenance import report_date
from reportgen.models import fingerprint
from reportgen.models.interpretation import interpret
from reportgen.models.outcomes import adverse_side, with_cut_off
from reportgen.workflows.adverse import adverse_output, adverse_sign, check_reason_columns
from reportgen.workflows.reasons.files import RECORD_KEY, check_destination, write_reasons
from reportgen.workflows.reasons.reasoner import Reasoner
from reportgen.workflows.reasons.reference import Reference, Sampler
from reportgen.workflows.reasons.sources import FileSource, RowSource

_GROUPS = ("all", "cutoff")


def reasons(
    model: Any,
    X: Any,
    *,
    adverse: Any = None,
    id: Hashable | None = None,
    top: int = 4,
    reference: Literal["all", "cutoff"] = "all",
    reference_rows: Any = None,
    reference_size: int = 100,
    threshold: float | None = None,
    exposure: Hashable | None = None,
    offset: Hashable | None = None,
    target_transform: Literal["log", "log1p"] | None = None,
    contributions: bool = False,
    output: Any = None,
    X_train: Any = None,
    config: ConfigSource = None,
    seed: int = 0,
    to: str | PathLike[str] | None = None,
    scheduler: str | None = None,
    reading: ReadOptions = NO_OPTIONS,
    progress: bool = False,
) -> Any:
    """Each row's prediction, and the `top` factors that pushed it most toward the `adverse` class, "high" or "low".

    `X` is a frame, an array, a Dask DataFrame, or the path of a file or folder. Rows are compared with a sample of
    `reference_rows`, by default of `X`: of all of them, or with "cutoff" of those just on the good side of `threshold`.
    `X_train`, rows or a path, gives the order of the columns and their levels, for a model that does not record them.
    `adverse` may come from the configuration, as may `exposure`, `offset` and `target_transform`.

    The result is a frame in the order of `X`, lazy if `X` is, with the record of the run in `attrs["reportgen"]`.
    With `to`, it is streamed to that CSV or Parquet file instead, and the record is returned.
    """
    _check_options(reference, top=(top, 1), reference_size=(reference_size, 1), seed=(seed, 0))
    settings = load_config(config).with_use(
        threshold=threshold, adverse=adverse, exposure=exposure, offset=offset, target_transform=target_transform
    )
    use = settings.use.only(*OF_ONE_ROW)
    if use.adverse is None:
        raise InputError("Say which outcome is bad news, with adverse: a class, or 'high' or 'low'.")
    carried = () if use.offset is None else tuple(use.names())  # a rate needs no exposure
    lazy = _is_lazy(X)
    if scheduler is not None and lazy:
        raise InputError("A Dask DataFrame runs on the current Dask client. Connect one, and leave out the scheduler.")
    paths = [given for given in (X, reference_rows, X_train, config) if isinstance(given, str | PathLike)]
    destination = None if to is None else check_destination(to, paths)
    known = model_inputs(model, settings.model, X, X_train, reading, roles=[*carried, *([] if id is None else [id])])
    known = replace(known, carried=carried)
    model = known.fitted

    with ExitStack() as stack:
        client = None if scheduler is None else stack.enter_context(_cluster().connected(scheduler))
        source = _source(X, known, id, reading)
        check_reason_columns(settings, source.columns)
        # On a cluster, it is Dask that keeps the cores busy.
        n_jobs = 1 if lazy or client else None
        fitted = interpret(model, source.first, use=use)
        explainer = Explainer(fitted, source.first, adverse_output(fitted, use.adverse, output), n_jobs)
        outcome = with_cut_off(explainer.outcome, use.threshold, adverse_side(fitted, use.adverse))
        sign, cut = adverse_sign(outcome), outcome.cut_off
        if reference == "cutoff" and cut is None:
            raise InputError(
                "This model has no cut-off of its own. To compare with the rows near one, give a threshold."
            )
        if reference == "all" and threshold is not None:
            raise InputError("The threshold only serves the reference 'cutoff'. Choose that, or leave it out.")
        sampler = Sampler(explainer, reference_size, int(seed), cut if reference == "cutoff" else None, sign)
        population = source if reference_rows is None else _source(reference_rows, known, None, reading)
        group = sampler.choose(population.candidates(sampler))
        if source.n_rows == 1 and population is source:
            warnings.warn(
                "One row is compared only with itself, so it has no reasons. Give reference rows.", stacklevel=2
            )

        described = {str(name): settings.columns.get(str(name), ColumnSettings()) for name in explainer.columns}
        texts = tuple(column.reason or column.label or name for name, column in described.items())
        reasoner = Reasoner(explainer, group.rows, sign, top, texts, contributions)
        record = _record(sampler, group, use.adverse, own_rows=population is source)
        record["use"] = plain(use.model_dump(include=set(OF_ONE_ROW), exclude_none=True))
        used = set(map(str, explainer.used_columns or explainer.columns))
        record["without_text"] = [name for name, column in described.items() if name in used and not column.reason]
        record["rows"] = source.n_rows

        def complete_record() -> dict[str, Any]:
            return record | _about_inputs(known, source, population)

        if lazy and destination is None:
            return source.lazily(reasoner, complete_record())  # type: ignore[attr-defined]
        if client is not None:
            results = stack.enter_context(closing(_cluster().on_workers(client, reasoner, source.pieces())))
        else:
            results = source.results(reasoner)
        results = stack.enter_context(closing(_counted(results, source.n_rows, progress)))
        if destination is not None:
            write_reasons(destination, results, complete_record)
            return complete_record()
        table = pd.concat(results)
    table.attrs[RECORD_KEY] = complete_record()
    return table


def _check_options(reference: Any, **least: tuple[Any, int]) -> None:
    if not isinstance(reference, str):
        raise InputError("reference is 'all' or 'cutoff'. Give the rows to draw it from as reference_rows.")
    if reference not in _GROUPS:
        raise InputError(f"There is no reference group {reference!r}. {suggest(reference, _GROUPS)}")
    for name, (value, lowest) in least.items():
        if not pd.api.types.is_integer(value) or value < lowest:
            raise InputError(f"{name} must be a whole number, {lowest} or more, not {value!r}.")


def _is_lazy(X: Any) -> bool:
    return library_of(X) == "dask"


def _source(X: Any, known: ModelInputs, id_column: Hashable | None, reading: ReadOptions) -> RowSource:
    if isinstance(X, str | PathLike):
        return FileSource(X, known, id_column, reading)
    if _is_lazy(X):
        from reportgen.workflows.reasons.partitions import Partitions

        return Partitions(X, known, id_column)
    return RowSource(X, known, id_column)


def _cluster() -> Any:
    if find_spec("distributed") is None:
        raise InputError("A scheduler needs the dask and distributed packages, which are not installed. Install them.")
    from reportgen.workflows.reasons import cluster

    return cluster


def _record(sampler: Sampler, group: Reference, adverse: Any, *, own_rows: bool) -> dict[str, Any]:
    explainer = sampler.explainer
    start = explainer.contributions(group.rows.head(1), reference=group.rows)
    reference = {
        "group": "all" if sampler.cut_off is None else "cutoff",
        "description": group.description if own_rows else f"{group.description}, of separate reference rows",
        "seed": sampler.seed,
        "cut_off": sampler.cut_off,
        "size": len(group.rows),
        "positions": group.rows.index,
    }
    return plain(
        {
            "adverse": adverse if explainer.task == "regression" else explainer.output,
            "reference": reference,
            "base": start.base,
            "base_is": start.start,
            "method": "Shapley values" if start.error is None else "sampled Shapley values",
            "model": explainer.model.description.name,
            "model_fingerprint": fingerprint(explainer.model, group.rows),
            "version": version("reportgen"),
            "date": report_date(),
        }
    )


def _about_inputs(known: ModelInputs, source: RowSource, population: RowSource) -> dict[str, Any]:
    """For the record, once all the rows have been gone through."""
    assert source.unfamiliar is not None and population.unfamiliar is not None
    notes = [*known.notes(), *source.unfamiliar.sentences()]
    if population is not source:
        notes += population.unfamiliar.sentences("reference row")
    if known.by_position:
        notes.append(
            f"The model does not record its columns' names, so they went by position: {words.listed(source.inputs)}."
        )
    return {
        **known.recorded(),
        "columns_by_position": known.by_position,
        "unknown_levels": dict(source.unfamiliar.unknown_levels),
        "empty_columns": list(source.unfamiliar.empty_columns),
        "notes": notes,
    }


def _counted(results: Iterable[pd.DataFrame], rows: int, shown: bool) -> Generator[pd.DataFrame, None, None]:
    """Moves the progress bar."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), disable=not shown) as bar:
        task = bar.add_task("Rows", total=rows)
        for result in results:
            bar.advance(task, len(result))
            yield result
