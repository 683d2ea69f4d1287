"""Fills in a report's record."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen import impact, metrics, shared, words
from reportgen.data.profile import Profile
from reportgen.document.clauses import answered
from reportgen.document.findings import Finding
from reportgen.document.plain import plain
from reportgen.document.record import FindingRecord, Provenance, Record, SectionRecord
from reportgen.errors import InputError
from reportgen.host.clauses import load_maps
from reportgen.host.config import Config
from reportgen.host.context import Context
from reportgen.host.provenance import plugins_run, provenance
from reportgen.host.running import PluginRun, Subject, ranked_findings
from reportgen.host.statements import OWNER_HEADINGS, is_placeholder
from reportgen.models.description import main_settings
from reportgen.workflows.monitoring.profiling import profile_of
from reportgen.workflows.monitoring.signed_plugins import followed_gates


@dataclass(frozen=True, kw_only=True)
class Cover:
    """What a report says of itself, whichever sections it has."""

    kicker: str  # the line above the title
    title: str  # unless the owner gave one
    introduction: str
    provenance: Mapping[str, Any]  # but for the plugins
    headings: Mapping[str, str]
    profile: Profile | None = None  # a review makes its own


def report_record(
    subject: Subject, cover: Cover, plugin_runs: Sequence[PluginRun], sections: Sequence[SectionRecord]
) -> Record:
    config, gates = subject.config, followed_gates(subject)
    plugins = plugins_run(subject, plugin_runs, list(gates)) | {"signed_gates": list(gates.values())}
    record = Record(
        kind=subject.report_kind,
        title=config.report.title or cover.title,
        introduction=cover.introduction,
        findings=[_finding(finding, name, config.responses) for name, finding in ranked_findings(plugin_runs)],
        sections=list(sections),
        **owners_record(config),
        placeholders=list(_placeholders(config)),
        provenance=Provenance.model_validate(plain({**cover.provenance, **plugins})),
        clauses=[],
        profile=profile_of(subject) if isinstance(subject, Context) else cover.profile,
    )
    return record.model_copy(update={"clauses": [answered(one, record) for one in load_maps(config)]})


def measured_provenance(ctx: Context) -> dict[str, Any]:
    """With the headline metrics, for which every row needs a prediction."""
    if len(unanswered := np.flatnonzero(~np.isfinite(shared.predictions(ctx)))):
        raise InputError(
            f"The model gives no finite prediction for {words.count(len(unanswered), 'row')}, starting with row "
            f"{ctx.X.index[unanswered[0]]} (counted from 0). Check their values, or leave them out."
        )
    is_checked = ctx.has_train and bool(ctx.features) and not ctx.out_of_fold
    repeated_rows = int(shared.repeated_rows(ctx).sum()) if is_checked else None
    made = described_provenance(ctx)
    notes = [*made["notes"], *_impossible_without_outcomes(ctx)]
    return made | {"notes": notes, "metrics": headline_metrics(ctx), "repeated_rows": repeated_rows}


def _impossible_without_outcomes(ctx: Context) -> list[str]:
    """With outcomes, it is a finding of the section that judges the errors."""
    if ctx.has_y or ctx.predicts.deviance_power is None:
        return []
    found = shared.ImpossiblePredictions.among(None, shared.predictions(ctx))
    return [f"The model predicts {found.told()}, which is impossible."] if found else []


def described_provenance(ctx: Context) -> dict[str, Any]:
    """With the model's main settings, which take time to read and which only a report needs."""
    made = provenance(ctx)
    settings = main_settings(ctx.explainer.model.layers) if ctx.has_model else {}
    return made | {"model": plain(made["model"]) | {"main_settings": settings}}


def owners_record(config: Config) -> dict[str, Any]:
    """What the owner and the validator supplied, and nothing for what they left empty."""
    return plain(
        {
            "owner": config.owner.model_dump(exclude_defaults=True),
            "columns": {name: column.model_dump(exclude_defaults=True) for name, column in config.columns.items()},
            "thresholds": config.thresholds,
            "responses": {key: text for key, text in config.responses.items() if text.strip()},
            "comments": {name: text.strip() for name, text in config.comments.items() if not is_placeholder(text)},
            "validator": config.validator.model_dump(),
        }
    )


def _placeholders(config: Config) -> Iterator[str]:
    """The record keeps such text as it was written, and lists where it stands."""
    yield from (name for name, text in config.owner if isinstance(text, str) and text and is_placeholder(text))
    lines = config.owner.sign_off
    if lines and all(is_placeholder(line.role) and is_placeholder(line.name) for line in lines):
        yield "sign_off"
    for position, line in enumerate(lines):
        yield from (f"sign_off.{position}.{key}" for key, text in line if text and is_placeholder(text))
    yield from (f"responses.{key}" for key, text in config.responses.items() if text.strip() and is_placeholder(text))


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
    elif ctx.ranked_classes:
        scores["auc"] = impact.auc_of_points(ctx)
    # Where terms cancel, what is left has digits that depend on the order of a sum.
    fits = [name for name, metric in ctx.predicts.metrics.items() if metric.scale == "fit"]
    return {name: round(score, 12) if name in fits else score for name, score in scores.items()}


def headings(ctx: Context) -> dict[str, str]:
    """What the page calls the owner's fields and the headline metrics."""
    of_order = ctx.ranked_classes.metrics if ctx.ranked_classes else {}
    labels = {name: metric.label for name, metric in {**of_order, **ctx.explainer.metrics}.items()}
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
    return next((responses[key] for key in keys if not is_placeholder(responses.get(key, ""))), None)
