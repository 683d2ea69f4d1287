"""CatBoost's category statistics (CTRs), each a table over a combination of levels and of sides of splits."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reportgen.arrays import Floats
from reportgen.kernels.lookups import TERM, Lookup
from reportgen.models.tree_model import Unreadable

_MULTIPLIER = 0x4906BA494954CB65
_FREE_SLOT = 2**64 - 1  # which the export lists as if it were a key


def lookup_of(
    statistics: Sequence[dict[str, Any]], stored: dict[str, Any], parts: Sequence[tuple[int, float, bool]]
) -> Lookup:
    """The statistics that share one stored table. Each of the combination's `parts` is given as a split is."""
    # CatBoost takes in each part by key = M * (key + M * part), which unfolds into a sum.
    terms = [
        (pow(_MULTIPLIER, len(parts) + 1 - place, 2**64), threshold, feature, not missing_left)
        for place, (feature, threshold, missing_left) in enumerate(parts)
    ]
    cells, stride = stored["hash_map"], stored["hash_stride"]
    keys = np.array(keys_of(stored), np.uint64)
    real = keys != np.uint64(_FREE_SLOT)
    counts = np.zeros((1 + real.sum(), stride - 1))  # an unseen combination has none
    counts[1:] = np.array([cells[place::stride] for place in range(1, stride)], float).T[real]
    values = [_values(statistic, counts, stored["counter_denominator"]) for statistic in statistics]
    return Lookup(np.array(terms, TERM), keys[real], np.array(values, np.float64).T)


def key_of(hashed: int) -> int:
    """Of a level, in a table of its column alone."""
    return _MULTIPLIER**2 * hashed % 2**64


def keys_of(stored: dict[str, Any]) -> list[int]:
    return [*map(int, stored["hash_map"][:: stored["hash_stride"]])]


def _values(statistic: dict[str, Any], counts: Floats, denominator: int) -> Any:
    """In single precision at every step, as a value often lies within rounding of a border."""
    border = statistic["target_border_idx"]
    match statistic["ctr_type"]:
        case "Borders":
            part, whole = counts[:, border + 1 :].sum(axis=1), counts.sum(axis=1)
        case "Buckets":
            part, whole = counts[:, border], counts.sum(axis=1)
        case "BinarizedTargetMeanValue" | "FloatTargetMeanValue":
            part, whole = counts.T
        case "Counter" | "FeatureFreq":
            part, whole = counts[:, 0], np.full(len(counts), denominator, float)
        case _:
            raise Unreadable("The trees split on a kind of category statistic that cannot be read.")
    single = np.float32
    above = single(part) + single(statistic["prior_numerator"])
    below = single(whole) + single(statistic["prior_denomerator"])  # so spelt in the export
    return (above / below + single(statistic["shift"])) * single(statistic["scale"])
