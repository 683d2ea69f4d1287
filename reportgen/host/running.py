"""Runs each plugin on its own, so that one failure costs one section."""

import inspect
import logging
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol

import jinja2
import pluggy

from reportgen import words
from reportgen.data.dataset import Dataset
from reportgen.document.blocks import Section, Text
from reportgen.document.findings import LEVELS, MEASURED_BY_COLUMN, Finding
from reportgen.document.record import ReportKind
from reportgen.errors import InputError, RefusedRequest, Skip, suggest
from reportgen.host.config import Config
from reportgen.host.discovery import Entry
from reportgen.host.own_metrics import metrics_of
from reportgen.host.plugin import PROJECT, SECTION_HOOKS, Hooks
from reportgen.host.pyplot import closing_new_figures

log = logging.getLogger("reportgen")

_HOOKS = [name for name in vars(Hooks) if not name.startswith("_")]


class Subject(Protocol):
    """What a section hook is given, as far as the host needs it: a `Context`, `Comparison` or `Monitoring`."""

    @property
    def report_kind(self) -> ReportKind: ...
    @property
    def config(self) -> Config: ...
    @property
    def dataset(self) -> Dataset: ...
    def label(self, name: Hashable) -> str: ...


@dataclass(eq=False)
class PluginRun:
    """What became of one plugin. A skipped or failed one has a section that holds only the reason."""

    entry: Entry
    status: Literal["ok", "skipped", "failed"] = "ok"
    section: Section | None = None
    late_findings: Sequence[Finding] = ()  # those of the section that came from `conclude`
    loader: jinja2.BaseLoader | None = None

    @contextmanager
    def guarded(self, step: str, strict: bool) -> Iterator[None]:
        """Turns an exception in the block into this plugin's status. Bad input stops the whole report."""
        try:
            with closing_new_figures():
                yield
        except Skip as skip:
            self.status, self.section = "skipped", Section(str(skip))
        except TemplateFault:
            raise
        except (Exception, SystemExit) as error:
            is_users_to_mend = isinstance(error, InputError) and not isinstance(error, RefusedRequest)
            if strict or (step != "load" and is_users_to_mend):
                raise
            log.warning("The %s section failed to %s: %r. Use strict to see where.", self.entry.name, step, error)
            self.status, self.section = "failed", Section(f"It failed to {step} ({_mailable(error)}).")
            self.loader = None


class TemplateFault(Exception):
    """A plugin's template or loader failed, perhaps while it served another plugin's section or the page."""

    def __init__(self, owner: PluginRun, error: BaseException) -> None:
        super().__init__(owner.entry.name)
        self.owner, self.error = owner, error

    def charge_to_owner(self, strict: bool) -> None:
        """Fails the plugin and withdraws its templates, so that rendering can start again without them."""
        self.owner.loader = None
        with self.owner.guarded("render", strict):
            raise self.error from self.error.__cause__


def run(entries: Sequence[Entry], subject: Subject, strict: bool) -> list[PluginRun]:
    """What became of each plugin. One that had nothing to say has no section."""
    plugin_runs = [PluginRun(entry) for entry in entries]
    for plugin_run in plugin_runs:
        with plugin_run.guarded("load", strict):
            if plugin_run.entry.error:
                raise plugin_run.entry.error
            loader = result_of(plugin_run.entry, "template_loader")
            if not isinstance(loader, jinja2.BaseLoader | None):
                raise TypeError(f"its template_loader returned a {type(loader).__name__}, not a Jinja loader")
            plugin_run.loader = loader
            metrics_of(plugin_run.entry)  # they were gathered earlier, when a fault could not yet be shown
    explained: list[Hashable] = []
    hook = SECTION_HOOKS[subject.report_kind]
    _, argument = inspect.signature(getattr(Hooks, hook)).parameters
    for number, plugin_run in enumerate(plugin_runs, 1):
        if plugin_run.status == "ok":
            log.info("%s (%d of %d)", plugin_run.entry.title, number, len(plugin_runs))
            with plugin_run.guarded("compute", strict):
                plugin_run.section = section_from(plugin_run.entry, hook, **{argument: subject})
            if plugin_run.section and plugin_run.status == "ok":
                plugin_run.section = with_stand_ins_explained(plugin_run.section, subject, explained)
                explained = subject.dataset.columns_with_stand_ins()
    return plugin_runs


