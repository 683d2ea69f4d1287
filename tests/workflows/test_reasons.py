import csv
import json
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from typer.testing import CliRunner

import reportgen
from reportgen import InputError
from reportgen.cli import app
from reportgen.workflows.reasons import sources
from reportgen.workflows.reasons.reasoner import Reasoner
from tests.workflows.loans import enumerated, fitted, loans
from tests.zoo import CASES

X, _ = loans()
PRICE, STATUS = fitted("price"), fitted("status")


def positions(table):
    return table.attrs["reportgen"]["reference"]["positions"]


@pytest.mark.parametrize(
    ("model", "adverse", "predict", "sign"),
    [
        (PRICE, "high", PRICE.predict, 1),
        (PRICE, "low", PRICE.predict, -1),
        (STATUS, "bad", lambda rows: STATUS.predict_proba(rows)[:, 0], 1),
    ],
)
def test_reasons_are_the_largest_adverse_shapley_values(model, adverse, predict, sign):
    table = reportgen.reasons(model, X, adverse=adverse, top=3, contributions=True)
    assert table["prediction"].to_numpy() == pytest.approx(predict(X))
    assert table["row"].tolist() == list(range(len(X)))
    assert table.filter(regex="^(base|contribution_)").sum(axis=1).to_numpy() == pytest.approx(predict(X))
    assert positions(table) == list(range(len(X)))
    for row in range(1, 5):
        truth = enumerated(predict, X.iloc[row], X.iloc[positions(table)])
        harmful = truth[sign * truth > 1e-9].sort_values(key=abs, ascending=False).head(3)
        found = table.iloc[row]
        assert found.filter(like="reason_").dropna().tolist() == harmful.index.tolist()
        assert found.filter(like="effect_").dropna().tolist() == pytest.approx(harmful.tolist())
        for rank, name in enumerate(harmful.index, 1):
            assert type(X[name][row])(found[f"value_{rank}"]) == X[name][row]


def test_a_column_that_all_rows_share_is_no_reason():
    table = reportgen.reasons(PRICE, X.assign(late=2, balance=0.0), adverse="high")
    assert set(table.filter(like="reason_").stack().dropna()) == {"income", "job"}


def test_texts_come_from_the_owner_and_their_absence_is_recorded():
    config = {"columns": {"late": {"reason": "Late payments"}, "income": {"label": "Yearly income"}}}
    table = reportgen.reasons(PRICE, X, adverse="high", config=config)
    texts = table.groupby("reason_1")["text_1"].first().to_dict()
    assert texts == {"late": "Late payments", "income": "Yearly income", "balance": "balance", "job": "job"}
    assert table.attrs["reportgen"]["without_text"] == ["income", "balance", "job"]


