"""`reportgen run`"""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Exit, Option

from reportgen.cli import options
from reportgen.cli.terminal import say
from reportgen.files.read_options import ReadOptions


@options.reads_tables
def run(
    data: options.Data,
    *,
    target: Annotated[str, Option(metavar="COL", help="The column that holds the true outcome.")],
    outputs: Annotated[list[Path], Option("-o", "--output", metavar="FILE", help="A .html, .pdf or .json file.")],
    model: options.OptionalModelFile = None,
    train: options.Train = None,
    time: Annotated[str | None, Option(metavar="COL", help="Dates or numbers that order the rows.")] = None,
    group: Annotated[list[str] | None, Option(metavar="COL", help="A column whose groups are compared.")] = None,
    protected: options.Protected = None,
    drop: Annotated[list[str] | None, Option(metavar="COL", help="A column to leave out of the model.")] = None,
    weights: Annotated[str | None, Option(metavar="COL", help="The column that holds row weights.")] = None,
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
    fail_on: Annotated[
        Literal["critical", "warning", "note"] | None, Option(help="Exit with 1 on a finding this severe or worse.")
    ] = None,
    plugin: Annotated[list[str] | None, Option(metavar="NAME", help="Run only these; '...' is all the rest.")] = None,
    without: Annotated[list[str] | None, Option(metavar="NAME", help="A plugin to switch off.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting, such as plugins.importance.repeats=9.")
    ] = None,
    config: options.ConfigFile = None,
    model_missing: options.ModelMissing = None,
    trust_pickle: options.TrustPickle = False,
    allow_type: options.AllowTypes = None,
    seed: options.Seed = 0,
    strict: Annotated[bool, Option("--strict", help="Stop with a traceback when a section fails.")] = False,
    reading: ReadOptions,
) -> None:
    """Write a report on a model. With no --model or --predictions, fit a baseline forest and report on that."""
    from reportgen.document.findings import LEVELS
    from reportgen.files.output import check_output
    from reportgen.host.clauses import load_maps
    from reportgen.host.config import load_config
    from reportgen.host.discovery import select
    from reportgen.workflows.explain import build
    from reportgen.workflows.progress import showing_progress
    from reportgen.workflows.report import SUFFIXES
    from reportgen.workflows.study import Study, open_study
    from reportgen.writers.pdf import load_weasyprint

    switched_off = [f"plugins.{name}.enabled=false" for name in without or ()]
    configuration = load_config(config, [*(settings or ()), *switched_off, *options.model_settings(model_missing)])
    configuration = configuration.with_use(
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
    inputs = [
        data,
        model,
        train,
        config,
        configuration.report.logo,
        configuration.report.css,
        configuration.report.templates,
    ]
    for output in outputs:
        if check_output(output, SUFFIXES, inputs).suffix.lower() == ".pdf":
            load_weasyprint()
    load_maps(configuration)
    entries = select(plugin, configuration)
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
        report = build(open_study(study, configuration), entries, strict=strict)
        written = [report.save(output) for output in outputs]

    record = report.to_dict()
    _summarise(record)
    say(f"Wrote {', '.join(map(str, written))}")
    levels = LEVELS[: LEVELS.index(fail_on) + 1] if fail_on else ()
    if any(f["level"] in levels for f in record["findings"]) or any(
        s["status"] == "failed" for s in record["sections"]
    ):
        raise Exit(1)


def _summarise(record: dict[str, Any]) -> None:
    say(record["introduction"])
    for finding in record["findings"]:
        say(f"{finding['message']} [{finding['code']}]", tag=finding["level"])
    if not record["findings"]:
        say("No findings.")
    for section in record["sections"]:
        if section["status"] != "ok":
            say(f"{section['name']}: {section['summary']}", tag=section["status"])
