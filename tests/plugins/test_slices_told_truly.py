import numpy as np
import pytest
from sklearn.linear_model import GammaRegressor

from reportgen import Context, Table, slicing
from reportgen.rules import Rule
from reportgen_plugins.segments import Segments
from tests.support import normal_table


@pytest.mark.parametrize("seed", range(4))
def test_a_gamma_deviance_is_given_no_allowance_for_size(seed):
    rng = np.random.default_rng(seed)
    X = normal_table(rng, 401, "ab")
    shape = np.where(X.a > 0.5, 0.7, 8)
    y = np.exp(X.a) * rng.gamma(shape, 1 / shape)
    section = Segments().section(Context(GammaRegressor(alpha=0).fit(X, y), X, y))
    (table,) = (block for block in section.blocks if isinstance(block, Table))
    assert (table.data["expected"] == table.data["elsewhere"]).all()
    assert "size of the predictions" not in " ".join([section.methods, *(block.note for block in section.blocks)])


def test_a_later_slice_keeps_to_the_cap_on_all_searched_rows():
    rows = np.arange(100)
    values = np.select([rows < 20, rows < 50, rows < 70], [10.0, 2.0, 1.9], 0)
    conditions = [Rule(f"under {end}", ("a",), rows < end) for end in (20, 50, 70)]
    found = slicing.peel(conditions, values, np.ones(100), most=2, terms=1, fewest=12)
    assert [rule.text for rule in found] == ["under 20", "under 50"]
