"""Whole hand-overs, where several facts about a model's use meet."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import GammaRegressor, PoissonRegressor

import reportgen


def review(plugin, *data, **use):
    report = reportgen.explain(*data, plugins=[plugin], strict=True, **use).to_dict()
    return report["sections"][0], report["findings"]


def test_the_driver_of_a_forecast_is_named_though_one_series_dwarfs_the_rest(rng):
    series = np.repeat(np.arange(40), 30)
    lag = np.append(rng.uniform(50, 300, 39), 50_000)[series]
    X = pd.DataFrame({"lag": lag, "series": series} | {f"noise {n}": rng.normal(size=len(lag)) for n in range(8)})
    y = lag * rng.lognormal(0, 0.05, len(lag))
    section, _ = review("importance", lambda X: X["lag"] + X.filter(like="noise").sum(axis=1), X, y, entity="series")
    assert section["summary"].startswith("The model relies most on lag. ")


def test_effects_that_multiply_in_a_count_model_are_no_interaction(rng):
    X = pd.DataFrame(rng.normal(size=(800, 2)), columns=["a", "b"])
    y = rng.poisson(np.exp(0.7 * X.a + 0.7 * X.b))
    section, findings = review("interactions", PoissonRegressor(alpha=0).fit(X, y), X, y)
    assert not findings and "None: on its raw scale (log" in section["summary"]


def test_an_adverse_side_does_not_make_points_an_estimate_of_the_target(rng):
    bad = (rng.random(1000) < 0.1).astype(int)
    X = pd.DataFrame({"points": rng.normal(700 - 40 * bad, 40), "age": rng.integers(20, 70, 1000)})
    section, findings = review("performance", None, X, bad, predictions="points", threshold=680, adverse="low")
    assert "the score's AUC is" in section["summary"] and not findings


@pytest.mark.parametrize(("true_rates", "level"), [([0.4, 0.19, 0.02], "note"), ([0.2, 0.2, 0.2], "warning")])
def test_a_gap_in_selection_is_a_warning_only_if_the_outcomes_speak_against_it(rng, true_rates, level):
    age = rng.integers(3, size=4000)
    X = pd.DataFrame({"age": age, "rate": np.array([0.4, 0.19, 0.02])[age]})
    claims = rng.poisson(np.array(true_rates)[age])
    use = {"predictions": "rate", "threshold": 0.2, "adverse": "high", "groups": ["age"]}
    _, findings = review("segments", None, X, claims, **use)
    assert [found["level"] for found in findings if "selection rate" in found["message"]] == [level]


@pytest.mark.parametrize("price_rise", [0, 2])
def test_part_of_a_year_is_no_drift_and_hides_none(rng, price_rise):
    dates = pd.Series(pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(3 * 365 + 150, size=6000), "D"))
    later = dates >= "2024"
    X = pd.DataFrame({"date": dates, "month": dates.dt.month, "price": rng.uniform(0, 10, len(dates))})
    X["price"] = np.where(later & (X.price < price_rise * 2), X.price + price_rise * 2.5, X.price)

    def model(X):
        return 2 * (X.month % 2) + X.price / 2

    y = model(X) + rng.normal(size=len(X))
    train = {"X_train": X[~later], "y_train": y[~later], "time": "date"}
    section, findings = review("extrapolation", model, X[later], y[later], **train)
    assert [found["features"] for found in findings if found["code"] == "drift"] == ([["price"]] if price_rise else [])
    assert price_rise or "another mix of seasons" in section["summary"]


def test_arrow_floats_serve_as_a_two_valued_target_and_as_a_code(rng):
    X = pd.DataFrame({"a": rng.normal(size=300), "customer_id": rng.integers(50, size=300)}).astype("float64[pyarrow]")
    y = pd.Series(rng.integers(2, size=300)).astype("float64[pyarrow]")
    report = reportgen.explain(lambda X: 1 / (1 + np.exp(-X.a.to_numpy(float))), X, y, strict=True)
    assert report.to_dict()["provenance"]["task"] == "binary"


def test_a_gap_by_age_is_not_laid_on_a_pair_with_race(rng):
    age, race = rng.integers(4, size=6000), rng.choice(["a", "b"], 6000, p=[0.87, 0.13])
    risk = rng.beta(3, 6, 6000) * np.array([1.3, 1, 1, 0.85])[age]
    X = pd.DataFrame({"age": age, "race": race, "score": (risk * np.where(age == 3, 0.6, 1)).clip(max=1)})
    use = {"predictions": "score", "threshold": 0.4, "adverse": 1, "groups": ["race", "age"]}
    _, findings = review("segments", None, X, (rng.random(6000) < risk).astype(int), **use)
    gaps = [found["features"] for found in findings if found["code"] == "group-gap"]
    assert gaps and all(features == ["age"] for features in gaps)


def test_a_gamma_deviance_is_not_excused_by_large_predictions(rng):
    X = pd.DataFrame({"size": rng.normal(size=3000)})
    shape = np.where(X["size"] > 0.7, 0.7, 4)
    y = rng.gamma(shape, np.exp(5 + X["size"]) / shape)
    _, findings = review("segments", GammaRegressor(alpha=0).fit(X, y), X, y)
    assert [(found["code"], found["features"]) for found in findings] == [("weak-segment", ["size"])]


def test_a_vendors_points_are_not_taken_for_held_out_or_for_the_target(rng):
    bad = pd.Series(rng.random(1000) < 0.1, name="default").astype(int)
    X = pd.DataFrame({"points": rng.normal(700 - 40 * bad, 40), "year": 2024, "firm": np.arange(1000)})
    use = {"predictions": "points", "threshold": 680, "adverse": "low", "time": "year", "entity": "firm"}
    report = reportgen.explain(None, X, bad, plugins=["performance"], strict=True, **use).to_dict()
    assert report["title"] == "Review of a model of default"
    assert "all have one value of year" in report["introduction"] and "No two rows" in report["introduction"]
    assert any("held out" in gap for gap in report["sections"][0]["gaps"])
    assert f"Selecting no row has an accuracy of {1 - bad.mean():.1%}" in str(report["sections"][0])
