"""What the importance section tells the reviewer: its findings, summary and gaps."""

from reportgen import Context, Finding, words
from reportgen_plugins.importance import compute
from reportgen_plugins.importance.compute import Group, Ranking, Spare

_DOMINANT_RATIO = 5  # the largest importance over the next
_DOMINANT_INTERVAL_RATIO = 2  # the start of its interval over the end of the next one's
_PILLAR_SHARE_OF_GAIN = 0.6
_GROUPS_NAMED = 3


def dominant(ctx: Context, ranking: Ranking, groups: list[Group]) -> Finding | None:
    if not _is_dominated(ctx, ranking) or _has_stand_ins(ctx, ranking, groups):
        return None
    largest, runner_up = ranking.table["importance"].head(2)
    evidence = "matters far more than any other column"
    if ranking.table["low"].iloc[1] > 0:
        second = ctx.label(ranking.table["feature"].iloc[1])
        evidence = f"matters {words.number(largest / runner_up, 2)} times as much as the next column, {second}"
    message = (
        f"{ctx.label(ranking.first)} {evidence}. Check that it is known when the prediction is made, "
        "and that it is not a result of the outcome."
    )
    limit = _DOMINANT_RATIO * max(runner_up, 0)
    return Finding(
        "dominant-feature",
        "warning",
        message,
        [ranking.first],
        evidence="permutation",
        value=largest,
        limit=limit,
        rests_on=["column-strength"],
    )


def redundant(ctx: Context, groups: list[Group], limit: float) -> Finding | None:
    if not groups:
        return None
    named = [ctx.labels(group, 3) for group in groups[:_GROUPS_NAMED]]
    if len(groups) > _GROUPS_NAMED:
        named.append(words.count(len(groups) - _GROUPS_NAMED, "more group"))
    opening = f"{named[0]} overlap heavily"
    if len(groups) > 1:
        opening = f"Some columns overlap heavily ({'; '.join(named)})"
    return Finding(
        "redundant-features",
        "note",
        f"{opening}, so each alone can look less important than it is. Judge them together.",
        [name for group in groups for name in group],
        evidence="redundancy",
        value=max(compute.likeness(ctx, group) for group in groups),
        limit=limit,
    )


def unused(ctx: Context, spare: Spare, caveat: str) -> Finding:
    adds = words.agree(spare.columns, "adds", "add")
    them = words.agree(spare.columns, "it", "them")
    message = (
        f"{ctx.labels(spare.columns, 4)} {adds} little or nothing on these rows. "
        f"A simpler model may do as well: refit without {them} and compare.{caveat}"
    )
    limit = compute.HARMLESS_TOGETHER
    return Finding(
        "unused-features",
        "note",
        message,
        spare.columns,
        evidence="spare",
        value=spare.rise,
        limit=limit,
        rests_on=["column-effects"],
    )


def dominance_caveat(ctx: Context, ranking: Ranking) -> str:
    """A dominant column hides what the others could add."""
    if not _is_dominated(ctx, ranking):
        return ""
    return f" That holds only while {ctx.label(ranking.first)} stays in the model."


def summary(ctx: Context, ranking: Ranking) -> str:
    table, metric = ranking.table, ranking.metric
    first = ctx.label(ranking.first)
    if not ranking.moves_prediction:
        return "No column changes the prediction for these rows."
    if not ctx.has_y:
        size = ctx.show_change(table["contribution"].iloc[0], signed=False)
        others = table["feature"][table["contribution"] > 0].iloc[1:3]
        then = f", followed by {ctx.labels(others)}" if len(others) else ""
        return f"{first} moves the prediction most, by {size} on average{then}."
    if not ranking.n_leaders:
        return f"On {words.count(ctx.n_rows, 'row')}, no column measurably improves the {metric.label}."

    followers = table.iloc[1 : min(ranking.n_leaders, 3)]
    then = ""
    if len(followers):
        is_close = table["low"].iloc[0] <= followers["importance"].iloc[-1]
        then = f", {'closely followed' if is_close else 'followed'} by {ctx.labels(followers['feature'])}"
    verb = "lowers" if metric.higher_is_better else "raises"
    text = (
        f"The model relies most on {first}{then}. "
        f"Shuffling {first} {verb} the {metric.label} by {words.number(table['importance'].iloc[0])}."
    )
    if ranking.n_leaders < len(table):
        text += f" The ranking flattens off after {ranking.n_leaders:,} of the {len(table):,} columns."
    return text


def gaps(ctx: Context, ranking: Ranking, *, wants_refit: bool) -> list[str]:
    unchecked = []
    if not ctx.has_y:
        unchecked.append(f"Without {ctx.outcomes_needed}, columns are ranked by contribution, not by held-out error.")
    if ranking.unmeasurable:
        unchecked.append(
            f"These rows, as they are or shuffled, give no {ranking.unmeasurable.label}, "
            f"so columns are ranked by {ranking.metric.label}."
        )
    if wants_refit and not compute.can_refit(ctx):
        unchecked.append("A refit needs the training rows, their outcomes, and a model that scikit-learn can clone.")
    return unchecked


def _is_dominated(ctx: Context, ranking: Ranking) -> bool:
    if not ctx.has_y or len(ranking.table) < 2:
        return False
    first, second = ranking.table.iloc[0], ranking.table.iloc[1]
    is_clear = first["low"] > _DOMINANT_INTERVAL_RATIO * max(second["high"], 0)
    return bool(is_clear and first["importance"] >= _DOMINANT_RATIO * second["importance"])


def _has_stand_ins(ctx: Context, ranking: Ranking, groups: list[Group]) -> bool:
    """Boosters favour one of several twins. It is no lone pillar if much of the model's gain outlasts its shuffling."""
    if not any(ranking.first in group for group in groups):
        return False
    rise = compute.permutation_importance(ctx, ctx.predicts.loss, ranking.repeats)["importance"][ranking.first]
    return bool(compute.loss_after_losing(ctx, 0) + rise < compute.loss_after_losing(ctx, _PILLAR_SHARE_OF_GAIN))
