"""`reportgen reasons`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from reportgen import words
from reportgen.cli import options
from reportgen.cli.loading import model_from
from reportgen.cli.terminal import say
from reportgen.files.read_options import ReadOptions


@options.reads_tables
def reasons(
    data: options.Data,
    *,
    model: options.ModelFile,
    output: options.TableOutput,
    id_column: options.IdColumn = None,
    top: Annotated[int, Option(min=1, metavar="N", help="The most reasons to give for a row.")] = 4,
    reference: options.ReferenceGroup = "all",
    reference_rows: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the reference from these rows instead of DATA.")
    ] = None,
    reference_size: options.ReferenceSize = None,
    adverse: options.Adverse = None,
    threshold: options.Threshold = None,
    exposure: options.Exposure = None,
    offset: options.Offset = None,
    target_transform: options.TargetTransform = None,
    protected: options.Protected = None,
    contributions: Annotated[bool, Option("--contributions", help="Also write every column's contribution.")] = False,
    train: options.Train = None,
    label: options.Class = None,
    class_name: options.ClassNames = None,
    scheduler: options.Scheduler = None,
    config: options.ConfigFile = None,
    model_missing: options.ModelMissing = None,
    trust_pickle: options.TrustPickle = False,
    allow_type: options.AllowTypes = None,
    seed: options.Seed = 0,
    reading: ReadOptions,
) -> None:
    """Write, for every row, the prediction and the factors that pushed it toward the adverse outcome."""
    from reportgen.host.config import load_config
    from reportgen.workflows.reasons.files import check_destination
    from reportgen.workflows.reasons.run import reasons as write

    settings = load_config(config, options.model_settings(model_missing))
    check_destination(output, [data, model, reference_rows, train, config, *settings.named_files()])
    with model_from(model, trust_pickle=trust_pickle, allow_types=allow_type, class_names=class_name) as fitted:
        record = write(
            fitted,
            data,
            adverse=adverse,
            id=id_column,
            top=top,
            reference=reference,
            reference_rows=reference_rows,
            reference_size=reference_size,
            threshold=threshold,
            exposure=exposure,
            offset=offset,
            target_transform=target_transform,
            protected=protected or (),
            contributions=contributions,
            output=label,
            X_train=train,
            config=settings,
            seed=seed,
            to=output,
            scheduler=scheduler,
            reading=reading,
            progress=True,
        )
    say(f"Compared {words.count(record['rows'], 'row')} with {record['reference']['description']}.")
    if record["agreement"]:
        say(record["agreement"]["description"])
    if record["approximation"]:
        say(record["approximation"])
    if record["without_text"]:
        say(f"No reason text is configured for {words.listed(record['without_text'])}: the name or label stands in.")
    for note in record["notes"]:
        say(note, tag="note")
    say(f"Wrote {output}")
