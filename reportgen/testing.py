"""`check_plugin`: the contract that every plugin keeps, as one call for its author's tests."""

import json
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from markupsafe import escape
from pypdf import PdfReader

from reportgen import words
from reportgen.errors import InputError, suggest
from reportgen.host.config import ConfigSource, load_config
from reportgen.host.discovery import Choice, Entry, installed, select
from reportgen.host.own_metrics import own_metrics
from reportgen.host.plugin import PROJECT, Plugin
from reportgen.workflows.explain import explain
from reportgen.workflows.report import Report
from reportgen.workflows.scenarios import FOR_KIND, MARKUP, PRIVATE, Scenario, review_scenarios, scenarios_for
from reportgen.writers.formats import SUFFIXES

__all__ = ["check_plugin"]


def check_plugin(
    plugin: str | Plugin | type[Plugin],
    *,
    config: ConfigSource = None,
    formats: Iterable[str] = SUFFIXES,
    beside: Iterable[str] | None = None,
) -> dict[str, Report]:
    """Runs a plugin on ten small models, and raises AssertionError where it breaks the contract.

    It must not fail, must repeat exactly, must leave its inputs alone, must keep identifiers out of the report, and
    must render in each of `formats`. It may skip its section or return None, but not in every scenario. Every model
    has the columns `amount`, `age`, `visits` and `region`, for options that name one. Returns the reports by scenario,
    for checks of your own.

    The scenarios are run for each kind of report that the plugin serves. After the first kind, their names say which.
    A plugin that concludes has the built-in sections beside it: all, or those that `beside` names, which is quicker.
    """
    reports, suffixes = {}, tuple(formats)
    try:
        entries = select(plugin, load_config(config), None)
    except InputError as error:
        raise AssertionError(f"The plugin cannot be run. {error}") from error
    _require(entries, "The configuration switches the plugin off, so there is nothing to check.")
    name, concludes = entries[0].name, any(entry.concludes for entry in entries)
    kinds = list(FOR_KIND) if concludes else [kind for entry in entries for kind in entry.report_kinds]
    others = [entry for entry in _built_in(beside) if entry.name != name] if concludes else []
    name_adverse = any(metric.needs_adverse for metric in own_metrics(entries))
    for kind, scenario in scenarios_for(kinds or ["review"], name_adverse=name_adverse):
        plugins: list[Choice] = [*(one.kind for one in others if one.kind and kind in one.report_kinds), plugin]
        try:
            reports[scenario.name] = report = _checked_run(plugins, scenario, config)
            _check_content(report, name)
            _check_files(report, suffixes)
        except Exception as error:
            cause = str(error) if isinstance(error, AssertionError) else f"it raised {type(error).__name__}: {error}"
            raise AssertionError(f"In the scenario {scenario.name!r}, {cause}") from error
    if kinds:
        _check_not_silent(reports.values(), name)
    _check_metrics(plugin, entries, config)
    return reports


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


def _built_in(names: Iterable[str] | None) -> list[Entry]:
    ours = [entry for entry in installed() if entry.origin == PROJECT]
    known = sorted({entry.name for entry in ours})
    wanted = known if names is None else [names] if isinstance(names, str) else list(names)
    for name in wanted:
        _require(name in known, f"There is no built-in section {name!r} to run beside it. {suggest(name, known)}")
    return [entry for entry in ours if entry.name in wanted]


def _check_not_silent(reports: Iterable[Report], name: str) -> None:
    sections = [section for report in reports for section in report.to_dict()["sections"] if section["name"] == name]
    sentences = [
        "In every scenario, the plugin was skipped or returned None, so nothing was checked.",
        *dict.fromkeys(section["summary"] for section in sections),
        "Give it the options that it needs, or a config such as {'use': {'protected': ['region']}}.",
    ]
    _require(any(section["status"] == "ok" for section in sections), " ".join(sentences))


def _checked_run(plugins: list[Choice], scenario: Scenario, config: ConfigSource) -> Report:
    before = scenario.state()
    arguments = {**scenario.data, **scenario.roles, "plugins": plugins, "config": config, "strict": True}
    first, second = (scenario.make_report(scenario.model, **arguments) for _ in range(2))
    after = scenario.state()
    changed = [thing for thing, state in before.items() if after.get(thing) != state]
    _require(not changed, f"the plugin changed {words.listed(changed)}.")
    if first.to_dict()["provenance"]["date"] == second.to_dict()["provenance"]["date"]:
        _require(first.to_dict() == second.to_dict(), "a second run gave other words or numbers. Use ctx.rng.")
        _require(first.to_html() == second.to_html(), "a second run drew another page. Use ctx.rng.")
    return first


def _check_metrics(plugin: str | Plugin | type[Plugin], entries: Iterable[Entry], config: ConfigSource) -> None:
    """Each must give a number and an interval for each of its tasks, on weighted rows and at a cut-off."""
    added = own_metrics(entries)
    for scenario in review_scenarios(name_adverse=any(one.needs_adverse for one in added)) if added else ():
        if suited := [metric.per_row for metric in added if scenario.name in metric.tasks]:
            X, y = scenario.data["X"], scenario.data["y"]
            use: dict[str, Any] = {
                "weights": "weight",
                "threshold": y.median() if scenario.name == "regression" else None,
                "adverse": scenario.roles.get("adverse"),
            }
            try:
                report = explain(
                    scenario.model, X.assign(weight=1 + X["visits"]), y, **use, plugins=[plugin], config=config
                )
            except InputError as error:
                raise AssertionError(f"In the scenario {scenario.name!r} with weights, {error}") from error
            for metric in suited:
                _require(
                    metric.name in report.to_dict()["profile"]["metrics"],
                    f"In the scenario {scenario.name!r}, the metric {metric.name!r} gives no number, or no interval.",
                )


def _check_content(report: Report, plugin: str) -> None:
    record, page = report.to_dict(), report.to_html()
    _require(MARKUP not in page, "a column's name reached the page as HTML. Do not mark it safe.")
    _require(PRIVATE not in json.dumps(record) + page, "the report holds an identifier. Use Column.show.")
    for section in (one for one in record["sections"] if one["name"] == plugin):
        _require(section["summary"].strip(), "the section has no summary.")
        for name, figure in section["figures"].items():
            _require(figure["alt"].strip(), f"the figure {name!r} has no alt text.")
        for finding in (one for one in record["findings"] if one["section"] == plugin):
            code, blocks = finding["code"], [None, *section["tables"], *section["figures"]]
            _require(finding["evidence"] in blocks, f"the evidence for {code!r} is no table or figure of the section.")
            _require(escape(words.visible(finding["message"])) in page, f"the finding {code!r} is not on the page.")


def _check_files(report: Report, suffixes: Iterable[str]) -> None:
    with TemporaryDirectory() as folder:
        for suffix in suffixes:
            path = report.save(Path(folder, f"report.{suffix.lstrip('.')}"))
            if path.suffix == ".pdf":  # only here can the text of charts be read
                text = "".join(page.extract_text() for page in PdfReader(path).pages)
                _require(PRIVATE not in text, "a chart shows an identifier. Use Column.show.")
