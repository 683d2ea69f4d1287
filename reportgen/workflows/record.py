"""The report as plain data: what the JSON file holds, and what the page templates read."""

from collections.abc import Mapping, Sequence
from typing import Any

from reportgen import metrics, shared, words
from reportgen.document.blocks import Figure, Section, Table
from reportgen.document.findings import Finding
from reportgen.document.plain import plain
from reportgen.host.clauses import answered, load_maps
from reportgen.host.config import OWNER_HEADINGS, Config
from reportgen.host.context import Context
from reportgen.host.provenance import provenance
from reportgen.host.running import Outcome, ranked_findings

FORMAT = 1


def section_record(outcome: Outcome, section: Section) -> dict[str, Any]:
    blocks = (*section.blocks, *section.front)
    return plain(
        {
            "name": outcome.entry.name,
            "title": outcome.entry.title,
            "question": outcome.entry.kind.question if outcome.entry.kind else "",
            "status": outcome.status,
            "summary": section.summary,
            "gaps": section.gaps,
            "methods": section.methods,
            "row_level": section.row_level,
            "tables": {block.name: block.data for block in blocks if isinstance(block, Table)},
            "figures": {b.name: {"alt": b.alt, "data": b.data} for b in blocks if isinstance(b, Figure)},
        }
    )


def report_record(ctx: Context, outcomes: Sequence[Outcome], sections: list[dict[str, Any]]) -> dict[str, Any]:
    findings = [
        {
            "code": finding.code,
            "level": finding.level,
            "section": name,
            "features": finding.features,
            "message": finding.message,
            "evidence": finding.evidence,
            "response": _response(finding, ctx.config.responses),
        }
        for name, finding in ranked_findings(outcomes)
    ]
    record = {
        "format": FORMAT,
        "title": ctx.config.report.title or f"Review of a model of {(ctx.target_name and ctx.target) or 'one target'}",
        "introduction": _introduction(ctx),
        "findings": plain(findings),
        "sections": sections,
        **owners_record(ctx.config),
        "provenance": plain(provenance(ctx, outcomes) | {"metrics": headline_metrics(ctx)}),
    }
    return record | {"clauses": [answered(clause_map, record) for clause_map in load_maps(ctx.config)]}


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


def headline_metrics(ctx: Context) -> dict[str, float]:
    """On all the rows, whichever sections ran."""
    scores = {"mean_prediction": metrics.mean(shared.predictions(ctx), ctx.weights).value}
    for name, metric in ctx.explainer.metrics.items() if ctx.has_y else ():
        scores[name] = metric(ctx.truth, shared.predictions_all(ctx), ctx.weights).value
    # Where terms cancel, what is left has digits that depend on the order of a sum.
    return {name: round(score, 12) if name == "r2" else score for name, score in scores.items()}


def headings(ctx: Context) -> dict[str, str]:
    """What the page calls the owner's fields and the headline metrics."""
    labels = {name: metric.label for name, metric in ctx.explainer.metrics.items()}
    return OWNER_HEADINGS | labels | {"mean_prediction": "mean prediction"}


def _response(finding: Finding, responses: Mapping[str, str]) -> str | None:
    """One that is keyed `code:column` comes before one for the code as a whole."""
    keys = [*(f"{finding.code}:{name}" for name in finding.features), finding.code]
    return next((responses[key] for key in keys if responses.get(key, "").strip()), None)


def _introduction(ctx: Context) -> str:
    """What the model predicts, which output is explained, and on which rows."""
    explainer, description = ctx.explainer, ctx.explainer.model.description
    trees = f", {words.count(explainer.n_trees, 'tree')}" if explainer.n_trees else ""
    predicts = ctx.outcome
    if ctx.task == "multiclass":
        predicts = f"{ctx.target}, as one of {len(explainer.classes)} classes"
    sentences = [
        f"The model ({description.name}{trees}) uses {words.count(len(ctx.features), 'column')} to predict {predicts}."
    ]
    if ctx.task == "multiclass":
        sentences.append(f"Sections that follow a single class follow “{ctx.explained_class}”.")
    elif len(explainer.model.outputs) > 1 and ctx.task == "regression":
        sentences.append(
            f"Of its {len(explainer.model.outputs)} targets, this is the one at position {explainer.output}."
        )
    if not ctx.origin.baseline:
        trained = f", beside {words.count(len(ctx.X_train), 'training row')}" if ctx.has_train else ""
        sentences.append(f"It is reviewed on {words.count(ctx.n_rows, 'row')}{trained}.")
    sentences += ctx.origin.notes
    if ctx.weights_name is not None:
        sentences.append(f"Metrics and averages are weighted by {ctx.label(ctx.weights_name)}.")
    if ctx.set_aside:
        lacking = "no target" if ctx.weights_name is None else "no target or no weight"
        sentences.append(
            f"{words.count(ctx.set_aside, 'row')} with {lacking} {'was' if ctx.set_aside == 1 else 'were'} set aside."
        )
    return " ".join(sentences)
