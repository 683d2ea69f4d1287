"""What the commands that write a report do before and after their work."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import Exit

from reportgen.cli import options
from reportgen.cli.flag_groups import ReportFlags
from reportgen.cli.terminal import say

if TYPE_CHECKING:
    from reportgen.document.findings import Level
    from reportgen.host.config import Config
    from reportgen.workflows.report import Report


def configuration(flags: ReportFlags) -> "Config":
    """The file, with the flags laid over it."""
    from reportgen.host.config import load_config

    switched_off = [f"plugins.{name}.enabled=false" for name in flags.without or ()]
    return load_config(
        flags.config, [*(flags.settings or ()), *switched_off, *options.model_settings(flags.model_missing)]
    )


def check_outputs(outputs: Sequence[Path], config: "Config", inputs: Sequence[Path | None]) -> None:
    """Whatever would keep the report from being written is refused before the work starts."""
    from reportgen.files.output import check_output
    from reportgen.host.clauses import load_maps
    from reportgen.writers.formats import SUFFIXES
    from reportgen.writers.pdf import load_weasyprint

    inputs = [*inputs, config.report.templates]
    for output in outputs:
        if check_output(output, SUFFIXES, inputs).suffix.lower() == ".pdf":
            load_weasyprint()
    load_maps(config)


def deliver(report: "Report", outputs: Sequence[Path], fail_on: "Level | None") -> None:
    """Saves and sums it up, and exits with 1 on a failed section, a grave finding or a gate that is missing."""
    from reportgen.document.findings import LEVELS
    from reportgen.document.record import LeftOutPlugin
    from reportgen.document.seal import short_form

    written = [report.save(output) for output in outputs]
    record = report.to_dict()
    _summarise(record)
    left_out = [LeftOutPlugin(**one) for one in record["provenance"]["left_out"]]
    for one in left_out:
        cure = f" --fail-on cannot pass without it. Run it, or give --without {one.name}."
        say(one.sentence() + (cure if fail_on and one.concludes else ""), tag="skipped")
    lacks_gate = bool(fail_on) and any(one.concludes for one in left_out)
    say(f"Seal {short_form(record['seal'])}")
    say(f"Wrote {', '.join(map(str, written))}")
    levels = LEVELS[: LEVELS.index(fail_on) + 1] if fail_on else ()
    has_failed = any(section["status"] == "failed" for section in record["sections"])
    still_open = [finding for finding in record["validator"]["findings"] if not finding["closed"]]
    if has_failed or lacks_gate or any(finding["level"] in levels for finding in (*record["findings"], *still_open)):
        raise Exit(1)


def _summarise(record: dict[str, Any]) -> None:
    say(record["introduction"])
    for section in record["sections"]:
        for block in section["front"]:
            if block["type"] == "text" and not block["small"]:
                say(block["text"])
    for finding in record["findings"]:
        say(f"{finding['message']} [{finding['code']}]", tag=finding["level"])
    if not record["findings"]:
        say("No computed findings." if record["validator"]["findings"] else "No findings.")
    if opinion := record["validator"]["opinion"]:
        say(f"The validator's opinion: {opinion}")
    for finding in record["validator"]["findings"]:
        if not finding["closed"]:
            say(f"{finding['message']} [the validator's]", tag=finding["level"])
    for section in record["sections"]:
        if section["status"] != "ok":
            say(f"{section['name']}: {section['summary']}", tag=section["status"])
