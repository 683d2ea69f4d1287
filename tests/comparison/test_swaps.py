import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import demographic_parity_ratio
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from tests.comparison.contest import compared, loans, prices, table
from tests.support import codes, section


def test_counts_outcomes_and_equal_rates(rng):
    X, y = loans(rng)
    report = compared(X, y, "swaps", threshold={"old": 0.7, "new": 0.6})
    before, after = X.partial >= 0.7, X.full >= 0.6
    counts = table(report, "swaps", "counts").iloc[0]
    assert counts[["model", "newly_selected", "newly_cleared"]].tolist() == [
        "new",
        (after & ~before).sum(),
        (before & ~after).sum(),
    ]
    top = X.full.rank(ascending=False) <= before.sum()
    equal = table(report, "swaps", "equal_rates").iloc[0]
    assert equal["newly_selected"] == equal["newly_cleared"] == (top & ~before).sum()
    outcomes = table(report, "swaps", "outcomes").set_index(["basis", "swap"])["value"]
    assert outcomes["in use", "newly selected"] == pytest.approx(y[after & ~before].mean())
    assert outcomes["equal rates", "newly cleared"] == pytest.approx(y[before & ~top].mean())
    rules = table(report, "swaps", "rules").set_index("swap")["rule"]
    assert "b > " in rules["newly selected"]
    assert "b ≤ " in rules["newly cleared"]


def test_the_same_order_with_ties_and_weights_swaps_nobody_at_equal_rates(rng):
    X, y = loans(rng, 500)
    X = X.assign(full=X.partial.round(1) ** 2, w=rng.exponential(size=len(X)))
    equal = table(compared(X, y, "swaps", weights="w", threshold=0.52), "swaps", "equal_rates").iloc[0]
    assert (equal["newly_selected"], equal["newly_cleared"]) == (0, 0)


def test_swaps_at_random_get_no_rule(rng):
    X, y = loans(rng)
    X["partial"], X["full"] = rng.random((2, len(X)))
    assert section(compared(X, y, "swaps"), "swaps")["tables"]["rules"] == []


