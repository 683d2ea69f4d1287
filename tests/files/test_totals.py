"""Totals and subtotals are never taken for data, and data is not taken for them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from reportgen.errors import InputError
from reportgen.files.tables import ReadOptions, read_table, stream_table
from tests.files.houses import houses

pytestmark = pytest.mark.usefixtures("own_folder")


def with_subtotals(table, label, on_top=False, how="sum"):
    blocks = []
    for city, rows in table.groupby("city"):
        total = rows[["area", "y"]].agg([how]).assign(city=label and label.format(city))
        blocks += [total, rows] if on_top else [rows, total]
    return pd.concat(blocks)


@pytest.mark.parametrize("on_top", [False, True])
@pytest.mark.parametrize("label", ["{} Total", "{} Ergebnis", "小计", "{}", None])
def test_subtotals_are_refused_in_any_language_whole_or_streamed(rng, label, on_top):
    table = houses(rng)[0].drop(columns="id")
    rows = with_subtotals(table, label, on_top)
    rows.to_csv("a.csv", index=False, sep=";", decimal=",")
    rows.to_excel("a.xlsx", index=False)
    first = 2 if on_top else (table.city == "East").sum() + 2
    for name in ("a.csv", "a.xlsx"):
        with pytest.raises(InputError, match=f"Row {first} of {name}"):
            read_table(name)
        with pytest.raises(InputError, match=f"Row {first} of {name}"):
            list(stream_table(name, chunk_rows=7))
        assert len(read_table(name, options=ReadOptions(totals="keep"))) == 303


@pytest.mark.parametrize("sizes", [[1, 1, 40], [2] * 10, [3, 3, 3]])
def test_small_groups_come_first(rng, sizes):
    table = houses(rng)[0].head(sum(sizes)).assign(city=np.repeat(list("abcdefghij")[: len(sizes)], sizes))
    with_subtotals(table, "Итог {}").to_csv("a.csv", index=False)
    with pytest.raises(InputError, match="sums of the rows above"):
        read_table("a.csv")


def test_averages_are_known_by_their_label(rng):
    with_subtotals(houses(rng)[0], "{} Average", how="mean").to_csv("a.csv", index=False)
    with pytest.raises(InputError, match="labelled 'East Average'"):
        read_table("a.csv")


def test_a_rounded_total_in_a_later_file(rng, tmp_path):
    rows = pd.DataFrame(rng.lognormal(size=(500, 2)), columns=["a", "b"])
    rows.to_csv("1.csv", index=False)
    pd.concat([rows, rows.agg(["sum"])]).to_csv("2.csv", index=False, float_format="%.1f")
    with pytest.raises(InputError, match=r"Row 502 of 2\.csv"):
        read_table(tmp_path)
    assert len(read_table(tmp_path, options=ReadOptions(skip_footer=0))) == 1001
    assert len(read_table("2.csv", options=ReadOptions(skip_footer=1))) == 500


@pytest.mark.parametrize("on_top", [False, True])
@pytest.mark.parametrize("mean", [0, 5])
def test_a_total_of_many_blocks(rng, mean, on_top):
    rows = pd.DataFrame(rng.normal(mean, size=(35_000, 2)).round(3), columns=["a", "b"])
    parts = [rows, rows.agg(["sum"])]
    pd.concat(parts[::-1] if on_top else parts).to_csv("a.csv", index=False)
    with pytest.raises(InputError, match="Row 2 " if on_top else "Row 35,002"):
        list(stream_table("a.csv", chunk_rows=8_000))


def test_a_total_of_events_alone(rng):
    rows = pd.DataFrame({"age": rng.integers(20, 80, 200), "y": rng.integers(0, 2, 200)})
    pd.concat([rows, rows[["y"]].agg(["sum"])]).to_csv("a.csv", index=False)
    with pytest.raises(InputError, match="Row 202"):
        read_table("a.csv")


def test_ordinary_numbers_are_not_totals(rng):
    kinds = [
        lambda: rng.poisson(1.5, 60),
        lambda: (100 * rng.pareto(1, 60)).round(),
        lambda: rng.normal(size=60).round(1),
        lambda: np.where(rng.random(60) < 0.2, np.nan, 500 * rng.integers(1, 9, 60)),
        lambda: np.arange(60) / 7,
        lambda: np.tile([10.5, 20.25, 30.75], 20),
    ]
    for _ in range(150):
        pd.DataFrame({f"x{j}": kinds[kind]() for j, kind in enumerate(rng.choice(6, 3))}).to_csv("a.csv")
        assert len(read_table("a.csv")) == 60


@pytest.mark.parametrize("load", [datasets.load_digits, datasets.load_diabetes, datasets.load_wine])
def test_real_tables_have_no_totals(load):
    rows = load(as_frame=True).frame
    rows.to_csv("a.csv", index=False)
    assert len(read_table("a.csv")) == len(rows)


def test_levels_that_sound_like_totals():
    levels = ["Colgate", "Colgate", "Colgate Total", "Colgate Total", "Total loss", "Below Average", "Average", "x"]
    Path("a.csv").write_text("\n".join(["kind", *levels]))
    assert read_table("a.csv")["kind"].tolist() == levels
