"""Fills in the record of a review."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from reportgen import metrics, shared
from reportgen.document.clauses import answered
from reportgen.document.findings import Finding
from reportgen.document.plain import plain
from reportgen.document.record import FindingRecord, Provenance, Record, SectionRecord
from reportgen.host.clauses import load_maps
from reportgen.host.config import OWNER_HEADINGS, Config
from reportgen.host.context import Context
from reportgen.host.provenance import provenance
from reportgen.host.running import PluginRun, ranked_findings
from reportgen.workflows.introduction import introduction


def report_record(ctx: Context, plugin_runs: Sequence[PluginRun], sections: Sequence[SectionRecord]) -> Record:
    made = Provenance.model_validate(plain(provenance(ctx, plugin_runs) | {"metrics": headline_metrics(ctx)}))
    record = Record(
        title=ctx.config.report.title or f"Review of a model of {(ctx.target_name and ctx.target) or 'one target'}",
        introduction=introduction(ctx, made.notes),
        findings=[_finding(finding, name, ctx.config.responses) for name, finding in ranked_findings(plugin_runs)],
        sections=list(sections),
        **owners_record(ctx.config),
        provenance=made,
        clauses=[],
    )
    return record.model_copy(update={"clauses": [answered(one, record) for one in load_maps(ctx.config)]})


def owners_record(config: Config) -> dict[str, Any]:
    """What the owner supplied, and nothing for what they left empty."""
    return plain(
        {
            "owner": config.owner.model_dump(exclude_defaults=True),
            "columns": {name: column.model_dump(exclude_defaults=True) for name, column in config.columns.items()},
            "thresholds": config.thresholds,
            "responses": {key: text for key, text in config.responses.items() if text.strip()},
        }
    )


def headline_metrics(
    ctx: Context, names: Iterable[str] | None = None, *, own_decisions: bool = True
) -> dict[str, float]:
    """On all the rows, whichever sections ran. By default the outcome's usual ones, and any that has a threshold."""
    scores = {"mean_prediction": metrics.mean(shared.predictions(ctx), ctx.weights).value}
    if ctx.has_y:
        known = ctx.predicts.metrics
        decided = shared.decisions(ctx) if ctx.predicts.is_class and own_decisions else None
        for name in (*ctx.predicts.recorded_metrics, *ctx.config.thresholds) if names is None else names:
            if name in known:
                scores[name] = known[name](ctx.truth, shared.predictions_all(ctx), ctx.design, decided).value
    # Where terms cancel, what is left has digits that depend on the order of a sum.
    fits = [name for name, metric in ctx.predicts.metrics.items() if metric.scale == "fit"]
    return {name: round(score, 12) if name in fits else score for name, score in scores.items()}


def headings(ctx: Context) -> dict[str, str]:
    """What the page calls the owner's fields and the headline metrics."""
    labels = {name: metric.label for name, metric in ctx.explainer.metrics.items()}
    return OWNER_HEADINGS | labels | {"mean_prediction": "mean prediction"}


def _finding(finding: Finding, section: str, responses: Mapping[str, str]) -> FindingRecord:
    return FindingRecord(
        code=str(finding.code),
        level=finding.level,
        section=section,
        features=plain(finding.features),
        message=str(finding.message),
        evidence=None if finding.evidence is None else str(finding.evidence),
        response=_response(finding, responses),
        value=plain(finding.value),
        limit=plain(finding.limit),
    )


def _response(finding: Finding, responses: Mapping[str, str]) -> str | None:
    """One that is keyed `code:column` comes before one for the code as a whole."""
    keys = [*(f"{finding.code}:{name}" for name in finding.features), finding.code]
    return next((responses[key] for key in keys if responses.get(key, "").strip()), None)
