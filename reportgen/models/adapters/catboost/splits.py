"""Turns each kind of CatBoost's splits into a feature, a threshold and a side for missing values."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from reportgen.models.adapters.catboost.levels import Hashed, signed
from reportgen.models.adapters.catboost.statistics import lookup_of
from reportgen.models.features import Features, Levels
from reportgen.models.tree_model import Unreadable

Split = tuple[int, float, bool]


class Splits:
    """The export lists only the borders and levels that the model uses. A `split_index` counts through them all."""

    def __init__(self, stored: dict[str, Any], width: int) -> None:
        info = stored["features_info"]
        self._floats = {entry["feature_index"]: entry for entry in info.get("float_features", ())}
        self._categories = {entry["feature_index"]: entry for entry in info.get("categorical_features", ())}
        self._inputs: dict[tuple[int, tuple[int, ...] | None], int] = {}  # by column and `Hashed.known`, the feature
        statistics = info.get("ctrs", ())
        if not statistics:  # so that models of the same columns number their features alike
            self._inputs = {(column, None): column for column in range(width)}
        self._listed = [
            self._above(index, border) for index, entry in self._floats.items() for border in entry["borders"] or ()
        ]
        self._listed += [
            self._equal(index, level) for index, entry in self._categories.items() for level in entry.get("values", ())
        ]

        by_table = defaultdict(list)
        for number, statistic in enumerate(statistics):
            by_table[statistic["identifier"]].append(number)
        self._lookups = []
        for name, numbers in by_table.items():
            parts = [*map(self._part, statistics[numbers[0]]["elements"])]
            self._lookups.append(lookup_of([statistics[number] for number in numbers], stored["ctr_data"][name], parts))
        in_order = [number for numbers in by_table.values() for number in numbers]
        for statistic, place in zip(statistics, np.argsort(in_order).tolist(), strict=True):
            self._listed += [(len(self._inputs) + place, _single(border), True) for border in statistic["borders"]]

    def __call__(self, split: dict[str, Any]) -> Split:
        return self._listed[split["split_index"]]

    def features(self) -> Features:
        seen: dict[str, int] = {}
        levels: dict[int, Levels] = {
            feature: Hashed(pd.Index(known), seen=seen)
            for (_, known), feature in self._inputs.items()
            if known is not None
        }
        columns = np.array([column for column, _ in self._inputs], int)
        return Features(columns, np.float32, levels, lookups=tuple(self._lookups))

    def _part(self, element: dict[str, Any]) -> Split:
        match element["combination_element"]:
            case "cat_feature_value":
                return self._feature(self._categories[element["cat_feature_index"]], ()), np.nan, True
            case "float_feature":
                return self._above(element["float_feature_index"], element["border"])
            case "cat_feature_exact_value":
                return self._equal(element["cat_feature_index"], element["value"])
        raise Unreadable("The trees split on a combination of categories that cannot be read.")

    def _above(self, index: int, border: float) -> Split:
        entry = self._floats[index]
        return self._feature(entry, None), _single(border), entry["nan_value_treatment"] != "AsTrue"

    def _equal(self, index: int, hashed: int) -> Split:
        return self._feature(self._categories[index], (signed(hashed),)), 0.5, True

    def _feature(self, entry: dict[str, Any], known: tuple[int, ...] | None) -> int:
        return self._inputs.setdefault((entry["flat_feature_index"], known), len(self._inputs))


def _single(border: float) -> float:
    return float(np.float32(border))