def result_of(entry: Entry, hook: str, **arguments: Any) -> Any:
    """None if the plugin lacks the hook."""
    return next(iter(getattr(_manager_of(entry).hook, hook)(**arguments)), None)


def section_from(entry: Entry, hook: str, **arguments: Any) -> Section | None:
    section = result_of(entry, hook, **arguments)
    if not isinstance(section, Section | None):
        raise TypeError(f"it returned a {type(section).__name__}, not a Section")
    return replace(section, findings=[*section.findings, *entry.findings]) if section and entry.findings else section


def ranked_findings(plugin_runs: Sequence[PluginRun]) -> list[tuple[str, Finding]]:
    """Each finding with its section's name, the most severe first, less those that another accounts for.

    A conclusion is drawn from the findings that are left, so its own neither drop any nor are dropped.
    """
    ranked = [(one.entry.name, finding) for one in plugin_runs if one.section for finding in one.section.findings]
    ranked.sort(key=lambda pair: LEVELS.index(pair[1].level))
    late = {id(finding) for one in plugin_runs for finding in one.late_findings}
    early = [finding for _, finding in ranked if id(finding) not in late]
    return [(name, finding) for name, finding in ranked if id(finding) in late or not _is_accounted_for(finding, early)]


def _is_accounted_for(finding: Finding, findings: Sequence[Finding]) -> bool:
    """Whether the others void it outright, or explain it for all of its columns (a note: for its first)."""
    causes = []
    for other in findings:
        undermined = _undermined(finding, other)
        if finding.code in other.voids or undermined - MEASURED_BY_COLUMN:
            return True
        if undermined or (finding.code in other.explains and other.code != finding.code):
            causes.append(other)
    columns = finding.features[:1] if finding.level == "note" else finding.features
    return bool(causes) and set(columns) <= {name for cause in causes for name in cause.features}


def _undermined(finding: Finding, other: Finding) -> set[str]:
    """What `finding` rests on and `other` undermines. Of two that undermine the same thing, neither hides the other."""
    if LEVELS.index(other.level) > LEVELS.index(finding.level):
        return set()
    return {name for name in finding.rests_on if name in other.undermines and name not in finding.undermines}


def _manager_of(entry: Entry) -> pluggy.PluginManager:
    """Left to itself, pluggy says nothing of a hook that is misspelt or not marked, and never calls it."""
    manager = pluggy.PluginManager(PROJECT)
    manager.add_hookspecs(Hooks)
    manager.register(entry.plugin, entry.name)
    marked = [hook.name for hook in manager.get_hookcallers(entry.plugin) or ()]
    for name in marked:
        if name not in _HOOKS:
            raise TypeError(f"{name} is not a hook. {suggest(name, _HOOKS)}".replace("'", ""))
    for name in _HOOKS:
        if name not in marked and callable(getattr(entry.plugin, name, None)):
            raise TypeError(f"its {name} method is not marked with @hookimpl")
    if not marked:
        raise TypeError("it has no method marked with @hookimpl")
    return manager


def _mailable(error: BaseException) -> str:
    """An exception's text may quote a path or a cell, so it goes only to the log."""
    kind = "InputError" if isinstance(error, InputError) else type(error).__name__
    return f"{kind} for {error.name}" if isinstance(error, ModuleNotFoundError) and error.name else kind


def with_stand_ins_explained(section: Section, subject: Subject, explained: Sequence[Hashable]) -> Section:
    """In the first section that needs a stand-in for one of a column's levels."""
    names = [name for name in subject.dataset.columns_with_stand_ins() if name not in explained]
    if names:
        note = (
            f"In this report, small levels of {words.listed(map(subject.label, names))} go by "
            "a stand-in, such as “level 1”, since each could be one person's. To show the levels, name the column in "
            "groups, or set identifier = false for it in the configuration."
        )
        return replace(section, blocks=[*section.blocks, Text(note, small=True)])
    return section
