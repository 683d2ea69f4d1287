"""With `entity`, a value is common if enough entities have it, however many rows do."""

import numpy as np
import pandas as pd
import pytest

from reportgen import Context


@pytest.mark.parametrize("dtype", ["float64", "int64", "Int64", "Float64"])
def test_a_number_is_shared_only_by_enough_entities(dtype):
    sizes = pd.Series(np.repeat([1] * 9 + [1234], 10), dtype=dtype)
    X = pd.DataFrame({"size": sizes, "store": np.repeat(range(10), 10)})[::-1]
    column = Context(lambda rows: rows["size"].astype(float), X, config={"use": {"entity": "store"}}).column("size")
    assert column.is_shared(1)
    assert not column.is_shared(1234)
