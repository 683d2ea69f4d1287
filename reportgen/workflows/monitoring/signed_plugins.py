"""Sets up a monitoring report's plugins, so that those of the signed review go on as they were signed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from reportgen import words
from reportgen.document.findings import Finding
from reportgen.errors import InputError
from reportgen.host.config import Config
from reportgen.host.discovery import Choice, Entry, installed, select
from reportgen.host.option_files import UnusableFile, option_at
from reportgen.host.provenance import plugin_record
from reportgen.host.running import Subject
from reportgen.workflows.monitoring.windows import Monitoring
from reportgen.workflows.signed_metrics import added_plugins

Json = Mapping[str, Any]


def select_as_signed(record: Json, given: Config, choices: Iterable[Choice] | None) -> tuple[Config, list[Entry]]:
    """Installed plugins take the record's options, but for those that are given again."""
    recorded = added_plugins(record)
    instances = {type(choice) for choice in (choices if isinstance(choices, list | tuple) else [choices])}
    inherited = {
        entry.name: {**options, **given.plugins.get(entry.name, {})}
        for entry in installed(recorded)
        if (options := recorded[entry.name]["options"]) and _carries_over(entry) and entry.kind not in instances
    }
    config = given.model_copy(update={"plugins": {**given.plugins, **inherited}})
    try:
        return config, select(choices, config, "monitoring", also_known=signed_gates(record))
    except UnusableFile as error:
        if error.plugin not in inherited or error.option in given.plugins.get(error.plugin, {}):
            raise
        raise InputError(
            f"{error} The signed review read it. Give that review's configuration, set "
            f"plugins.{error.plugin}.{error.option}, or switch the plugin off."
        ) from error


def signed_gates(record: Json) -> dict[str, Json]:
    """The plugins that concluded the signed review."""
    if record["provenance"]["signed"] is not None:  # verify has only what the monitoring report kept of that review
        return {one["name"]: one for one in record["provenance"]["signed_gates"]}
    skipped = {section["name"] for section in record["sections"] if section["status"] == "skipped"}
    return {name: one for name, one in added_plugins(record).items() if one["concludes"] and name not in skipped}


def followed_gates(subject: Subject) -> dict[str, Json]:
    """Those of the review that a monitoring report follows. Other kinds of report have none."""
    return signed_gates(subject.record) if isinstance(subject, Monitoring) else {}


def with_changes_found(subject: Subject, entries: Sequence[Entry]) -> list[Entry]:
    """A gate may be set otherwise than it was signed, but then its section says so."""
    gates, changed = followed_gates(subject), []
    for entry in entries:
        if entry.plugin and entry.name in gates and (changes := list(_changes(gates[entry.name], entry))):
            message = (
                f"The {entry.name} plugin is not set as it was in the signed review: "
                f"{words.listed(changes, len(changes))}."
            )
            entry = replace(entry, findings=(Finding("other-gate", "warning", message),))
        changed.append(entry)
    return changed


def _carries_over(entry: Entry) -> bool:
    return entry.concludes or entry.adds_metrics or {"review", "monitoring"} <= {*entry.report_kinds}


def _changes(signed: Json, entry: Entry) -> Iterator[str]:
    """A file counts by its contents, whatever it is called."""
    now = plugin_record(entry)
    for option in dict.fromkeys([*signed["options"], *now["options"]]):
        files = [
            {place: sha256 for place, sha256 in one["files"].items() if option_at(place) == option}
            for one in (signed, now)
        ]
        if files[0] != files[1]:
            yield f"the file in its option “{option}” differs from the signed one"
        elif not files[0] and signed["options"].get(option) != now["options"].get(option):
            yield f"its option “{option}” has another value"
