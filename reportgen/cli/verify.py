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
    seal: Annotated[str | None, Option("--seal", metavar="SEAL", help="The seal that a signer quoted.")] = None,
    data: Annotated[Path | None, Option(metavar="FILE", help="The rows that the report was made from.")] = None,
    model: Annotated[
        list[Path] | None, Option(metavar="PATH", help="The model's file; for a comparison, each in turn.")
    ] = None,
    train: options.Train = None,
    target: Annotated[
        str | None, Option(metavar="COL", help="The true outcome, if not as the report names it.")
    ] = None,
    no_remake: Annotated[bool, Option("--no-remake", help="With --data, do not make the report again.")] = False,
    config: options.ConfigFile = None,
    model_missing: options.ModelMissing = None,
    trust_pickle: options.TrustPickle = False,
    allow_type: options.AllowTypes = None,
    reading: ReadOptions,
) -> None:
    """Check that a report has not been edited and, with --data and any --model, that it was made from them."""
    from reportgen.host.config import load_config
    from reportgen.workflows.progress import showing_progress
    from reportgen.workflows.verify import Request
    from reportgen.workflows.verify_files import verify_files

    request = Request(
        seal=seal,
        config=load_config(config, options.model_settings(model_missing)),
        config_file=config,
        checks_config=config is not None,
        remake=not no_remake,
    )
    with showing_progress():
        verification = verify_files(
            report,
            request,
            data=data,
            models=model or (),
            train=train,
            target=target,
            trust_pickle=trust_pickle,
            allow_types=allow_type or (),
            reading=reading,
        )

    for check in verification.checks:
        say(check.message, tag=check.status)
    for note in verification.notes:
        say(note, tag="note")
    if data is not None:
        verdict = "matches these files" if verification else "does not match these files"
    elif not verification:
        verdict = "fails verification"
    else:
        verdict = f"matches its seal {verification.seal}" if verification.seal else "has no seal to check"
    say(f"{report} {verdict}. {verification.summary}")
    if not verification:
        raise Exit(1)
