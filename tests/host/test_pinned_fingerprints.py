"""Fingerprints that every stack must give, so that a report made on one verifies on another."""

import datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reportgen.files.model_files import load_model
from reportgen.host.fingerprints import column_hash
from reportgen.models import Model, fingerprint

FAR = ["2024-02-29T12:30:00", None, "9999-12-31T00:00:00", "1600-02-29T00:00:00"]
COLUMNS = {
    "fractions": pd.Series([0.1, -1e-12, np.nan, np.inf, -0.0, 123456.789]),
    "single": pd.Series([0.1, 2.5], dtype="float32"),
    "whole": pd.Series([10**14 + 1, -3, 0]),
    "unsigned": pd.Series([2**63 + 2048, 1], dtype="uint64"),
    "nullable": pd.Series([1, None, 4], dtype="Int8"),
    "sparse": pd.Series(pd.arrays.SparseArray([0.0, 1.5, 0.0], fill_value=0.0)),
    "truths": pd.Series([True, None, False], dtype=object),
    "text": pd.Series(["a", None, " b ", "", "東京", "None", "nan"]),
    "strings": pd.Series(["a", None, "b"], dtype="string"),
    "digits": pd.Series(["01", "2.5", None, " "]),
    "category": pd.Series(pd.Categorical(["low", None, "high"], ["unused", "low", "high"])),
    "mixed": pd.Series(["a", 1, 2.5, None], dtype=object),
    "bytes": pd.Series([b"a", None, b"b"]),
    "decimals": pd.Series([Decimal("1.10"), None]),
    "lists": pd.Series([[1], None, [2, "a"], np.nan]),
    "empty": pd.Series([None, None], dtype=object),
    "nanoseconds": pd.Series(np.array(["2024-02-29T12:30:00.5", "NaT", "1969-01-01"], "datetime64[ns]")),
    "far moments": pd.Series(np.array(FAR, "datetime64[us]")),
    "far text": pd.Series(FAR),
    "far days": pd.Series([datetime.date(2024, 2, 29), None, datetime.date(9999, 12, 31)]),
    "zoned": pd.Series(pd.date_range("2024-03-30", periods=3, tz="Europe/Paris")),
    "offsets": pd.Series(["2024-03-30T01:00+01:00", "2024-03-31T01:00Z"]),
    "not all dates": pd.Series(["2024-03-30", "soon", "9999-13-01"]),
    "durations": pd.Series(pd.to_timedelta(["1 day", None, "90 min"])),
    "times": pd.Series([datetime.time(9, 30), None]),
    "periods": pd.Series(pd.period_range("2024-01", periods=2, freq="M")),
    "intervals": pd.Series(pd.cut([1, 5], [0, 2, 6])),
}
# As reportgen 0.1.0 gives them on pandas 3 and numpy 2.
RELEASED = {
    "fractions": "c41e553e1a46",
    "single": "8ade9d9ba28e",
    "whole": "01a093e9b2e4",
    "unsigned": "880c6e0195c1",
    "nullable": "4dfb7d5ba6b7",
    "sparse": "a8ed759cbfd5",
    "truths": "b6e81b0e9309",
    "text": "71484eb63d40",
    "strings": "2e6bd2a7a25d",
    "digits": "b77458390fde",
    "category": "5fcb08efce8c",
    "mixed": "ef4d1efce96e",
    "bytes": "2e6bd2a7a25d",
    "decimals": "0303e5532f47",
    "lists": "324064f88201",
    "empty": "0a5177bbf01c",
    "nanoseconds": "3d8053e4b8b1",
    "far moments": "7e0d6235bcd9",
    "far text": "7e0d6235bcd9",
    "far days": "c03a9303f43c",
    "zoned": "1991fcb65ea4",
    "offsets": "11197910b6a9",
    "not all dates": "9b5cba20071c",
    "durations": "e5de9ec7f99b",
    "times": "b21386690c83",
    "periods": "b989d8e6f9b7",
    "intervals": "40b311f00a0c",
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_has_the_released_fingerprint(name):
    assert column_hash(COLUMNS[name])[:12] == RELEASED[name]


@pytest.mark.parametrize(
    ("name", "released"),
    [
        ("lightgbm_4.5.0.txt", "158631397543"),
        ("lightgbm_4.7.0.txt", "8c4ce7c5a96d"),
        ("xgboost_2.1.1_classes.json", "dedcd7bfa87e"),
        ("xgboost_2.1.1_levels.ubj", "922f00e8023d"),
        ("xgboost_2.1.1_plain.json", "49defe844b86"),
    ],
)
def test_an_old_boosters_file_has_the_released_fingerprint(name, released):
    rows = pd.DataFrame({"a": [0.5], "b": [1.0], "c": pd.Categorical(["y"], ["x", "y", "z"])})
    model = Model(load_model(Path(__file__).parents[1] / "files/other_versions" / name).fitted, rows)
    assert fingerprint(model, model.rows(rows))[:12] == released
