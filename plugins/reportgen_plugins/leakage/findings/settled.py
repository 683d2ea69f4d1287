"""Columns that settle the outcome for a part of the rows, which is a partial leak or an easy part of the problem."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen import Column, Context, Finding, words
from reportgen.arrays import Bools
from reportgen_plugins.leakage.compute.settled import FEWEST_ROWS, LEAST_EXPLAINED, MOST_ROWS, Settled, scores_without
from reportgen_plugins.leakage.findings.summary import LeakageCheck

_NAME = "Outcome settled for some rows"
_MOST_TOLD = 3


def settled_check(ctx: Context, columns: Sequence[Column], found: Sequence[Settled]) -> LeakageCheck:
    if not columns or ctx.n_rows < 2 * FEWEST_ROWS:
        return LeakageCheck(_NAME, "Too few rows to test." if columns else "No column is left to test.")
    if not found:
        sampled = f", in a sample of {MOST_ROWS:,} rows" if ctx.n_rows > MOST_ROWS else ""
        searched = words.count(len(columns), "leading column")
        passes = "A small part of the rows, or one end of a strong input, would pass."
        return LeakageCheck(_NAME, f"None found in the {searched} tested{sampled}. {passes}")
    first, *others = found
    features = [one.column.name for one in found]
    metric, *values = scores_without(ctx, _rows(first))
    rest, overall = (ctx.predicts.show_metric(metric, value) for value in values)
    score = f"On the other {(~_rows(first)).sum():,} rows the {metric.label} is {rest}, against {overall} on all."
    sentences = [_fact(ctx, first), score]
    if others:
        conditions = words.listed(map(_condition, others[: _MOST_TOLD - 1]), last="or")
        more = f", and by {words.count(len(found[_MOST_TOLD:]), 'more column')}" if found[_MOST_TOLD:] else ""
        sentences.append(f"It is also all but settled where {conditions}{more}.")
    answer = ""
    if in_doubt := [name for name in features if not ctx.is_known_in_time(name)]:
        they_are = words.agree(in_doubt, "is", "are")
        these = "these columns" if others and in_doubt == features else ctx.labels(in_doubt, _MOST_TOLD)
        sentences.append(f"Check that {these} {they_are} known before the outcome.")
        answer = f"That depends on when {ctx.labels(in_doubt, _MOST_TOLD)} {they_are} recorded. "
        answer += _fact(ctx, found[features.index(in_doubt[0])])
    else:
        sentences.append("Judge the model on the rows whose outcome is in doubt.")
    finding = Finding(
        "settled-rows",
        "note",
        " ".join(sentences),
        features,
        evidence="checks",
        value=first.explained,
        limit=LEAST_EXPLAINED,
    )
    result = " ".join(["Yes.", _fact(ctx, first), score, *(_fact(ctx, one) for one in others[: _MOST_TOLD - 1])])
    remark = "" if answer else f"{ctx.target} is all but settled where {_condition(first)}"
    return LeakageCheck(_NAME, result, [finding], remark=remark, answer=answer)


def beside_settled(gaps: LeakageCheck, found: Sequence[Settled]) -> LeakageCheck:
    """The check of missing values gives no all-clear while a telling level could be a code for one."""
    if gaps.findings or not any(one.part.relation == "is" for one in found):
        return gaps
    return replace(gaps, result="Not ruled out: a value in the next check may be a code for “not known”.")


def _rows(settled: Settled) -> Bools:
    return settled.part.of(settled.column.numbers())


def _condition(settled: Settled) -> str:
    column, part = settled.column, settled.part
    is_level = column.kind == "category" and not np.isnan(part.number)
    value = column.show(column.counts.index[int(part.number)] if is_level else part.number)
    if is_level and not value.startswith("“"):
        value = f"“{value}”"
    return f"{column.label} is {value if part.relation == 'is' else f'{part.relation} {value}'}"


def _fact(ctx: Context, settled: Settled) -> str:
    rows, has_outcome = _rows(settled), ctx.truth == settled.outcome
    size, hits = int(rows.sum()), int(has_outcome[rows].sum())
    is_class = ctx.predicts.is_class
    outcome = f"“{ctx.class_names[int(settled.outcome)]}”" if is_class else ctx.predicts.show_case(settled.outcome)
    return (
        f"Where {_condition(settled)}, {ctx.target} is {outcome} in {'all' if hits == size else f'{hits:,} of'} "
        f"{size:,} rows, against {words.percent(has_outcome[~rows].mean())} elsewhere."
    )
