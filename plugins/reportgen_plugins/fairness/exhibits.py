"""The tables, figures and methods text of the fairness section."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from reportgen import Block, Context, Figure, Table, Text, impact, words
from reportgen.digits import in_full
from reportgen_plugins.fairness import plot, wording
from reportgen_plugins.fairness.compute.audit import Audit
from reportgen_plugins.fairness.compute.cutoffs import nearby
from reportgen_plugins.fairness.compute.rates import judges_decisions

_GROUPS_SHOWN = 20  # over all columns
_FEWEST_GROUPS_SHOWN = 4  # of each
_MOST_CHARTED = 3  # columns
_PARTS_SHOWN = 5
_STRENGTHS_SHOWN = 6  # over all columns
_HEIGHT = 1.65

Formats = dict[str, Callable[[Any], str]]


def methods(audits: Sequence[Audit]) -> str:
    sentences = []
    if any(audit.judgement or audit.cutoffs is not None for audit in audits):
        sentences.append(
            "The adverse impact ratio (disparate impact, a test of demographic parity) divides each group's rate of "
            "the favourable outcome by the highest among the groups of a fair size: at least "
            f"{impact.FEWEST_IN_REFERENCE} rows, and as a rule 2% of all or 200."
        )
    if any(audit.judgement for audit in audits):
        sentences.append(
            "The intervals (MOVER, from Jeffreys' bounds) hold for all of a column's pairs of groups at once, and so "
            "allow for the choice of the best."
        )
    if any("false_positive_rate" in audit.groups for audit in audits):
        sentences.append("Equal false positive and false negative rates in all groups are called equalised odds.")
    if any(audit.flips and audit.flips.flipped is not None for audit in audits):
        sentences.append("A decision flips if any other value tried for the protected column changes it (flip test).")
    if splits := [audit.split for audit in audits if audit.split]:
        sentences.append("The gap in mean scores is the difference between the groups' mean SHAP values.")
        if any(split.errors.any() for split in splits):
            sentences.append("A large group's come from a sample, weighted to match its mean score.")
    if any(audit.strengths is not None for audit in audits):
        sentences.append(
            "A stand-in (proxy) is measured by the cross-validated AUC with which that input alone tells a group from "
            "the other rows. Inputs that reveal a group only together are not found."
        )
    return " ".join(sentences)


def front(ctx: Context, audits: Sequence[Audit]) -> list[Block]:
    """Every column's impact ratio, the lowest first, unless the findings put them all on page one."""
    judged = [audit for audit in audits if audit.judgement]
    if all(audit.judgement and audit.judgement.beyond and wording.leading_ratio(audit) == "ratio" for audit in judged):
        return []
    lines = [_ratios_of_pair(ctx, audit) for audit in sorted(judged, key=_impact_ratio)]
    return [Text(f"Adverse impact {words.agree(lines, 'ratio', 'ratios')}. {' '.join(lines)}", small=True)]


def _impact_ratio(audit: Audit) -> float:
    assert audit.pair
    return float(audit.groups["ratio"][audit.pair.group])


def _ratios_of_pair(ctx: Context, audit: Audit) -> str:
    assert audit.pair and audit.judgement
    row = audit.groups.loc[audit.pair.group]
    text = f"By {ctx.label(audit.name)}, {wording.pair(audit)}: {wording.ratio_with_interval(row, 'ratio')}"
    text += f", limit {audit.limit:.3g}"
    if audit.judgement.adverse_limit:
        text += f"; ratio of adverse rates {wording.ratio_with_interval(row, 'adverse_ratio')}"
        text += f", limit {audit.judgement.adverse_limit:.3g}"
    past, n_tried = wording.past_limit_nearby(audit)
    if not audit.judgement.beyond and 2 * len(past) > n_tried:
        text += f"; {wording.limits_passed_nearby(audit)}"
    return f"{text}."


def blocks(ctx: Context, audits: Sequence[Audit], proxy_auc: float) -> list[Block]:
    gravest_first = sorted(audits, key=lambda audit: not (audit.judgement and audit.judgement.beyond))
    charted = [audit for audit in gravest_first if audit.pair][:_MOST_CHARTED]
    return [
        *_groups_table(ctx, audits),
        *(figure for audit in charted for figure in _figures(ctx, audit, folded=_is_minor(audit, charted))),
        *_cutoffs_table(ctx, gravest_first),
        *_flips_table(ctx, audits),
        *_proxies_table(ctx, audits, proxy_auc),
        *_gap_table(audits),
    ]


