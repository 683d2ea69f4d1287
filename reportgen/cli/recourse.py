"""`reportgen recourse`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from reportgen import words
from reportgen.cli import options
from reportgen.cli.loading import model_from
from reportgen.cli.terminal import say
from reportgen.files.read_options import ReadOptions


@options.reads_tables
def recourse(
    data: options.Data,
    *,
    model: options.ModelFile,
    config: Annotated[Path, Option(metavar="FILE", help="A TOML configuration that marks columns as changeable.")],
    output: options.TableOutput,
    id_column: options.IdColumn = None,
    train: options.Train = None,
    adverse: options.Adverse = None,
    threshold: options.Threshold = None,
    protected: options.Protected = None,
    exposure: options.Exposure = None,
    offset: options.Offset = None,
    target_transform: options.TargetTransform = None,
    class_name: options.ClassNames = None,
    model_missing: options.ModelMissing = None,
    trust_pickle: options.TrustPickle = False,
    allow_type: options.AllowTypes = None,
    reading: ReadOptions,
) -> None:
    """Write, for every row, the smallest change that would have taken it across the cut-off."""
    from reportgen.host.config import load_config
    from reportgen.workflows.reasons.files import check_destination
    from reportgen.workflows.recourse.files import write_recourse

    settings = load_config(config, options.model_settings(model_missing)).with_use(
        threshold=threshold, adverse=adverse, exposure=exposure, offset=offset, target_transform=target_transform
    )
    check_destination(output, [data, model, train, config, *settings.named_files()])
    with model_from(model, trust_pickle=trust_pickle, allow_types=allow_type, class_names=class_name) as fitted:
        record = write_recourse(
            fitted,
            data,
            output,
            train=train,
            id_column=id_column,
            protected=protected or (),
            config=settings,
            reading=reading,
        )
    say(
        f"Of {words.count(record['rows'], 'row')}, {record['not_passing']:,} did not pass. "
        f"A change was found for {record['changed']:,} of those."
    )
    for note in record["notes"]:
        say(note, tag="note")
    say(f"Wrote {output}")
