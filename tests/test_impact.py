"""Group rates and impact ratios, against fairlearn, statsmodels and planted truths."""

import numpy as np
import pandas as pd
import pytest

from reportgen import Context, impact
from reportgen.metrics import Design


def ratios(favourable, groups, weights=None, entities=None):
    design = Design(np.ones(len(groups)) if weights is None else weights, entities)
    return impact.impact_ratios(np.asarray(favourable), pd.Categorical(groups), design).set_index("group")


def counted(**groups):
    """Each group is given as (favoured rows, rows)."""
    favourable = np.concatenate([np.arange(rows) < favoured for favoured, rows in groups.values()])
    return ratios(favourable, np.repeat(list(groups), [rows for _, rows in groups.values()]))


def groups_of(name, values, bands=(), **config):
    X = pd.DataFrame({name: values, "score": np.linspace(0, 1, len(values))})
    ctx = Context(None, X, config={"use": {"protected": [name], "predictions": "score"}, **config})
    return impact.protected_groups(ctx, name, bands)


@pytest.mark.parametrize("weighted", [False, True])
def test_rates_and_the_least_ratio_equal_fairlearns(rng, weighted):
    fairlearn = pytest.importorskip("fairlearn.metrics")
    groups = rng.choice(list("abc"), 2000)
    favourable = rng.random(2000) < np.where(groups == "b", 0.3, 0.6)
    weights = rng.uniform(0.5, 3, 2000) if weighted else None
    table = ratios(favourable, groups, weights)
    rates = fairlearn.MetricFrame(
        metrics=fairlearn.selection_rate,
        y_true=favourable,
        y_pred=favourable,
        sensitive_features=groups,
        sample_params={"sample_weight": weights},
    )
    assert table["rate"].to_dict() == pytest.approx(rates.by_group.to_dict())
    assert table["ratio"].min() == pytest.approx(rates.ratio())


def test_two_groups_get_the_usual_interval():
    proportion = pytest.importorskip("statsmodels.stats.proportion")
    row = counted(a=(300, 500), b=(120, 400)).loc["b"]
    for name, counts in {"ratio": (120, 400, 300, 500), "adverse_ratio": (280, 400, 200, 500)}.items():
        expected = proportion.confint_proportions_2indep(*counts, compare="ratio", method="score")
        assert (row[f"{name}_low"], row[f"{name}_high"]) == pytest.approx(expected, rel=0.005)


def test_a_small_group_is_not_the_reference():
    table = counted(tiny=(10, 10), large=(600, 1000), other=(300, 1000))
    assert table["reference"].to_dict() == {"large": True, "other": False, "tiny": False}
    assert table["ratio"].to_dict() == pytest.approx({"large": 1, "other": 0.5, "tiny": 1 / 0.6})
    assert counted(a=(5, 10), b=(9, 10))["ratio"].isna().all()


def test_a_lucky_reference_does_not_hide_a_gap_between_large_groups():
    table = counted(lucky=(52, 100), large=(1000, 2000), other=(700, 2000))
    assert table["reference"]["lucky"]
    assert table["ratio_high"]["other"] < 0.8


def test_rates_of_none_and_all_have_bounds():
    row = counted(a=(200, 200), b=(0, 200)).loc["b"]
    assert (row["ratio"], row["ratio_low"], row["adverse_ratio"]) == (0, 0, np.inf)
    assert 0 < row["ratio_high"] < 0.02
    assert 50 < row["adverse_ratio_low"] < np.inf


def test_the_bounds_allow_for_the_choice_of_the_best_group(rng):
    groups = np.arange(1200) % 12
    missed = [(ratios(rng.random(1200) < 0.4, groups)["ratio_high"] < 1).any() for _ in range(100)]
    assert np.mean(missed) <= 0.08


def test_the_bounds_allow_for_entities(rng):
    entities = np.arange(3000) % 60
    covered = []
    for _ in range(100):
        favourable = rng.random(3000) < rng.beta(1, 1, 60)[entities]
        covered.append(not (ratios(favourable, entities % 2, entities=entities)["ratio_high"] < 1).any())
    assert np.mean(covered) >= 0.9


def test_ages_fall_in_customary_bands():
    ages = np.r_[np.tile(np.arange(18, 80), 5), [999] * 10]
    groups = groups_of("applicant_age", ages)
    assert list(groups.categories) == [
        "under 25",
        "25 to 34",
        "35 to 44",
        "45 to 54",
        "55 to 61",
        "62 or over",
        "missing",
    ]
    assert set(ages[groups == "55 to 61"]) == set(range(55, 62))
    assert set(ages[groups == "missing"]) == {999}


def test_the_owner_may_choose_the_bands():
    groups = groups_of("years", np.linspace(20, 70, 200), bands=[60, 40])
    assert list(groups.categories) == ["under 40", "40 to under 60", "60 or over"]


def test_codes_are_not_put_in_ranges_and_tiny_groups_are_pooled():
    groups = groups_of("origin", np.r_[np.arange(200) % 20, [50, 50, 50, 60, 60]])
    assert list(groups.categories) == [*map(str, range(20)), "all others"]
    assert groups_of("origin", ["a"] * 20 + ["b"] * 20 + ["c"] * 2).isna().sum() == 2
