"""The plugins that someone counted on, but that a report does not run."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from reportgen.document.record import LeftOutPlugin, ReportKind
from reportgen.errors import InputError, Skip
from reportgen.host.config import Config
from reportgen.host.discovery import Entry, installed
from reportgen.host.own_metrics import own_metrics
from reportgen.metrics import UnknownMetric, is_reserved


def left_out(
    config: Config, report_kind: ReportKind, entries: Sequence[Entry], signed_gates: Collection[str] = ()
) -> list[LeftOutPlugin]:
    """Those with a table in the configuration, and those that concluded the signed review, unless switched off."""
    running = {entry.name for entry in entries}
    wanted = dict.fromkeys([*signed_gates, *config.plugins])
    names = [name for name in wanted if name not in running and not is_switched_off(name, config)]
    suited = [entry for entry in installed(names) if entry.serves(report_kind)] if names else []
    concludes = {entry.name: entry.concludes for entry in suited} | dict.fromkeys(signed_gates, True)
    return [
        LeftOutPlugin(name=name, concludes=concludes[name], signed=name in signed_gates)
        for name in names
        if name in concludes
    ]


def is_switched_off(name: str, config: Config) -> bool:
    return config.plugins.get(name, {}).get("enabled") is False


@contextmanager
def naming_idle_metrics(entries: Sequence[Entry], config: Config) -> Iterator[None]:
    """A metric may be unknown because its plugin is not running. Only a plugin with its options can name its own."""
    try:
        yield
    except InputError as error:
        unknown = error if isinstance(error, UnknownMetric) else error.__cause__
        if not isinstance(unknown, UnknownMetric) or is_reserved(unknown.name):
            raise
        if unknown.name in {name for one in own_metrics(entries) for name in (one.name, one.per_row.name)}:
            raise
        if not (reasons := list(_idle_metric_plugins(entries, config))):
            raise
        sentences = [f"No plugin that ran adds a metric {unknown.name!r}.", *reasons, unknown.suggestion]
        raise InputError(str(error).replace(str(unknown), " ".join(sentences))) from error


def _idle_metric_plugins(entries: Sequence[Entry], config: Config) -> Iterator[str]:
    chosen = {entry.name: entry for entry in entries}
    for name in (entry.name for entry in installed() if entry.adds_metrics):
        if name not in chosen:
            fate = "is switched off" if is_switched_off(name, config) else "is left out of the list of plugins"
            yield f"The plugin {name!r} adds metrics, but {fate}."
        elif isinstance(skip := chosen[name].error, Skip):
            yield f"The plugin {name!r} adds metrics, but was skipped. {skip}"
