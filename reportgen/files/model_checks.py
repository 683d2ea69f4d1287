"""Checks a loaded model's trees before any compiled code follows their indices. Faults raise ValueError."""

from typing import Any

import numpy as np
from sklearn.ensemble import BaseEnsemble
from sklearn.tree import BaseDecisionTree

from reportgen.models.adapters import adapter_for


def check_trees(fitted: Any) -> None:
    """Finds the trees wherever the object holds them, each with the number of columns that it will be given."""
    pending: list[tuple[Any, Any, int]] = [(fitted, None, 0)]
    seen = set()
    while pending:
        thing, owner, width = pending.pop()
        if isinstance(thing, str | int | float | np.generic | None) or (id(thing), id(owner)) in seen:
            continue
        seen.add((id(thing), id(owner)))
        adapter_for(thing).check(thing, width)
        if isinstance(thing, dict):
            pending += [(part, owner, width) for part in thing.values()]
        elif isinstance(thing, list | tuple) or (isinstance(thing, np.ndarray) and thing.dtype == object):
            pending += [(part, owner, width) for part in (thing.flat if isinstance(thing, np.ndarray) else thing)]
        elif hasattr(thing, "__dict__") and not isinstance(thing, type) and not hasattr(thing, "__spec__"):
            own = vars(thing).get("n_features_in_", width)
            # An ensemble hands rows to its trees without asking them how wide they expect them.
            in_ensemble = isinstance(thing, BaseDecisionTree) and isinstance(owner, BaseEnsemble)
            pending += [(part, thing, min(own, width) if in_ensemble else own) for part in vars(thing).values()]
