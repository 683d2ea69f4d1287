"""Gathers the metrics that one report's plugins add."""

import logging
from collections.abc import Iterable

from reportgen.errors import InputError
from reportgen.host.discovery import Entry
from reportgen.metrics import Metric, require_own

log = logging.getLogger("reportgen")


def metrics_of(entry: Entry) -> list[Metric]:
    listed = entry.plugin.metrics() if entry.plugin and entry.adds_metrics else None  # type: ignore[attr-defined]
    if not isinstance(listed, list | tuple | None) or not all(isinstance(one, Metric) for one in listed or ()):
        raise TypeError("its metrics hook must return a list of what Metric.from_function makes")
    return list(listed or ())


def own_metrics(entries: Iterable[Entry]) -> list[Metric]:
    """A plugin whose hook fails adds none. It is marked as failed when the plugins are run."""
    found: list[Metric] = []
    owners: dict[str, str] = {}
    for entry in entries:
        try:
            listed = metrics_of(entry)
        except (Exception, SystemExit) as error:
            log.warning("The plugin %s could not give its metrics: %r", entry.name, error)
            continue
        for metric in listed:
            if (owner := owners.setdefault(metric.name, entry.name)) != entry.name:
                raise InputError(
                    f"The plugins {owner!r} and {entry.name!r} both add a metric {metric.name!r}. Switch one off."
                )
        found += listed
        try:
            require_own(found)
        except InputError as error:
            raise InputError(f"In the plugin {entry.name!r}: {error}") from error
    return found
