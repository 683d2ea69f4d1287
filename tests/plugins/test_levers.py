import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import reportgen
from reportgen import InputError
from reportgen.models import as_frame
from tests.zoo import CASES

RNG, N = np.random.default_rng(0), 600
X = pd.DataFrame(
    {
        "price": RNG.uniform(10, 20, N),
        "size": RNG.uniform(0, 100, N),
        "young": RNG.integers(2, size=N),
        "plan": RNG.choice(["basic", "plus", "gold"], N),
        "colour": RNG.choice(["red", "blue"], N),
    }
)
CUT = {"name": "cut", "column": "price", "add": -1, "cost": 5}
GOLD = {"name": "gold", "column": "plan", "to": "gold", "only_from": ["basic"], "cost": 2}


def sales(rows):
    """The young respond to price four times as much, size sets the score, and gold doubles the price's effect."""
    return 10 * rows["size"] - rows["price"] * (2 + 6 * rows["young"]) * (1 + (rows["plan"] == "gold"))


def run(changes, model=sales, rows=X, given=None, **options):
    config = {"plugins": {"levers": {"goal": "raise", "changes": changes, **options}}}
    report = reportgen.explain(model, rows, plugins=["levers"], config=config, strict=True, **given or {})
    (section,) = report.to_dict()["sections"]
    tables = {name: pd.DataFrame(rows) for name, rows in section["tables"].items()}
    tables = {name: table.set_index(table.columns[0]) for name, table in tables.items()}
    return report, section["summary"], tables


def test_without_levers_there_is_no_section():
    assert reportgen.explain(sales, X, plugins=["levers"], strict=True).to_dict()["sections"] == []


def test_effects_intervals_and_values_follow_the_known_response():
    report, _, tables = run([CUT, GOLD], worth=1.5, scenarios={"both": ["cut", "gold"]})
    upgraded, basic = X.replace({"plan": {"basic": "gold"}}), X["plan"] == "basic"
    expected = {
        "cut": (sales(X.assign(price=X["price"] - 1)), 5),
        "gold": (sales(upgraded), 2 * basic),
        "both": (sales(upgraded.assign(price=X["price"] - 1)), 5 + 2 * basic),
    }
    for name, (after, cost) in expected.items():
        effect, found = after - sales(X), tables["effects"].loc[name]
        net = 1.5 * effect - cost
        assert [found["effect"], found["net"]] == pytest.approx([effect.mean(), net.mean()])
        assert [found["low"], found["high"]] == pytest.approx(stats.ttest_1samp(effect, 0).confidence_interval())
        assert [found["net_low"], found["net_high"]] == pytest.approx(stats.ttest_1samp(net, 0).confidence_interval())
        targeting = tables["targeting"].loc[name].tolist()
        assert targeting == pytest.approx([net.mean(), (net > 0).mean(), net.clip(lower=0).mean()])
    for caution in ("not proven causes", "own error", "optimistic"):
        assert caution in report.to_html()


def test_the_responders_are_named_and_are_not_the_top_scorers():
    _, _, tables = run([CUT], rows=X.assign(plan="basic"))
    found = tables["responders"].loc["cut"]
    assert (found["rule"], found["inside"], found["outside"]) == ("young = 1", pytest.approx(8), pytest.approx(2))
    assert found["overlap"] < 0.3


def test_an_even_response_names_nobody():
    _, _, tables = run([CUT], lambda rows: rows["size"] - 3 * rows["price"])
    assert tables["responders"].loc["cut", "rule"] == "No group clearly gains more"


def test_the_goal_sets_the_sign_of_the_value():
    _, summary, tables = run([CUT], lambda rows: 3 * rows["price"], goal="lower", worth=10)
    assert tables["effects"].loc["cut", ["effect", "net"]].tolist() == pytest.approx([-3, 25])
    assert "lowers the target by 3 " in summary
    assert "no change raises" in run([CUT], lambda rows: 3 * rows["price"])[1]
    assert "cover its cost" in run([CUT], lambda rows: 3 * rows["price"], goal="lower", worth=1)[1]


