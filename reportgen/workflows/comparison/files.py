"""From the files of `reportgen compare` to a comparison. Each model has the rows read in the types that it takes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from reportgen.errors import InputError, local_path, suggest
from reportgen.files.class_names import name_classes
from reportgen.files.names import loose
from reportgen.files.tables import column_names
from reportgen.host.config import Config
from reportgen.models import Schema
from reportgen.models.adapters import adapter_for
from reportgen.models.adapters.loading import LoadedModel
from reportgen.models.layers import unpack
from reportgen.workflows.comparison.alignment import aligned, naming
from reportgen.workflows.comparison.contenders import Comparison
from reportgen.workflows.comparison.facts import require_number_of, suited_to
from reportgen.workflows.study import Study, load_for, read_study


def named_sources(flags: Sequence[str], study: Study) -> dict[str, Path | str]:
    """What each --model is called, and its path or its column. A flag is `[NAME=]PATH` or `[NAME=]COLUMN`."""
    require_number_of(flags)
    stated, sources = zip(*(_parsed(flag, study) for flag in flags), strict=True)
    spellings = [[name] * 3 if name else _spellings(source) for name, source in zip(stated, sources, strict=True)]
    for names in zip(*spellings, strict=True):
        if len(set(names)) == len(names):
            return dict(zip(names, sources, strict=True))
    repeated = Counter(names[0] for names in spellings).most_common(1)[0][0]
    raise InputError(f"Two models would be called {repeated!r}. Name each, as in --model current=FILE.")


def open_comparison(study: Study, sources: Mapping[str, Path | str], configs: Mapping[str, Config]) -> Comparison:
    beside = [str(name) for config in configs.values() for name in config.use.names()]
    sides = {}
    for name, source in sources.items():
        with naming(name):
            own = replace(study, model=source if isinstance(source, Path) else None)
            loaded = _load(own)
            config = configs[name] if loaded is None else suited_to(loaded.fitted, configs[name])
            sides[name] = read_study(own, config, loaded, beside=beside)
    return aligned(sides)


def _load(study: Study) -> LoadedModel | None:
    """The class names are for whichever files have lost theirs."""
    loaded = load_for(replace(study, class_names=()))
    if loaded is not None and study.class_names:
        fitted = unpack(loaded.fitted)[0]
        if adapter_for(fitted).lost_labels(fitted):
            name_classes(loaded.fitted, study.class_names)
    return loaded


def _parsed(flag: str, study: Study) -> tuple[str, Path | str]:
    name, _, source = flag.partition("=")
    readings = [("", flag), *([(name, source)] if name and source else [])]
    for stated, text in readings:
        if local_path(text).exists():
            return stated, local_path(text)
    columns = column_names(study.data, Schema(), study.reading, ())
    for stated, text in readings:
        if loose(text) in map(loose, columns):
            return stated, text
    wanted = readings[-1][1]
    raise InputError(
        f"--model names {wanted!r}, which is neither a file nor a column of {study.data.name}. Check the path, or "
        f"name the column that holds a model's scores. {suggest(wanted, columns)}"
    )


def _spellings(source: Path | str) -> list[str]:
    """From the shortest, as files of two versions may differ only in their ending or their folder."""
    if isinstance(source, str):
        return [source] * 3
    return [source.stem, source.name, f"{source.absolute().parent.name}/{source.stem}"]
