"""What the importance section tells the reviewer to look into."""

from collections.abc import Hashable

import pandas as pd

from reportgen import Context, Finding, words
from reportgen_plugins.importance.compute import Group, Spare


def dominant(ctx: Context, table: pd.DataFrame) -> Finding:
    (first, second), (largest, runner_up) = table["feature"].head(2), table["importance"].head(2)
    if table["low"].iloc[1] > 0:
        evidence = (
            f"matters {words.number(largest / runner_up, 2)} times as much as the next column, {ctx.label(second)}"
        )
    else:
        evidence = "matters far more than any other column"
    message = (
        f"{ctx.label(first)} {evidence}. Check that it is known when the prediction is made, "
        "and that it is not a result of the outcome."
    )
    return Finding("dominant-feature", "warning", message, [first], evidence="permutation")


def redundant(ctx: Context, groups: list[Group]) -> Finding:
    named = "; ".join(ctx.labels(group, 3) for group in groups[:3])
    if len(groups) == 1:
        opening = f"{named} overlap heavily"
    else:
        rest = f"; {words.count(len(groups) - 3, 'more group')}" if len(groups) > 3 else ""
        opening = f"Some columns overlap heavily ({named}{rest})"
    message = f"{opening}, so each alone can look less important than it is. Judge them together."
    features = [name for group in groups for name in group]
    return Finding("redundant-features", "note", message, features, evidence="redundancy")


def hidden_by(ctx: Context, dominant: Hashable) -> str:
    return f" That holds only while {ctx.label(dominant)} stays in the model."


def unused(ctx: Context, spare: Spare, caveat: str) -> Finding:
    adds, them = words.agree(spare.columns, "adds", "add"), words.agree(spare.columns, "it", "them")
    message = (
        f"{ctx.labels(spare.columns, 4)} {adds} little or nothing on these rows. "
        f"A simpler model may do as well: refit without {them} and compare.{caveat}"
    )
    return Finding("unused-features", "note", message, spare.columns, evidence="spare")
