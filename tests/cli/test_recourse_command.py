"""`reportgen recourse` gives what the call gives."""

import json
from pathlib import Path

import pandas as pd
import pytest
from xgboost import XGBClassifier

import reportgen
from tests.support import REFUSED, XGBOOST, events, normal_table

CONFIG = '[columns.a]\nchange = "down"\n[columns.b]\nchange = "any"\nat_least = -1\n'
COMMAND = "recourse rows.csv --model model.json --config review.toml --train train.csv --adverse 1"


@pytest.fixture(params=["named", "nameless"])
def expected(request, rng, own_folder):
    X = normal_table(rng, 300, "abc").round(3)
    y = events(rng, 2 * X["a"] + X["b"])
    model = XGBClassifier(**XGBOOST).fit(X if request.param == "named" else X.to_numpy(), y)
    model.save_model("model.json")
    X.assign(y=y).to_csv("train.csv", index=False)
    X.head(12).assign(ref=["=1+1", *(f"{n:03}" for n in range(11))], sex="f").to_csv("rows.csv", index=False)
    Path("review.toml").write_text(CONFIG)
    return reportgen.recourse(model, X.head(12), adverse=1, config="review.toml", X_train=X)


def test_the_file_holds_each_rows_answer_and_its_id_as_text(reportgen_command, expected):
    status, said = reportgen_command(f"{COMMAND} --id ref --protected sex -o out.csv")
    n_changed = (expected["n_changes"] > 0).sum()
    assert (status, n_changed > 0) == (0, True)
    assert f"A change was found for {n_changed} of those" in said
    written = pd.read_csv("out.csv", dtype={"ref": str})
    assert written.pop("ref")[:2].tolist() == ["'=1+1", "000"]
    pd.testing.assert_frame_equal(written, expected)
    assert json.loads(Path("out.csv.json").read_text())["columns"]["b"]["at_least"] == -1


def test_it_never_writes_over_its_input(reportgen_command, expected):
    before = Path("rows.csv").read_bytes()
    assert reportgen_command(f"{COMMAND} -o rows.csv")[0] == REFUSED
    assert Path("rows.csv").read_bytes() == before
