"""The section's tables, chart and methods."""

from collections.abc import Sequence

import pandas as pd

from reportgen import Block, Context, Figure, Table, charts, words
from reportgen_plugins.leakage import plot
from reportgen_plugins.leakage.compute.missingness import MissingnessLeak
from reportgen_plugins.leakage.compute.sample import PooledRows
from reportgen_plugins.leakage.compute.target import LeakCandidate
from reportgen_plugins.leakage.findings.summary import LeakageCheck
from reportgen_plugins.leakage.findings.target import exemptions

_MOST_BARS = 6


def methods(ctx: Context, sample: PooledRows | None, limit: float, *, sought_repeats: bool) -> str:
    """`sample` is the one in which leaks of the target were sought, if they were."""
    sentences = []
    if sample is not None:
        sentences.append(
            "To find target leakage, each column and the likeliest pairs predict the target without the model, on "
            f"{words.count(len(sample.truth), 'row')}: by a look-up, a line, or the nearest rows in the column's "
            "order. No row is predicted from itself."
        )
        if not ctx.predicts.is_class and (sample.truth == 0).any():
            sentences.append("If many outcomes are zero, single columns also predict which.")
        if not ctx.predicts.is_class and ctx.use.entity is not None:
            sentences.append("Where the entities' means explain most of the target, a leak must show within them too.")
        sentences.append(
            f"A leak leaves at most {100 * limit:g}% of the target's variance unexplained. A partial leak, or one "
            "spread over three columns or more, looks like a strong input: only someone who knows when each value is "
            "recorded can rule it out. A level or range is said to settle the outcome only if 95% or more of its rows "
            "share one, far more than elsewhere, and that explains 10% or more of the variance."
        )
    if sought_repeats:
        sentences.append(
            "To find train–test contamination, rows are matched exactly with the training rows, and the matches are "
            "compared with the rate at which training rows repeat each other."
        )
    return " ".join(sentences)


def checks_table(checks: Sequence[LeakageCheck]) -> Table:
    results = pd.DataFrame([(check.name, check.result) for check in checks], columns=["check", "result"])
    return Table("checks", results, "What each check found")


def closest_columns(
    ctx: Context, candidates: Sequence[LeakCandidate], leaks: Sequence[MissingnessLeak], n_rows: int
) -> list[Block]:
    """The numbers go into the JSON. They are drawn only when a column or a pair reproduces the target."""
    best_pair = next((candidate for candidate in candidates if len(candidate.features) == 2), None)
    records: list[tuple[str, str, float, str]] = [
        (
            _candidate_name(ctx, candidate),
            _form(candidate.form, candidate.in_logs),
            1 - candidate.unexplained,
            candidate.verdict,
        )
        for candidate in candidates
        if len(candidate.features) == 1 or candidate is best_pair
    ]
    for leak in leaks:
        verdict = "known in time" if ctx.is_known_in_time(leak.feature) else "leak"
        records.append(
            (f"{ctx.label(leak.feature)} (filled in)", _form("filled in", leak.in_logs), 1 - leak.unexplained, verdict)
        )
    data = pd.DataFrame(records, columns=["columns", "form", "explained", "verdict"])
    data = data.assign(explained=data["explained"].clip(0, 1)).sort_values("explained", ascending=False, kind="stable")
    table = Table("closest", data, most=0)
    if not any(candidate.verdict == "leak" for candidate in candidates):
        return [table]
    drawn = data.head(_MOST_BARS)
    figure = Figure(
        "closest",
        drawn,
        plot.draw_closest,
        f"Bar chart of how much of {ctx.target} the closest columns explain, led by {drawn['columns'].iloc[0]}.",
        caption=f"How much of {ctx.target} the closest columns explain without the model",
        note=f"A full bar is a perfect copy of the target. Measured on {words.count(n_rows, 'row')}.{exemptions(ctx)}",
        height=charts.height_for(len(drawn)),
    )
    return [figure, table]


def _form(form: str, in_logs: bool) -> str:
    return f"{form}, in logs" if in_logs else form


def _candidate_name(ctx: Context, candidate: LeakCandidate) -> str:
    where = " (training rows)" if candidate.in_training_only else ""
    return ctx.labels(candidate.features) + (" (zero or not)" if candidate.of_zeros else where)
