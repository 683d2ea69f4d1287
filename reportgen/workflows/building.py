"""Runs the plugins and assembles their sections into a report of any kind."""

import logging
from collections.abc import Mapping, Sequence

from reportgen.document.document import Document, Style
from reportgen.document.layout import lay_out
from reportgen.document.parts import DrawnSection
from reportgen.host.discovery import Entry
from reportgen.host.running import PluginRun, Subject, TemplateFault, run
from reportgen.workflows.record import Cover, report_record
from reportgen.workflows.report import Report
from reportgen.workflows.sections import draw_section
from reportgen.workflows.styling import load_style, restyled, with_templates
from reportgen.writers.layers import TemplateLayers

log = logging.getLogger("reportgen")


def build(subject: Subject, cover: Cover, entries: Sequence[Entry], *, strict: bool = False) -> Report:
    """Computes, draws and tries the templates. None of it is put off, as a section that cannot be shown has failed."""
    plugin_runs = run(entries, subject, strict)
    log.info("Drawing the charts")
    drawn: dict[PluginRun, DrawnSection] = {}
    for plugin_run in plugin_runs:
        if plugin_run.status == "ok" and plugin_run.section:
            with plugin_run.guarded("draw", strict):
                drawn[plugin_run] = draw_section(plugin_run, subject)
    style = load_style(subject.config)
    while True:
        try:
            return Report(_assemble(subject, cover, plugin_runs, drawn, style, strict))
        except TemplateFault as fault:
            fault.charge_to_owner(strict)


def _assemble(
    subject: Subject,
    cover: Cover,
    plugin_runs: Sequence[PluginRun],
    drawn: Mapping[PluginRun, DrawnSection],
    style: Style,
    strict: bool,
) -> Document:
    """Raises `TemplateFault` when a plugin's templates are to blame for a failure."""
    folder = subject.config.report.templates
    listed = [plugin_run for plugin_run in plugin_runs if plugin_run.section is not None]
    sections = []
    for plugin_run in listed:
        if plugin_run.status == "ok" and plugin_run.section:
            with plugin_run.guarded("draw", strict):
                section = restyled(drawn[plugin_run], plugin_run.section, style, TemplateLayers(folder, plugin_runs))
        if plugin_run.status != "ok":
            section = draw_section(plugin_run, subject)
        sections.append(section)
    record = report_record(subject, cover, listed, [section.record for section in sections])
    pages = lay_out(record, sections, cover.headings, style.label)
    document = Document(record.title, cover.kicker, record, pages, style)
    return with_templates(document, TemplateLayers(folder, plugin_runs))
