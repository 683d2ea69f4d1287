"""`reportgen run`"""

from typing import Annotated

from typer import Option

from reportgen.cli import options, reporting
from reportgen.cli.flag_groups import ReportFlags, UseFlags, takes_flag_groups
from reportgen.files.read_options import ReadOptions


@options.reads_tables
@takes_flag_groups
def run(
    data: options.Data,
    *,
    target: Annotated[str, Option(metavar="COL", help="The column that holds the true outcome.")],
    outputs: options.Outputs,
    model: options.OptionalModelFile = None,
    train: options.Train = None,
    use: UseFlags,
    drop: options.Drop = None,
    threshold: options.Threshold = None,
    adverse_class: Annotated[
        str | None, Option(metavar="LABEL", help="For a score in points, the class that belongs at the adverse end.")
    ] = None,
    offset: options.Offset = None,
    target_transform: options.TargetTransform = None,
    benchmark: Annotated[str | None, Option(metavar="COL", help="Rival predictions, such as last year's.")] = None,
    predictions: options.Predictions = None,
    label: options.Class = None,
    class_name: options.ClassNames = None,
    task: Annotated[str | None, Option(metavar="KIND", help="regression or classification, for a baseline.")] = None,
    flags: ReportFlags,
    reading: ReadOptions,
) -> None:
    """Write a report on a model. With no --model or --predictions, fit a baseline forest and report on that."""
    from reportgen.host.discovery import files_of, select
    from reportgen.workflows.explain import build_review
    from reportgen.workflows.progress import showing_progress
    from reportgen.workflows.study import Study, open_study

    configuration = reporting.configuration(flags).with_use(
        **use.facts(),
        threshold=threshold,
        adverse_class=adverse_class,
        offset=offset,
        target_transform=target_transform,
        benchmark=benchmark,
        predictions=predictions,
    )
    entries = select(flags.plugin, configuration)
    reporting.check_outputs(
        outputs, configuration, [data, model, train, flags.config, *files_of(entries, configuration)]
    )
    study = Study(
        data=data,
        target=target,
        model=model,
        train=train,
        drop=tuple(drop or ()),
        output=label,
        class_names=tuple(class_name or ()),
        task=task,
        seed=flags.seed,
        trust_pickle=flags.trust_pickle,
        allow_types=tuple(flags.allow_type or ()),
        reading=reading,
    )
    with showing_progress():
        report = build_review(open_study(study, configuration), entries, strict=flags.strict)
        reporting.deliver(report, outputs, flags.fail_on)
