"""`reportgen verify`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from reportgen.cli import options
from reportgen.cli.terminal import say
from reportgen.errors import InputError
from reportgen.files.read_options import ReadOptions


@options.reads_tables
def verify(
    report: Annotated[Path, Argument(metavar="REPORT", help="A saved .html, .pdf or .json report.")],
    *,
    data: Annotated[Path, Option(metavar="FILE", help="The rows that the report was made from.")],
    model: options.OptionalModelFile = None,
    train: options.Train = None,
    target: Annotated[
        str | None, Option(metavar="COL", help="The true outcome, if not as the report names it.")
    ] = None,
    config: options.ConfigFile = None,
    model_missing: options.ModelMissing = None,
    trust_pickle: options.TrustPickle = False,
    allow_type: options.AllowTypes = None,
    reading: ReadOptions,
) -> None:
    """Check that a report was made from this model and data. For a baseline's report, leave out --model."""
    from reportgen.files.class_names import lost_its_labels
    from reportgen.files.model_files import load_model
    from reportgen.host.config import load_config
    from reportgen.models import schema
    from reportgen.workflows.progress import showing_progress
    from reportgen.workflows.verify import compare, recreate
    from reportgen.workflows.verify_files import read_rows, recorded_inputs, refit_baseline
    from reportgen.writers.saved import read_record

    record = read_record(report)
    configuration = load_config(config, options.model_settings(model_missing))
    made = record["provenance"]
    with showing_progress():
        if made["baseline"]:
            if model or train:
                raise InputError("The report is on a baseline fitted to --data. Leave out --model and --train.")
            ctx = refit_baseline(made, data, target, reading)
        elif model is None:
            raise InputError("The report is on a model that it was given. Give that model's file with --model.")
        else:
            fitted = load_model(model, trust_pickle=trust_pickle, allow_types=allow_type or ()).fitted
            if lost_its_labels(fitted) and len(made["classes"]) == len(schema(fitted).classes):
                fitted.classes_ = made["classes"]
            known = recorded_inputs(made, fitted, configuration.model, data, train, reading)
            training = read_rows(made, train, known, target, reading, train=True) if train else (None, None)
            ctx = recreate(record, known.fitted, *read_rows(made, data, known, target, reading), *training)
        verification = compare(record, ctx, None if config is None else configuration)

    for check in verification.checks:
        say(check.message, tag=check.status)
    for note in verification.notes:
        say(note, tag="note")
    if not verification:
        say(f"{report} does not match these files.")
        raise Exit(1)
    say(f"{report} matches these files.")
