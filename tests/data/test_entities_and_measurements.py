"""A whole-numbered measurement recurs as an entity's code does, but its order tells of the outcome."""

import numpy as np
import pandas as pd
import pytest

from reportgen.data.entities import likely_entity


@pytest.mark.parametrize(
    ("name", "slope", "is_entity"), [("frontage", 1, False), ("frontage", 0, True), ("store", 1, True)]
)
def test_a_bumpy_but_ordered_effect_marks_a_measurement(name, slope, is_entity):
    rng = np.random.default_rng(0)
    feet = rng.integers(120, size=1500)
    price = slope * feet / 45 + rng.normal(size=120)[feet] + rng.normal(size=1500)
    columns = {name: pd.Series(feet + 20), "area": pd.Series(rng.normal(size=1500))}
    assert (likely_entity(columns, pd.Series(price), False, []) is not None) == is_entity