def test_weights_count():
    weights = np.where(X["young"], 9.0, 1.0)
    _, _, tables = run([CUT], rows=X.assign(w=weights), given={"weights": "w"})
    effect = sales(X.assign(price=X["price"] - 1)) - sales(X)
    assert tables["effects"].loc["cut", "effect"] == pytest.approx(np.average(effect, weights=weights))


def test_a_lever_that_the_model_ignores_is_no_driver():
    _, _, tables = run([{"column": "size", "add": 1}, {"column": "colour", "to": "red"}])
    assert tables["drivers"]["driver"].to_dict() == {"size": True, "colour": False}


def test_a_limit_holds_a_change_back_and_missing_values_stay():
    rows = pd.DataFrame({"n": pd.array([1, 5, 9, None], "Int64")})
    _, _, tables = run([{"column": "n", "add": 3, "at_most": 6}], lambda rows: rows["n"].fillna(0).astype(float), rows)
    assert tables["effects"].loc["n +3", ["changed", "effect"]].tolist() == pytest.approx([2 / 4, (3 + 1) / 4])


def test_dates_booleans_and_categories_can_be_levers():
    days = pd.Series(pd.date_range("2024-01-01", periods=20, tz="Europe/Oslo"))
    rows = pd.DataFrame({"day": days, "flag": [True, False] * 10, 7: pd.Categorical(["a", "b"] * 10)})
    changes = [{"column": "day", "add": 2}, {"column": "day", "to": "2024-01-01"}]
    changes += [{"column": "flag", "to": True}, {"column": 7, "to": "B"}]
    _, _, tables = run(changes, lambda rows: rows["day"].dt.day + 10 * rows["flag"] + 100 * (rows[7] == "b"), rows)
    assert sorted(tables["effects"]["effect"]) == pytest.approx([-9.5, 2, 5, 50])


def test_values_beyond_the_training_rows_are_flagged():
    report, summary, tables = run([{"name": "dear", "column": "price", "add": 5}], given={"X_train": X}, goal="lower")
    assert tables["effects"].loc["dear", "beyond"] == pytest.approx((X["price"] + 5 > X["price"].max()).mean())
    assert [(f["code"], f["features"]) for f in report.findings] == [("lever-beyond-data", ["price"])]
    assert report.findings[0]["value"] == pytest.approx((X["price"] + 5 > X["price"].max()).mean())
    assert report.findings[0]["limit"] == 0.1
    assert "beyond the data" in summary
    assert not run([{"column": "price", "add": 0.3}, GOLD], given={"X_train": X})[0].findings
    assert run([{"column": "plan", "to": "platinum"}])[0].findings


def test_rounding_takes_no_row_beyond_the_data():
    rows = pd.DataFrame({"price": [0.1, 0.3] * 10})
    assert not run([{"column": "price", "add": 0.2, "only_from": [0.1]}], lambda rows: rows["price"], rows)[0].findings


def test_a_pair_of_values_that_never_occurs_is_flagged():
    rows = X.assign(plan=X["plan"].mask((X["young"] == 1) & (X["plan"] == "gold"), "plus"))
    report, _, tables = run([GOLD], rows=rows)
    assert tables["effects"].loc["gold", "beyond"] == pytest.approx(rows["young"][rows["plan"] == "basic"].mean())
    assert report.findings[0]["features"] == ["plan", "young"]


def test_one_row_has_an_effect_but_no_interval():
    _, _, tables = run([CUT], rows=X[:1], worth=5)
    assert tables["effects"].loc["cut", "effect"] > 0
    assert tables["effects"].loc["cut", "low"] is None


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ([{"column": "prize", "add": 1}], {}, "not one of the model's columns"),
        ([{"column": "price"}], {}, "exactly one of"),
        ([{"column": "price", "add": 1, "cots": 1}], {}, "Did you mean 'cost'"),
        ([{"column": "plan", "add": 1}], {}, "does not hold numbers"),
        ([{"column": "price", "to": "high"}], {}, "holds numbers"),
        ([GOLD | {"only_from": ["basik"]}], {}, "no level 'basik'"),
        ([CUT, CUT], {}, "name of its own"),
        ([CUT], {"scenarios": {"all": ["cutt"]}}, "by name"),
        ([CUT], {"goal": None}, "need a goal"),
    ],
)
def test_bad_levers_name_their_cause(changes, options, message):
    with pytest.raises(InputError, match=message):
        run(changes, **options)


