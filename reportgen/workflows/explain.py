"""`explain`: runs the plugins and assembles their sections into a report."""

import logging
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from reportgen import shared, words
from reportgen.document.document import Document, Style
from reportgen.document.layout import lay_out
from reportgen.document.parts import DrawnSection
from reportgen.errors import InputError
from reportgen.files.model_inputs import as_stated
from reportgen.host.clauses import load_maps
from reportgen.host.config import ConfigSource, load_config
from reportgen.host.context import Context
from reportgen.host.discovery import Choice, Entry, select
from reportgen.host.running import PluginRun, TemplateFault, run
from reportgen.models.adapters import using
from reportgen.workflows.progress import showing_progress
from reportgen.workflows.record import headings, report_record
from reportgen.workflows.report import Report
from reportgen.workflows.sections import draw_section
from reportgen.workflows.styling import load_style, restyled, with_templates
from reportgen.writers.layers import TemplateLayers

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
    protected: Iterable[Hashable] = (),
    weights: Hashable | None = None,
    threshold: float | None = None,
    adverse: Any = None,
    exposure: Hashable | None = None,
    offset: Hashable | None = None,
    target_transform: Literal["log", "log1p"] | None = None,
    entity: Hashable | None = None,
    benchmark: Hashable | None = None,
    predictions: Hashable | None = None,
    plugins: Iterable[Choice] | None = None,
    config: ConfigSource = None,
    seed: int = 0,
    strict: bool = False,
) -> Report:
    """Reviews a fitted model on held-out rows `X` and their targets `y`. Neither the model nor the data is changed.

    `output` is the class, or the position of the target, to explain. The arguments from `time` to `predictions` say
    how the model is used, and all but `threshold`, `adverse` and `target_transform` name columns of `X`. With
    `predictions`, the model may be None.

    `plugins` lists names or instances in order, with `...` for all the others. `config` is a TOML file or a
    mapping. With `strict`, a plugin's exception is raised instead of costing only its section.
    """
    settings = load_config(config).with_use(
        time=time,
        groups=groups,
        protected=protected,
        weights=weights,
        threshold=threshold,
        adverse=adverse,
        exposure=exposure,
        offset=offset,
        target_transform=target_transform,
        entity=entity,
        benchmark=benchmark,
        predictions=predictions,
    )
    load_maps(settings)  # a faulty one is refused before the work starts
    entries = select(plugins, settings)
    with showing_progress(), using(*(entry.plugin for entry in entries if entry.plugin)):
        model, X, X_train = as_stated(model, settings.model, X, X_train)
        ctx = Context(
            model,
            X,
            y,
            X_train=X_train,
            y_train=y_train,
            output=output,
            config=settings,
            seed=seed,
        )
        return build(ctx, entries, strict=strict)


def build(ctx: Context, entries: Sequence[Entry], *, strict: bool = False) -> Report:
    """Computes, draws and tries the templates. None of it is put off, as a section that cannot be shown has failed."""
    _require_predictions(ctx)
    plugin_runs = run(entries, ctx, strict)
    log.info("Drawing the charts")
    drawn: dict[PluginRun, DrawnSection] = {}
    for plugin_run in plugin_runs:
        if plugin_run.status == "ok" and plugin_run.section:
            with plugin_run.guarded(ctx, "draw", strict):
                drawn[plugin_run] = draw_section(plugin_run, ctx)
    style = load_style(ctx.config)
    while True:
        try:
            return Report(_assemble(ctx, plugin_runs, drawn, style, strict))
        except TemplateFault as fault:
            fault.charge_to_owner(ctx, strict)


def _require_predictions(ctx: Context) -> None:
    if len(unanswered := np.flatnonzero(~np.isfinite(shared.predictions(ctx)))):
        raise InputError(
            f"The model gives no finite prediction for {words.count(len(unanswered), 'row')}, starting with row "
            f"{ctx.X.index[unanswered[0]]} (counted from 0). Check their values, or leave them out."
        )


def _assemble(
    ctx: Context, plugin_runs: Sequence[PluginRun], drawn: Mapping[PluginRun, DrawnSection], style: Style, strict: bool
) -> Document:
    """Raises `TemplateFault` when a plugin's templates are to blame for a failure."""
    folder = ctx.config.report.templates
    listed = [plugin_run for plugin_run in plugin_runs if plugin_run.section is not None]
    sections = []
    for plugin_run in listed:
        if plugin_run.status == "ok" and plugin_run.section:
            with plugin_run.guarded(ctx, "draw", strict):
                section = restyled(drawn[plugin_run], plugin_run.section, style, TemplateLayers(folder, plugin_runs))
        if plugin_run.status != "ok":
            section = draw_section(plugin_run, ctx)
        sections.append(section)
    record = report_record(ctx, listed, [section.record for section in sections])
    pages = lay_out(record, sections, headings(ctx), style.label)
    document = Document(record.title, "Model review", record, pages, style)
    return with_templates(document, TemplateLayers(folder, plugin_runs))
