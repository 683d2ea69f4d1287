import html
import re

import joblib
import numpy as np
import pandas as pd
import pypdf
import pytest
from sklearn.datasets import load_iris
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import FixedThresholdClassifier
from typer.testing import CliRunner

import reportgen
from reportgen import InputError
from reportgen.cli import app
from tests.workflows.loans import enumerated, fitted, loans, status

X, Y = loans(120)
X_TRAIN, _ = loans(seed=1)
PRICE, STATUS = fitted("price"), fitted("status")


def text(page):
    body = page.to_html().partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())


def effects(page, table):
    return pd.Series({line["feature"]: line["effect"] for line in page.to_dict()[table]["effects"]})


def formula(rows):
    return rows["income"] / 100 * (1 + rows["late"]) + rows["balance"]


@pytest.mark.parametrize(
    ("model", "predict"),
    [(PRICE, PRICE.predict), (STATUS, lambda rows: STATUS.predict_proba(rows)[:, 1]), (formula,) * 2],
)
def test_the_contrast_equals_enumeration_and_is_zero_for_equal_columns(model, predict):
    rows = X.iloc[[1, 2]].assign(late=[4, 0], balance=12.5)
    found = effects(reportgen.case(model, rows, 0, against=1), "contrast")
    assert found.to_dict() == pytest.approx(enumerated(predict, rows.iloc[0], rows.iloc[[1]]).to_dict())
    assert found["balance"] == 0
    assert found.sum() == pytest.approx(-np.diff(predict(rows))[0])


def test_a_contrast_through_a_link_is_in_proportion_to_the_enumerated_log_odds():
    numbers = X.drop(columns="job")
    model = GradientBoostingClassifier(n_estimators=15, random_state=0).fit(numbers, status(Y))
    found = effects(reportgen.case(model, numbers, 1, against=2), "contrast")
    raw = enumerated(model.decision_function, numbers.iloc[1], numbers.iloc[[2]])
    gap = -np.diff(model.predict_proba(numbers.iloc[[1, 2]])[:, 1])[0]
    assert found.to_dict() == pytest.approx((raw * gap / raw.sum()).to_dict())


@pytest.mark.parametrize("model", [PRICE, STATUS])
@pytest.mark.parametrize("row", range(3))
def test_the_printed_figures_add_up(model, row):
    page = reportgen.case(model, X, row, against=row + 20, top=2).to_html()
    tables = re.findall(r'<table class="ledger">.*?</table>', page, re.DOTALL)
    assert len(tables) == 2
    for table in tables:
        cells = re.findall(r'<td class="n">([^<]+)', html.unescape(table))
        *parts, total = (float(re.sub(r"[^\d.-]", "", cell.replace("−", "-"))) for cell in cells)
        assert sum(parts) == pytest.approx(total, abs=1e-9)


@pytest.mark.parametrize("train", [None, X_TRAIN])
def test_the_page_is_the_same_whatever_the_other_rows_hold(train):
    others = pd.concat([X[:2], loans(50, seed=9)[0].assign(job="spy")], ignore_index=True)
    first, second = (reportgen.case(PRICE, rows, 0, against=1, X_train=train) for rows in (X, others))
    assert first.to_html() == second.to_html()
    assert first.to_dict() == second.to_dict()


def test_a_function_is_not_compared_with_so_few_rows_that_they_would_show():
    page = reportgen.case(formula, X[:3], 0)
    assert page.to_dict()["factors"] is None
    assert "too few other cases" in text(page)


def test_training_rows_show_what_is_outside_without_giving_away_the_limits():
    odd = X.iloc[[1]].assign(income=95_000, balance=np.nan, job="pilot")
    page = reportgen.case(PRICE, odd, 0, X_train=X_TRAIN)
    assert {finding["features"][0] for finding in page.findings} == {"income", "balance", "job"}
    assert "income is higher than in any training case" in text(page)
    highest = X_TRAIN["income"].max()
    assert f"{highest:,.0f}" not in text(page) and f"{highest:.0f}" not in str(page.to_dict())
    assert not reportgen.case(PRICE, X_TRAIN, 1, X_train=X_TRAIN).findings


def test_without_training_rows_only_the_model_is_asked_and_the_page_says_so():
    page = reportgen.case(PRICE, X.iloc[[1]].assign(income=500_000, job="pilot"), 0)
    assert {finding["features"][0] for finding in page.findings} == {"income", "job"}
    assert "No training cases were given" in text(page)
    assert not any(reportgen.case(PRICE, X, row).findings for row in range(4))


def test_a_column_with_few_splits_does_not_make_ordinary_values_unusual():
    rows = pd.DataFrame({"age": np.arange(100.0)})
    model = RandomForestClassifier(3, bootstrap=False).fit(rows, rows["age"].between(20, 22))
    assert not reportgen.case(model, rows, 80).findings


def test_the_interval_ignores_the_outcome_of_the_case_itself():
    rows, prices = X[:10], Y[:10]
    found = [reportgen.case(PRICE, rows, 0, y=prices.mask(rows.index == 0, own)).to_dict() for own in (1e9, np.nan)]
    assert found[0] == found[1]
    low, high = found[0]["certainty"]["interval"]
    assert found[0]["certainty"]["rows"] == 9
    assert low < found[0]["prediction"] < high < 1e4
    assert "Too few other cases" in text(reportgen.case(PRICE, X[:9], 0, y=Y[:9]))


def test_the_agreement_is_the_spread_of_the_trees():
    encoded = PRICE[0].transform(X.iloc[[4]])
    spread = np.std([tree.predict(encoded)[0] for tree in PRICE[1].estimators_])
    assert reportgen.case(PRICE, X, 4).to_dict()["certainty"]["spread"] == pytest.approx(spread)


