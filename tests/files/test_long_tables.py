"""Tables that are long enough for their columns to be read on threads."""

import numpy as np
import pandas as pd
import pytest

from reportgen.errors import InputError
from reportgen.files.tables import read_table
from reportgen.models.schema import Expected, Schema

N_ROWS = 20_000


@pytest.fixture(autouse=True)
def four_cores(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 4)


def test_each_column_comes_back_as_it_was_written(tmp_path):
    rng = np.random.default_rng(0)
    written = pd.DataFrame(
        {
            "amount": rng.choice([-1.5, 20.25, np.nan], N_ROWS),
            "count": rng.integers(100, size=N_ROWS),
            "late_gap": [*rng.integers(100, size=N_ROWS - 1), np.nan],
            "level": rng.choice(["north", "south"], N_ROWS),
        }
    )
    written.to_csv(tmp_path / "rows.csv", index=False)
    pd.testing.assert_frame_equal(read_table(tmp_path / "rows.csv"), written)


def test_the_first_faulty_column_is_the_one_named(tmp_path):
    (tmp_path / "rows.csv").write_text("a,b\n" + "yes,maybe\n" * N_ROWS + "perhaps,no\n")
    with pytest.raises(InputError, match="Column 'a' must hold true or false"):
        read_table(tmp_path / "rows.csv", schema=Schema(dict.fromkeys("ab", Expected("boolean"))))
