"""`explain`: runs the plugins and assembles their sections into a report."""

import logging
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from reportgen.document.blocks import Section
from reportgen.host.clauses import load_maps
from reportgen.host.config import ConfigSource, load_config
from reportgen.host.context import Context
from reportgen.host.discovery import Choice, Entry, select
from reportgen.host.running import Outcome, TemplateFault, run
from reportgen.progress import showing_progress
from reportgen.workflows.record import headings, report_record, section_record
from reportgen.workflows.report import Report, as_json
from reportgen.writers.html import RenderedSection, Renderer
from reportgen.writers.pieces import data_uri

log = logging.getLogger("reportgen")


def explain(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    X_train: Any = None,
    y_train: Any = None,
    output: Any = None,
    time: Hashable | None = None,
    groups: Iterable[Hashable] = (),
    weights: Hashable | None = None,
    plugins: Iterable[Choice] | None = None,
    config: ConfigSource = None,
    seed: int = 0,
    strict: bool = False,
) -> Report:
    """Reviews a fitted model on held-out rows `X` and their targets `y`. Neither the model nor the data is changed.

    `output` is the class, or the position of the target, to explain. `time`, `groups` and `weights` name columns of
    `X`. `plugins` lists names or instances in order, with `...` for all the others. `config` is a TOML file or a
    mapping. With `strict`, a plugin's exception is raised instead of costing only its section.
    """
    settings = load_config(config)
    load_maps(settings)  # a faulty one is refused before the work starts
    entries = select(plugins, settings)
    with showing_progress():
        ctx = Context(
            model,
            X,
            y,
            X_train=X_train,
            y_train=y_train,
            output=output,
            time=time,
            groups=groups,
            weights=weights,
            config=settings,
            seed=seed,
        )
        return build(ctx, entries, strict=strict)


def build(ctx: Context, entries: Sequence[Entry], *, strict: bool = False) -> Report:
    """Computes, draws and renders. Drawing is not put off, as a section that cannot be drawn has failed."""
    outcomes = run(entries, ctx, strict)
    renderer = Renderer(ctx, outcomes)
    log.info("Drawing the charts")
    while True:
        try:
            return _assemble(ctx, [outcome for outcome in outcomes if outcome.section is not None], renderer, strict)
        except TemplateFault as fault:
            fault.charge_to_owner(ctx, strict)


def _assemble(ctx: Context, outcomes: Sequence[Outcome], renderer: Renderer, strict: bool) -> Report:
    rendered: dict[str, RenderedSection] = {}
    sections = []
    for outcome in outcomes:
        if outcome.status == "ok" and outcome.section:
            with outcome.guarded(ctx, "draw", strict):
                record = section_record(outcome, outcome.section)
                rendered[outcome.entry.name] = renderer.section(outcome, outcome.section)
        if outcome.status != "ok":
            record = section_record(outcome, outcome.section or Section(""))
        sections.append(record)
    record = report_record(ctx, outcomes, sections)
    numbers = data_uri(as_json(record).encode(), "application/json")
    page = renderer.page("report.html", report=record, rendered=rendered, numbers=numbers, headings=headings(ctx))
    return Report(record, page, ctx.config.report.pdf)
