"""`reportgen plugins`"""

import dataclasses
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from reportgen.cli.terminal import say

if TYPE_CHECKING:
    from reportgen.host.discovery import Entry
    from reportgen.host.plugin import Plugin


def plugins() -> None:
    """List the installed plugins with their origin and options, and why any failed to load."""
    from reportgen.host.discovery import installed
    from reportgen.host.plugin import option_fields

    entries = installed()
    for entry in entries:
        say(f"{entry.name}  ({entry.origin} {entry.version})")
        namesakes = [other for other in entries if other.name == entry.name and other is not entry]
        if twins := [other.origin for other in namesakes if not other.is_beside(entry)]:
            say(f"    Its name is also taken by a plugin from {', '.join(twins)}. Uninstall one of them.")
        if entry.kind is None:
            say(f"    Failed to load: {type(entry.error).__name__}: {entry.error}")
            continue
        say(f"    {entry.kind.question or entry.title}")
        for role in _roles(entry):
            say(f"    {role}")
        for field in option_fields(entry.kind):
            say(f"    {field.name} = {_default(entry.kind, field)}")


def _roles(entry: "Entry") -> Iterator[str]:
    """What it does, other than add a section to a review."""
    if entry.report_kinds not in ([], ["review"]):
        yield f"For {' and '.join(entry.report_kinds)} reports."
    if entry.concludes:
        yield "Reads the other sections and concludes, in every kind of report."
    if entry.adds_metrics:
        yield _metrics(entry)
    if hasattr(entry.kind, "template_loader") and not (entry.report_kinds or entry.concludes):
        yield "Restyles every kind of report."


def _metrics(entry: "Entry") -> str:
    from reportgen.host.options import is_required
    from reportgen.host.own_metrics import metrics_of
    from reportgen.host.plugin import option_fields

    assert entry.kind is not None
    try:
        plugin = None if any(map(is_required, option_fields(entry.kind))) else entry.kind()
        names = [metric.name for metric in metrics_of(dataclasses.replace(entry, plugin=plugin))]
    except (Exception, SystemExit) as error:
        return f"Adds metrics, but failed to list them: {type(error).__name__}: {error}"
    return f"Adds metrics: {', '.join(names)}." if names else "Adds metrics, which depend on its options."


def _default(kind: "type[Plugin]", field: dataclasses.Field[Any]) -> str:
    from reportgen.document.plain import plain
    from reportgen.host.options import default_of, is_required, wanted_by

    if is_required(field):
        return f"(required) It takes {wanted_by(kind, field.name)}."
    value = default_of(field)
    return "(not set)" if value is None else json.dumps(plain(value), ensure_ascii=False)
