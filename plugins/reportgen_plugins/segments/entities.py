"""How errors spread across the entities, which are withheld and so are not compared by name."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from reportgen import Context, shared, words
from reportgen_plugins.segments.compute.errors import AbsoluteErrors, row_errors
from reportgen_plugins.segments.compute.groups import FEWEST_COMPARED
from reportgen_plugins.segments.compute.measures import group_measures
from reportgen_plugins.segments.compute.spread import Spread, spread_of
from reportgen_plugins.segments.wording import show_measure, terms_for

_OF_LEVEL = ("actual_over_expected", "coverage", "bias")


class _Measured(NamedTuple):
    name: str
    show: Callable[[float], str]
    spread: Spread

    @property
    def by_chance(self) -> str:
        return " and ".join(map(self.show, self.spread.by_chance))


def untested(ctx: Context) -> list[str]:
    """For page one, which must not pass over a wide spread."""
    if not _could_be_compared(ctx):
        return []
    is_wide = any(one.spread.is_wide for one in _spreads(ctx))
    found = f"Errors differ by {ctx.label(ctx.use.entity)} far more than chance would give. " if is_wide else ""
    return [found + _advice(ctx)]


def summary(ctx: Context) -> list[str]:
    if not ctx.has_y or ctx.design.entities is None or ctx.use.entity in ctx.groups:
        return []
    if _could_be_compared(ctx):
        return [*_in_words(ctx), _advice(ctx)]
    return [f"Errors were not compared by {ctx.label(ctx.use.entity)}, for too few have {FEWEST_COMPARED} rows."]


def _could_be_compared(ctx: Context) -> bool:
    """Whether naming the column would help: most rows are of entities that are large enough."""
    if ctx.design.entities is None or ctx.use.entity in ctx.groups or not ctx.has_y:
        return False
    sizes = np.bincount(ctx.design.entities)
    large = sizes[sizes >= FEWEST_COMPARED]
    return bool(len(large) >= 2 and large.sum() >= ctx.n_rows / 2)


def _advice(ctx: Context) -> str:
    label = ctx.label(ctx.use.entity)
    return f"No single {label} was tested. To test each, add {label} to groups, which also shows its values."


@shared.memoised
def _spreads(ctx: Context) -> list[_Measured]:
    """Of the error, and then of how far the predictions lie to one side."""
    errors, terms, entities = row_errors(ctx), terms_for(ctx), ctx.design.entities
    assert entities is not None
    weights = errors.design.weights
    # Large entities have large errors, so amounts are set against their outcomes.
    totals = np.bincount(entities, errors.observed)[np.bincount(entities) >= FEWEST_COMPARED]
    is_relative = type(errors) is AbsoluteErrors and errors.observed.min() >= 0 and totals.all()
    spread = spread_of(ctx, weights * errors.values, weights * errors.observed if is_relative else weights)
    if spread is None:
        return []
    name = "absolute error as a share of the outcome (WAPE)" if is_relative else terms.error
    found = [_Measured(name, words.percent if is_relative else terms.show_error, spread)]
    for key, measure in group_measures(ctx, True).items():
        weights = measure.design.weights
        if key in _OF_LEVEL and (spread := spread_of(ctx, weights * measure.values, weights)):
            found.append(_Measured(terms.measures[key], partial(show_measure, ctx, key), spread))
    return found


def _in_words(ctx: Context) -> list[str]:
    if not _spreads(ctx):
        return []
    error, *levels = _spreads(ctx)
    (best, worst), n_at_end = map(error.show, error.spread.ends), error.spread.n_at_end
    verdict = "chance alone could give that spread"
    if error.spread.is_clear:
        verdict = f"that is beyond chance, which gives about {error.by_chance}"
    sentences = [
        f"By {ctx.label(ctx.use.entity)}, the {error.name} is {best} for the best {n_at_end:,} and {worst} for the "
        f"worst {n_at_end:,}, of the {error.spread.n_entities:,} with {FEWEST_COMPARED} rows or more; {verdict}."
    ]
    for level in levels:
        if level.spread.is_clear:
            lowest, highest = map(level.show, level.spread.ends)
            sentences.append(
                f"The {level.name} is {lowest} for the lowest {n_at_end:,} and {highest} for the highest, where "
                f"chance gives about {level.by_chance}."
            )
    return sentences
