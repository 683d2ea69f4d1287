"""The plugins' metrics that a saved report holds, made again as they were."""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from reportgen.data.outcome import Outcome
from reportgen.data.profile import Profile
from reportgen.errors import InputError, quoted
from reportgen.host.config import Config
from reportgen.host.discovery import Choice, Entry, installed, select
from reportgen.host.own_metrics import own_metrics
from reportgen.host.plugin import PROJECT
from reportgen.metrics import Metric, is_reserved

if TYPE_CHECKING:
    from reportgen.workflows.monitoring.windows import Monitoring

Json = Mapping[str, Any]

_PROBE_ROWS = 500


def added_plugins(record: Json) -> dict[str, Json]:
    """What the record says of each plugin that is not built in."""
    ran = [*record["provenance"]["plugins"], *record["provenance"]["silent_plugins"]]
    return {one["name"]: one for one in ran if one["origin"] != PROJECT}


def recorded_metrics(record: Json, plugins: Iterable[Choice] = (), config: Config | None = None) -> list[Metric]:
    """Those of `plugins` as they are given, and of the record's others with its options or the configuration's."""
    entries = select(list(plugins), Config(), None)
    for entry, options in _recorded_plugins(record):
        if entry.name not in {one.name for one in entries}:
            settings = {entry.name: options | (config.plugins.get(entry.name, {}) if config else {})}
            try:
                entries += select([entry.name], Config().model_copy(update={"plugins": settings}), None)
            except InputError:  # such as a file that is not here, so its metrics go unchecked
                continue
    return own_metrics(entries)


def probe(outcome: Outcome, metric: Metric) -> float | None:
    """A plugin's metric on made-up rows, which shows later whether its formula or its options have changed."""
    if not metric.is_own:
        return None
    rng = np.random.RandomState(0)  # whose stream never changes
    if outcome.is_class:
        predicted = rng.dirichlet(np.full(len(outcome.classes), 0.5), _PROBE_ROWS)
        truth = rng.randint(len(outcome.classes), size=_PROBE_ROWS)
        value = metric.value(truth, predicted, None, rng.permutation(truth))
    else:
        amounts = (outcome.threshold or 1) * rng.lognormal(size=(2, _PROBE_ROWS))
        value = metric.value(amounts[0], amounts[1])
    return None if math.isnan(value) else float(f"{value:.9g}")


def add_as_signed(monitoring: "Monitoring", entries: Iterable[Entry]) -> None:
    """Call it once the rows are counted, so that no worker is sent a plugin's function."""
    monitoring.ctx.scored.add_metrics(own_metrics(entries))
    outcome, rows = monitoring.ctx.predicts, monitoring.whole.labelled
    _require_as_signed(monitoring.record, monitoring.signed, outcome)
    if rows.truth is not None:
        for metric in outcome.own_metrics.values():
            metric.require_sound(rows.truth, rows.predicted, rows.design, rows.decided)


def _require_as_signed(record: Json, profile: Profile, outcome: Outcome) -> None:
    # A score in points may have been signed with a threshold on a built-in metric of classes, such as AUC.
    if lacking := [name for name in record["thresholds"] if name not in outcome.metrics and not is_reserved(name)]:
        raise InputError(
            f"The signed report has a threshold for {quoted(lacking)}, a metric that no plugin here adds. Install its "
            "plugin or give it in plugins, and do not leave it out."
        )
    for name, signed in profile.metrics.items():
        if signed.probe is not None and name in outcome.metrics:
            now = probe(outcome, outcome.metrics[name])
            if now is None or not math.isclose(now, signed.probe, rel_tol=1e-6, abs_tol=1e-12):
                raise InputError(
                    f"The metric {name!r} is not the one that was signed: its formula or its plugin's options have "
                    "changed. Give the options that the signed report lists, or make a new review."
                )


def _recorded_plugins(record: Json) -> list[tuple[Entry, dict[str, Any]]]:
    """Each installed one that adds metrics, with its options. Only the built-in plugins are known to add none."""
    recorded = added_plugins(record)
    return [(entry, recorded[entry.name]["options"]) for entry in installed(recorded) if entry.adds_metrics]
