"""The report as plain data: what the JSON file holds, and what the page templates read."""

from collections.abc import Sequence
from typing import Any

from reportgen import words
from reportgen.content import Figure, Section, Table
from reportgen.host.context import Context
from reportgen.host.provenance import provenance
from reportgen.host.running import Outcome, ranked_findings
from reportgen.render.plain import plain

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
            "response": ctx.config.responses.get(finding.code),
        }
        for name, finding in ranked_findings(outcomes)
    ]
    return {
        "format": FORMAT,
        "title": ctx.config.report.title or f"Review of a model of {(ctx.target_name and ctx.target) or 'one target'}",
        "introduction": _introduction(ctx),
        "findings": plain(findings),
        "sections": sections,
        "owner": plain(ctx.config.owner.model_dump(exclude_defaults=True)),
        "provenance": plain(provenance(ctx, outcomes)),
    }


def _introduction(ctx: Context) -> str:
    """What the model predicts, which output is explained, and on which rows."""
    explainer, description = ctx.explainer, ctx.explainer.model.description
    trees = f", {words.count(explainer.n_trees, 'tree')}" if explainer.n_trees else ""
    predicts = ctx.outcome
    if ctx.task == "multiclass":
        predicts = f"which of {len(explainer.classes)} classes {ctx.target} takes"
    sentences = [
        f"The model ({description.name}{trees}) predicts {predicts} from {words.count(len(ctx.features), 'column')}."
    ]
    if ctx.task == "multiclass":
        sentences.append(f"Where one class is explained, it is {explainer.output}.")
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
