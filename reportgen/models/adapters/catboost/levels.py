"""CatBoost knows a level only by the hash of its text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.models.adapters.catboost.statistics import key_of, keys_of
from reportgen.models.features import Levels

_MOST_HASHES_KEPT = 500_000  # so that a stream of ever new levels does not fill memory


def exported(model: Any, pool: Any = None) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        model.save_model(str(path), format="json", pool=pool)
        return json.loads(path.read_bytes())


def signed(hashed: int) -> int:
    """An export writes some hashes with a sign and some without."""
    return (hashed + 2**31) % 2**32 - 2**31


@dataclass(frozen=True, eq=False)
class Hashed(Levels):
    """Each level's hash; or if one hash is `known`, 1 for that level and 0 for any other."""

    seen: dict[str, int] = field(default_factory=dict)
    takes_missing: ClassVar[bool] = False

    def codes(self, values: Any) -> Floats:
        places, distinct = pd.factorize(values)
        if (places < 0).any():
            raise ValueError("its cat_features must be whole numbers or text, and not NaN")
        texts = [*map(_as_text, distinct.tolist())]
        new = _hashes([text for text in texts if text not in self.seen])
        if len(self.seen) < _MOST_HASHES_KEPT:
            self.seen.update(new)
        hashes = np.array([new[text] if text in new else self.seen[text] for text in texts], float)
        return (hashes == self.known[0] if len(self.known) else hashes)[places]


@dataclass(eq=False)
class KnownLevels:
    """The levels that a model splits on, or has statistics for. Those of a combination cannot be told apart."""

    model: Any
    has_export: bool

    def among(self, position: int, texts: Sequence[str]) -> set[str]:
        if not (keys := self._keys.get(position)):
            return set()
        return {text for text, hashed in _hashes([*dict.fromkeys(texts)]).items() if key_of(hashed) in keys}

    @cached_property
    def _keys(self) -> dict[int, set[int]]:
        if not self.has_export:
            return {}
        export = exported(self.model)
        columns = export["features_info"].get("categorical_features", ())
        keys = {one["feature_index"]: {key_of(signed(value)) for value in one.get("values", ())} for one in columns}
        for statistic in export["features_info"].get("ctrs", ()):
            first, *others = statistic["elements"]
            if not others:
                keys[first["cat_feature_index"]].update(keys_of(export["ctr_data"][statistic["identifier"]]))
        return {one["flat_feature_index"]: keys[one["feature_index"]] for one in columns}


def flag_columns(model: Any) -> list[int]:
    """The categories that it splits only on the levels 0 and 1, which is how it also knows false and true."""
    flags = set(_hashes(["0", "1"]).values())
    return [
        entry["flat_feature_index"]
        for entry in exported(model)["features_info"].get("categorical_features", ())
        if entry.get("values") and set(map(signed, entry["values"])) <= flags
    ]


def _as_text(level: Any) -> str:
    is_whole = isinstance(level, bool | np.bool_) or (isinstance(level, float) and level.is_integer())
    return str(int(level) if is_whole else level)


@cache
def _hashing_model() -> Any:
    import catboost

    model = catboost.CatBoostRegressor(iterations=1, thread_count=1, silent=True, allow_writing_files=False)
    return model.fit([["a"], ["b"]], [0, 1], cat_features=[0])


def _hashes(texts: list[str]) -> dict[str, int]:
    """CatBoost shows a level's hash only in the export of a model, any model, with rows that hold the level."""
    import catboost

    if not texts:
        return {}
    pool = catboost.Pool([[text] for text in texts], cat_features=[0], thread_count=1)
    table = exported(_hashing_model(), pool)["features_info"]["cat_features_hash"]
    found = {entry["value"]: signed(entry["hash"]) for entry in table}
    # Of two texts with one hash it lists only one. Among 100,000 levels that is likely.
    hidden = [text for text in texts if text not in found]
    if len(hidden) == len(texts):
        raise ValueError("it gives no hash for some of the levels")
    return found | _hashes(hidden)
