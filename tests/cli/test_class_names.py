"""A LightGBM file keeps no labels, so the commands are told them."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier

import reportgen
from reportgen.cli import main

RUN = "run rows.csv --target y --model model.txt --plugin performance -o out.json"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(arguments):
        monkeypatch.setattr(sys, "argv", ["reportgen", *arguments.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, " ".join(capsys.readouterr().err.split())

    return command


def saved(labels):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)).round(3), columns=["a", "b"])
    y = pd.Series(np.array(labels)[pd.qcut(X.sum(axis=1), len(labels), labels=False)], name="y")
    model = LGBMClassifier(n_estimators=5, verbose=-1).fit(X, y)
    model.booster_.save_model("model.txt")
    X.assign(y=y).to_csv("rows.csv", index=False)
    return model, X, y


@pytest.mark.parametrize("labels", [["no", "yes"], [1, 2, 5], [False, True]])
def test_named_classes_give_the_report_that_python_gives_and_verify_needs_no_names(command, labels):
    report = reportgen.explain(*saved(labels), plugins=["performance"])
    report.save("python.json")
    assert command(RUN + "".join(f" --class-name {label}" for label in labels))[0] == 0
    assert json.loads(Path("out.json").read_text())["sections"] == report.to_dict()["sections"]
    assert command("verify python.json --data rows.csv --model model.txt")[0] == 0


def test_case_and_reasons_take_the_names(command):
    model, X, _ = saved(["no", "yes"])
    given = "rows.csv --model model.txt --class-name no --class-name yes --adverse no"
    assert command(f"reasons {given} -o reasons.csv")[0] == command(f"case {given} --row 0 -o case.json")[0] == 0
    assert pd.read_csv("reasons.csv")["prediction"].to_numpy() == pytest.approx(model.predict_proba(X)[:, 0])
    assert f"answer is “{model.predict(X)[0]}”" in json.loads(Path("case.json").read_text())["summary"]


@pytest.mark.parametrize(("flags", "cure"), [("", "give --class-name for each"), (" --class-name no", "has 2 classes")])
def test_without_every_name_the_refusal_asks_for_them(command, flags, cure):
    saved(["no", "yes"])
    status, message = command(RUN + flags)
    assert status == 2 and cure in message and "--missing" not in message
