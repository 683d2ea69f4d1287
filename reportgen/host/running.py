"""Runs each plugin on its own, so that one failure costs one section."""

import logging
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from traceback import walk_tb
from typing import Literal

import jinja2
import pluggy

from reportgen.document.blocks import Section, Text
from reportgen.document.findings import LEVELS, Finding
from reportgen.errors import InputError, suggest
from reportgen.host.context import Context
from reportgen.host.discovery import Entry
from reportgen.host.plugin import PROJECT, Hooks, Skip
from reportgen.privacy import SHARE_TO_NAME

log = logging.getLogger("reportgen")

_HOOKS = [name for name in vars(Hooks) if not name.startswith("_")]


@dataclass(eq=False)
class Outcome:
    """What became of one plugin. A skipped or failed one has a section that holds only the reason."""

    entry: Entry
    status: Literal["ok", "skipped", "failed"] = "ok"
    section: Section | None = None
    loader: jinja2.BaseLoader | None = None

    @contextmanager
    def guarded(self, ctx: Context, step: str, strict: bool) -> Iterator[None]:
        """Turns an exception in the block into this plugin's status. Bad input stops the whole report."""
        try:
            yield
        except Skip as skip:
            self.status, self.section = "skipped", Section(str(skip))
        except TemplateFault:
            raise
        except (Exception, SystemExit) as error:
            if strict or (step != "load" and _is_users_to_mend(error)):
                raise
            log.warning("The %s section failed to %s: %r. Use strict to see where.", self.entry.name, step, error)
            self.status, self.section = "failed", Section(f"It failed to {step} ({_mailable(error)}).")
            self.loader = None


class TemplateFault(Exception):
    """A plugin's template or loader failed, perhaps while it served another plugin's section or the page."""

    def __init__(self, owner: Outcome, error: BaseException) -> None:
        super().__init__(owner.entry.name)
        self.owner, self.error = owner, error

    def charge_to_owner(self, ctx: Context, strict: bool) -> None:
        """Fails the plugin and withdraws its templates, so that rendering can start again without them."""
        self.owner.loader = None
        with self.owner.guarded(ctx, "render", strict):
            raise self.error from self.error.__cause__


def run(entries: Sequence[Entry], ctx: Context, strict: bool) -> list[Outcome]:
    """The outcome of each plugin. One that had nothing to say has no section."""
    manager = pluggy.PluginManager(PROJECT)
    manager.add_hookspecs(Hooks)
    outcomes = [Outcome(entry) for entry in entries]
    for outcome in outcomes:
        with outcome.guarded(ctx, "load", strict):
            if outcome.entry.error:
                raise outcome.entry.error
            _register(manager, outcome.entry)
            loader = next(iter(_hook_of(manager, outcome.entry, "template_loader")()), None)
            if not isinstance(loader, jinja2.BaseLoader | None):
                raise TypeError(f"its template_loader returned a {type(loader).__name__}, not a Jinja loader")
            outcome.loader = loader
    explained: list[Hashable] = []
    for number, outcome in enumerate(outcomes, 1):
        if outcome.status == "ok":
            log.info("%s (%d of %d)", outcome.entry.title, number, len(outcomes))
            with outcome.guarded(ctx, "compute", strict):
                outcome.section = next(iter(_hook_of(manager, outcome.entry, "section")(ctx=ctx)), None)
                if not isinstance(outcome.section, Section | None):
                    raise TypeError(f"it returned a {type(outcome.section).__name__}, not a Section")
            if outcome.section and outcome.status == "ok":
                _explain_stand_ins(ctx, outcome, explained)
                explained = ctx.columns_with_stand_ins()
    return outcomes


def ranked_findings(outcomes: Sequence[Outcome]) -> list[tuple[str, Finding]]:
    """Each finding with its section's name, the most severe first, less those that another accounts for."""
    found = [(o.entry.name, finding) for o in outcomes if o.section for finding in o.section.findings]
    found.sort(key=lambda pair: LEVELS.index(pair[1].level))

    void = {code for _, finding in found for code in finding.voids}

    def is_explained(finding: Finding) -> bool:
        causes = [other for _, other in found if finding.code in other.explains and other.code != finding.code]
        about = finding.features[:1] if finding.level == "note" else finding.features
        return bool(causes) and set(about) <= {name for cause in causes for name in cause.features}

    return [(name, finding) for name, finding in found if not (finding.code in void or is_explained(finding))]


def _register(manager: pluggy.PluginManager, entry: Entry) -> None:
    """Left to itself, pluggy says nothing of a hook that is misspelt or not marked, and never calls it."""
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


def _is_users_to_mend(error: BaseException) -> bool:
    """The Explainer has accepted the user's model and rows by now, so what it refuses is the plugin's own request."""
    modules = [frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__)]
    return isinstance(error, InputError) and not any(name.startswith("reportgen.explainer") for name in modules)


def _hook_of(manager: pluggy.PluginManager, entry: Entry, hook: str) -> pluggy.HookCaller:
    return manager.subset_hook_caller(hook, manager.get_plugins() - {entry.plugin})


def _mailable(error: BaseException) -> str:
    """An exception's text may quote a path or a cell, so it goes only to the log."""
    kind = type(error).__name__
    return f"{kind} for {error.name}" if isinstance(error, ModuleNotFoundError) and error.name else kind


def _explain_stand_ins(ctx: Context, outcome: Outcome, explained: Sequence[Hashable]) -> None:
    """In the first section that needs a stand-in for one of a column's levels."""
    names = [name for name in ctx.columns_with_stand_ins() if name not in explained]
    if names and outcome.section:
        note = (
            f"In this report, each level of {ctx.labels(names)} that has under {SHARE_TO_NAME:.0%} of the rows goes by "
            "a stand-in, such as “level 1”, since it could be one person's. To show the levels, name the column in "
            "groups, or set identifier = false for it in the configuration."
        )
        outcome.section = replace(outcome.section, blocks=[*outcome.section.blocks, Text(note, small=True)])
