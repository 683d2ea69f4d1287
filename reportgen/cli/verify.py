"""`reportgen verify`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from reportgen.cli import options
from reportgen.cli.terminal import say
from reportgen.files.read_options import ReadOptions


@options.reads_tables
def verify(
    report: Annotated[Path, Argument(metavar="REPORT", help="A saved .html, .pdf or .json report.")],
    *,
    data: Annotated[Path, Option(metavar="FILE", help="The rows that the report was made from.")],
    model: Annotated[
        list[Path] | None, Option(metavar="PATH", help="The model's file; for a comparison, each in turn.")
    ] = None,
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
    from reportgen.host.config import load_config
    from reportgen.workflows.progress import showing_progress
    from reportgen.workflows.verify_files import verify_files

    with showing_progress():
        verification = verify_files(
            report,
            data=data,
            models=model or (),
            train=train,
            target=target,
            config=load_config(config, options.model_settings(model_missing)),
            check_config=config is not None,
            trust_pickle=trust_pickle,
            allow_types=allow_type or (),
            reading=reading,
        )

    for check in verification.checks:
        say(check.message, tag=check.status)
    for note in verification.notes:
        say(note, tag="note")
    if not verification:
        say(f"{report} does not match these files.")
        raise Exit(1)
    say(f"{report} matches these files.")
