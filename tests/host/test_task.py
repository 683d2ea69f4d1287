"""A task that is stated beside a model must be the model's."""

import joblib
import pytest
from sklearn.linear_model import LogisticRegression


@pytest.mark.parametrize(
    ("task", "status", "said"),
    [("regression", 0, "Wrote"), ("classification", 2, "predicts an amount"), ("regresion", 2, "Did you mean")],
)
def test_beside_a_regressor(run, task, status, said):
    ended, printed = run("--task", task)
    assert (ended, said in printed) == (status, True)


@pytest.mark.parametrize(("task", "status"), [("binary", 0), ("multiclass", 2), ("regression", 2)])
def test_beside_a_classifier(run, study, task, status):
    _, X, y = study
    X.assign(price=y > 0).to_csv("classes.csv", index=False)
    joblib.dump(LogisticRegression().fit(X, y > 0), "model.joblib")
    ended, printed = run("--task", task, data="classes.csv")
    assert (ended, "with 2 classes" in printed) == (status, status == 2)


def test_beside_predictions(run, command):
    given = ["--target", "price", "--predictions", "size", "-o", "out.json"]
    ended, printed = command("run", "rows.csv", *given, "--task", "classification")
    assert (ended, "predicts an amount" in printed) == (2, True)