@pytest.mark.long
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", CASES)
def test_every_model_of_the_zoo_agrees_with_its_own_curve(name):
    with warnings.catch_warnings(action="ignore"):
        case = CASES[name]()
    explainer, rows = reportgen.Explainer(case.model, case.X_valid), as_frame(case.X_valid)
    column = next(
        name for name in explainer.columns if getattr(rows[name].dtype, "subtype", rows[name].dtype).kind == "f"
    )
    _, _, tables = run([{"column": column, "to": 0.5}], case.model, case.X_valid, {"X_train": case.X_train}, worth=1)
    expected = explainer.ice(case.X_valid, column, [0.5])[:, 0] - explainer.predict(case.X_valid)
    assert tables["effects"]["effect"].iloc[0] == pytest.approx(expected.mean(), abs=1e-7)


def test_a_pair_is_judged_on_the_finite_values():
    rows = X.assign(size=X["size"].mask(X.index < 10, np.inf), plan=np.where(X["size"] > 50, "basic", X["plan"]))
    report = run([GOLD], lambda rows: sales(rows.assign(size=rows["size"].clip(upper=100))), rows)[0]
    assert report.findings[0]["features"] == ["plan", "size"]


def test_a_rate_is_worth_as_much_as_the_exposure_that_it_runs_over():
    rows = X.assign(years=np.where(X["young"], 0.1, 1.0))
    found = run([CUT], rows=rows, given={"exposure": "years"}, worth=1.5)[2]["effects"].loc["cut"]
    gain = sales(X.assign(price=X["price"] - 1)) - sales(X)
    assert found["effect"] == pytest.approx(np.average(gain, weights=rows["years"]))
    assert found["net"] == pytest.approx((1.5 * gain * rows["years"] - 5).mean())
    assert run([GOLD], rows=rows, given={"exposure": "years"})[2]["effects"].loc["gold", "changed"] == pytest.approx(
        (X["plan"] == "basic").mean()
    )


def test_the_share_that_the_cut_off_selects_is_given_before_and_after():
    _, summary, tables = run([CUT], given={"threshold": 400, "adverse": "low"})
    after = (sales(X.assign(price=X["price"] - 1)) < 400).mean()
    assert tables["effects"].loc["cut", "selected"] == pytest.approx(after)
    assert f"select {after:.1%} of rows, against {(sales(X) < 400).mean():.1%}" in summary


def test_copies_of_an_entity_do_not_narrow_the_interval():
    once = X.head(60).assign(store=np.arange(60))
    expected = run([CUT], rows=once)[2]["effects"].loc["cut", "margin"]
    found = run([CUT], rows=pd.concat([once] * 10, ignore_index=True), given={"entity": "store"})[2]["effects"]
    assert found.loc["cut", "margin"] == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("change", [{"to": "young"}, {"to": 1}, {"add": 1, "only_from": ["old"]}])
def test_a_column_with_words_for_its_codes_is_changed_by_word_by_code_or_by_a_step(change):
    config = {
        "columns": {"young": {"levels": {0: "old", 1: "young"}}},
        "plugins": {"levers": {"goal": "raise", "changes": [{"column": "young", **change}]}},
    }
    (section,) = reportgen.explain(sales, X, plugins=["levers"], config=config, strict=True).to_dict()["sections"]
    (row,) = section["tables"]["effects"]
    assert row["effect"] == pytest.approx((sales(X.assign(young=1)) - sales(X)).mean())
    assert ("young to young" if "to" in change else "young +1") in row.values()