@pytest.mark.parametrize(("adverse", "sign"), [("high", 1), ("low", -1)])
def test_the_cutoff_group_is_drawn_from_the_nearest_tenth_of_the_good_side(adverse, sign):
    table = reportgen.reasons(PRICE, X, adverse=adverse, reference="cutoff", threshold=780, reference_size=5)
    room = sign * (780 - PRICE.predict(X))
    good = np.sort(room[room > 0])
    assert len(positions(table)) == 5
    assert all(0 < room[row] <= good[len(good) // 10 - 1] + 1e-9 for row in positions(table))


@pytest.mark.parametrize("reference", ["all", "cutoff"])
def test_the_way_that_rows_are_cut_up_changes_nothing(reference, tmp_path, monkeypatch):
    options = {"adverse": "bad", "reference": reference, "reference_size": 10}
    whole = reportgen.reasons(STATUS, X, **options)
    assert positions(whole) != positions(reportgen.reasons(STATUS, X, seed=1, **options))
    X[:7].to_csv(tmp_path / "part1.csv", index=False)
    X[7:250].to_parquet(tmp_path / "part2.parquet")
    X[250:].to_csv(tmp_path / "part10.csv", index=False)
    monkeypatch.setattr(sources, "_MOST_ROWS_AT_ONCE", 93)
    for rows in (X, tmp_path):
        pieces = reportgen.reasons(STATUS, rows, **options)
        pd.testing.assert_frame_equal(pieces, whole, check_exact=True)
        assert pieces.attrs == whole.attrs


def test_one_row_against_separate_reference_rows_gets_the_reasons_it_has_among_them():
    whole = reportgen.reasons(PRICE, X, adverse="high")
    alone = reportgen.reasons(PRICE, X.iloc[[17]], adverse="high", reference_rows=X)
    pd.testing.assert_frame_equal(alone.drop(columns="row"), whole.iloc[[17]].drop(columns="row"))
    with pytest.warns(UserWarning, match="only with itself"):
        reportgen.reasons(PRICE, X.iloc[[17]], adverse="high")


def test_the_command_keeps_ids_and_numbers_and_disarms_formulas(tmp_path):
    ids = ["007", "=1+1", "-5", "@home", "+44 20", *map("A{}".format, range(len(X) - 5))]
    X.assign(**{"=ref": ids}).to_csv(tmp_path / "in.csv", index=False)
    joblib.dump(PRICE, tmp_path / "model.pkl")
    command = ["reasons", f"{tmp_path}/in.csv", "--model", f"{tmp_path}/model.pkl", "--trust-pickle", "--id", "=ref"]
    for name in ("out.csv", "out.parquet"):
        result = CliRunner().invoke(app, [*command, "--adverse", "high", "-o", f"{tmp_path}/{name}"])
        assert result.exit_code == 0, result.output
    with (tmp_path / "out.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["'=ref"] for row in rows[:5]] == ["007", "'=1+1", "-5", "'@home", "'+44 20"]
    assert "'=cmd()" in {row["value_1"] for row in rows}
    balances = [(float(row["value_1"]), X["balance"][n]) for n, row in enumerate(rows) if row["reason_1"] == "balance"]
    assert min(balances)[0] < 0 and all(written == given for written, given in balances)
    stored = pd.read_parquet(tmp_path / "out.parquet")
    assert stored["=ref"].tolist() == ids
    assert stored.attrs["reportgen"] == json.loads((tmp_path / "out.csv.json").read_text())
    assert stored.attrs["reportgen"]["rows"] == len(X)


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_run_that_fails_leaves_the_earlier_file_and_nothing_else(name, tmp_path, monkeypatch):
    explain = Reasoner.__call__

    def failing(self, piece):
        if piece.start:
            raise KeyboardInterrupt
        return explain(self, piece)

    monkeypatch.setattr(sources, "_MOST_ROWS_AT_ONCE", 100)
    monkeypatch.setattr(Reasoner, "__call__", failing)
    (tmp_path / name).write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        reportgen.reasons(PRICE, X, adverse="high", to=tmp_path / name)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {name: "earlier"}


def test_a_model_without_column_names_is_not_handed_the_id():
    numbers = X[["income", "late"]]
    model = LinearRegression().fit(numbers.to_numpy(), 3 * numbers["late"])
    table = reportgen.reasons(model, numbers.assign(key=X.index + 50), adverse="high", id="key", top=1)
    late = numbers["late"].to_numpy()
    excess = 3 * (late - late[positions(table)].mean())
    assert table["key"].tolist() == list(X.index + 50)
    assert table["effect_1"][excess > 0].to_numpy() == pytest.approx(excess[excess > 0])


def test_dates_are_written_in_full_without_needless_zeros():
    rows = pd.DataFrame({"day": pd.to_datetime(["2020-01-01", "2024-05-06", "2024-05-06 10:30"], format="ISO8601")})
    table = reportgen.reasons(lambda rows: rows["day"].dt.year, rows, adverse="high")
    assert table["value_1"].tolist()[1:] == ["2024-05-06", "2024-05-06 10:30:00"]


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (PRICE, {"adverse": "bad"}, "'high' or 'low'"),
        (STATUS, {"adverse": "badd"}, "Did you mean 'bad'"),
        (PRICE, {"adverse": "high", "reference": "cutoff"}, "give a threshold"),
        (PRICE, {"adverse": "high", "reference": "cutoff", "threshold": 0}, "No row is on the good side"),
        (STATUS, {"adverse": "bad", "reference": "cutoff", "threshold": 50}, "from 0 to 1"),
        (PRICE, {"adverse": "high", "id": "key"}, "not in the data"),
        (PRICE, {"adverse": "high", "top": 0}, "1 or more"),
        (PRICE, {"adverse": "high", "config": {"columns": {"lat": {"reason": "x"}}}}, "Did you mean 'late'"),
        (lambda rows: rows["income"].where(rows["late"] > 0), {"adverse": "high"}, "no finite prediction"),
    ],
)
def test_bad_requests_name_their_cause(model, options, message):
    with pytest.raises(InputError, match=message):
        reportgen.reasons(model, X, **options)


@pytest.mark.long
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", CASES)
def test_every_model_of_the_zoo_has_reasons_and_a_page(name):
    with warnings.catch_warnings(action="ignore"):
        case = CASES[name]()
    explainer = reportgen.Explainer(case.model, case.X_valid)
    adverse = "high" if explainer.task == "regression" else explainer.output
    table = reportgen.reasons(case.model, case.X_valid, adverse=adverse, contributions=True, reference_size=8)
    total = table.filter(regex="^(base|contribution_)").sum(axis=1).to_numpy()
    assert total == pytest.approx(explainer.predict(case.X_valid), abs=1e-6)
    for given in ({}, {"y": case.y_valid, "X_train": case.X_train}):
        page = reportgen.case(case.model, case.X_valid, 3, against=5, adverse=adverse, **given).to_dict()
        effects = sum(line["effect"] for line in page["contrast"]["effects"])
        assert effects == pytest.approx(table["prediction"].iloc[3] - table["prediction"].iloc[5], abs=1e-6)
