"""`reportgen compare`"""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from reportgen.cli import options, reporting
from reportgen.cli.flag_groups import ReportFlags, UseFlags, takes_flag_groups
from reportgen.errors import InputError, suggest
from reportgen.files.read_options import ReadOptions


@options.reads_tables
@takes_flag_groups
def compare(
    data: options.Data,
    *,
    model: Annotated[
        list[str], Option(metavar="[NAME=]PATH", help="A model's file, or its column of scores. The incumbent first.")
    ],
    outputs: options.Outputs,
    target: Annotated[str | None, Option(metavar="COL", help="The column that holds the true outcome.")] = None,
    train: options.Train = None,
    use: UseFlags,
    drop: options.Drop = None,
    threshold: Annotated[list[str] | None, Option(metavar="[NAME=]X", help="The cut-off, of all or of one.")] = None,
    offset: Annotated[list[str] | None, Option(metavar="[NAME=]COL", help="The offset, of all or of one.")] = None,
    target_transform: Annotated[
        list[str] | None, Option(metavar="[NAME=]log|log1p", help="All are, or one is, fitted to this transform.")
    ] = None,
    predictions: Annotated[
        list[str] | None, Option(metavar="NAME=COL", help="A model's out-of-fold predictions.")
    ] = None,
    label: options.Class = None,
    class_name: options.ClassNames = None,
    flags: ReportFlags,
    reading: ReadOptions,
) -> None:
    """Write a report that compares two to five models on the same rows."""
    from reportgen.host.discovery import files_of, select
    from reportgen.workflows.comparison.facts import own_configs
    from reportgen.workflows.comparison.files import named_sources, open_comparison
    from reportgen.workflows.comparison.run import build_comparison
    from reportgen.workflows.progress import showing_progress
    from reportgen.workflows.study import Study

    configuration = reporting.configuration(flags).with_use(
        **use.facts(),
    )
    study = Study(
        data=data,
        target=target,
        train=train,
        drop=tuple(drop or ()),
        output=label,
        class_names=tuple(class_name or ()),
        seed=flags.seed,
        trust_pickle=flags.trust_pickle,
        allow_types=tuple(flags.allow_type or ()),
        reading=reading,
    )
    sources = named_sources(model, study)
    facts = {"threshold": threshold, "offset": offset, "target_transform": target_transform, "predictions": predictions}
    configs = own_configs(
        configuration,
        {name: None if isinstance(source, Path) else source for name, source in sources.items()},
        **{fact: _by_model(fact, given, sources) for fact, given in facts.items() if given},
    )
    files = [source for source in sources.values() if isinstance(source, Path)]
    entries = select(flags.plugin, configuration, "comparison")
    reporting.check_outputs(
        outputs, configuration, [data, train, flags.config, *files, *files_of(entries, configuration)]
    )
    with showing_progress():
        report = build_comparison(open_comparison(study, sources, configs), entries, strict=flags.strict)
        reporting.deliver(report, outputs, flags.fail_on)


def _by_model(fact: str, flags: Sequence[str], names: Collection[str]) -> str | dict[str, str]:
    """A flag with no name speaks for all the models that no other flag names."""
    said: dict[str, str] = {}
    for flag in flags:
        name, _, value = flag.partition("=") if "=" in flag else ("", "", flag)
        spelt = f"--{fact.replace('_', '-')}"
        if name and name not in names:
            raise InputError(f"{spelt} is given for {name!r}, which is not one of the models. {suggest(name, names)}")
        if name in said:
            raise InputError(f"{spelt} is given twice. Say whose each is, as in {spelt} {next(iter(names))}={value}.")
        said[name] = value
    for_all = said.pop("", None)
    if for_all is None:
        return said
    return dict.fromkeys(names, for_all) | said if said else for_all
