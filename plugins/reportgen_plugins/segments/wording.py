"""The words that differ between classes, amounts, counts and quantiles."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from reportgen import Context, impact, words
from reportgen.columns import OTHER
from reportgen_plugins.segments.compute.errors import is_free_of_scale
from reportgen_plugins.segments.compute.groups import NamedGroup

_OF_DECISIONS = {
    "error": "error rate",
    "selection_rate": "selection rate",
    "true_positive_rate": "true positive rate",
    "false_positive_rate": "false positive rate",
}


@dataclass(frozen=True, kw_only=True)
class SegmentTerms:
    error: str  # of a slice
    error_scale: str = ""  # to follow its name, if it is not on the scale of the headline figure
    show_error: Callable[[float], str]
    allowance: str  # why a slice's error may fairly be larger; empty if nothing is allowed for
    fair_reason: str  # the same, to follow "Errors are larger there, but"
    actual_heading: str = "Actual"
    predicted_heading: str = "Predicted"
    means_note: str = "Actual and predicted are means."
    format_mean: Callable[[float], str]
    bias: Callable[[str, str], str]  # from what was predicted and what came
    measures: Mapping[str, str]  # of a group, in the order of the table
    in_units: Sequence[str] = ()  # the measures that have the target's unit
    compared: Sequence[str]
    measures_note: str = ""
    advice_on_larger_errors: str = ""


def terms_for(ctx: Context) -> SegmentTerms:
    if ctx.predicts.is_class:
        return _of_classes(ctx)
    if ctx.ranked_classes:
        return _of_points(ctx)
    return {"deviance": _of_counts, "pinball": _of_quantiles}.get(ctx.predicts.loss.name, _of_amounts)(ctx)


def _of_classes(ctx: Context) -> SegmentTerms:
    return SegmentTerms(
        error="Brier score",
        show_error=ctx.predicts.show_error,
        allowance="the uncertainty in the model's own probabilities",
        fair_reason="the model itself is less sure there",
        actual_heading=f"Actually {words.shortened([ctx.explained_class], 12)[0]}",
        format_mean=ctx.predicts.format,
        bias=lambda predicted, actual: f"{ctx.outcome} averages {predicted}, but the actual rate is {actual}",
        measures={
            "predicted": "predicted rate",
            "actual": "actual rate",
            "bias": "predicted less actual rate",
            **_OF_DECISIONS,
        },
        compared=["calibration", "error rates"] if ctx.predicts.has_probabilities else ["error rates"],
        measures_note=" Predicted is the mean probability." if ctx.predicts.has_probabilities else "",
    )


def _of_amounts(ctx: Context) -> SegmentTerms:
    note = " Bias is predicted less actual."
    if ctx.use.target_transform:
        note += " A model fitted in logs aims below the mean."
    has_exposure = ctx.use.exposure is not None
    return SegmentTerms(
        error="mean absolute error",
        show_error=ctx.predicts.show_error,
        allowance="the size of the predictions" + (" and of the exposures" if has_exposure else ""),
        fair_reason="the predictions are larger or the exposures shorter" if has_exposure else "so are the predictions",
        format_mean=ctx.predicts.format,
        bias=lambda predicted, actual: f"{ctx.target} is predicted to average {predicted}, but averages {actual}",
        measures=_amount_measures("mean absolute error", bias="bias"),
        in_units=("predicted", "error", "bias"),
        compared=["error"],
        measures_note=note if ctx.has_y else "",
        advice_on_larger_errors=(
            f"Its predictions are larger{' or its exposures shorter' if has_exposure else ' too'}, which accounts for "
            "much of that. Expect larger misses there."
        ),
    )


def _of_points(ctx: Context) -> SegmentTerms:
    return replace(
        _of_amounts(ctx),
        measures={"predicted": "mean score", "actual": "actual rate", **_OF_DECISIONS},
        in_units=("predicted",),
        compared=["error rates"],
        measures_note=f" The actual rate is that of “{selected_class_name(ctx)}”.",
    )


def _of_counts(ctx: Context) -> SegmentTerms:
    per = "" if ctx.use.exposure is None else f" Means are per unit of {ctx.label(ctx.use.exposure)}."
    terms = _of_amounts(ctx)
    if is_free_of_scale(ctx):
        allowance = "" if ctx.use.exposure is None else "the size of the exposures"
        terms = replace(terms, allowance=allowance, fair_reason="the exposures are shorter")
    return replace(
        terms,
        error="deviance",
        error_scale=""
        if ctx.use.exposure is None
        else f", rescaled to a row of the mean {ctx.label(ctx.use.exposure)}",
        show_error=words.number,
        measures=_amount_measures("deviance", actual_over_expected="ratio of actual to expected"),
        in_units=("predicted",),
        compared=["deviance", "actual over expected"],
        measures_note=per,
    )


def _of_quantiles(ctx: Context) -> SegmentTerms:
    coverage = "Coverage is the share of outcomes at or below the prediction."
    return replace(
        _of_amounts(ctx),
        error="pinball loss",
        actual_heading="Coverage",
        predicted_heading="Aim",
        means_note=coverage,
        format_mean=words.percent,
        bias=lambda level, covered: f"{covered} of outcomes are at or below the prediction, where {level} should be",
        measures=_amount_measures("pinball loss", coverage="coverage"),
        compared=["pinball loss", "coverage"],
        measures_note=f" {coverage}" if ctx.has_y else "",
        advice_on_larger_errors="Outcomes that vary more would give that too. Expect larger misses there.",
    )


def _amount_measures(error: str, **more: str) -> dict[str, str]:
    means = {"predicted": "mean prediction", "actual": "mean outcome"}
    return means | {"error": error, **more, "selection_rate": "selection rate"}


def has_classes(ctx: Context) -> bool:
    """Whether the outcome is a class, as it also is for a score in points."""
    return ctx.predicts.is_class or ctx.ranked_classes is not None


def is_rate(ctx: Context, measure: str) -> bool:
    if ctx.ranked_classes:
        return measure != "predicted"
    return ctx.predicts.is_class or measure in ("selection_rate", "coverage")


def show_measure(ctx: Context, measure: str, value: float) -> str:
    if is_rate(ctx, measure):
        return words.percent(value)
    if measure == "bias":
        return ctx.show_change(value)
    return terms_for(ctx).show_error(value) if measure == "error" else f"{value:.2f}"


def selected_class_name(ctx: Context) -> str:
    events = impact.events(ctx)
    return events.name if events else ctx.class_names[ctx.predicts.selected_class]


def selection_note(ctx: Context) -> str:
    if ctx.predicts.is_class:
        return f" A row is selected, or positive, when {ctx.predicts.selection_rule}."
    return f" A row is selected when {ctx.predicts.selection_rule}." if ctx.predicts.selects else ""


def group_name(ctx: Context, group: NamedGroup) -> str:
    if len(group.features) > 1 and set(group.labels) == {OTHER}:
        return f"small groups of {ctx.labels(group.features)}"
    parts = zip(group.features, group.labels, strict=True)
    return ", ".join(f"{ctx.label(name)} = {label}" for name, label in parts)
