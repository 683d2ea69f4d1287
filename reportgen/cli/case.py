"""`reportgen case`"""

from typing import Annotated

from typer import Option

from reportgen.cli import options
from reportgen.cli.loading import model_from
from reportgen.cli.terminal import say
from reportgen.files.read_options import ReadOptions


@options.reads_tables
def case(
    data: options.Data,
    *,
    model: options.ModelFile,
    row: Annotated[int, Option(metavar="N", help="The row to explain, counted from 0.")],
    outputs: options.Outputs,
    against: Annotated[int | None, Option(metavar="M", help="Also explain the difference from this row.")] = None,
    target: Annotated[str | None, Option(metavar="COL", help="Other rows' true outcomes, for an interval.")] = None,
    outcome: Annotated[str | None, Option(metavar="NAME", help="What is predicted, if there is no --target.")] = None,
    train: options.Train = None,
    label: options.Class = None,
    class_name: options.ClassNames = None,
    adverse: options.Adverse = None,
    threshold: options.Threshold = None,
    exposure: options.Exposure = None,
    offset: options.Offset = None,
    target_transform: options.TargetTransform = None,
    entity: options.Entity = None,
    predictions: options.Predictions = None,
    protected: options.Protected = None,
    reference: options.ReferenceGroup = "all",
    reference_size: options.ReferenceSize = None,
    top: Annotated[int, Option(min=1, metavar="N", help="The most factors to name.")] = 5,
    config: options.ConfigFile = None,
    model_missing: options.ModelMissing = None,
    trust_pickle: options.TrustPickle = False,
    allow_type: options.AllowTypes = None,
    seed: options.Seed = 0,
    reading: ReadOptions,
) -> None:
    """Write one page about one row, in words that can be read out."""
    from reportgen.files.output import check_output
    from reportgen.host.config import load_config
    from reportgen.workflows.case.files import read_case_files
    from reportgen.workflows.case.run import case as explain_case
    from reportgen.writers.formats import SUFFIXES

    settings = load_config(config, options.model_settings(model_missing))
    # Reading the files needs those facts that name columns.
    named = {"exposure": exposure, "offset": offset, "entity": entity, "predictions": predictions}
    settings = settings.with_use(**named, protected=protected, target_transform=target_transform)
    inputs = [data, model, train, config, settings.report.templates, *settings.named_files()]
    for output in outputs:
        check_output(output, SUFFIXES, inputs)
    with model_from(model, trust_pickle=trust_pickle, allow_types=allow_type, class_names=class_name) as fitted:
        files = read_case_files(fitted, data, train, target, settings, reading)
        page = explain_case(
            files.inputs.fitted,
            files.X,
            row,
            against=against,
            y=files.y,
            X_train=files.X_train,
            outcome=outcome,
            output=label,
            adverse=adverse,
            threshold=threshold,
            entity=entity,
            predictions=predictions,
            protected=protected or (),
            reference=reference,
            reference_size=reference_size,
            top=top,
            config=files.inputs.configured(settings),
            seed=seed,
        )
    written = [page.save(output) for output in outputs]
    say(page.to_dict()["summary"])
    for finding in page.findings:
        say(finding["message"], tag=finding["level"])
    for note in files.notes():
        say(note, tag="note")
    say(f"Wrote {', '.join(map(str, written))}")
