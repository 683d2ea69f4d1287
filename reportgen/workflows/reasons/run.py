"""`reasons`: for every row of a table, the factors that pushed it toward the adverse outcome."""

import warnings
from collections.abc import Hashable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from os import PathLike
from typing import Any, Literal

import pandas as pd

from reportgen.data.frames import library_of
from reportgen.data.use import OF_ONE_ROW
from reportgen.errors import InputError
from reportgen.explainer import Explainer
from reportgen.files.model_inputs import ModelInputs, model_inputs
from reportgen.files.tables import NO_OPTIONS, ReadOptions
from reportgen.host.config import ColumnSettings, ConfigSource, load_config
from reportgen.models.interpretation import interpret
from reportgen.models.outcomes import adverse_side, with_cut_off
from reportgen.workflows.adverse import (
    adverse_output,
    adverse_sign,
    check_reason_columns,
    cut_off_of,
    protected_columns,
    require_adverse,
)
from reportgen.workflows.reasons.agreement import measure_agreement
from reportgen.workflows.reasons.counts import Counts, about_counts, needs_counts
from reportgen.workflows.reasons.files import RECORD_KEY, check_destination, write_reasons
from reportgen.workflows.reasons.group import Sampler
from reportgen.workflows.reasons.progress import metered
from reportgen.workflows.reasons.reasoner import USUAL_TOP, Reasoned, Reasoner
from reportgen.workflows.reasons.record import about_inputs, about_method
from reportgen.workflows.reasons.reference import GroupName, check_options, choose_reference, default_size
from reportgen.workflows.reasons.settling import hands_over
from reportgen.workflows.reasons.sources import FileSource, RowSource
from reportgen.workflows.reasons.texts import column_texts

_FEWEST_SAMPLED = 2000  # of the rows themselves, for what has to be known before they are all worked through


