"""The same inputs, seed and date give the same files."""

import json
import os
import subprocess
import sys
import time

import joblib
import pandas as pd
import pytest

import reportgen
from tests.samples import FORMATS, forest, houses

# A function hides the trees, so that the forest's own threads add them up.
SCRIPT = """
import sys, joblib, reportgen
folder, route, threads = sys.argv[1:]
model, train, test = joblib.load(f"{folder}/study.joblib")
model[-1].n_jobs = int(threads)
predict = getattr(model, "predict_proba", model.predict)
X, X_train = test.iloc[:, :-1], train.iloc[:, :-1]
report = reportgen.explain(
    model if route == "trees" else lambda rows: predict(rows), X, test.iloc[:, -1],
    X_train=X_train, y_train=train.iloc[:, -1], groups=["district"], strict=True,
    config={"report": {"clauses": ["eu-ai-act"]}},
)
for kind in ("html", "pdf", "json"):
    report.save(f"{folder}/{threads}.{kind}")
"""


def test_saving_later_gives_the_same_pdf(study, tmp_path, monkeypatch):
    report = study.explain()
    first = report.save(tmp_path / "first.pdf").read_bytes()
    later = time.time() + 10**6
    monkeypatch.setattr(time, "time", lambda: later)
    assert report.save(tmp_path / "second.pdf").read_bytes() == first


def test_a_threaded_forest_predicts_to_the_last_bit_as_a_plain_one(study):
    X = pd.concat([study.test[["area", "rooms"]]] * 20)
    model = forest(study.train[X.columns], study.train.price, n_estimators=60)
    plain = model.predict(X)
    model[-1].n_jobs = 8
    explainer = reportgen.Explainer(lambda rows: model.predict(rows), X)
    assert all((explainer.predict(X) == plain).all() for _ in range(5))


def test_the_date_can_be_fixed(study, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    assert study.explain().to_dict()["provenance"]["date"] == "2023-11-14"


@pytest.mark.long
@pytest.mark.parametrize("route", ["trees", "predict"])
@pytest.mark.parametrize("task", ["regression", "binary"])
def test_across_processes_and_thread_counts(route, task, tmp_path):
    table = houses().drop(columns="sold")
    if task == "binary":
        table["price"] = (table.price > 130_000).astype(int)
    train, test = table[:400], table[400:]
    joblib.dump((forest(train.iloc[:, :-1], train.price, n_estimators=30), train, test), tmp_path / "study.joblib")
    for threads in ("1", "4"):
        varied = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT", "PYTHONHASHSEED"]
        environment = os.environ | dict.fromkeys(varied, threads) | {"SOURCE_DATE_EPOCH": "1700000000"}
        subprocess.run([sys.executable, "-c", SCRIPT, tmp_path, route, threads], env=environment, check=True)
    one, many = (json.loads((tmp_path / f"{threads}.json").read_bytes()) for threads in "14")
    assert one["provenance"]["route"] == route
    assert one == many
    for kind in FORMATS:
        assert (tmp_path / f"1.{kind}").read_bytes() == (tmp_path / f"4.{kind}").read_bytes(), kind
