"""What the importance section tells the reviewer: its findings, summary and gaps."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from reportgen import Context, Finding, shared, words
from reportgen_plugins.importance import compute
from reportgen_plugins.importance.compute import Ranking, Spare
from reportgen_plugins.importance.redundancy import Redundancy, group_table, has_twin

_DOMINANT_RATIO = 5  # the largest importance over the next
_DOMINANT_INTERVAL_RATIO = 2  # the start of its interval over the end of the next one's
_PILLAR_SHARE_OF_GAIN = 0.6
_GROUPS_NAMED = 3
_MOST_NAMED = 3  # columns, in the summary
_MOST_ALONE = 0.75  # of the outcome's variance; a column that accounts for more may be a blurred copy
_LEFT_BY_MODEL = 2 / 3  # of what that column leaves; beside a leak, the others add little


def dominant(ctx: Context, ranking: Ranking, twin_limit: float) -> Finding | None:
    if not _is_dominated(ctx, ranking) or _has_stand_ins(ctx, ranking, twin_limit):
        return None
    if ctx.is_known_in_time(ranking.most_important):  # the owner has answered what this would ask
        return None
    table = ranking.by_importance
    largest, runner_up = table["importance"].head(2)
    evidence = "matters far more than any other column"
    if ctx.out_of_fold:  # the charts then show contributions, whose ratio is another
        evidence += ", in the model's fit to its training rows"
    elif table["feature"].iloc[1] in ranking.drivers and runner_up > 0:
        second = ctx.label(table["feature"].iloc[1])
        evidence = f"matters {words.number(largest / runner_up, 2)} times as much as the next column, {second}"
    alone, with_the_rest = compute.variance_explained(ctx, ranking.most_important)
    is_one_of_several = alone < _MOST_ALONE and 1 - with_the_rest < _LEFT_BY_MODEL * (1 - alone)
    advice = "Check that it is known when the prediction is made, and that it is not a result of the outcome."
    if is_one_of_several:
        advice = (
            f"Alone it accounts for {words.percent(alone)} of the outcome's variance, and the model for "
            f"{words.percent(with_the_rest)}, so the others add much. Make sure that it is known, and right, "
            "when the prediction is made."
        )
    limit = _DOMINANT_RATIO * max(runner_up, 0)
    return Finding(
        "dominant-feature",
        "note" if is_one_of_several else "warning",
        f"{ctx.label(ranking.most_important)} {evidence}. {advice}",
        [ranking.most_important],
        evidence="permutation",
        value=largest,
        limit=limit,
        rests_on=["column-strength"],
    )


def redundant(ctx: Context, ranking: Ranking, redundancy: Redundancy | None) -> Finding | None:
    if not (redundancy and (groups := redundancy.groups)):
        return None
    named = [ctx.labels(group, 3) for group in groups[:_GROUPS_NAMED]]
    if len(groups) > _GROUPS_NAMED:
        named.append(words.count(len(groups) - _GROUPS_NAMED, "more group"))
    verbs = {False: "overlap heavily", True: "are missing together"}
    verb = " or ".join(verbs[by_missing] for by_missing in sorted({*map(redundancy.is_by_missing, groups)}))
    opening = f"Some columns {verb} ({'; '.join(named)})" if len(groups) > 1 else f"{named[0]} {verb}"
    return Finding(
        "redundant-features",
        "note",
        f"{opening}, so each alone can look {_distortion(ctx, ranking, redundancy)} important than it is. "
        "Judge them together.",
        [name for group in groups for name in group],
        evidence="redundancy",
        value=max(map(redundancy.likeness, groups)),
        limit=redundancy.limit,
    )


def _distortion(ctx: Context, ranking: Ranking, redundancy: Redundancy) -> str:
    """Columns that stand in for each other matter more together. Those whose effects cancel matter less."""
    if not ctx.has_y:
        return "more or less"
    table = group_table(ctx, ranking, redundancy)
    cancel = table["together"] < table["largest_alone"]
    return "more" if cancel.all() else "more or less" if cancel.any() else "less"


def unused(ctx: Context, spare: Spare, caveat: str) -> Finding:
    never_read = set(compute.never_read(ctx))
    unread = [name for name in spare.columns if name in never_read]
    weak = [name for name in spare.columns if name not in never_read]
    them = words.agree(spare.columns, "it", "them")
    sentences = []
    if unread:
        sentences.append(f"The model never uses {words.listed(map(ctx.label, unread), 4, 'or')}.")
    if weak:
        sentences.append(
            f"{ctx.labels(weak, 4)} {words.agree(weak, 'adds', 'add')} little or nothing on {rows_shuffled(ctx)}."
        )
        sentences.append(f"A simpler model may do as well: refit without {them} and compare.{caveat}")
    else:
        sentences.append(f"If that is as intended, leave {them} out of the next fit.{caveat}")
    limit = compute.HARMLESS_TOGETHER
    return Finding(
        "unused-features",
        "note",
        " ".join(sentences),
        spare.columns,
        evidence="spare",
        value=spare.rise,
        limit=limit,
        rests_on=["column-effects"],
    )


def dominance_caveat(ctx: Context, ranking: Ranking) -> str:
    """A dominant column may hide what the others could add."""
    if not _is_dominated(ctx, ranking):
        return ""
    return f" That was tested only with {ctx.label(ranking.most_important)} in the model."


def summary(ctx: Context, ranking: Ranking) -> str:
    table, metric = ranking.table, ranking.metric
    if not ranking.moves_prediction:
        return f"No column changes the prediction for {_these_rows(ctx, len(shared.explained(ctx).rows))}."
    if not ranking.drivers:
        n_measured = len(shared.importance_rows(ctx) if ranking.by_shuffling else shared.explained(ctx).rows)
        rows = ("a sample of " if n_measured < ctx.n_rows else "") + words.count(n_measured, "row")
        if ranking.by_shuffling:
            likely = f" The likeliest to do so: {ctx.labels(ranking.likely, 3)}." if ranking.likely else ""
            return (
                f"On {rows}, no column clearly improves the {metric.label}, allowing for how many were tried.{likely}"
            )
        return f"On {rows}, the out-of-fold predictions bear out no column's contribution."
    level = compute.level_with_first(ctx, ranking)
    leaders = [name for name in level if name in ranking.drivers]
    unclear = [name for name in level if name not in ranking.drivers]
    named = ctx.labels(leaders, _MOST_NAMED)
    tie = words.agree(leaders, "", ", in no clear order")
    followers = [name for name in ranking.drivers if name not in leaders][: max(_MOST_NAMED - len(leaders), 0)]
    then = f", followed by {ctx.labels(followers)}" if followers else ""
    sizes = table.set_index("feature")["importance" if ranking.by_shuffling else "contribution"]
    # "Followed by" would be false if it passed over a larger column in silence.
    passes_over = (sizes.drop(ranking.drivers) > sizes[[*leaders, *followers]].min()).any()
    if not ranking.by_shuffling:
        size = words.agree(leaders, "", "up to ") + ctx.show_change(sizes[leaders[0]], signed=False)
        among = "Of the columns that the out-of-fold predictions bear out, " if unclear or passes_over else ""
        moves = words.agree(leaders, "moves", "move")
        return f"{among}{named} {moves} the prediction most{tie}, by {size} on average{then}."

    fall = f"{words.number(sizes[leaders[0]])} {metric.unit}".strip()
    verb = "lowers" if metric.higher_is_better else "raises" if metric.ideal is None else "worsens"
    subject = "Of the columns that clearly help, the model" if passes_over else "The model"
    lead = f"{subject} relies most on {named}{tie}{then}"
    if unclear:
        helps = words.agree(ranking.drivers, "helps", "help")
        lead = (
            f"{ctx.labels(ranking.drivers, _MOST_NAMED)} clearly {helps} the model, but "
            f"{ctx.labels(unclear, _MOST_NAMED)} may matter as much"
        )
    text = f"{lead}. Shuffling {ctx.label(leaders[0])} {verb} the {metric.label} by {fall}."
    return text + _on_the_others(ctx, ranking)


def rows_shuffled(ctx: Context) -> str:
    return _these_rows(ctx, len(shared.importance_rows(ctx)))


def _these_rows(ctx: Context, n_measured: int) -> str:
    return "the rows sampled" if n_measured < ctx.n_rows else "these rows"


def _on_the_others(ctx: Context, ranking: Ranking) -> str:
    table, likely = ranking.table, ranking.likely
    unread = compute.never_read(ctx)
    rest = table[~table["feature"].isin([*ranking.drivers, *likely, *unread])]
    n_slight = int((rest["low"] > 0).sum())
    rows = rows_shuffled(ctx)
    counts = {
        ("is never used by the model", "are never used by the model"): len(unread),
        ("helps only slightly", "help only slightly"): n_slight,
        (f"shows no clear gain on {rows}", f"show no clear gain on {rows}"): len(rest) - n_slight,
    }
    clauses = [f"{count:,} {many}" if count > 1 else f"one {one}" for (one, many), count in counts.items() if count]
    text = f" Of the {len(table):,} columns, {words.listed(clauses)}." if clauses else ""
    if not likely:
        return text
    return (
        f" {ctx.labels(likely, 3)} {words.agree(likely, 'seems', 'seem')} to matter too, but not clearly once the "
        f"number of columns tried is allowed for.{text}"
    )


def gaps(ctx: Context, ranking: Ranking, *, wants_refit: bool) -> list[str]:
    unchecked = []
    if not ctx.has_y:
        unchecked.append(f"Without {ctx.outcomes_needed}, columns are ranked by contribution, not by held-out error.")
    elif ctx.out_of_fold:
        unchecked.append(
            "The model was trained on these rows, so columns are ranked by contribution, and none was tested for "
            "whether it could go."
        )
    if ranking.unmeasurable:
        unchecked.append(
            f"These rows, as they are or shuffled, give no {ranking.unmeasurable.label}, "
            f"so shuffles are judged by {ranking.metric.label}."
        )
    if wants_refit and not compute.can_refit(ctx):
        unchecked.append(
            "A refit needs the training rows, their outcomes, and a model that scikit-learn can clone, "
            "with no exposure, offset or transformed target."
        )
    return unchecked


def _is_dominated(ctx: Context, ranking: Ranking) -> bool:
    if not ctx.has_y or len(ranking.table) < 2:
        return False
    name = ranking.most_important
    if name not in ranking.drivers or not _dwarfs_the_rest(name, ranking.by_importance.set_index("feature")):
        return False
    # A fall in AUC stretches the lead of any strongest column, so the loss must agree.
    return not (ranking.metric.name == "auc" or ranking.metric.is_own) or _dwarfs_the_rest(
        name, compute.permutation_importance(ctx, ctx.predicts.loss, ranking.repeats)
    )


def _dwarfs_the_rest(name: Hashable, largest_first: pd.DataFrame) -> bool:
    first, second = largest_first.loc[[name]].iloc[0], largest_first.drop(index=[name]).iloc[0]
    is_clear = first["low"] > _DOMINANT_INTERVAL_RATIO * max(second["high"], 0)
    return bool(is_clear and first["importance"] >= _DOMINANT_RATIO * second["importance"])


def _has_stand_ins(ctx: Context, ranking: Ranking, twin_limit: float) -> bool:
    """Boosters favour one of several twins. It is no lone pillar if much of the model's gain outlasts its shuffling."""
    if not has_twin(ctx, ranking.most_important, twin_limit):
        return False
    metric = shared.importance_metric(ctx)
    rise = compute.permutation_importance(ctx, metric, ranking.repeats)["importance"][ranking.most_important]
    if not ctx.predicts.is_class and metric.name != ctx.predicts.loss.name:  # shuffled rows have no deviance
        constant = np.full(ctx.n_rows, ctx.predicts.constant(ctx.truth, ctx.weights))
        own, flat = (metric.value(ctx.truth, one, ctx.design) for one in (shared.predictions(ctx), constant))
        return bool((own + rise) ** 2 - own**2 < _PILLAR_SHARE_OF_GAIN * (flat**2 - own**2))
    if metric.higher_is_better:  # its gain is over guessing
        guessing = 0.5 if metric.name == "auc" else 1 / len(ctx.predicts.classes)
        gain = metric(ctx.truth, shared.predictions_all(ctx), ctx.design).value - guessing
        return bool(rise < _PILLAR_SHARE_OF_GAIN * gain)
    return bool(compute.loss_after_losing(ctx, 0) + rise < compute.loss_after_losing(ctx, _PILLAR_SHARE_OF_GAIN))
