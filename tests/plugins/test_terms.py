"""What a report says of an additive model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import reportgen
from tests.support import events


def section(report, name):
    return next(section for section in report.to_dict()["sections"] if section["name"] == name)


def terms(model, X, y=None, **arguments):
    report = reportgen.explain(model, X, y, plugins=["dependence"], strict=True, **arguments)
    return pd.DataFrame(section(report, "dependence")["tables"]["terms"]).set_index(["feature", "value"])


@pytest.fixture
def loans(rng):
    X = pd.DataFrame({"age": rng.integers(18, 80, 900), "income": rng.normal(40_000, 15_000, 900)})
    X["home"] = rng.choice(["other", "owns", "rents"], 900, p=[0.1, 0.6, 0.3])
    return X, 0.03 * (X["age"] - 50) - X["income"] / 30_000 + (X["home"] == "rents")


def pipeline(estimator):
    columns = make_column_transformer((StandardScaler(), ["age", "income"]), (OneHotEncoder(drop="first"), ["home"]))
    return make_pipeline(columns, estimator)


@pytest.mark.parametrize("estimator", [LogisticRegression(), PoissonRegressor(alpha=0)])
def test_coefficients_are_the_models_own_in_the_users_units(rng, loans, estimator):
    X, score = loans
    model = pipeline(estimator).fit(X, events(rng, score))
    age, income, owns, rents = estimator.coef_.ravel()
    spreads = model[0].transformers_[0][1].scale_
    expected = {
        ("age", "per 1"): age / spreads[0],
        ("income", "per 10,000"): 10_000 * income / spreads[1],
        ("home", "other (base)"): 0,
        ("home", "owns"): owns,
        ("home", "rents"): rents,
    }
    table = terms(model, X)
    assert table["coefficient"].to_dict() == pytest.approx(expected)
    assert np.allclose(table["ratio"], np.exp(table["coefficient"]))
    assert table.loc[("home", "owns"), "share"] == pytest.approx((X["home"] == "owns").mean())


def test_the_first_class_has_the_opposite_terms(rng, loans):
    X, score = loans
    model = pipeline(LogisticRegression()).fit(X, events(rng, score))
    first, second = (terms(model, X, output=label)["coefficient"].sort_index() for label in (0, 1))
    assert np.allclose(first, -second)


def test_a_function_has_bins_curves_and_gaps(rng, loans):
    X = loans[0].assign(income=lambda rows: rows["income"].mask(rng.random(900) < 0.1).abs(), unused=1.0)

    def score(rows):
        return 2.0 * (rows["age"] >= 30) + 5.0 * (rows["age"] >= 65) + np.sqrt(rows["income"].fillna(0))

    table = terms(score, X)
    assert "ratio" not in table
    assert table.loc["age", "coefficient"].to_dict() == pytest.approx(
        {"18 to 29": -2, "30 to 64 (base)": 0, "65 to 79": 5}
    )
    curve = table.loc["income", "coefficient"]
    at = np.array([float(value.removesuffix(" (base)").replace(",", "")) for value in curve.index[:-1]] + [0])
    assert curve.index[-1] == "missing"
    assert np.allclose(curve, np.sqrt(at) - np.sqrt(at[2]))


def test_bins_end_at_their_cut_points_even_beside_a_bin_that_no_row_is_in(rng):
    X = pd.DataFrame({"x": np.append(rng.uniform(0, 4, 300), rng.uniform(6, 9, 100)), "other": rng.normal(size=400)})

    def score(rows):
        return 1.0 * (rows.x >= 1.25) + (rows.x > 2.5) + (rows.x >= 4.5) + (rows.x >= 5.5) + rows.other

    first, second, third, last = (label.removesuffix(" (base)") for label in terms(score, X).loc["x"].index)
    assert (second, third) == ("1.25 to 2.5", "> 2.5 to < 4.5")
    assert first.endswith(" to < 1.25") and last.startswith("5.5 to ")


def test_a_line_is_said_to_run_on_and_to_have_no_pairs(rng, loans):
    X, score = loans
    model = pipeline(LinearRegression()).fit(X, score)
    later = X.assign(income=X["income"] + 70_000)
    report = reportgen.explain(model, later, X_train=X, plugins=["extrapolation", "interactions"], strict=True)
    assert "The model's line runs on" in section(report, "extrapolation")["summary"]
    assert section(report, "interactions")["summary"].startswith("None: the model is a sum")
