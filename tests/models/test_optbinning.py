"""optbinning's scorecards and binning, against their own predictions and points."""

from functools import cache

import joblib
import numpy as np
import pandas as pd
import pytest
from optbinning import BinningProcess, Scorecard
from scipy.special import logit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline

import reportgen
from reportgen.models import Model, schema
from reportgen.models.adapters import adapter_for
from tests.models.policies import assert_equals_enumeration, policies, read_as_linear
from tests.samples import command

pytestmark = pytest.mark.filterwarnings("ignore")

TABLE = policies()
TABLE = TABLE.assign(age=TABLE.age.mask(TABLE.index % 11 == 0), power=TABLE.power.mask(TABLE.index % 13 == 0, -9))
X = TABLE[["years", "age", "region", "power"]]
SELECTED = ["age", "region", "power"]


def binning(binary=True):
    chosen = {"iv" if binary else "quality_score": {"strategy": "highest", "top": 3}}
    return BinningProcess(list(X), max_n_prebins=5, special_codes=[-9], selection_criteria=chosen)


@cache
def scorecard(binary=True):
    if not binary:
        return Scorecard(binning(binary), LinearRegression()).fit(X, TABLE.cost)
    scaling = {"pdo": 20, "odds": 50, "scorecard_points": 600}
    card = Scorecard(binning(), LogisticRegression(), "pdo_odds", scaling, rounding=True)
    return card.fit(X, TABLE.flag, metric_special="empirical", metric_missing="empirical")


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("columns", [list(TABLE), SELECTED])
def test_a_scorecard_needs_only_the_columns_that_it_selected(binary, columns):
    card = scorecard(binary)
    model = Model(card, TABLE[columns])
    rows = model.rows(TABLE)
    assert list(model.columns) == SELECTED
    assert (model.task, list(schema(card).columns)) == ("binary" if binary else "regression", SELECTED)
    np.testing.assert_allclose(model.predict(rows)[:, -1], card.predict_proba(X)[:, 1] if binary else card.predict(X))
    if binary:
        assert model.decide(rows).tolist() == card.predict(X).tolist()


def test_the_levels_of_a_binned_column_are_known():
    for fitted in (scorecard(), make_pipeline(binning(), LogisticRegression()).fit(X, TABLE.flag)):
        columns = schema(fitted).columns
        assert columns["age"].kind == "number"
        assert {"north", "east", "south"} <= set(columns["region"].levels)


@pytest.mark.long
def test_a_pickled_scorecard_goes_through_the_commands(tmp_path):
    joblib.dump(scorecard(), tmp_path / "model.joblib")
    TABLE.to_csv(rows := tmp_path / "rows.csv", index=False)
    model, report = ["--model", tmp_path / "model.joblib", "--trust-pickle"], tmp_path / "report.json"
    assert command("run", rows, *model, "--target", "flag", "--plugin", "performance", "-o", report)[0] == 0
    assert command("verify", report, "--data", rows, *model)[0] == 0
    assert reportgen.verify(report, scorecard(), TABLE, TABLE.flag)
    assert command("reasons", rows, *model, "--adverse", "1", "--reference-size", "2", "-o", tmp_path / "r.csv")[0] == 0
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "r.csv").prediction, scorecard().predict_proba(X)[:, 1], rtol=1e-5
    )


@pytest.mark.parametrize("binary", [True, False])
def test_its_points_add_up_to_its_own_score(binary):
    card = scorecard(binary)
    read, predictions = read_as_linear(card, X)
    np.testing.assert_allclose(predictions[:, 0], card.predict_proba(X)[:, 1] if binary else card.predict(X))
    points = pd.DataFrame(read.points(X[SELECTED]), columns=SELECTED)
    np.testing.assert_allclose(points.sum(axis=1), card.score(X))
    for name, own in card.table().groupby("Variable").Points:
        assert set(points[name]) <= set(own)


@pytest.mark.parametrize("kind", ["scorecard", "continuous", "pipeline"])
def test_shapley_values_equal_enumeration(kind):
    model = (
        make_pipeline(binning(), LogisticRegression()).fit(X, TABLE.flag)
        if kind == "pipeline"
        else scorecard(kind == "scorecard")
    )

    def raw_score(rows):
        rows = rows.assign(years=1.0)
        return model.predict(rows) if kind == "continuous" else logit(model.predict_proba(rows)[:, 1])

    assert_equals_enumeration(model, X, raw_score, "additive")


def test_a_binning_step_states_which_columns_it_passes_on():
    step = binning().fit(X, TABLE.flag)
    sources = [adapter_for(step).column_sources(step, width).tolist() for width in (4, 3)]
    assert sources == [[1, 2, 3], [0, 1, 2]]


def test_the_table_of_terms_gives_the_cards_own_cut_points():
    card = scorecard()
    (section,) = reportgen.explain(card, X[:150], plugins=["dependence"], strict=True).to_dict()["sections"]
    for name in ("age", "power"):
        labels = [row["value"] for row in section["tables"]["terms"] if row["feature"] == name]
        labels = [label.removesuffix(" (base)") for label in labels if label not in ("missing", "−9")]
        ends = [float(label.split()[-1]) for label in labels[:-1]]
        cuts = card.binning_process_.get_binned_variable(name).splits
        is_whole = not (X[name].dropna() % 1).any()
        assert ends == pytest.approx(np.ceil(cuts) - 1 if is_whole else cuts, rel=1e-3)
        assert labels[0][0] in "<≤" and labels[-1][0] == "≥"
    assert any("are percentage points" in block.get("note", "") for block in section["blocks"])
