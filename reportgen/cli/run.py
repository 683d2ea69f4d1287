"""`reportgen run`"""

from typing import Annotated

from typer import Option

from reportgen.cli import options, reporting
from reportgen.files.read_options import ReadOptions


@options.reads_tables
def run(
    data: options.Data,
    *,
    target: Annotated[str, Option(metavar="COL", help="The column that holds the true outcome.")],
    outputs: options.Outputs,
    model: options.OptionalModelFile = None,
    train: options.Train = None,
    time: options.Time = None,
    group: options.Groups = None,
    protected: options.Protected = None,
    drop: options.Drop = None,
    weights: options.Weights = None,
    threshold: options.Threshold = None,
    adverse: options.Adverse = None,
    exposure: options.Exposure = None,
    offset: options.Offset = None,
    target_transform: options.TargetTransform = None,
    entity: options.Entity = None,
    benchmark: Annotated[str | None, Option(metavar="COL", help="Rival predictions, such as last year's.")] = None,
    predictions: options.Predictions = None,
    label: options.Class = None,
    class_name: options.ClassNames = None,
    task: Annotated[str | None, Option(metavar="KIND", help="regression or classification, for a baseline.")] = None,
    fail_on: options.FailOn = None,
    plugin: options.Plugins = None,
    without: options.Without = None,
    settings: options.Settings = None,
    config: options.ConfigFile = None,
    model_missing: options.ModelMissing = None,
    trust_pickle: options.TrustPickle = False,
    allow_type: options.AllowTypes = None,
    seed: options.Seed = 0,
    strict: options.Strict = False,
    reading: ReadOptions,
) -> None:
    """Write a report on a model. With no --model or --predictions, fit a baseline forest and report on that."""
    from reportgen.host.discovery import files_of, select
    from reportgen.workflows.explain import build_review
    from reportgen.workflows.progress import showing_progress
    from reportgen.workflows.study import Study, open_study

    configuration = reporting.configuration(config, settings, without, model_missing).with_use(
        time=time,
        groups=group,
        protected=protected,
        weights=weights,
        threshold=threshold,
        adverse=adverse,
        exposure=exposure,
        offset=offset,
        target_transform=target_transform,
        entity=entity,
        benchmark=benchmark,
        predictions=predictions,
    )
    entries = select(plugin, configuration)
    reporting.check_outputs(outputs, configuration, [data, model, train, config, *files_of(entries, configuration)])
    study = Study(
        data=data,
        target=target,
        model=model,
        train=train,
        drop=tuple(drop or ()),
        output=label,
        class_names=tuple(class_name or ()),
        task=task,
        seed=seed,
        trust_pickle=trust_pickle,
        allow_types=tuple(allow_type or ()),
        reading=reading,
    )
    with showing_progress():
        report = build_review(open_study(study, configuration), entries, strict=strict)
        reporting.deliver(report, outputs, fail_on)
