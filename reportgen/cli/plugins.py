"""`reportgen plugins`"""

import dataclasses
import json
from typing import Any

from reportgen.cli.terminal import say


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
        if entry.report_kinds not in ([], ["review"]):
            say(f"    For {' and '.join(entry.report_kinds)} reports.")
        for field in option_fields(entry.kind):
            say(f"    {field.name} = {_default(field)}")


def _default(field: dataclasses.Field[Any]) -> str:
    from reportgen.document.plain import plain
    from reportgen.host.options import is_required

    if is_required(field):
        return "(required)"
    value = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
    return "(not set)" if value is None else json.dumps(plain(value), ensure_ascii=False)
