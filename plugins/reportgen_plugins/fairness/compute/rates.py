"""Each group's decisions and outcomes, and which groups are beyond the limit."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Context, impact, metrics, shared
from reportgen.arrays import Floats, Ints
from reportgen.impact import Judgement
from reportgen.metrics import Design
from reportgen.privacy import FEWEST_ROWS


@dataclass(frozen=True)
class Pair:
    """The two groups that the section follows."""

    group: str
    reference: str


@dataclass(frozen=True, eq=False)
class NextReference:
    """The best-treated group of a fair size in which any row has the adverse outcome."""

    group: str
    ratios: pd.Series  # of the pair's own group to it


def judges_decisions(ctx: Context) -> bool:
    """Whether it is known which rows get the favourable outcome."""
    return ctx.predicts.adverse is not None and impact.selected(ctx) is not None


def decisions_vary(ctx: Context) -> bool:
    selected = impact.selected(ctx)
    return selected is not None and bool(selected.any() and not selected.all())


def group_table(ctx: Context, groups: pd.Categorical) -> pd.DataFrame:
    """Indexed by group. It has ratios only where `judges_decisions`."""
    selected = impact.selected(ctx)
    if selected is not None and judges_decisions(ctx):
        table = impact.impact_ratios(~selected, groups, ctx.design)
    else:
        table = impact.group_sizes(groups, ctx.design)
    members = impact.group_rows(groups)
    means = {name: _means(values, design, members) for name, (values, design) in _measures(ctx).items()}
    return table.assign(**means).set_index("group")


def judge(ctx: Context, table: pd.DataFrame, limit: float) -> Judgement | None:
    """None if there is no ratio, or if all rows get one decision."""
    return impact.judge(table, limit) if judges_decisions(ctx) and decisions_vary(ctx) else None


def leading_pair(ctx: Context, table: pd.DataFrame, judgement: Judgement | None) -> Pair | None:
    """The worst-treated group and the best. With no ratios, the two whose mean scores are furthest apart."""
    if len(table) < 2 or not table["fair_size"].any():
        return None
    if judgement:
        standing = table["rate"]
    else:
        is_high_better = ctx.predicts.adverse is None or ctx.predicts.selects_low
        standing = table["predicted"] if is_high_better else -table["predicted"]
    reference = standing[table["fair_size"]].idxmax()
    if judgement and judgement.beyond:
        return Pair(judgement.beyond[0], reference)
    others = table.drop(index=reference)
    fair = others.index[others["fair_size"]]
    return Pair(standing[fair].idxmin() if len(fair) else others["rows"].idxmax(), reference)


def next_reference(ctx: Context, groups: pd.Categorical, table: pd.DataFrame, pair: Pair) -> NextReference | None:
    """Against a reference with no adverse outcome, all ratios of adverse rates are infinite, however unlike."""
    selected = impact.selected(ctx)
    spared = table.index[table["selected"] == 0]
    if selected is None or pair.reference not in spared or pair.group in spared:
        return None
    rest = impact.impact_ratios(~selected, groups.remove_categories(spared), ctx.design).set_index("group")
    if not rest["reference"].any() or rest["reference"][pair.group]:
        return None
    return NextReference(rest["reference"].idxmax(), rest.loc[pair.group])


def _measures(ctx: Context) -> dict[str, tuple[Floats, Design]]:
    """For each, the values whose mean it is, and the rows' weights in that mean."""
    selected, scores = impact.selected(ctx), shared.selection_scores(ctx)
    measures = {"predicted": (scores, ctx.design)}
    if selected is not None:
        measures["selected"] = (selected * 1.0, ctx.design.by_row)
    if (events := impact.events(ctx)) is None:
        if not ctx.has_y:
            return measures
        errors = np.abs(scores - ctx.observed)
        return measures | {"actual": (ctx.observed, ctx.design), "error": (errors, ctx.design)}
    actual = events.rows
    measures["actual"] = (actual * 1.0, ctx.design)
    if selected is None:
        return measures
    return measures | {
        "false_positive_rate": (selected * 1.0, ctx.design * ~actual),
        "false_negative_rate": (~selected * 1.0, ctx.design * actual),
    }


def _means(values: Floats, design: Design, members: Mapping[str, Ints]) -> list[float]:
    return [
        metrics.mean(values[rows], design[rows]).value if design[rows].units >= FEWEST_ROWS else np.nan
        for rows in members.values()
    ]
