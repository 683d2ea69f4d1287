"""`reportgen run`, from files to a report."""

import json
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

from reportgen.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "day": pd.date_range("2024-01-01", periods=400),
            "size": rng.normal(size=400).round(3),
            "age": rng.integers(18, 70, 400),
            "town": rng.choice(["Oslo", "Bern", None], 400),
        }
    )
    table["price"] = (9 * table["size"] + table["town"].isna() + rng.normal(size=400)).round(2)
    table["sold"] = np.where(table["size"] + rng.normal(size=400) > 0, "yes", "no")
    table.loc[3, "price"] = np.nan
    table.to_csv(tmp_path / "sales.csv", index=False)
    table.to_parquet(tmp_path / "sales.parquet")
    model = RandomForestClassifier(5, min_samples_leaf=9, random_state=0).fit(table[["size", "age"]], table["sold"])
    joblib.dump(model, tmp_path / "model.joblib")
    monkeypatch.chdir(tmp_path)

    def run(arguments):
        monkeypatch.setattr(
            sys, "argv", ["reportgen", "run", *arguments.split(), "--plugin", "importance", "-o", "out.json"]
        )
        with pytest.raises(SystemExit) as stopped:
            main()
        printed, out = capsys.readouterr(), tmp_path / "out.json"
        return stopped.value.code, printed.out + printed.err, json.loads(out.read_text()) if out.exists() else None

    return run


def test_with_no_model_it_fits_a_baseline_holds_out_the_latest_rows_and_says_so(run):
    status, printed, report = run("sales.csv --target price --time day --drop sold")
    assert status == 0 and "dominant-feature" in printed
    assert "baseline random forest on 299 rows and held out the latest 100" in report["introduction"]
    assert "1 row with no target" in report["introduction"]
    assert report["sections"][0]["tables"]["permutation"][0]["feature"] == "size"


def test_csv_and_parquet_give_the_same_sections(run):
    first, second = (run(f"sales.{kind} --target price --drop sold")[2] for kind in ("csv", "parquet"))
    assert first["sections"] == second["sections"]


@pytest.mark.parametrize(("level", "expected"), [("critical", 0), ("warning", 1), ("note", 1)])
def test_fail_on_stops_at_a_level_and_still_writes_the_report(run, level, expected):
    status, _, report = run(f"sales.csv --target price --drop sold --fail-on {level}")
    assert status == expected and report["findings"][0]["level"] == "warning"


def test_a_pickle_is_loaded_only_when_trusted(run):
    status, printed, report = run("sales.csv --target sold --model model.joblib")
    assert (status, report) == (2, None) and "--trust-pickle" in printed
    status, _, report = run("sales.csv --target sold --model model.joblib --trust-pickle --class no")
    assert status == 0 and report["provenance"]["output"] == "no" and report["provenance"]["rows"] == 400


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--target prise", "Did you mean 'price'"),
        ("--target sold --class maybe", "no class 'maybe'"),
        ("--target sold --time sold", "is the target"),
        ("--target sold --train sales.parquet", "--model"),
        ("--target size --model model.joblib --trust-pickle", "own inputs"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(run, arguments, message):
    status, printed, report = run(f"sales.csv {arguments}")
    assert (status, report) == (2, None) and message in printed
