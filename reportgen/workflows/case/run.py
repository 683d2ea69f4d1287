"""`case`: one page about one row, which holds no other row's data."""

from collections.abc import Hashable, Iterable
from dataclasses import asdict, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from reportgen.data.targets import as_series, check_same_order
from reportgen.data.use import OF_ONE_ROW
from reportgen.document.case import CaseRecord
from reportgen.document.document import Document
from reportgen.document.plain import plain
from reportgen.errors import InputError
from reportgen.files.model_inputs import as_stated
from reportgen.host.config import ConfigSource, load_config
from reportgen.host.context import Context, Origin
from reportgen.host.provenance import report_date
from reportgen.models import Model, as_frame
from reportgen.models.interpretation import column_names, interpret
from reportgen.privacy import FEWEST_ROWS
from reportgen.workflows.adverse import adverse_output, check_reason_columns, cut_off_of, protected_columns
from reportgen.workflows.case.certainty import LEVEL, certainty
from reportgen.workflows.case.experience import experience
from reportgen.workflows.case.factors import (
    Breakdown,
    adverse_factors,
    from_average,
    from_other,
    reason_text,
    reference_for,
)
from reportgen.workflows.case.page import case_page
from reportgen.workflows.case.wording import Facts, Script
from reportgen.workflows.reasons.reasoner import USUAL_TOP
from reportgen.workflows.reasons.reference import GroupName, check_options
from reportgen.workflows.recourse.wording import CaseRecourse, case_recourse
from reportgen.workflows.report import Report
from reportgen.workflows.styling import load_style, with_templates
from reportgen.writers.layers import TemplateLayers


class Case(Report):
    """A finished page. Its findings are values outside the model's experience, and protected reasons."""

    def __repr__(self) -> str:
        return f"<Case: {self.to_dict()['case']}>"


def case(
    model: Any,
    X: Any,
    row: int,
    *,
    against: int | None = None,
    y: Any = None,
    X_train: Any = None,
    outcome: str | None = None,
    output: Any = None,
    adverse: Any = None,
    threshold: float | None = None,
    exposure: Hashable | None = None,
    offset: Hashable | None = None,
    target_transform: Literal["log", "log1p"] | None = None,
    entity: Hashable | None = None,
    predictions: Hashable | None = None,
    protected: Iterable[Hashable] = (),
    reference: GroupName = "all",
    reference_size: int | None = None,
    top: int = 5,
    config: ConfigSource = None,
    seed: int = 0,
) -> Case:
    """Explains the row of `X` at position `row`, and with `against` its difference from the row at that position.

    `y` holds the known outcomes of the other rows, which give an interval. `X_train` tells whether the case is outside
    the model's experience. `outcome` names what is predicted, if `y` does not. With `adverse` (a class, "high" or
    "low"), factors that count against the case carry the owner's reason texts. `threshold`, `exposure`, `offset` and
    `target_transform` say how the model is used, as for `explain`. The interval leaves out other rows of the same
    `entity`, and is judged by out-of-fold `predictions` if they are given.

    With `adverse`, the case is compared with the rows that `reasons` would take from `X_train`, or else from `X`, for
    the same `reference`, `reference_size` and `seed`. A `protected` column that counts against it is pointed out.
    """
    check_options(reference, reference_size, top, seed)
    frame = as_frame(X)
    settings = load_config(config).with_use(
        threshold=threshold,
        adverse=adverse,
        exposure=exposure,
        offset=offset,
        target_transform=target_transform,
        entity=entity,
        predictions=predictions,
        protected=protected,
    )
    # The report's configuration may name columns that a file of new cases lacks.
    optional = [
        role
        for role, given in (("entity", entity), ("predictions", predictions))
        if given is not None or getattr(settings.use, role) in frame
    ]
    use = settings.use.only(*OF_ONE_ROW, *optional)
    if model is None:
        raise InputError("A case is explained by the model itself, so its predictions alone will not do.")
    adverse, threshold = use.adverse, use.threshold
    check_same_order(X, y)
    model, X, X_train = as_stated(model, settings.model, X, X_train)
    fitted = interpret(
        model,
        X,
        y,
        use=use,
        output=output,
        training_columns=settings.model.columns or column_names(X_train),
    )
    named = [row] if against is None else [row, against]
    for position in named:
        if not pd.api.types.is_integer(position) or not 0 <= position < len(frame):
            raise InputError(f"There is no row {position!r}. Rows count from 0, so give one up to {len(frame) - 1}.")
    if reference == "cutoff" and adverse is None:
        raise InputError("The reference 'cutoff' needs to know which outcome is bad news. Give adverse.")
    if reference_size is not None and reference_size < FEWEST_ROWS:
        raise InputError(f"Fewer than {FEWEST_ROWS} reference rows would show on the page. Raise reference_size.")
    guarded = protected_columns(settings, frame.columns, are_required=bool(protected))
    check_reason_columns(settings, frame.columns)
    decided = None if fitted.task == "regression" else fitted.outputs[fitted.decide(fitted.rows(X).iloc[[row]])[0]]
    if adverse is not None:
        output = adverse_output(fitted, adverse, output)
    elif output is None and fitted.task == "multiclass":
        output = decided

    # The report's configuration may describe columns that a file of new cases lacks.
    target = outcome or (y.name if isinstance(getattr(y, "name", None), str) else None)
    present = {*map(str, frame.columns), target}
    described = {name: column for name, column in settings.columns.items() if name in present}
    shared: dict[str, Any] = {
        "output": output,
        "config": settings.model_copy(update={"columns": described, "use": use}),
        "seed": seed,
        "origin": Origin(target=target),
    }
    ctx = Context(fitted, X, X_train=X_train, **shared)
    if ctx.set_aside:
        raise InputError(f"Some rows have no exposure in {use.exposure!r}. Leave them out, and count the rows afresh.")
    entities = np.arange(len(frame)) if ctx.design.entities is None else ctx.design.entities
    is_other = ~np.isin(entities, entities[named])

    if y is None:
        sure = certainty(ctx, row, None)
    elif (known := as_series(y, len(frame), fitted.n_targets, ctx.explainer.output_index).where(is_other)).isna().all():
        sure = replace(certainty(ctx, row, None), rows=0)
    else:
        sure = certainty(ctx, row, Context(fitted, X, _like_targets(known, fitted), **shared))
    predicted = ctx.explainer.predict(ctx.X.iloc[named])
    if not np.isfinite(predicted).all():
        position = named[int(np.isfinite(predicted).argmin())]
        raise InputError(f"The model gives no finite prediction for row {position}. Check that row's values.")
    compared = reference_for(ctx, is_other, reference, reference_size)
    factors = from_average(ctx, row, compared)
    against_case = adverse_factors(ctx, factors)
    reasons = against_case[: min(top, USUAL_TOP)]
    cut_off = cut_off_of(ctx.predicts)
    recourse = case_recourse(ctx, row, protected=guarded)
    changes = {} if recourse is None else recourse.changes
    facts = Facts(
        row=row,
        against=against,
        prediction=float(predicted[0]),
        threshold=ctx.predicts.cut_off,
        decision=decided if threshold is None else None,
        passes=cut_off is not None and bool(cut_off.passes(predicted)[0]),
        reference=None if compared is None else compared.description,
        starts_at_cut_off=compared is not None and reference == "cutoff",
        reasons=reasons,
        reason_texts={name: reason_text(ctx, row, name, compared, changes) for name in against_case[:top]},
        protected=list(guarded),
        protected_against=[name for name in adverse_factors(ctx, factors, however_slight=True) if name in guarded],
        factors=factors,
        contrast=None if against is None else from_other(ctx, row, against),
        recourse=recourse,
        certainty=sure,
        experience=experience(ctx, row, ctx.features if factors is None else factors.effects.index.tolist()),
    )
    script = Script(ctx, facts, top)
    owner = settings.owner
    document = Document(
        title=f"The model's answer for {script.name}",
        kicker=" · ".join(filter(None, [settings.report.title or "One case", owner.model_id, owner.version])),
        record=CaseRecord.model_validate(_record(ctx, facts, script)),
        pages=case_page(script, owner),
        style=load_style(ctx.config),
    )
    return Case(with_templates(document, TemplateLayers(settings.report.templates)), tuple(settings.named_files()))


