"""Adverse factors depend neither on chance nor on which command gives them."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import xgboost

import reportgen
from reportgen.workflows.reasons import reference, sources
from tests.support import events, forest_regressor, halves, normal_table

TOP = 4


def reason_sets(table):
    names = table[[f"reason_{rank}" for rank in range(1, TOP + 1)]]
    return [set(row.dropna()) for _, row in names.iterrows()]


def agreement(first, second):
    return np.mean([one == other for one, other in zip(first, second, strict=True)])


@pytest.fixture
def lender(rng):
    """A boosted model of default, its 3,000 training rows, and the new rows that it declines."""
    X = normal_table(rng, 6000, [f"x{number}" for number in range(12)])
    X_train, X, y_train, _ = halves(X, events(rng, X @ np.linspace(0.9, 0.2, 12) - 2.5))
    model = xgboost.XGBClassifier(n_estimators=100, max_depth=3, learning_rate=0.1, n_jobs=1).fit(X_train, y_train)
    return model, X_train, X[model.predict_proba(X)[:, 1] >= 0.3]


@pytest.mark.long
def test_a_merged_dask_frame_gives_the_same_reasons_each_time(rng):
    X = normal_table(rng, 2000)
    model = forest_regressor(max_depth=4).fit(X, X.a + X.b * X.c)
    X["id"] = np.arange(len(X))

    def first_reasons():
        left, right = (dd.from_pandas(X[["id", *names]], npartitions=6) for names in ("ab", "cd"))
        table = reportgen.reasons(model, left.merge(right, on="id"), adverse="high", id="id").compute()
        return table.sort_values("id").reason_1.fillna("").tolist()

    with dask.config.set(scheduler="synchronous"):
        first = first_reasons()
        for _ in range(2):
            assert agreement(first, first_reasons()) == 1


def test_rows_at_the_cut_off_are_in_the_reference(rng):
    X = pd.DataFrame({"income": rng.integers(0, 4, 3000), "history": rng.integers(0, 4, 3000)})

    def scorecard(rows):
        return 560.0 + 20 * rows.income + 20 * rows.history

    table = reportgen.reasons(scorecard, X[:3], adverse="low", reference="cutoff", threshold=620, reference_rows=X)
    positions = table.attrs["reportgen"]["reference"]["positions"]
    assert 620 in set(scorecard(X.iloc[positions]))


def test_the_default_reasons_agree_with_those_against_all_reference_rows(lender):
    model, X_train, declined = lender
    default = reportgen.reasons(model, declined, adverse=1, reference_rows=X_train)
    exact = reportgen.reasons(model, declined, adverse=1, reference_rows=X_train, reference_size=len(X_train))
    assert agreement(reason_sets(default), reason_sets(exact)) >= 0.95


def test_case_and_reasons_name_the_same_adverse_factors(lender):
    model, X_train, declined = lender
    declined = declined[:6]

    def adverse_factors(row):
        effects = reportgen.case(model, declined, row, X_train=X_train, adverse=1).to_dict()["factors"]["effects"]
        adverse = [effect["feature"] for effect in effects if effect["effect"] > 0]
        return set(adverse[:TOP])

    listed = reason_sets(reportgen.reasons(model, declined, adverse=1, reference_rows=X_train))
    assert agreement(map(adverse_factors, range(len(declined))), listed) >= 0.95


@pytest.mark.parametrize(("adverse", "nearest"), [("low", 620), ("high", 600)])
def test_the_cut_off_group_holds_every_row_with_the_nearest_passing_score(adverse, nearest, rng):
    X = pd.DataFrame({"income": rng.integers(0, 4, 3000), "history": rng.integers(0, 4, 3000)})
    points = 560.0 + 20 * X.sum(axis=1)
    options = {"reference": "cutoff", "threshold": 620, "reference_rows": X, "reference_size": 3000}
    table = reportgen.reasons(lambda rows: 560.0 + 20 * rows.sum(axis=1), X[:1], adverse=adverse, **options)
    assert table.attrs["reportgen"]["reference"]["positions"] == X.index[points == nearest].tolist()


@pytest.mark.parametrize("size", [None, 20])
@pytest.mark.parametrize("group", ["all", "cutoff"])
def test_a_sampled_group_depends_on_neither_the_order_nor_the_pieces(group, size, rng, monkeypatch):
    X = normal_table(rng, 1500).round(0)
    model = forest_regressor(max_depth=3).fit(X, X.a + X.b * X.c)
    monkeypatch.setattr(reference, "_MOST_GATHERED", 60)
    options = {"adverse": "high", "threshold": 0.5, "reference": group, "reference_size": size, "id": "id"}
    X["id"] = X.index
    whole = reportgen.reasons(model, X, **options)
    monkeypatch.setattr(sources, "_MOST_ROWS_AT_ONCE", 400)
    shuffled = X.sample(frac=1, random_state=0)
    partitioned = dd.from_pandas(shuffled, npartitions=9, sort=False)
    for found in (
        reportgen.reasons(model, shuffled, **options),
        reportgen.reasons(model, partitioned, **options).compute(),
    ):
        pd.testing.assert_frame_equal(found.sort_values("id"), whole, check_exact=True, check_index_type=False)
        assert found.attrs["reportgen"]["agreement"] == whole.attrs["reportgen"]["agreement"]


@pytest.mark.parametrize("seed", range(3))
def test_rows_that_recur_keep_their_share_of_a_sample(seed, rng, monkeypatch):
    X = normal_table(rng, 6000)
    X.iloc[:1800], X.iloc[1800:2400] = 0.0, 1.0
    model = forest_regressor(max_depth=2).fit(X[::20], X.a[::20])
    monkeypatch.setattr(reference, "_MOST_GATHERED", 500)
    monkeypatch.setattr(sources, "_MOST_ROWS_AT_ONCE", 700)
    record = reportgen.reasons(model, X[:1], adverse="high", reference_rows=X, seed=seed).attrs["reportgen"]
    drawn = X.a[record["reference"]["positions"]]
    assert [(drawn == value).mean() for value in (0, 1)] == pytest.approx([0.3, 0.1], abs=0.03)
    assert record["reference"]["description"].startswith(f"a sample of 500 (seed {seed}) from the 6,000 rows")


def test_a_few_rows_represent_the_group_and_their_agreement_is_measured(lender):
    model, X_train, declined = lender
    options = {"adverse": 1, "reference_rows": X_train, "threshold": 0.3}
    whole, few = (reportgen.reasons(model, declined[:150], reference_size=size, **options) for size in (None, 50))
    record = few.attrs["reportgen"]
    assert whole.attrs["reportgen"]["agreement"] is None
    assert record["agreement"]["share"] == agreement(reason_sets(few), reason_sets(whole)) < 1
    assert "on 150 declined rows" in record["agreement"]["description"]
    errors = X_train.iloc[record["reference"]["positions"]].mean() - X_train.mean()
    assert errors.abs().mean() < 0.4 * 50**-0.5  # half of what a random sample would give


@pytest.mark.parametrize("options", [{}, {"reference_size": 20, "seed": 3}, {"reference": "cutoff"}])
def test_a_declined_case_is_told_its_reasons_whatever_the_reference(options, lender):
    model, X_train, _ = lender
    table = reportgen.reasons(model, X_train, adverse=1, threshold=0.3, **options)
    row = int(table.prediction.sub(0.31).abs().idxmin())
    page = reportgen.case(model, X_train, row, adverse=1, threshold=0.3, **options).to_dict()
    names = table.filter(like="reason_").iloc[row].dropna().tolist()
    assert [reason["feature"] for reason in page["reasons"]] == names
    assert all(f"{name} (" in page["summary"] for name in names)


def test_a_function_that_stops_adding_up_in_a_late_row_gets_few_reference_rows(rng):
    X = normal_table(rng, 1100, "ab")
    X.iloc[-1] = 9.0

    def nearly_additive(rows):
        return rows.a + rows.b + 50.0 * (rows.a > 8) * (rows.b > 8)

    sound, odd = (
        reportgen.reasons(nearly_additive, rows, adverse="high", reference_rows=X[:500]) for rows in (X[:-1], X)
    )
    described = [
        (one.attrs["reportgen"]["method"], one.attrs["reportgen"]["reference"]["size"]) for one in (sound, odd)
    ]
    assert described == [("approximate Shapley values", 500), ("sampled Shapley values", 100)]
    assert odd.effect_1.iloc[-1] == pytest.approx(34, abs=0.2)
