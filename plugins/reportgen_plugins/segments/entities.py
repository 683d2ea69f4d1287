"""How errors spread across the entities, which are withheld and so are not compared by name."""

import numpy as np

from reportgen import Context, words
from reportgen.arrays import Floats
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.segments.compute.errors import AbsoluteErrors, RowErrors
from reportgen_plugins.segments.compute.groups import FEWEST_COMPARED
from reportgen_plugins.segments.wording import terms_for

_SHARE_AT_EACH_END = 0.1


def untested(ctx: Context) -> list[str]:
    """Only where naming the column would help: most rows are of entities that are large enough to compare."""
    if ctx.design.entities is None or ctx.use.entity in ctx.groups or not ctx.has_y:
        return []
    sizes = np.bincount(ctx.design.entities)
    large = sizes[sizes >= FEWEST_COMPARED]
    if len(large) < 2 or large.sum() < ctx.n_rows / 2:
        return []
    label = ctx.label(ctx.use.entity)
    return [f"No single {label} was tested. To test each, add {label} to groups, which also shows its values."]


def summary(ctx: Context, errors: RowErrors | None) -> list[str]:
    if errors is None or ctx.design.entities is None or ctx.use.entity in ctx.groups:
        return []
    if advice := untested(ctx):
        return [*_spread(ctx, errors), *advice]
    return [f"Errors were not compared by {ctx.label(ctx.use.entity)}, for too few have {FEWEST_COMPARED} rows."]


def _spread(ctx: Context, errors: RowErrors) -> list[str]:
    """Each end pools five entities or more, so that no figure is one entity's."""
    entities, weights = errors.design.entities, errors.design.weights
    assert entities is not None
    large = np.bincount(entities) >= FEWEST_COMPARED

    def totals(values: Floats | float) -> Floats:
        return np.bincount(entities, weights * values)[large]

    n_at_end = max(FEWEST_ROWS, round(_SHARE_AT_EACH_END * large.sum()))
    if large.sum() < 2 * n_at_end:
        return []
    # Large entities have large errors, so amounts are set against their outcomes.
    is_relative = type(errors) is AbsoluteErrors and errors.observed.min() >= 0 and totals(errors.observed).all()
    amounts, bases = totals(errors.values), totals(errors.observed if is_relative else 1.0)
    order = np.argsort(amounts / bases, kind="stable")
    show = words.percent if is_relative else terms_for(ctx).show_error
    best, worst = (show(float(amounts[end].sum() / bases[end].sum())) for end in (order[:n_at_end], order[-n_at_end:]))
    name = "absolute error as a share of the outcome (WAPE)" if is_relative else terms_for(ctx).error
    return [
        f"By {ctx.label(ctx.use.entity)}, the {name} is {best} for the best {n_at_end:,} and {worst} for the worst "
        f"{n_at_end:,}, of the {large.sum():,} with {FEWEST_COMPARED} rows or more; chance alone gives some spread."
    ]