def _like_targets(known: pd.Series, model: Model) -> Any:
    """A model of several targets takes a column for each, of which only the explained one is read."""
    return np.tile(known.to_numpy()[:, None], model.n_targets) if model.n_targets > 1 else known.to_numpy()


def _record(ctx: Context, facts: Facts, script: Script) -> dict[str, Any]:
    def listed(breakdown: Breakdown | None) -> dict[str, Any] | None:
        if breakdown is None:
            return None
        effects = [{"feature": name, "effect": effect} for name, effect in breakdown.effects.items()]
        return {
            "start": breakdown.start,
            "start_is": breakdown.start_is,
            "effects": effects,
            "approximation": breakdown.approximation,
        }

    def finding(code: str, name: Hashable, message: str) -> dict[str, Any]:
        return {"code": code, "level": "warning", "features": [name], "message": message}

    findings = [finding("protected-input", name, text) for name, text in script.protected().items()]
    findings += [finding("outside-experience", name, f"{fault}.") for name, fault in script.unusual().items()]
    return plain(
        {
            "case": script.name,
            "against": script.other,
            "summary": script.answer(),
            "output": ctx.explainer.output,
            "prediction": facts.prediction,
            "threshold": facts.threshold,
            "decision": facts.decision,
            "certainty": {"level": LEVEL, **asdict(facts.certainty)},
            "factors": listed(facts.factors),
            "reference": facts.reference,
            "reasons": [
                {"feature": name, "text": facts.reason_texts[name] or ctx.label(name)} for name in facts.reasons
            ],
            "contrast": listed(facts.contrast),
            "recourse": _recourse_record(facts.recourse),
            "experience_judged_by": facts.experience.basis,
            "findings": findings,
            "provenance": {"date": report_date(), "seed": ctx.seed, "model": ctx.explainer.model.description.name},
        }
    )


def _recourse_record(recourse: CaseRecourse | None) -> dict[str, Any] | None:
    if recourse is None:
        return None
    changes = [{"feature": name, "value": value} for name, value in recourse.changes.items()]
    return vars(recourse) | {"changes": changes}
