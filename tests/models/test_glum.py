"""glum's models, as fitted, against their own predict."""

import glum
import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import reportgen
from reportgen import InputError, adapters
from reportgen.models import Model
from tests.models.policies import INPUTS, assert_equals_enumeration, policies, read_as_linear
from tests.samples import command

pytestmark = pytest.mark.filterwarnings("ignore")

TABLE = policies().astype({"region": pd.CategoricalDtype(["south", "north", "east"])})
X = TABLE[INPUTS]
TERMS = "bs(age, df=4) + np.log(power) + region + C(band) + young"


def fit(y="claims", rows=X, offset=None, **settings):
    model = glum.GeneralizedLinearRegressor(**{"family": "poisson", "alpha": 0.01, **settings})
    return model.fit(rows, None if "~" in settings.get("formula", "") else TABLE[y], offset=offset)


MODELS = {
    "poisson": lambda: fit(),
    "first level dropped": lambda: fit(drop_first=True, fit_intercept=False),
    "formula": lambda: fit(rows=TABLE, formula=f"claims ~ {TERMS}"),
    "one-sided formula": lambda: fit(formula=TERMS, drop_first=True),
    "interaction": lambda: fit(formula="age * region + power"),
    "cross-validated": lambda: glum.GeneralizedLinearRegressorCV(family="gamma", n_alphas=2, cv=2).fit(X, TABLE.cost),
    "search": lambda: fit(alpha=[0.1, 0.01], alpha_search=True, l1_ratio=1),
    "normal": lambda: fit("cost", family="normal"),
    "tweedie": lambda: fit(family=glum.TweedieDistribution(1.5)),
    "falling link": lambda: fit("cost", family="gamma", link=glum.TweedieLink(2)),
    "binomial": lambda: fit("flag", family="binomial"),
    "cloglog": lambda: fit("flag", family="binomial", link="cloglog"),
}


@pytest.mark.parametrize("name", MODELS)
def test_it_is_called_and_read_as_the_library_predicts(name):
    fitted = MODELS[name]()
    own, shuffled = fitted.predict(X), TABLE.iloc[:, ::-1].astype({"region": object})
    model = Model(fitted, shuffled)
    assert set(model.columns) <= set(INPUTS)
    assert model.task == ("binary" if name in ("binomial", "cloglog") else "regression")
    np.testing.assert_allclose(model.predict(model.rows(shuffled))[:, -1], own, rtol=1e-12)
    read, predictions = read_as_linear(fitted, shuffled)
    np.testing.assert_allclose(predictions[:, 0], own, rtol=1e-10)
    assert (read.inputs < 0).any() == (name == "interaction")
    assert read.link(read.base + 1e-4) > read.link(read.base)


def test_its_family_and_link_are_known():
    fitted = MODELS["tweedie"]()
    assert Model(fitted, X).objective.power == 1.5
    assert Model(fitted, X).layers.adapter.read_linear(fitted, X).link is adapters.LOG


@pytest.mark.parametrize("contain", [pd.DataFrame.to_numpy, sparse.csr_matrix, pl.from_pandas])
def test_any_container_will_do(contain):
    rows = contain(X[["age", "power"]])
    fitted = fit(rows=rows)
    np.testing.assert_allclose(read_as_linear(fitted, rows)[1][:, 0], fitted.predict(rows))


def test_many_levels_and_missing_ones_are_read():
    postcodes = pd.Categorical((np.arange(len(X)) % 90).astype(str))
    rows = X.assign(region=X.region.mask(X.index % 9 == 0), postcode=postcodes)[["postcode", *INPUTS]]
    fitted = fit(rows=rows, cat_missing_method="convert")
    np.testing.assert_allclose(read_as_linear(fitted, rows)[1][:, 0], fitted.predict(rows))


def test_levels_may_be_numbers():
    rows = X.astype({"band": "category"})
    fitted = fit(rows=rows)
    np.testing.assert_allclose(reportgen.Explainer(fitted, X).predict(X), fitted.predict(rows))


def test_a_model_of_shares_is_judged_as_a_regression():
    report = reportgen.explain(fit("share", family="binomial"), X, TABLE.share, plugins=[])
    assert report.to_dict()["provenance"]["task"] == "regression"


def test_rows_that_it_cannot_score_are_refused():
    with pytest.raises(InputError, match=r"NaN"):
        reportgen.Explainer(fit(), X.assign(age=X.age.mask(X.index == 3)))
    with pytest.raises(InputError, match="depends on the other rows"):
        reportgen.Explainer(fit(formula="I(age - age.mean()) + power"), X)


@pytest.mark.long
@pytest.mark.parametrize("formula", [None, TERMS])
def test_a_pickle_with_an_offset_goes_through_the_commands(tmp_path, formula):
    fitted = fit(offset=TABLE.log_years, **({"formula": formula} if formula else {}))
    joblib.dump(fitted, tmp_path / "model.joblib")
    TABLE.to_csv(rows := tmp_path / "rows.csv", index=False)
    model, report = ["--model", tmp_path / "model.joblib", "--trust-pickle"], tmp_path / "report.json"
    use = ["--exposure", "years", "--offset", "log_years"]
    assert command("run", rows, *model, *use, "--target", "claims", "--plugin", "performance", "-o", report)[0] == 0
    assert command("verify", report, "--data", rows, *model)[0] == 0
    assert reportgen.verify(report, fitted, TABLE, TABLE.claims)
    assert (
        command(
            "reasons", rows, *model, *use[2:], "--adverse", "high", "--reference-size", "2", "-o", tmp_path / "r.csv"
        )[0]
        == 0
    )
    totals = fitted.predict(X, offset=TABLE.log_years.to_numpy())
    np.testing.assert_allclose(pd.read_csv(tmp_path / "r.csv").prediction, totals, rtol=1e-5)


@pytest.mark.parametrize("name", ["poisson", "formula", "cloglog"])
@pytest.mark.long
def test_shapley_values_equal_enumeration(name):
    fitted = MODELS[name]()
    assert_equals_enumeration(
        fitted, X, lambda rows: fitted.linear_predictor(rows[INPUTS].astype(X.dtypes)), "additive"
    )


def test_a_formula_may_quote_its_columns():
    rows = X.rename(columns={"age": "age.years", "power": "power.kw", "region": "home region"})
    fitted = fit(rows=rows, formula="np.log(`age.years`) + `power.kw` + C(`home region`)")
    explainer = reportgen.Explainer(fitted, rows)
    assert (explainer.route, set(explainer.columns)) == ("additive", {"age.years", "power.kw", "home region"})
    np.testing.assert_allclose(explainer.predict(rows), fitted.predict(rows))
