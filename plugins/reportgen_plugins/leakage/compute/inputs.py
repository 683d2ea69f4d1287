"""Inputs that a model should not read: identifiers, and columns that are known too late."""

from collections.abc import Hashable
from dataclasses import dataclass

import pandas as pd

from reportgen import Column, Context, shared
from reportgen.privacy import MOST_NAMED_LEVELS

MOST_EXAMINED = 60  # of the leading columns
_CLEAR_ERRORS = 3  # standard errors by which an importance is clearly above zero
_FEWEST_UNSEEN = 20  # rows
_LEAST_RECURRING = 0.2  # of the rows, for an entity to be more than a row's name
_LARGE_CONTRIBUTION_SHARE = 0.1
_LARGE_IMPORTANCE_SHARE = 0.03


@dataclass(frozen=True)
class Reliance:
    """The share by which the model is judged to lean on a column, and the limit that it reached."""

    share: float
    limit: float


@dataclass(frozen=True)
class IdentifierUse:
    """The leading columns that could say who or what a row is about."""

    identifiers: list[Hashable]
    relied_on: dict[Hashable, Reliance]  # some of the identifiers
    free_text: list[Hashable]  # sentences, lists, and shorter text that is read for its content
    recurring: list[Hashable]  # withheld or with stand-ins, as names are where each person has several rows


def contribution_shares(ctx: Context) -> pd.Series:
    """Each column's share of the mean absolute contributions, largest first."""
    contributions = shared.influence(ctx)
    return contributions / (contributions.sum() or 1)


def given_beforehand(ctx: Context) -> list[Hashable]:
    """Columns whose very role is to track the target."""
    return [name for name in (ctx.use.exposure, ctx.use.offset, ctx.use.benchmark) if name is not None]


def used_too_late(ctx: Context, listed: list[str]) -> list[Hashable]:
    """Without the trees to read, no sample of rows can prove that an input is ignored."""
    used = ctx.explainer.used_columns
    return [feature for feature in ctx.features if str(feature) in listed and (used is None or feature in used)]


@shared.memoised
def identifier_use(ctx: Context) -> IdentifierUse:
    shares = contribution_shares(ctx)
    use = IdentifierUse([], {}, [], [])
    for column in map(ctx.column, shares.index[:MOST_EXAMINED]):
        if column.name in given_beforehand(ctx) or _is_declared_entity(ctx, column):
            continue
        if not column.identifier and column.free_form:
            use.free_text.append(column.name)
        elif not column.identifier:
            if column.private or _could_name_people(ctx, column):
                use.recurring.append(column.name)
        elif _is_read_for_content(ctx, column):
            use.free_text.append(column.name)
        else:
            use.identifiers.append(column.name)
            if reliance := _reliance(ctx, column.name, shares[column.name]):
                use.relied_on[column.name] = reliance
    return use


def _is_declared_entity(ctx: Context, column: Column) -> bool:
    """A model may fairly learn each store's own level. An entity of one row each is an identifier all the same."""
    if column.name != ctx.use.entity or ctx.settings(column.name).identifier:
        return False
    sides = [column.plain(side) for side in (column.values, column.train) if side is not None]
    return bool(pd.concat(sides).duplicated().mean() >= _LEAST_RECURRING)


def could_be_content(ctx: Context, column: Column) -> bool:
    """Whether an identifier is text that a model might read. Serial numbers differ only in their digits."""
    if column.kind != "category" or ctx.settings(column.name).identifier:
        return False
    return bool(column.plain().dropna().astype(str).str.replace(r"\d+", "", regex=True).nunique() > 1)


def _is_read_for_content(ctx: Context, column: Column) -> bool:
    """A model that only looks values up can tell no two unseen ones apart, so shuffling those would cost it nothing."""
    if not (ctx.has_y and ctx.has_train and could_be_content(ctx, column)):
        return False
    if shared.importance(ctx)["importance"][column.name] <= 0:
        return False
    rows = shared.importance_rows(ctx)
    values = column.plain().iloc[rows]
    unseen = rows[(values.notna() & ~values.isin(column.plain(column.train))).to_numpy()]
    if len(unseen) < _FEWEST_UNSEEN:
        return False
    shuffled = ctx.explainer.permutation_importance(
        ctx.X.iloc[unseen],
        ctx.y.iloc[unseen] if ctx.predicts.is_class else ctx.truth[unseen],
        seed=int(ctx.rng("unseen text").integers(2**32)),
        groups={column.name: [column.name]},
        weights=ctx.design[unseen],
    ).iloc[0]
    return bool(shuffled["importance"] > _CLEAR_ERRORS * shuffled["error"])


def _could_name_people(ctx: Context, column: Column) -> bool:
    """Whether it has very many levels, or some that go by stand-ins, unless the owner vouches for the column."""
    if column.kind != "category" or ctx.settings(column.name).identifier is False:
        return False
    sides = [column.plain(side) for side in (column.values, column.train) if side is not None]
    levels = {level for side in sides for level in side.dropna().unique()}
    return len(levels) > MOST_NAMED_LEVELS or column.has_stand_ins


def _reliance(ctx: Context, feature: Hashable, contribution_share: float) -> Reliance | None:
    """Deep trees spend a little on any fine-grained column, so a small contribution must also help on held-out rows."""
    limit = max(_LARGE_CONTRIBUTION_SHARE, 1 / len(ctx.features)) if ctx.has_y else _LARGE_CONTRIBUTION_SHARE
    if contribution_share >= limit:
        return Reliance(contribution_share, limit)
    if not ctx.has_y or not contribution_share:
        return None
    table = shared.importance(ctx)
    importance = table["importance"][feature]
    if importance <= _CLEAR_ERRORS * table["error"][feature]:
        return None
    share = importance / table["importance"].clip(lower=0).sum()
    return Reliance(share, _LARGE_IMPORTANCE_SHARE) if share >= _LARGE_IMPORTANCE_SHARE else None
