"""Is this the model that was signed?"""

from collections.abc import Hashable, Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.arrays import Floats, Ints
from reportgen.data.profile import ColumnProfile, Profile
from reportgen.errors import InputError, Skip
from reportgen.host.context import Context
from reportgen.host.fingerprints import model_fingerprint

Identity = Literal["same", "differs", "unchecked"]

_PROBE_ROWS = 32
_TOLERANCE = 1e-4


def identity_of(
    record: Mapping[str, Any],
    ctx: Context,
    profile: Profile,
    columns: Mapping[Hashable, ColumnProfile],
    *,
    has_signed_rows: bool,
) -> Identity:
    """A model that holds the user's own code is fingerprinted through its rows, so it is asked the probe instead."""
    recorded, found = record["provenance"]["fingerprints"]["model"], model_fingerprint(ctx)
    if recorded is None or found.sha256 is None:
        return "unchecked"
    if recorded == (found.of_format_1 if record["original_format"] == 1 else found.sha256):
        return "same"
    if (
        has_signed_rows
        or not found.uses_rows
        or list(ctx.scored.model.description.steps) != record["provenance"]["model"]["steps"]
    ):
        return "differs"
    scores = probe_scores(ctx, columns)
    if record["original_format"] == 1 or not (profile.probe and len(scores)):  # a profile made now proves nothing
        return "unchecked"
    agrees = np.allclose(scores, profile.probe, rtol=_TOLERANCE, atol=_TOLERANCE * profile.score_spread)
    return "same" if agrees else "differs"


def probe_scores(ctx: Context, columns: Mapping[Hashable, ColumnProfile]) -> Floats:
    """The scores of rows that are made of the bins' edges and levels. There are none unless every column has some."""
    nothing = np.empty(0)
    if not model_fingerprint(ctx).uses_rows or ctx.explainer.unsteadiness:
        return nothing
    if not all(name in columns and (columns[name].edges or columns[name].levels) for name in ctx.features):
        return nothing
    picks = np.random.RandomState(0).randint(2**16, size=(len(ctx.features), _PROBE_ROWS))  # numpy freezes this stream
    try:
        values = [_values(ctx, name, columns[name], own) for name, own in zip(ctx.features, picks, strict=True)]
        scores = ctx.explainer.predict(pd.concat(values, axis=1).set_axis(ctx.scored.X.columns, axis=1))
    except (InputError, Skip, ValueError, TypeError, KeyError):  # the model or a column's type takes no such value
        return nothing
    return scores if np.isfinite(scores).all() else nothing


def _values(ctx: Context, name: Hashable, bins: ColumnProfile, picks: Ints) -> pd.Series:
    dtype = ctx.scored.X[name].dtype
    if bins.edges:
        # An edge may lie on a split, where the last bit would decide. Whole numbers are exact.
        edges = np.array([*bins.edges, bins.edges[-1] + 1])[picks % (len(bins.edges) + 1)]
        numbers = np.where(edges == edges.round(), edges, edges * (1 + _TOLERANCE))
        if dtype.kind in "iu" and (numbers == numbers.round()).all():
            return pd.Series(numbers).astype(dtype)
        return pd.Series(numbers) if dtype.kind in "iuf" else ctx.column(name).from_numbers(numbers)
    texts = pd.Series(np.array(bins.levels, object)[picks % len(bins.levels)], dtype=object)
    if dtype.kind in "iuf":
        return texts.astype(float).astype(dtype)
    held = [True, False, *getattr(dtype, "categories", ctx.scored.X[name].dropna().unique())]
    own = {words.class_name(level): level for level in held}
    return texts.map(lambda text: own.get(text, text)).astype(dtype)
