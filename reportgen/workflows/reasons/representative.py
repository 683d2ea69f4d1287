"""Chooses a few rows that are like a whole group: in the spread of each column, and in their mean prediction."""

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Floats, Ints
from reportgen.kinds import storage_of

_DECILES = np.arange(1, 10) / 10
_COMMONEST_LEVELS = 10
_CANDIDATES = 3000
_MOST_HERDED = 1000  # more are like the group with less care


def representatives(rows: pd.DataFrame, predicted: Floats, size: int, rng: np.random.Generator) -> Ints:
    """Positions in `rows`, in order."""
    if size >= len(rows):
        return np.arange(len(rows))
    if size > _MOST_HERDED:
        spaced = (np.arange(size) + rng.random()) * len(rows) / size
        return np.sort(np.argsort(predicted, kind="stable")[spaced.astype(np.intp)])
    candidates = rng.permutation(len(rows))[:_CANDIDATES]
    traits: list[Floats | Bools] = [predicted[:, None], *(_marks(values) for _, values in rows.items())]
    return np.sort(candidates[_herded(np.hstack([_standardised(trait, candidates) for trait in traits]), size)])


def _marks(values: pd.Series) -> Bools:
    """Rows by marks: whether the value is missing, and whether it is within each decile or has each common level."""
    storage = storage_of(values)
    if storage.kind == "category":
        codes = pd.factorize(storage.plain(values))[0]
        commonest = np.argsort(-np.bincount(codes + 1), kind="stable")[:_COMMONEST_LEVELS]
        return codes[:, None] + 1 == commonest
    numbers = storage.numbers(values)
    filled = numbers[~np.isnan(numbers)]
    edges = np.unique(np.quantile(filled, _DECILES, method="lower")) if len(filled) else filled
    return np.column_stack([np.isnan(numbers), numbers[:, None] <= edges])


def _standardised(trait: Floats | Bools, candidates: Ints) -> Floats:
    """The candidates' distances from the whole group's mean, scaled so that each column counts alike."""
    spread = np.sqrt(trait.var(axis=0).sum()) or 1.0
    return ((trait[candidates] - trait.mean(axis=0)) / spread).astype(np.float32)


def _herded(distances: Floats, size: int) -> list[int]:
    """Herding: after the first row, each is the one that brings the sum of the distances nearest to zero."""
    chosen, growth = [0], np.square(distances).sum(axis=1)
    while len(chosen) < size:
        growth += 2 * (distances @ distances[chosen[-1]])
        growth[chosen[-1]] = np.inf
        chosen.append(int(growth.argmin()))
    return chosen
