import numpy as np
import pandas as pd
import pytest

from reportgen import Table, words
from reportgen.document.cells import to_grid


def test_a_cell_is_written_from_its_whole_row():
    data = pd.DataFrame({"rows": [12, 7], "low": [0.25, np.nan], "high": [0.5, np.nan]})
    table = Table(
        "rates",
        data,
        headers={"rows": "Rows", "low": "Interval"},
        row_formats={"low": lambda row: f"{row['low']:.0%} to {row['high']:.0%} of {row['rows']}"},
    )
    grid = to_grid(table, str)
    assert grid.rows == [["12", "25% to 50% of 12"], ["7", words.ABSENT]]
    assert grid.numeric == [True, True]


def test_a_row_format_needs_its_column():
    with pytest.raises(ValueError, match="row format for interval"):
        Table("rates", pd.DataFrame({"low": [0.25]}), row_formats={"interval": str})
