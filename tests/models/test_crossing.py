"""Every pair of choices in a model's make-up, through every call that takes a model."""

import json
import os
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, r2_score

import reportgen
from tests.models.crossing import OTHER_FACTORS, build, own_predictions, pairwise
from tests.support import failures, provenance

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

COMBINATIONS = pairwise()
QUICK = 8
VERIFY_ALL = """
import joblib, json, pathlib, reportgen, sys
for path in sorted(pathlib.Path(sys.argv[1]).glob("*.joblib")):
    checks = reportgen.verify(path.with_suffix(".json"), *joblib.load(path)).checks
    print(json.dumps([path.stem, [check.message for check in checks if check.status == "differs"]]))
"""


def with_weights(X, amounts):
    if amounts is None:
        return X
    return X.assign(w=amounts) if isinstance(X, pd.DataFrame) else X.with_columns(w=amounts)


def review(choice, folder, plugins):
    model, X_train, y_train, X, y, amounts = build(*choice)
    regression = choice[5] == "regression"
    own = own_predictions(model, X, choice[5])
    # A model that was fitted without names cannot be handed a column of weights beside its own.
    amounts = amounts if reportgen.Explainer(model, X).model.knows_names else None
    given = with_weights(X, amounts)

    weights = None if amounts is None else "w"
    report = reportgen.explain(model, given, y, X_train=X_train, y_train=y_train, weights=weights, plugins=plugins)
    assert not failures(report)
    made = provenance(report)
    assert made["task"] == choice[5]
    assert made["fingerprints"]["model"]
    expected = (r2_score if regression else log_loss)(y, own, sample_weight=amounts)
    assert made["metrics"]["r2" if regression else "log_loss"] == pytest.approx(expected, abs=1e-4)

    adverse = "high" if regression else 1
    explained = own if regression else own[:, 1]
    page = reportgen.case(model, X, 3, y=y, X_train=X_train, adverse=adverse).to_dict()
    total = page["factors"]["start"] + sum(factor["effect"] for factor in page["factors"]["effects"])
    assert [page["prediction"], total] == pytest.approx([explained[3]] * 2, abs=1e-4)
    found = reportgen.reasons(model, X[:12], adverse=adverse, reference_size=4)
    np.testing.assert_allclose(found.prediction, explained[:12], atol=1e-4)

    name = folder / "-".join(choice)
    report.save(name.with_suffix(".json"))
    joblib.dump((model, given, y), name.with_suffix(".joblib"))
    assert reportgen.verify(name.with_suffix(".json"), model, given, y, X_train=X_train, y_train=y_train)


def verify_in_a_new_process(folder):
    printed = subprocess.check_output(
        [sys.executable, "-c", VERIFY_ALL, folder],
        text=True,
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": "123"},
    )
    return dict(map(json.loads, printed.splitlines()))


@pytest.mark.parametrize(
    "choices",
    [
        COMBINATIONS[:QUICK],
        *(pytest.param(COMBINATIONS[QUICK + part :: 6], marks=pytest.mark.long) for part in range(6)),
        pytest.param(pairwise(OTHER_FACTORS), marks=pytest.mark.long),
    ],
    ids=range(8),
)
def test_crossed_models_are_explained_saved_and_verified(choices, tmp_path, subtests):
    for choice in choices:
        with subtests.test(" ".join(choice)):
            review(choice, tmp_path, ["performance", "importance", "waterfall"])
    assert verify_in_a_new_process(tmp_path) == {"-".join(choice): [] for choice in choices}
