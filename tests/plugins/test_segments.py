"""Weak slices and gaps between groups: planted ones are named, and sound models are left alone."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binomtest

import reportgen
from reportgen import Context, Figure, Skip, Table
from reportgen_plugins.segments import Segments

pytestmark = pytest.mark.filterwarnings("error")


def rows(n=2000, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", "b", "c"])
    return X.assign(region=rng.choice(["north", "south", "east", "west"], n), sex=rng.choice(["f", "m"], n)), rng


def line(X):
    return 2 * X["a"].to_numpy()


def curve(X):
    return np.exp(X["a"].to_numpy())


def chances(X):
    return np.column_stack([expit(-1.5 * line(X)), expit(1.5 * line(X))])


def outcomes(probabilities, rng):
    return (rng.random(len(probabilities)) < probabilities[:, 1]).astype(int)


def section(model, X, y, **settings):
    return Segments().section(Context(model, X, y, **settings))


def raised(found, code="weak-segment"):
    return [(finding.level, set(finding.features)) for finding in found.findings if finding.code == code]


def table(found, name):
    return next(block.data for block in found.blocks if isinstance(block, Table) and block.name == name)


def test_a_noisy_slice_is_named_by_its_rule_and_measured_on_the_unseen_half():
    X, rng = rows()
    inside = (X["region"] == "north") & (X["b"] > 0)
    found = section(line, X, line(X) + rng.choice([-1, 1], 2000) * np.where(inside, 4, 1))
    assert raised(found) == [("warning", {"region", "b"})]
    worst = table(found, "slices").iloc[0]
    assert "region = north" in worst["rule"]
    assert (worst["error"], worst["elsewhere"]) == pytest.approx((4, 1), rel=0.08)
    assert worst["rows"] == pytest.approx(inside.sum() / 2, rel=0.2)


def test_a_slice_that_exists_only_in_the_searched_half_is_not_confirmed():
    X, rng = rows()
    searched = np.isin(np.arange(2000), Context(line, X).rng("segment halves").permutation(2000)[:1000])
    found = section(line, X, line(X) + rng.normal(size=2000) * np.where(searched & (X["b"] > 1), 8, 1))
    assert found.findings == ()


def test_missing_values_and_wide_tables_are_searched():
    X, rng = rows(1000)
    X = X.join(pd.DataFrame(rng.normal(size=(1000, 300))))
    X.loc[rng.random(1000) < 0.15, 250] = np.nan
    found = section(line, X, line(X) + rng.normal(size=1000) * np.where(X[250].isna(), 5, 1))
    assert raised(found) == [("warning", {250})]


def test_predictions_that_are_larger_because_they_are_wrong_do_not_excuse_a_slice():
    X, rng = rows(4000)
    is_east = X["region"] == "east"
    y = np.where(is_east, 132, 100) + rng.normal(0, 10, 4000) * np.where(is_east, 0.5, 1)
    said = section(lambda rows: np.where(rows["region"] == "east", 150.0, 100.0), X, y).summary
    assert "so are the predictions" not in said and "expected after allowing for the size" in said
    assert "is predicted to average 150, but averages 132" in said


def test_errors_that_grow_with_the_target_are_only_in_the_summary_and_hide_no_weak_slice():
    X, rng = rows(4000)
    noise = rng.normal(0, 0.3, 4000)
    found = section(curve, X, curve(X) * (1 + noise))
    assert not found.findings and "but so are the predictions" in found.summary
    [(level, features)] = raised(section(curve, X, curve(X) * (1 + noise * np.where(X["region"] == "east", 4, 1))))
    assert level == "warning"
    assert "region" in features


def test_a_jump_in_error_among_large_predictions_is_not_put_down_to_their_size():
    X, rng = rows()
    found = section(lambda X: 50 + line(X), X, 50 + line(X) + rng.normal(size=2000) * np.where(X["a"] > 1, 4, 1))
    assert raised(found) == [("warning", {"a"})]


def unsure_in_the_north(X):
    return np.where((X["region"] == "north").to_numpy()[:, None], 0.5, chances(X.assign(a=3 * X["a"])))


def test_doubt_that_the_model_states_is_no_weakness():
    X, rng = rows(4000)
    found = section(unsure_in_the_north, X, outcomes(unsure_in_the_north(X), rng))
    assert found.findings == ()
    assert table(found, "slices").iloc[0][["rule", "verdict"]].tolist() == ["region = north", "uncertain"]


def test_a_stated_half_is_no_excuse_where_the_outcome_is_all_but_certain():
    X, rng = rows(4000)
    y = np.where(X["region"] == "north", rng.random(4000) < 0.9, outcomes(unsure_in_the_north(X), rng))
    found = section(unsure_in_the_north, X, y)
    assert raised(found) == [("warning", {"region"})]
    assert "averages 50%" in found.summary


def test_confident_mistakes_are_a_weakness():
    X, rng = rows()
    y = np.where(X["c"] > 0.8, rng.integers(2, size=2000), outcomes(chances(X), rng))
    [(level, features)] = raised(section(chances, X, y))
    assert level == "warning"
    assert "c" in features


@pytest.mark.parametrize("seeds", [range(4), pytest.param(range(4, 150), marks=pytest.mark.long)])
def test_sound_models_get_next_to_no_warnings(seeds):
    warned = []
    for seed in seeds:
        X, rng = rows([200, 1000, 3000][seed % 3], seed)
        X["w"] = rng.lognormal(size=len(X))
        for model, y in [
            (line, line(X) + rng.standard_t(3, len(X))),
            (curve, rng.poisson(curve(X))),
            (curve, curve(X) * rng.lognormal(0, 0.5, len(X))),
            (chances, outcomes(chances(X), rng)),
        ]:
            found = section(model, X, y, groups=["region", "sex"], weights="w" if seed % 2 else None)
            warned.append(any(finding.level != "note" for finding in found.findings))
    assert np.mean(warned) < 0.01


def test_group_rates_are_weighted_and_cover_pairs():
    X, rng = rows()
    X["w"], y = rng.uniform(0.2, 3, 2000), outcomes(chances(X), rng)
    groups = table(section(chances, X, y, groups=["sex", "region"], weights="w"), "groups").set_index("group")
    assert len(groups) == 2 + 4 + 8
    inside, chosen = (X["sex"] == "f") & (X["region"] == "east"), X["a"] > 0
    expected = {
        "rows": inside.sum(),
        "error": np.average(chosen != y, weights=X["w"] * inside),
        "selection_rate": np.average(chosen, weights=X["w"] * inside),
        "true_positive_rate": np.average(chosen, weights=X["w"] * inside * y),
        "false_positive_rate": np.average(chosen, weights=X["w"] * inside * (1 - y)),
    }
    assert groups.loc["f, east", list(expected)].to_dict() == pytest.approx(expected)


def test_without_outcomes_selection_rates_come_with_exact_intervals():
    X, _ = rows(300)
    found = section(chances, X, None, groups=["sex"])
    women, chosen = table(found, "groups").set_index("group").loc["f"], X["a"][X["sex"] == "f"] > 0
    exact = binomtest(chosen.sum(), len(chosen)).proportion_ci()
    assert (women["selection_rate_low"], women["selection_rate_high"]) == pytest.approx(exact)
    assert "true outcomes" in found.gaps[0]


def test_a_group_that_is_served_worse_gets_one_warning_in_the_report():
    X, rng = rows()
    y = np.where(X["region"] == "west", rng.integers(2, size=2000), outcomes(chances(X), rng))
    report = reportgen.explain(chances, X, y, groups=["region", "sex"], plugins=["segments"], strict=True)
    assert [(one["code"], one["level"], one["features"]) for one in report.findings] == [
        ("group-gap", "warning", ["region"])
    ]
    assert "region = west" in report.findings[0]["message"]


def test_a_gap_that_only_a_pair_shows_is_found():
    X, rng = rows(4000)
    shift = 2 * ((X["sex"] == "f") == X["region"].isin(["north", "east"])) - 1
    found = section(line, X, line(X) + 1.5 * shift + rng.normal(size=4000), groups=["sex", "region"])
    assert raised(found, "group-gap") == [("warning", {"sex", "region"})]


def test_a_selection_gap_that_follows_the_outcomes_is_a_note():
    X, _ = rows()
    X["a"] += X["sex"] == "f"
    found = section(chances, X, (X["a"] > 0) * 1, groups=["sex"])
    assert raised(found, "group-gap") == [("note", {"sex"})]


def test_a_group_with_larger_targets_and_errors_in_proportion_is_a_note():
    X, rng = rows()
    X["a"] += 1.5 * (X["sex"] == "f")
    found = section(curve, X, curve(X) * rng.normal(1, 0.4, 2000), groups=["sex"])
    assert raised(found, "group-gap") == [("note", {"sex"})]


def test_rare_levels_and_identifiers_are_never_shown():
    X, rng = rows(400)
    X.loc[:2, "region"] = "MARKER-rare"
    X["email"] = [f"MARKER{row}@example.org" for row in range(400)]
    y = line(X) + rng.normal(size=400) + 50 * (X.index < 3)
    report = reportgen.explain(line, X, y, groups=["region", "email", "sex"], plugins=["segments"], strict=True)
    assert "MARKER" not in json.dumps(report.to_dict())
    [record] = report.to_dict()["sections"]
    assert min(group["rows"] for group in record["tables"]["groups"]) >= 5
    assert "email" in record["gaps"][0]


def test_many_groups_stay_short():
    X, rng = rows(5000)
    X["shop"], X["town"] = rng.integers(300, size=(2, 5000)).astype(str)
    found = section(chances, X, outcomes(chances(X), rng), groups=["shop", "town", "region", "sex", "b"])
    assert sum(isinstance(block, Figure) for block in found.blocks) == 1
    assert len(table(found, "group_results")) <= 17


def test_too_few_rows_and_no_groups_skip_the_section():
    X, _ = rows(20)
    with pytest.raises(Skip, match="at least 80 rows"):
        section(line, X, line(X))


@pytest.mark.parametrize(("scale", "shift"), [(0.3, 0), (4, 0), (1, 0.4), (1, -0.9)])
def test_probabilities_that_are_off_everywhere_make_no_slice_weak(scale, shift):
    X, rng = rows(6000)
    X["a"] /= 3
    found = section(lambda X: chances(X.assign(a=scale * X["a"] + shift)), X, outcomes(chances(X), rng))
    assert found.findings == ()


def test_a_weak_slice_carries_its_error_and_the_error_from_which_it_is_weak():
    X, rng = rows()
    y = 50 + rng.choice([-1, 1], 2000) * np.where(X["region"] == "north", 4, 1)
    [finding] = section(lambda X: np.full(len(X), 50.0), X, y.astype(float)).findings
    assert (finding.value, finding.limit) == pytest.approx((4, 2 * 1))


def test_a_biased_slice_carries_the_gap_in_its_rate():
    X, rng = rows(4000)
    y = np.where(X["region"] == "north", rng.random(4000) < 0.9, outcomes(unsure_in_the_north(X), rng))
    [finding] = section(unsure_in_the_north, X, y).findings
    assert (finding.value, finding.limit) == (pytest.approx(0.9 - 0.5, abs=0.04), 0.15)


def test_a_gap_in_error_carries_the_difference_and_the_least_that_is_wide():
    X, rng = rows()
    y = line(X) + rng.choice([-1, 1], 2000) * np.where(X["sex"] == "f", 4, 1)
    [finding] = [finding for finding in section(line, X, y, groups=["sex"]).findings if finding.code == "group-gap"]
    assert (finding.value, finding.limit) == pytest.approx((4 - 1, 1.5 - 1))


@pytest.mark.parametrize("shift", [0.5, -2, 2])
def test_a_gap_in_a_rate_is_wide_from_ten_points_or_where_one_rate_is_half_as_much_again(shift):
    X, _ = rows()
    X["a"] += shift * (X["sex"] == "f")
    [finding] = section(chances, X, None, groups=["sex"]).findings
    rates = (X["a"] > 0).groupby(X["sex"]).mean()
    limit = min(0.1, *rates / 2, *(1 - rates) / 2)
    assert (finding.value, finding.limit) == pytest.approx((abs(rates["f"] - rates["m"]), limit))


def test_the_table_of_groups_holds_numbers_and_the_page_their_intervals():
    X, _ = rows(300)
    report = reportgen.explain(chances, X, groups=["sex"], plugins=["segments"], strict=True)
    women = next(row for row in report.to_dict()["sections"][0]["tables"]["group_results"] if row["group"] == "sex = f")
    rate, low, high = (100 * women[f"selection_rate{end}"] for end in ("", "_low", "_high"))
    assert rate == pytest.approx(100 * (X["a"][X["sex"] == "f"] > 0).mean())
    assert f"{rate:.0f}% ({low:.0f}–{high:.0f})" in report.to_html()
