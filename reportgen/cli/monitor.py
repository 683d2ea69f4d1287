"""`reportgen monitor`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reportgen.cli import options, reporting
from reportgen.cli.flag_groups import ReportFlags, takes_flag_groups
from reportgen.files.read_options import ReadOptions


@options.reads_tables
@takes_flag_groups
def monitor(
    report: Annotated[Path, Argument(metavar="REPORT", help="The signed review: its .html, .pdf or .json file.")],
    data: options.Data,
    *,
    outputs: options.Outputs,
    model: options.OptionalModelFile = None,
    target: Annotated[str | None, Option(metavar="COL", help="The outcome, empty where it is not yet known.")] = None,
    time: options.Time = None,
    reference_rows: Annotated[
        Path | None, Option(metavar="FILE", help="For a report of format 1: the rows that it reviewed.")
    ] = None,
    train: options.Train = None,
    scheduler: options.Scheduler = None,
    flags: ReportFlags,
    reading: ReadOptions,
) -> None:
    """Write a report on how a signed model fares on new rows."""
    from reportgen.host.discovery import files_of
    from reportgen.workflows.monitoring.opening import Watch
    from reportgen.workflows.monitoring.run import build_monitoring, signed_record
    from reportgen.workflows.monitoring.signed_plugins import select_as_signed
    from reportgen.workflows.progress import showing_progress
    from reportgen.workflows.recorded import load_recorded

    configuration = reporting.configuration(flags)
    record = signed_record(report)
    configuration, entries = select_as_signed(record, configuration, flags.plugin)
    reporting.check_outputs(
        outputs,
        configuration,
        [report, data, model, reference_rows, train, flags.config, *files_of(entries, configuration)],
    )
    with showing_progress():
        loaded = model and load_recorded(
            model, record["provenance"], trust_pickle=flags.trust_pickle, allow_types=flags.allow_type or ()
        )
        watch = Watch(
            model=loaded.fitted if loaded else None,
            X=data,
            y=target,
            time=time,
            reference_rows=reference_rows,
            X_train=train,
            config=configuration,
            seed=flags.seed,
            scheduler=scheduler,
            reading=reading,
        )
        reporting.deliver(build_monitoring(record, watch, entries, strict=flags.strict), outputs, flags.fail_on)
