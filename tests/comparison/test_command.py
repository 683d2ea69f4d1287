"""`reportgen compare`, and `verify` on what it wrote."""

import json
from pathlib import Path

import joblib
import lightgbm
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tests.comparison.contest import compared, loans, table
from tests.support import LIGHTGBM

pytestmark = pytest.mark.usefixtures("saved")

COMPARE = ["compare", "rows.csv", "--trust-pickle", "-o", "out.json"]
VERIFY = ["verify", "out.json", "--data", "rows.csv", "--trust-pickle"]
LABELLED = ["--target", "y", "--class-name", "default", "--class-name", "repaid", "--adverse", "default"]


@pytest.fixture
def saved(rng, command):
    """LightGBM's file spells a column otherwise, wants a category and loses its labels."""
    X, y = loans(rng, 400)
    X = X.assign(region=rng.choice(["north", "south"], len(X))).astype({"region": "category"})
    X = X.rename(columns={"b": "b b"})
    y = y.map({0: "repaid", 1: "default"})
    encoder = make_column_transformer((OneHotEncoder(), ["region"]), remainder="passthrough")
    old = make_pipeline(encoder, LogisticRegression()).fit(X[["a", "region"]], y)
    new = lightgbm.LGBMClassifier(**LIGHTGBM).fit(X[["a", "b b", "region"]], y)
    joblib.dump(old, "old.joblib")
    new.booster_.save_model("new.txt")
    X.join(y).to_csv("rows.csv", index=False)
    return {"old": old, "new": new, "vendor": "full"}, X, y


def written():
    return json.loads(Path("out.json").read_bytes())


def test_files_give_the_numbers_that_python_gives(saved, command):
    models, X, y = saved
    flags = ["--model", "old.joblib", "--model", "new.txt", "--model", "vendor=full"]
    status, printed = command(*COMPARE, *flags, *LABELLED, "--threshold", "0.4", "--threshold", "new=0.6")
    assert status == 0, printed
    assert "“new” is clearly better than “old” by AUC" in printed
    report = compared(X, y, models=models, adverse="default", threshold={"old": 0.4, "new": 0.6, "vendor": 0.4})
    tables = {section["name"]: section["tables"] for section in written()["sections"]}
    for name, key, column in [
        ("difference", "metrics", "low"),
        ("swaps", "counts", "newly_cleared"),
        ("causes", "columns", "size"),
    ]:
        assert [row[column] for row in tables[name][key]] == pytest.approx(table(report, name, key)[column].tolist())
    assert tables["causes"]["columns"][0]["feature"] == "b b"
    assert command(*VERIFY, *flags)[0] == command(*VERIFY, *flags[:4])[0] == 0
    assert command(*VERIFY, "--model", "new.txt", "--model", "old.joblib")[0] != 0
    assert "once for each of 'old', 'new'" in command(*VERIFY, "--model", "new.txt")[1]
    report.save("out.json")
    assert command(*VERIFY, *flags[2:], "--model", "old=old.joblib")[0] == 0


def test_fail_on_and_no_target(command):
    flags = ["--model", "full", "--model", "old.joblib", "--adverse", "default"]
    assert command(*COMPARE, *flags, "--target", "y", "--plugin", "difference", "--fail-on", "warning")[0] == 1
    assert [finding["code"] for finding in written()["findings"]] == ["challenger-worse"]
    assert command(*COMPARE, *flags, "--fail-on", "warning")[0] == 0
    assert [section["status"] for section in written()["sections"]] == ["skipped", "ok", "skipped"]
    assert command(*VERIFY, *flags[:4])[0] == 0


def test_files_of_one_name_go_by_their_folders(command):
    for folder in ("v1", "v2"):
        Path(folder).mkdir()
        Path(folder, "m.joblib").write_bytes(Path("old.joblib").read_bytes())
    assert command(*COMPARE, "--model", "v1/m.joblib", "--model", "v2/m.joblib", "--plugin", "swaps")[0] == 0
    assert [model["name"] for model in written()["provenance"]["models"]] == ["v1/m", "v2/m"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "2 to 5 models"),
        (["--model", "nwe.txt"], "neither a file nor a column"),
        (["--model", "old.joblib"], "Name each"),
        (["--model", "full", "--threshold", "0.3", "--threshold", "0.4"], "given twice"),
        (["--model", "full", "--threshold", "ful=0.3"], "Did you mean 'full'"),
        (["--model", "full", "--threshold", "high"], "threshold is not valid"),
        (["--model", "full", "--predictions", "partial"], "not whose they are"),
        (["--model", "y", "--target", "y"], "is the target"),
    ],
)
def test_bad_flags(command, flags, message):
    status, printed = command(*COMPARE, "--model", "old.joblib", *flags)
    assert (status, message in printed) == (2, True), printed
    assert not Path("out.json").exists()


def test_a_model_without_names_beside_points_and_training_rows(saved, command):
    _, X, y = saved
    rows = X[["a", "b b"]].assign(points=600 - 40 * X.a, y=y)
    joblib.dump(LogisticRegression().fit(X[["a", "b b"]][:200].to_numpy(), y[:200]), "bare.joblib")
    rows[:200].to_csv("train.csv", index=False)
    rows[200:].to_csv("rows.csv", index=False)
    flags = ["--model", "points", "--model", "bare.joblib", "--train", "train.csv"]
    status, printed = command(*COMPARE, *flags, "--target", "y", "--plugin", "difference")
    assert status == 0, printed
    assert written()["provenance"]["models"][1]["columns"] == ["a", "b b"]
    status, printed = command(*VERIFY, *flags)
    assert status == 0, printed