def _is_minor(audit: Audit, charted: Sequence[Audit]) -> bool:
    return audit is not charted[0] and not (audit.judgement and audit.judgement.beyond)


def _stacked(tables: Sequence[tuple[Audit, pd.DataFrame]], key: str = "feature") -> pd.DataFrame:
    """One under another, each with its protected column's name."""
    data = pd.concat([table for _, table in tables], ignore_index=True)
    data.insert(0, key, pd.Series([audit.name for audit, table in tables for _ in range(len(table))], dtype=object))
    return data


def _shown_first(data: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """With the rows marked `shown` at the top, and how many they are."""
    return data.sort_values("shown", ascending=False, kind="stable").drop(columns="shown"), int(data["shown"].sum())


def _groups_table(ctx: Context, audits: Sequence[Audit]) -> Iterator[Table]:
    if not (compared := [audit for audit in audits if len(audit.groups)]):
        return
    most = max(_GROUPS_SHOWN // len(compared), _FEWEST_GROUPS_SHOWN)
    tables = [(audit, audit.groups.assign(shown=_is_leading(audit, most)).reset_index()) for audit in compared]
    data, n_shown = _shown_first(_stacked(tables))
    is_class, has_ratios = ctx.predicts.is_class, judges_decisions(ctx)
    headers = {"group": ctx.label(compared[0].name) if len(compared) == 1 else "Group", "rows": "Rows"}
    headers |= {"rate": "Favoured", "ratio": "Impact ratio"} if has_ratios else {"selected": "Selected"}
    if _adverse_limits(ctx, compared):
        headers["adverse_ratio"] = "Ratio of adverse rates"
    of_what = " adverse" if (is_class or ctx.ranked_classes) and has_ratios else ""
    headers |= {
        "actual": f"Actual{of_what}",
        "predicted": "Mean score" if ctx.ranked_classes else f"Predicted{of_what}",
    }
    headers |= {"false_positive_rate": "FPR", "false_negative_rate": "FNR", "error": "MAE"}
    if is_class and not ctx.predicts.has_probabilities:
        del headers["predicted"]
    formats: Formats = dict.fromkeys(["rate", "selected"], wording.rate)
    formats |= dict.fromkeys(["false_positive_rate", "false_negative_rate"], words.percent)
    formats |= dict.fromkeys(["actual", "predicted"], ctx.predicts.format)
    formats |= {"actual": words.percent} if ctx.ranked_classes else {}
    row_formats: Formats = {}
    if has_ratios:
        row_formats = {key: partial(wording.ratio_with_interval, measure=key) for key in ("ratio", "adverse_ratio")}
    if len(compared) > 1:
        row_formats["group"] = lambda row: f"{ctx.label(row['feature'])}: {row['group']}"
    yield Table(
        "impact" if has_ratios else "rates",
        data,
        "How each group is treated",
        headers={key: heading for key, heading in headers.items() if key in data},
        formats=formats | {"error": words.number},
        row_formats=row_formats,
        most=n_shown,
        note=" ".join(_groups_note(ctx, compared)),
    )


def _is_leading(audit: Audit, most: int) -> pd.Series:
    """The pair, those beyond the limit, and then the largest."""
    pair = [audit.pair.group, audit.pair.reference] if audit.pair else []
    beyond = audit.judgement.beyond if audit.judgement else []
    by_size = audit.groups["rows"].sort_values(ascending=False, kind="stable").index
    return audit.groups.index.isin(list(dict.fromkeys([*pair, *beyond, *by_size]))[:most])


def _adverse_limits(ctx: Context, audits: Sequence[Audit]) -> list[str]:
    return [
        f"{audit.judgement.adverse_limit:.3g} for {ctx.label(audit.name)}"
        for audit in audits
        if audit.judgement and audit.judgement.adverse_limit
    ]


def _groups_note(ctx: Context, audits: Sequence[Audit]) -> Iterator[str]:
    predicts = ctx.predicts
    if judges_decisions(ctx):
        yield f"A row is favoured unless {predicts.selection_rule}."
        yield "The adverse impact ratio is that rate over the best-treated group's, with a 95% interval."
    elif impact.selected(ctx) is not None:
        yield f"A row is selected when {predicts.selection_rule}."
    if limit := next((audit.limit for audit in audits if audit.judgement), None):
        yield f"The limit is {limit:.3g}{', as in the four-fifths rule' if limit == 0.8 else ''}."
        if adverse_limits := _adverse_limits(ctx, audits):
            yield (
                f"Where under {impact.COMMON_ADVERSE:.0%} of the reference group get the adverse outcome, the ratio of "
                "adverse rates is judged too, more strictly the rarer it is: the limit is "
                f"{words.listed(adverse_limits)}."
            )
        if any(audit.judgement and np.isinf(audit.groups["adverse_ratio"]).any() for audit in audits):
            yield "Where the reference has no adverse outcome, “at least” gives the lower end of the interval."
    if events := impact.events(ctx):
        name, is_stated = events.name, predicts.is_class and predicts.has_probabilities
        calibration = ", and agrees with Predicted where the model is calibrated" if is_stated else ""
        yield f"Actual is the share that are “{name}”{calibration}."
        if impact.selected(ctx) is not None:
            yield (
                f"The false positive rate (FPR) is the share of the others that are taken for “{name}”, and the false "
                f"negative rate (FNR) the share of “{name}” that are not."
            )
    elif predicts.is_class and predicts.has_probabilities:
        yield f"Predicted is the mean probability of “{ctx.class_names[predicts.selected_class]}”."
    elif ctx.has_y:
        aim = (
            ""
            if predicts.quantile_aimed_at is None
            else ", which need not agree, as the model does not aim at the mean"
        )
        yield f"Actual and Predicted are means{aim}. MAE is the mean absolute error."
    yield "These are measurements, and no legal verdict."


def _figures(ctx: Context, audit: Audit, *, folded: bool) -> Iterator[Figure]:
    title = f"{ctx.label(audit.name)}, {wording.pair(audit)}"
    across: Literal[1, 2] = 2 if audit.cutoffs is not None and audit.split is not None else 1
    if audit.cutoffs is not None:
        measure, undefined = _charted_ratio(audit)
        ratios, name = audit.cutoffs[measure], "impact ratio" if measure == "ratio" else "ratio of adverse rates"
        yield Figure(
            f"{audit.name}: cutoffs",
            audit.cutoffs,
            partial(plot.ratio_by_cutoff, measure=measure, limit=audit.limit),
            f"Over the cut-offs tried, the {name} for {title} lies from {wording.ratio(ratios.min())} to "
            f"{wording.ratio(ratios.max())}. {undefined}".strip(),
            caption=f"The ratio at other cut-offs: {title}",
            note=undefined,
            height=_HEIGHT,
            across=across,
            folded=folded,
        )
    if audit.split is not None:
        parts, gap = audit.split.parts, audit.split.gap
        named = parts if len(parts) <= _PARTS_SHOWN + 1 else parts.iloc[:_PARTS_SHOWN]
        bars = [(ctx.label(name), part, audit.split.errors[name]) for name, part in named.items()]
        if len(named) < len(parts):
            bars.append((f"{len(parts) - len(named):,} other columns", parts.iloc[len(named) :].sum(), np.nan))
        sampled = " Lines are 95% intervals for the sampling of rows." if audit.split.errors.any() else ""
        yield Figure(
            f"{audit.name}: gap",
            pd.DataFrame([*bars, ("Whole gap", gap, np.nan)], columns=["label", "part", "error"]),
            partial(plot.gap_parts, ctx=ctx),
            f"For {title}, the mean score differs by {ctx.show_change(gap)}, of which {bars[0][0]} makes "
            f"{ctx.show_change(bars[0][1])}.",
            caption=f"The gap in mean scores: {title}",
            note=f"The parts add up to the gap of {ctx.show_change(gap)} in {ctx.outcome}.{sampled}",
            height=_HEIGHT,
            across=across,
            folded=folded,
        )


def _charted_ratio(audit: Audit) -> tuple[str, str]:
    """The leading ratio, unless too little of its curve can be drawn; and a sentence on where it has no value."""
    assert audit.cutoffs is not None and audit.pair
    measure = wording.leading_ratio(audit)
    lacking = audit.cutoffs[measure].isna()
    if not lacking.any():
        return measure, ""
    outcome = "favourable" if measure == "ratio" else "adverse"
    sentence = (
        f"At {lacking.sum()} of {len(lacking)} cut-offs, no row of {audit.pair.reference} gets the {outcome} outcome, "
        f"so the ratio of {outcome} rates has no value."
    )
    if measure != "ratio" and (lacking.mean() > 0.5 or lacking[audit.cutoffs["in_use"]].any()):
        return "ratio", f"{sentence} The impact ratio is drawn instead, and can be within its limit despite a wide gap."
    return measure, sentence


def _cutoffs_table(ctx: Context, audits: Sequence[Audit]) -> Iterator[Table]:
    """The page lists a few cut-offs, for the first column."""
    if not (curves := [(audit, audit.cutoffs) for audit in audits if audit.cutoffs is not None]):
        return
    first, curve = curves[0]
    data = _stacked(curves)
    data["shown"] = data.index.isin(nearby(curve))
    data, n_shown = _shown_first(data)
    has_adverse_limit = data["adverse_limit"][:n_shown].notna().any()
    headers = {
        "threshold": "Cut-off",
        "selected": "Adverse outcome",
        "ratio": "Impact ratio",
        "adverse_ratio": "Ratio of adverse rates",
    }
    headers |= {"adverse_limit": "Its limit"} if has_adverse_limit else {}
    headers |= {"recall": "Recall", "precision": "Precision", "actual": "Actual mean of those rows"}
    formats: Formats = dict.fromkeys(["recall", "precision"], partial(words.percent, decimals=1))
    formats |= dict.fromkeys(["ratio", "adverse_ratio", "adverse_limit"], wording.ratio)
    yield Table(
        "cutoffs",
        data,
        f"At other cut-offs, for {ctx.label(first.name)}, {wording.pair(first)}",
        headers={key: heading for key, heading in headers.items() if key in data},
        formats=formats | {"actual": ctx.predicts.format},
        row_formats={"threshold": partial(_cutoff, ctx), "selected": _share_at_cutoff},
        most=n_shown,
        note=f"The limit on the impact ratio is {first.limit:.3g}."
        + (" That on adverse rates eases as they grow commoner, and then ends." if has_adverse_limit else ""),
    )


def _cutoff(ctx: Context, row: Mapping[str, Any]) -> str:
    return f"{100 * row['threshold']:.4g}%" if ctx.predicts.is_class else in_full(row["threshold"])


def _share_at_cutoff(row: Mapping[str, Any]) -> str:
    return f"{'in use: ' if row['in_use'] else ''}{wording.rate(row['selected'])}"


def _flips_table(ctx: Context, audits: Sequence[Audit]) -> Iterator[Table]:
    records = [
        (audit, pd.DataFrame([asdict(audit.flips)], dtype=object)) for audit in audits if audit.flips and audit.is_read
    ]
    if not records:
        return
    data = _stacked(records).drop(columns=["is_read", "most_at_one", "strongest"])
    data = data.rename(columns={"n_rows": "rows", "n_values": "values"})
    cleared = "From adverse to favoured" if ctx.predicts.adverse is not None else "From selected to not"
    headers = {"feature": "Column", "values": "Values tried", "rows": "Rows", "flipped": "Decisions that flip"}
    headers |= {"cleared": cleared, "mean_move": "Largest change, on average"}
    yield Table(
        "flips",
        data,
        "When only the protected column changes (flip test)",
        headers={key: heading for key, heading in headers.items() if data[key].notna().all()},
        formats={"mean_move": partial(ctx.show_change, signed=False)},
    )


def _proxies_table(ctx: Context, audits: Sequence[Audit], limit: float) -> Iterator[Table]:
    tested = [(audit, audit.strengths) for audit in audits if audit.strengths is not None and len(audit.strengths)]
    if not tested:
        return
    most = max(_STRENGTHS_SHOWN // len(tested), 2)
    tables = []
    for audit, table in tested:
        parts = np.nan if audit.split is None else audit.split.parts.loc[table["feature"].tolist()].to_numpy()
        tables.append((audit, table.assign(part=parts, shown=table.index < np.clip(len(audit.proxies), 1, most))))
    data, n_shown = _shown_first(_stacked(tables, "protected"))
    yield Table(
        "proxies",
        data,
        "The inputs that say most about a protected column",
        headers={
            "protected": "Column",
            "feature": "Input",
            "group": "Group that it reveals best",
            "auc": "AUC",
            "part": "Part of the gap",
        },
        formats={"protected": ctx.label, "auc": "{:.2f}".format, "part": ctx.show_change},
        most=n_shown,
        note=f"An input that matters is a stand-in (proxy) if its AUC is clearly over {limit:.3g}. Guessing gives 0.5.",
    )


def _gap_table(audits: Sequence[Audit]) -> Iterator[Table]:
    """Every column's part, for the record alone."""
    tables = []
    for audit in audits:
        if audit.split and audit.pair:
            parts = pd.DataFrame({"part": audit.split.parts, "error": audit.split.errors, **asdict(audit.pair)})
            tables.append((audit, parts.rename_axis("feature").reset_index()))
    if tables:
        yield Table("gap", _stacked(tables, "protected"), most=0)