def test_the_outcomes_of_a_few_people_are_withheld(rng):
    X, y = loans(rng, 400)
    X = X.assign(full=X.partial, who=np.arange(len(X)) // 10)
    X.loc[:29, "full"] = 0.99
    outcomes = table(compared(X, y, "swaps", entity="who"), "swaps", "outcomes").set_index(["basis", "swap"])
    assert outcomes["rows"]["in use", "newly selected"] > 5
    assert np.isnan(outcomes["value"]["in use", "newly selected"])


def test_a_challenger_that_reads_sex_lowers_the_impact_ratio(rng):
    X, y = loans(rng)
    X = X.assign(sex=rng.choice(["f", "m"], len(X)))[["a", "b", "sex"]]

    def fair(rows):
        return expit(rows.a)

    def unfair(rows):
        return expit(rows.a + (rows.sex == "f"))

    report = compared(X, y, "swaps", models={"old": fair, "new": unfair}, adverse=1, protected=["sex"])
    women = table(report, "swaps", "groups").set_index("group").loc["f"]
    expected = demographic_parity_ratio(y, unfair(X) <= 0.5, sensitive_features=X.sex)
    assert women["ratio_after"] == pytest.approx(expected)
    assert women["change"] == pytest.approx(((unfair(X) > 0.5) & (fair(X) <= 0.5))[X.sex == "f"].mean())
    assert codes(report) == ["impact-ratio", "protected-input"]
    assert "wider gap" in report.findings[0]["message"]
    assert "“old” does not read sex" in report.findings[1]["message"]
    assert codes(compared(X, y, "swaps", models={"old": unfair, "new": fair}, adverse=1, protected=["sex"])) == []
    unsaid = compared(X, y, "swaps", models={"old": unfair, "new": fair}, protected=["sex"])
    assert "adverse outcome" in section(unsaid, "swaps")["gaps"][0]


def selecting(old, new):
    """Each model selects the given shares of 2,000 women and of 2,000 men."""
    place = np.arange(2000)
    X = pd.DataFrame({"sex": np.repeat(["f", "m"], 2000)})
    for name, shares in {"partial": old, "full": new}.items():
        X[name] = 0.1 + 0.8 * np.concatenate([place < 2000 * share for share in shares])
    return compared(X, np.arange(4000) % 2, "swaps", adverse=1, threshold=0.5, protected=["sex"])


def test_a_challenger_is_held_to_the_limit_on_adverse_rates():
    report = selecting(old=(0.05, 0.05), new=(0.05, 0.15))
    [finding] = report.findings
    assert (finding["code"], finding["value"], finding["limit"]) == ("impact-ratio", pytest.approx(3), 1.25)
    assert "15.0% of rows with sex = m get the adverse outcome, against 5.0%" in finding["message"]
    assert "Under “old” it is 1.00" in finding["message"]
    [finding] = selecting(old=(0, 0), new=(0, 0.1)).findings
    assert "at least" in finding["message"] and finding["value"] is None
    assert not selecting(old=(0.05, 0.05), new=(0.3, 0.35)).findings


def test_an_incumbent_beyond_that_limit_and_a_challenger_near_it_are_named():
    report = selecting(old=(0.05, 0.15), new=(0.08, 0.096))
    found = section(report, "swaps")
    assert not report.findings
    assert "adverse rates is 1.20 (limit 1.25), against 3.00 (limit 1.25)" in found["summary"]
    assert "Under “old”, a ratio is clearly beyond its limit for sex = m." in found["summary"]
    assert "under “new” are within it for sex = m." in found["gaps"][0]
    even = section(selecting(old=(0.2, 0.2), new=(0.2, 0.2)), "swaps")
    assert "beyond" not in even["summary"] and not even["gaps"]


def test_moves_and_double_lift_of_an_amount(rng):
    X, y = prices(rng)
    X["region"] = rng.choice(["north", "south"], len(X))
    report = compared(X, y, "swaps", groups=["region"])
    ratio = X.full / X.partial
    moves = table(report, "swaps", "moves").iloc[0]
    assert moves["median_size"] == pytest.approx((X.full - X.partial).abs().median(), rel=0.01)
    assert moves["far_up"] == pytest.approx((ratio > 1.1).mean())
    bands = section(report, "swaps")["figures"]["new: double lift"]["data"]
    assert bands[-1]["actual"] == pytest.approx(y[ratio.nlargest(100).index].mean())
    north = table(report, "swaps", "group_means").set_index("group").loc["north"]
    assert north["change"] == pytest.approx((X.full - X.partial)[X.region == "north"].mean())


def test_a_low_amount_can_be_the_one_selected(rng):
    X, y = prices(rng, 300)
    report = compared(X, y, "swaps", threshold=47, adverse="low")
    assert table(report, "swaps", "counts")["newly_selected"][0] == ((X.full < 47) & (X.partial >= 47)).sum()
    lowest = X.full.rank() <= (X.partial < 47).sum()
    assert table(report, "swaps", "equal_rates")["newly_selected"][0] == (lowest & (X.partial >= 47)).sum()


def test_many_classes(rng):
    X, price = prices(rng, 400)
    y = np.array(["low", "middle", "high"])[np.digitize(price, [48, 52])]
    old, new = (LogisticRegression().fit(X[names], y) for names in (["a"], ["a", "b"]))
    report = compared(X, y, models={"old": old, "new": new}, adverse="middle")
    before, after = old.predict(X[["a"]]), new.predict(X[["a", "b"]])
    moved = table(report, "swaps", "decisions").set_index(["before", "after"])["rows"]
    assert moved.sum() == (before != after).sum()
    assert moved["low", "middle"] == ((before == "low") & (after == "middle")).sum()
    assert table(report, "swaps", "counts")["newly_cleared"][0] == ((before == "middle") & (after != "middle")).sum()
    assert codes(report) == ["challenger-better"]


def test_the_cost_at_the_cut_offs_in_use_leads_and_a_handful_of_rows_is_no_pattern(rng):
    X, y = loans(rng)
    X["kind"] = np.where(X.partial.rank() <= 6, "rare", "usual")
    lifted = (X.kind == "rare") | (X.index.isin(X.index[X.partial.between(0.2, 0.45)][:10]))
    X["full"] = X.partial.mask(lifted, 0.9)
    report = compared(X, y, "swaps", threshold={"old": 0.5, "new": 0.6})
    before, after, is_event = X.partial >= 0.5, X.full >= 0.6, np.asarray(y) == 1
    cleared, summary = before & ~after, section(report, "swaps")["summary"]
    assert f"in use, {is_event[cleared].mean():.0%} of the {cleared.sum()} newly cleared and " in summary
    assert f"recall goes from {before[is_event].mean():.1%} to {after[is_event].mean():.1%}" in summary
    assert table(report, "swaps", "rules").set_index("swap")["rows"]["newly selected"] == 6
    assert "Of the newly selected" not in summary
