"""The note that two methods name different main reasons, and the section's summary."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen import Context, Contributions, Finding, metrics, shared
from reportgen_plugins.waterfall.compute import ExplainedCase

_CLEARLY_LARGER = 1.5  # times the other method's main reason
_FAR_FROM_THE_AVERAGE = 0.1  # as a share of it


def methods_disagree(ctx: Context, cases: Sequence[ExplainedCase]) -> list[Finding]:
    """For the first case in which each method clearly prefers a main reason of its own."""
    if not ctx.explainer.capabilities.paths:
        return []
    for case in cases:
        sizes = case.by_column.rename(columns={"contribution": case.method}).abs()
        shapley, path = sizes["shapley"], sizes["path"]
        by_shapley, by_path = shapley.idxmax(), path.idxmax()
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = np.minimum(shapley.max() / shapley.loc[by_path], path.max() / path.loc[by_shapley])
        if ratio > _CLEARLY_LARGER:
            message = (
                f"For {ctx.case_name(case.position)}, SHAP values name {ctx.label(by_shapley)} as the main reason "
                f"and the tree interpreter names {ctx.label(by_path)}. Give both when you explain such a case."
            )
            features = [by_shapley, by_path]
            return [
                Finding(
                    "methods-disagree",
                    "note",
                    message,
                    features,
                    evidence=case.name,
                    value=ratio,
                    limit=_CLEARLY_LARGER,
                )
            ]
    return []


def summary(ctx: Context, contributions: Contributions, cases: Sequence[ExplainedCase]) -> str:
    start = ctx.predicts.show(contributions.base)
    sentences = [
        f"Each prediction{ctx.predicts.for_class()} starts from {start}, which is {contributions.start}.",
        _on_the_average(ctx, contributions.base),
        "Each column then adds to it or takes from it.",
        _on_main_reasons(ctx, cases),
    ]
    return " ".join(filter(None, sentences))


def _on_the_average(ctx: Context, base: float) -> str:
    """Behind a link the start can lie far from the average prediction, and would look like a slip."""
    average = metrics.mean(shared.own_predictions(ctx), ctx.weights).value
    if not ctx.explainer.raw_scale or abs(average - base) <= _FAR_FROM_THE_AVERAGE * abs(average):
        return ""
    return f"That is not the average prediction, which is {ctx.predicts.show(average)} here."


def _on_main_reasons(ctx: Context, cases: Sequence[ExplainedCase]) -> str:
    counts = pd.Series(
        [name for case in cases for name in case.reasons["feature"].head(1)], dtype=object
    ).value_counts()
    if counts.empty:
        return ""
    leader = ctx.label(counts.index[0])
    if len(cases) == 1:
        return f"{leader} contributes most in the case shown."
    most = counts.iloc[0]
    if most == 1 or (counts == most).sum() > 1:
        return f"In the cases shown, the largest contributions come from {ctx.labels(counts.index)}."
    among = "every case" if most == len(cases) else f"{most} of the {len(cases)} cases"
    return f"{leader} contributes most in {among} shown."
