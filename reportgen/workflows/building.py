"""Runs the plugins and assembles their sections into a report of any kind."""

import logging
from collections.abc import Sequence

from reportgen.document.document import Document
from reportgen.document.layout import lay_out
from reportgen.document.parts import DrawnSection
from reportgen.document.record import Record
from reportgen.host.concluding import conclude
from reportgen.host.discovery import Entry, files_of
from reportgen.host.left_out import naming_idle_metrics
from reportgen.host.running import PluginRun, Subject, TemplateFault, run
from reportgen.workflows.conclusions import require_shown
from reportgen.workflows.monitoring.signed_plugins import with_changes_found
from reportgen.workflows.record import Cover, report_record
from reportgen.workflows.report import Report
from reportgen.workflows.sections import draw_section
from reportgen.workflows.styling import load_style, restyled, with_templates
from reportgen.writers.layers import TemplateLayers

log = logging.getLogger("reportgen")


def build(subject: Subject, cover: Cover, entries: Sequence[Entry], *, strict: bool = False) -> Report:
    """Computes, draws and tries the templates. None of it is put off, as a section that cannot be shown has failed."""
    with naming_idle_metrics(entries, subject.config):
        plugin_runs = run(with_changes_found(subject, entries), subject, strict)
    log.info("Drawing the charts")
    assembly = _Assembly(subject, cover, plugin_runs, strict)
    while True:
        try:
            return Report(assembly.document(), tuple(files_of(entries, subject.config)))
        except TemplateFault as fault:
            fault.charge_to_owner(strict)


class _Assembly:
    """Any step may fail a plugin. Conclusions are then drawn again, so that none rests on a section that is lost."""

    def __init__(self, subject: Subject, cover: Cover, plugin_runs: Sequence[PluginRun], strict: bool) -> None:
        self._subject = subject
        self._cover = cover
        self._runs = plugin_runs
        self._strict = strict
        self._concluders = [plugin_run for plugin_run in plugin_runs if plugin_run.entry.concludes]
        self._computed = {plugin_run: plugin_run.section for plugin_run in plugin_runs}
        self._explained = subject.dataset.columns_with_stand_ins()
        self._drawn: dict[PluginRun, DrawnSection] = {}
        for plugin_run in _sound(plugin_runs):
            if plugin_run.section:
                with plugin_run.guarded("draw", strict):
                    self._drawn[plugin_run] = draw_section(plugin_run, subject)
        self._style = load_style(subject.config)

    def document(self) -> Document:
        """Raises `TemplateFault` when a plugin's templates are to blame for a failure."""
        sections = None
        while sections is None:
            sections = self._finished_sections()
        record = self._record(sections)
        document = self._bound(record, sections)
        for plugin_run in self._concluders if document.style.templates else ():
            require_shown(plugin_run.entry.name, record, sections, self._bound)
        return document

    def _finished_sections(self) -> list[DrawnSection] | None:
        """None if a plugin was lost on the way."""
        sound = _sound(self._runs)
        for plugin_run in _sound(self._concluders):
            plugin_run.section, plugin_run.late_findings = self._computed[plugin_run], ()
        finished = dict(self._drawn)
        for plugin_run in sound:
            if not plugin_run.entry.concludes:
                self._restyle(plugin_run, finished)
        if self._concluders and _sound(self._runs) == sound:
            self._conclude(finished)
        return self._listed(finished) if _sound(self._runs) == sound else None

    def _conclude(self, finished: dict[PluginRun, DrawnSection]) -> None:
        """All are shown the same record, so none depends on which of the others ran before it."""
        record = self._record(self._listed(finished))
        for plugin_run in _sound(self._concluders):
            with plugin_run.guarded("conclude", self._strict):
                conclude(plugin_run, self._subject, record, self._explained)
            if plugin_run.status == "ok" and plugin_run.section is not self._computed[plugin_run]:
                with plugin_run.guarded("draw", self._strict):
                    finished[plugin_run] = draw_section(plugin_run, self._subject)
            self._restyle(plugin_run, finished)

    def _restyle(self, plugin_run: PluginRun, finished: dict[PluginRun, DrawnSection]) -> None:
        if plugin_run.status == "ok" and plugin_run.section:
            with plugin_run.guarded("draw", self._strict):
                finished[plugin_run] = restyled(finished[plugin_run], plugin_run.section, self._style, self._layers())

    def _listed(self, finished: dict[PluginRun, DrawnSection]) -> list[DrawnSection]:
        return [
            finished[plugin_run] if plugin_run.status == "ok" else draw_section(plugin_run, self._subject)
            for plugin_run in self._runs
            if plugin_run.section is not None
        ]

    def _record(self, sections: Sequence[DrawnSection]) -> Record:
        return report_record(self._subject, self._cover, self._runs, [section.record for section in sections])

    def _bound(self, record: Record, sections: Sequence[DrawnSection]) -> Document:
        pages = lay_out(record, sections, self._cover.headings, self._style.label)
        return with_templates(Document(record.title, self._cover.kicker, record, pages, self._style), self._layers())

    def _layers(self) -> TemplateLayers:
        return TemplateLayers(self._subject.config.report.templates, self._runs)


def _sound(plugin_runs: Sequence[PluginRun]) -> list[PluginRun]:
    return [plugin_run for plugin_run in plugin_runs if plugin_run.status == "ok"]
