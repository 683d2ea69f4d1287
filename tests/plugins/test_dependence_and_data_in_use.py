"""The dependence and data sections, for turning curves, exposure, quantiles, entities and given predictions."""

import lightgbm
import numpy as np
import pandas as pd
import pytest

import reportgen
from tests.support import LIGHTGBM, codes, effect, normal_table, section, visible_text, warning_codes


def review(name, model, X, y=None, **options):
    return reportgen.explain(model, X, y, plugins=[name], strict=True, **options)


@pytest.mark.parametrize(("sign", "shape"), [(1, "rises, then falls"), (-1, "falls, then rises")])
def test_a_hump_is_not_said_to_just_rise(rng, sign, shape):
    X = pd.DataFrame({"age": (17 + rng.gamma(2.5, 8.7, 3000)).round(), "b": rng.normal(size=3000)})

    def model(rows):
        by_age = np.interp(rows.age, [20, 23, 30, 48, 56, 62, 68], [0.02, 0.1, 0.2, 0.26, 0.255, 0.235, 0.19])
        return sign * by_age * (1 + 0.1 * np.tanh(rows.b))

    report = review("dependence", model, X)
    assert effect(report, "age")["shape"] == shape
    assert shape in section(report, "dependence")["summary"]
    assert f'The curve {shape}."' in report.to_html()


def test_the_raw_average_is_per_unit_of_exposure(rng):
    X = pd.DataFrame({"young": rng.integers(0, 2, 4000)})
    X["years"] = np.where(X.young, 0.2, 1.0)
    y = rng.poisson(X.years * (1 + X.young))
    model = lightgbm.LGBMRegressor(objective="poisson", **LIGHTGBM).fit(X[["young"]], y / X.years, X.years)
    report = review("dependence", model, X, y, exposure="years")
    assert not codes(report) and "true outcomes per unit of years" in visible_text(report.to_html())


def test_a_quantile_is_not_checked_against_the_raw_average(rng):
    X = pd.DataFrame({"spread": rng.uniform(1, 5, 3000)})
    y = X.spread * rng.normal(size=3000)
    model = lightgbm.LGBMRegressor(objective="quantile", alpha=0.9, **LIGHTGBM).fit(X, y)
    report = review("dependence", model, X, y)
    assert not codes(report) and "Raw average" not in report.to_html()


def stores(rng):
    store = np.repeat(np.arange(40), 60)
    X = normal_table(rng, 40, "ab").iloc[store].reset_index(drop=True).assign(c=rng.normal(size=len(store)))
    return X.assign(store=store), X.c + 0.1 * X.a + 2 * rng.normal(size=40)[store]


@pytest.mark.parametrize(("name", "code"), [("dependence", "raw-trend-misleads"), ("data", "missing-matters")])
def test_an_entitys_own_level_is_not_taken_for_a_columns_effect(rng, name, code):
    alarms = {None: 0, "store": 0}
    for _ in range(5):
        X, y = stores(rng)
        X["b"] = X.b.mask(X.store < 8)
        for entity in alarms:
            alarms[entity] += code in codes(review(name, lambda rows: rows.c + 0.1 * rows.a, X, y, entity=entity))
    assert alarms["store"] == 0 and alarms[None] >= 2


def test_a_doubled_claim_rate_where_a_column_is_missing_counts(rng):
    X = pd.DataFrame({"a": rng.normal(size=20_000), "years": rng.uniform(0.05, 1, 20_000)})
    X["a"] = X.a.mask(rng.random(20_000) < 0.3)
    y = rng.poisson(0.05 * X.years * (1 + X.a.isna()))
    report = review("data", lambda rows: np.full(len(rows), 0.065), X, y, exposure="years")
    assert warning_codes(report) == ["missing-matters"]
    (row,) = section(report, "data")["tables"]["missing"]
    assert row["observed_missing"] == pytest.approx(y[X.a.isna()].sum() / X.years[X.a.isna()].sum())


def test_a_quantile_model_that_follows_a_wider_spread_misses_nothing(rng):
    X = normal_table(rng, 4000, "a").mask(rng.random((4000, 1)) < 0.3)
    y = np.where(X.a.isna(), 4, 1) * (1 + rng.normal(size=4000))
    model = lightgbm.LGBMRegressor(objective="quantile", alpha=0.9, **LIGHTGBM).fit(X, -y)
    assert codes(review("data", model, X, -y)) and not warning_codes(review("data", model, X, -y))


@pytest.mark.parametrize("n_columns", [0, 25])
def test_with_no_model_the_columns_only_describe_the_rows(rng, n_columns):
    X = pd.DataFrame(rng.normal(size=(400, n_columns))).add_prefix("x").mask(lambda rows: rows > 1)
    y = rng.normal(size=400) + (3 * X.x0.isna() if n_columns else 0)
    report = review("data", None, X.assign(score=rng.normal(size=400)), y, predictions="score")
    data = section(report, "data")
    assert data["status"] == "ok" and "inputs are not known" in data["summary"]
    assert len(report.findings) == bool(n_columns) and "refit" not in str(report.findings)
