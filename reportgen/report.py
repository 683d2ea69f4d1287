"""`explain`, and the report that it returns."""

import copy
import datetime
import html
import json
import logging
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from reportgen.content import Section
from reportgen.files.output import check_output, replacing
from reportgen.host.clauses import load_maps
from reportgen.host.config import ConfigSource, load_config
from reportgen.host.context import Context
from reportgen.host.discovery import Choice, Entry, select
from reportgen.host.running import Outcome, TemplateFault, run
from reportgen.progress import showing_progress
from reportgen.render.blocks import data_uri
from reportgen.render.html import RenderedSection, Renderer
from reportgen.render.pdf import to_pdf
from reportgen.render.record import headings, report_record, section_record

SUFFIXES = (".html", ".pdf", ".json")

log = logging.getLogger("reportgen")


@dataclass(frozen=True, eq=False)
class Report:
    """A finished report. It holds neither the model nor the rows."""

    _record: dict[str, Any] = field(repr=False)
    _html: str = field(repr=False)
    _pdf_variant: str = field(repr=False)

    @property
    def findings(self) -> list[dict[str, Any]]:
        """As in `to_dict`, the most severe first."""
        return copy.deepcopy(self._record["findings"])

    def to_dict(self) -> dict[str, Any]:
        return copy.deepcopy(self._record)

    def to_html(self) -> str:
        return self._html

    def save(self, path: str | PathLike[str]) -> Path:
        """Writes HTML, PDF or JSON, as the name's ending says. If it fails, an earlier file stays whole."""
        path = check_output(path, SUFFIXES)
        if path.suffix.lower() == ".pdf":
            log.info("Writing the PDF")
            date = datetime.date.fromisoformat(self._record["provenance"]["date"])
            content = to_pdf(self._html, variant=self._pdf_variant, date=date, attached_json=_as_json(self._record))
        else:
            content = (self._html if path.suffix.lower() == ".html" else _as_json(self._record)).encode()
        with replacing(path) as draft:
            draft.write_bytes(content)
        return path

    def __repr__(self) -> str:
        return f"<Report: {len(self._record['sections'])} sections, {len(self._record['findings'])} findings>"

    def _repr_html_(self) -> str:
        # In a frame, so that the report's styles and the notebook's leave each other alone.
        page = html.escape(self._html.replace("<head>", '<head><base href="about:srcdoc">', 1))
        return f'<iframe title="Model report" srcdoc="{page}" style="width:100%;height:80vh;border:0"></iframe>'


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
    numbers = data_uri(_as_json(record).encode(), "application/json")
    page = renderer.page("report.html", report=record, rendered=rendered, numbers=numbers, headings=headings(ctx))
    return Report(record, page, ctx.config.report.pdf)


def _as_json(record: dict[str, Any]) -> str:
    return json.dumps(record, allow_nan=False, separators=(",", ":")) + "\n"