def reasons(
    model: Any,
    X: Any,
    *,
    adverse: Any = None,
    id: Hashable | None = None,
    top: int = USUAL_TOP,
    reference: GroupName = "all",
    reference_rows: Any = None,
    reference_size: int | None = None,
    threshold: float | None = None,
    exposure: Hashable | None = None,
    offset: Hashable | None = None,
    target_transform: Literal["log", "log1p"] | None = None,
    protected: Iterable[Hashable] = (),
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

    `X` is a frame, an array, a Dask DataFrame, or the path of a file or folder. Rows are compared with
    `reference_rows`, by default `X`: all of them, or with "cutoff" those just on the good side of `threshold`.
    Where that group is too large for the model, or for `reference_size`, some of its rows represent it.
    `X_train`, rows or a path, gives the order of the columns and their levels, for a model that does not record them.
    `adverse` may come from the configuration, as may `exposure`, `offset`, `target_transform` and `protected`, the
    columns whose use as reasons is counted.

    The result is a frame in the order of `X`, lazy if `X` is, with the record of the run in `attrs["reportgen"]`.
    With `to`, it is streamed to that CSV or Parquet file instead, and the record is returned.
    """
    check_options(reference, reference_size, top, seed)
    settings = load_config(config).with_use(
        threshold=threshold,
        adverse=adverse,
        exposure=exposure,
        offset=offset,
        target_transform=target_transform,
        protected=protected,
    )
    use = settings.use.only(*OF_ONE_ROW)
    require_adverse(settings)
    carried = () if use.offset is None else tuple(use.names())  # a rate needs no exposure
    lazy = _is_lazy(X)
    check_scheduler(scheduler, X)
    paths = [given for given in (X, reference_rows, X_train, config) if isinstance(given, str | PathLike)]
    destination = None if to is None else check_destination(to, paths)

    with ExitStack() as stack:
        meter = stack.enter_context(metered(progress))
        known = model_inputs(
            model, settings.model, X, X_train, reading, roles=[*carried, *([] if id is None else [id])]
        )
        known = replace(known, carried=carried)
        model = known.fitted
        client = None if scheduler is None else stack.enter_context(load_cluster().connected(scheduler))
        source = source_of(X, known, id, reading)
        check_reason_columns(settings, source.columns)
        guarded = protected_columns(settings, source.columns, are_required=bool(protected))
        # On a cluster, it is Dask that keeps the cores busy.
        n_jobs = 1 if lazy or client else None
        fitted = interpret(model, source.first, use=use)
        explainer = Explainer(fitted, source.first, adverse_output(fitted, use.adverse, output), n_jobs)
        outcome = with_cut_off(explainer.outcome, use.threshold, adverse_side(fitted, use.adverse))
        sign, cut_off = adverse_sign(outcome), cut_off_of(outcome)

        meter.begin("Choosing the reference rows")
        population = source if reference_rows is None else source_of(reference_rows, known, None, reading)
        chosen = choose_reference(
            explainer,
            population.total,
            population.n_rows,
            name=reference,
            cut_off=cut_off,
            size=reference_size,
            seed=int(seed),
        )
        if not len(chosen.rows):
            raise InputError(
                "The model gives no finite prediction for the reference rows. Check them for empty values."
            )
        if hands_over(explainer, chosen.rows, source.total):
            chosen = chosen.afresh(reference_size or default_size(explainer), draw=0)
        if source.n_rows == 1 and population is source:
            warnings.warn(
                "One row is compared only with itself, so it has no reasons. Give reference rows.", stacklevel=2
            )
        texts = {
            name: column_texts(
                explainer, name, settings.columns.get(str(name), ColumnSettings()), chosen.group.rows, sign
            )
            for name in explainer.columns
        }
        reasoner = Reasoner(explainer, chosen.rows, sign, cut_off, top, texts, contributions)
        record = about_method(reasoner, chosen, reference, settings.use, own_rows=population is source)
        record |= {"rows": source.n_rows, "agreement": None}

        @cache
        def sample() -> pd.DataFrame:
            sampler = Sampler(explainer, max(len(chosen.rows), _FEWEST_SAMPLED), int(seed))
            return sampler.draw(source.total, source.n_rows).rows

        if len(chosen.rows) < len(chosen.group.rows):
            meter.begin("Checking the reference rows")
            record["agreement"] = measure_agreement(reasoner, chosen, sample(), source.n_rows)
        counts: Counts | None = None

        def tables(results: Iterable[Reasoned]) -> Iterator[pd.DataFrame]:
            nonlocal counts
            for result in results:
                counts = result.counts if counts is None else counts + result.counts
                meter.advance(len(result.table))
                yield result.table

        def complete_record() -> dict[str, Any]:
            inputs, counted = (
                about_inputs(known, source, population),
                about_counts(counts, source.n_rows, texts, guarded),
            )
            return record | inputs | counted | {"notes": inputs["notes"] + counted["notes"]}

        if lazy and destination is None:
            counts = reasoner.count(sample()) if needs_counts(texts, guarded) else None
            return source.lazily(reasoner, complete_record())  # type: ignore[attr-defined]
        meter.begin("Finding reasons", source.n_rows)
        if client is not None:
            results = stack.enter_context(closing(load_cluster().on_workers(client, reasoner, source.pieces())))
        else:
            results = source.results(reasoner, meter)
        if destination is not None:
            write_reasons(destination, tables(results), complete_record)
            return complete_record()
        table = pd.concat(tables(results))
    table.attrs[RECORD_KEY] = complete_record()
    return table


def _is_lazy(X: Any) -> bool:
    return library_of(X) == "dask"


def source_of(X: Any, known: ModelInputs, id_column: Hashable | None, reading: ReadOptions) -> RowSource:
    if isinstance(X, str | PathLike):
        return FileSource(X, known, id_column, reading)
    if _is_lazy(X):
        from reportgen.workflows.reasons.partitions import Partitions

        return Partitions(X, known, id_column)
    return RowSource(X, known, id_column)


def check_scheduler(scheduler: str | None, X: Any) -> None:
    if scheduler is not None and _is_lazy(X):
        raise InputError("A Dask DataFrame runs on the current Dask client. Connect one, and leave out the scheduler.")


def load_cluster() -> Any:
    if find_spec("distributed") is None:
        raise InputError("A scheduler needs the dask and distributed packages, which are not installed. Install them.")
    from reportgen.workflows.reasons import cluster

    return cluster