def test_the_cut_off_is_the_models_own_seen_from_the_explained_class():
    numbers = X.drop(columns="job")
    model = FixedThresholdClassifier(RandomForestClassifier(5, random_state=0), threshold=0.3).fit(numbers, status(Y))
    page = reportgen.case(model, numbers, 0, adverse="bad").to_dict()
    assert (page["threshold"], page["decision"]) == (0.7, model.predict(numbers)[0])


def test_a_prediction_beside_the_cut_off_does_not_read_as_the_cut_off():
    page = reportgen.case(lambda rows: rows["income"] * 0 + 499.996, X, 0, threshold=500)
    assert "is 499.996. That is below the cut-off of 500." in text(page)


def test_a_multiclass_page_explains_the_class_given_to_the_case():
    flowers, kinds = load_iris(return_X_y=True, as_frame=True)
    model = RandomForestClassifier(5, random_state=0).fit(flowers, kinds)
    assert [reportgen.case(model, flowers, row).to_dict()["output"] for row in (0, 60, 140)] == [0, 1, 2]


def test_a_reason_text_is_given_only_for_a_factor_that_counts_against_the_case():
    config = {"columns": {"late": {"reason": "Paid <late>"}}}
    rows = X.iloc[[1, 1]].assign(late=[4, 0])
    shown = [
        "Paid <late>" in text(reportgen.case(PRICE, rows, row, adverse=adverse, config=config))
        for row, adverse in [(0, "high"), (1, "high"), (0, "low"), (0, None)]
    ]
    assert shown == [True, False, False, False]


@pytest.mark.parametrize("options", [{"row": -1}, {"row": 120}, {"row": 0, "against": 120}, {"row": "3"}])
def test_rows_count_from_zero(options):
    with pytest.raises(InputError, match="up to 119"):
        reportgen.case(PRICE, X, **options)


def test_the_command_writes_one_page(tmp_path):
    X.assign(price=Y, ref=X.index.map("{:05}".format)).to_csv(tmp_path / "rows.csv", index=False)
    X_TRAIN.to_parquet(tmp_path / "train.parquet")
    joblib.dump(PRICE, tmp_path / "model.pkl")
    (tmp_path / "c.toml").write_text('owner.role_in_decision = "It sets the price."\nprivacy.case_label = "ref"')
    files = {"--model": "model.pkl", "--train": "train.parquet", "--config": "c.toml", "-o": "case.pdf"}
    flags = [f"{part}" for flag, name in files.items() for part in (flag, tmp_path / name)]
    command = ["case", f"{tmp_path}/rows.csv", "--row", "7", "--against", "8", "--target", "price", "--trust-pickle"]
    result = CliRunner().invoke(app, [*command, *flags])
    assert result.exit_code == 0, result.output
    (page,) = pypdf.PdfReader(tmp_path / "case.pdf").pages
    for expected in ("00007", "It sets the price.", "118 other cases", f"{PRICE.predict(X)[7]:,.0f}"):
        assert expected in " ".join(page.extract_text().split())


@pytest.mark.parametrize("is_free_text", [False, True])
@pytest.mark.parametrize("form", ["{stem} {kind}", "{stem} {kind} {stem}"])
def test_long_values_keep_the_words_that_tell_them_apart(form, is_free_text):
    stem = "The household subscribes to the standard residential package delivered by way of"
    plans = [form.format(stem=stem, kind=kind) for kind in ("fibre", "copper")] * 30
    rows = pd.DataFrame({"plan": [f"{plan} {row}" for row, plan in enumerate(plans)] if is_free_text else plans})

    def model(rows):
        return rows["plan"].str.contains("fibre") * 10.0

    compared = text(reportgen.case(model, rows, 0, against=1))
    assert re.search(r"comes from plan, [^,]*fibre[^,]* instead of [^,]*copper", compared)
    assert stem not in compared
    if not is_free_text:
        assert re.search(r"raises it most is plan \([^)]*fibre", text(reportgen.case(model, rows, 0)))


@pytest.mark.parametrize("levels", [{}, {"1": "missed", "0": "made"}])
def test_a_class_never_runs_into_its_probability(levels):
    numbers, missed = X.drop(columns="job"), (Y > 800).astype(int).rename("default")
    model = RandomForestClassifier(5, random_state=0).fit(numbers, missed)
    config = {"columns": {"default": {"label": "the payment", "levels": levels}}}
    page = text(reportgen.case(model, numbers, 0, against=1, y=missed, config=config))
    assert f"% as the probability that the payment is {levels.get('1', 1)}." in page
    assert not re.search(r"is (1|missed) is", page)


def test_a_declined_case_is_told_what_would_have_passed():
    columns = {"income": {"change": "up"}, "late": {"change": "down"}}
    options = {"adverse": "high", "threshold": 800, "X_train": X_TRAIN, "protected": "late"}
    predicted = pd.Series(PRICE.predict(X))
    declined = int(predicted[(predicted > 800) & (X["income"] < 40_000)].idxmin())
    page = reportgen.case(PRICE, X, declined, config={"columns": columns}, **options)
    recourse = page.to_dict()["recourse"]
    (change,) = recourse["changes"]
    assert change["feature"] == "income"
    assert PRICE.predict(X.iloc[[declined]].assign(income=change["value"]))[0] < 800
    assert f"What would have changed the answer? {recourse['text']}" in text(page)
    assert "would have changed" not in text(reportgen.case(PRICE, X, declined, **options))
    passing = reportgen.case(PRICE, X, int(predicted.idxmin()), config={"columns": columns}, **options)
    assert "would have changed" not in text(passing)
