"""statsmodels' results, as fitted, against their own predict."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.formula import options
from statsmodels.gam.api import BSplines, GLMGam

import reportgen
from reportgen import InputError, adapters
from reportgen.models import Model, schema
from reportgen.models.interpretation import interpret
from tests.models.policies import assert_equals_enumeration, policies, read_as_linear
from tests.samples import command

pytestmark = pytest.mark.filterwarnings("ignore")

TABLE = policies()
TERMS = "age + np.log(power) + region + C(band) + young"
NUMBERS = ["age", "power"]
WITH_ONES = sm.add_constant(TABLE[NUMBERS])
families, links = sm.families, sm.families.links


def glm(outcome, family, terms=TERMS, **more):
    return smf.glm(f"{outcome} ~ {terms}", TABLE, family=family, **more).fit()


FORMULAS = {
    "ols": lambda: smf.ols(f"cost ~ {TERMS}", TABLE).fit(),
    "wls without an intercept": lambda: smf.wls(f"cost ~ 0 + {TERMS}", TABLE, weights=TABLE.years).fit(),
    "splines": lambda: smf.ols("cost ~ bs(age, df=4) + cr(power, df=3) - 1 + C(region, Sum)", TABLE).fit(),
    "stateful": lambda: smf.ols("cost ~ center(age) + I(standardize(power) ** 2) + Q('band')", TABLE).fit(),
    "robust": lambda: smf.rlm(f"cost ~ {TERMS}", TABLE).fit(),
    "mixed": lambda: smf.mixedlm("cost ~ age + power", TABLE, groups="region").fit(),
    "quantile": lambda: smf.quantreg(f"cost ~ {TERMS}", TABLE).fit(q=0.8),
    "lasso": lambda: smf.ols(f"cost ~ {TERMS}", TABLE).fit_regularized(alpha=0.05, maxiter=5),
    "logit": lambda: smf.logit(f"flag ~ {TERMS}", TABLE).fit(disp=0),
    "logit l1": lambda: smf.logit(f"flag ~ {TERMS}", TABLE).fit_regularized(alpha=1, disp=0),
    "probit": lambda: smf.probit(f"flag ~ {TERMS}", TABLE).fit(disp=0),
    "multinomial": lambda: smf.mnlogit(f"band ~ {' + '.join(NUMBERS)}", TABLE).fit(disp=0),
    "multinomial of two": lambda: smf.mnlogit(f"flag ~ {TERMS}", TABLE).fit(disp=0),
    "poisson": lambda: smf.poisson(f"claims ~ {TERMS}", TABLE, exposure=TABLE.years).fit(disp=0),
    "negative binomial": lambda: smf.negativebinomial(f"claims ~ {TERMS}", TABLE).fit(disp=0),
    "gee": lambda: smf.gee(f"claims ~ {TERMS}", "region", TABLE, family=families.Poisson()).fit(maxiter=3),
    "gamma inverse": lambda: glm("cost", families.Gamma()),
    "gamma log": lambda: glm("cost", families.Gamma(links.Log())),
    "inverse gaussian": lambda: glm("cost", families.InverseGaussian(links.Log())),
    "tweedie": lambda: glm("claims", families.Tweedie(var_power=1.4)),
    "square root": lambda: glm("cost", families.Poisson(links.Sqrt())),
    "cloglog": lambda: glm("flag", families.Binomial(links.CLogLog())),
    "cauchy": lambda: glm("flag", families.Binomial(links.Cauchy())),
    "text outcome": lambda: glm("answer", families.Binomial()),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_a_formula_is_called_and_read_as_the_library_predicts(name):
    fitted, rows = FORMULAS[name](), TABLE[:40]
    own = np.asarray(fitted.predict(rows)).reshape(len(rows), -1)
    model = Model(fitted, rows)
    assert set(model.columns) <= {*NUMBERS, "region", "band", "young"}
    np.testing.assert_allclose(model.predict(model.rows(rows))[:, -own.shape[1] :], own, rtol=1e-12)
    read, predictions = read_as_linear(fitted, rows)
    np.testing.assert_allclose(predictions, own[:, -predictions.shape[1] :], rtol=1e-10)
    assert (read.inputs >= 0).all()
    if not read.link.softmax:
        margin = read.base + read.design(rows[list(model.columns)])[:1] @ read.coefficients
        assert read.link(margin + 1e-4) > read.link(margin)


@pytest.mark.parametrize(
    ("name", "link", "task", "power", "quantile"),
    [
        ("ols", adapters.PREDICTION, "regression", None, None),
        ("logit", adapters.LOG_ODDS, "binary", None, None),
        ("multinomial", adapters.SOFTMAX, "multiclass", None, None),
        ("poisson", adapters.LOG, "regression", 1, None),
        ("gamma log", adapters.LOG, "regression", 2, None),
        ("tweedie", adapters.LOG, "regression", 1.4, None),
        ("quantile", adapters.PREDICTION, "regression", None, 0.8),
    ],
)
def test_what_it_predicts_is_known(name, link, task, power, quantile):
    model = Model(FORMULAS[name](), TABLE)
    assert (model.task, model.objective.power, model.objective.quantile) == (task, power, quantile)
    assert model.layers.adapter.read_linear(model.fitted, model.rows(TABLE)).link is link


@pytest.mark.parametrize(
    ("outcome", "y", "classes"),
    [
        ("answer", "answer", ("yes", "no")),
        ("claimed", "claimed", (True, False)),
        ("C(flag)", "flag", (1, 0)),
        ("C(answer, levels=['yes', 'no'])", "answer", ("no", "yes")),
        ("I(answer == 'yes')", "claimed", (True, False)),
        ("flag", "flag", (0, 1)),
    ],
)
def test_each_probability_goes_with_its_own_class(outcome, y, classes):
    model = Model(glm(outcome, families.Binomial()), TABLE)
    assert repr(model.outputs) == repr(classes)
    # A logistic regression with an intercept gets each class's share right.
    shares = [(TABLE[y] == label).mean() for label in classes]
    np.testing.assert_allclose(model.predict(model.rows(TABLE)).mean(axis=0), shares, atol=1e-8)
    assert (np.array(classes)[model.decide(model.rows(TABLE))] == TABLE[y]).mean() > 0.7


@pytest.mark.parametrize("y", [TABLE.grade, TABLE.grade.to_numpy(object), TABLE.band * 10, TABLE.band.astype(str)])
def test_a_multinomial_model_has_the_labels_of_its_outcome(y):
    model = Model(sm.MNLogit(y, WITH_ONES if hasattr(y, "index") else WITH_ONES.to_numpy()).fit(disp=0), TABLE[NUMBERS])
    shares = pd.Series(y).value_counts(normalize=True)[list(model.outputs)]
    np.testing.assert_allclose(model.predict(TABLE[NUMBERS]).mean(axis=0), shares, atol=1e-6)


@pytest.mark.parametrize("outcome", ["share", "claims + band"])
def test_a_model_of_proportions_is_no_classifier(outcome):
    assert Model(glm(outcome, families.Binomial(), "age"), TABLE).task == "regression"


@pytest.mark.parametrize("prepend", [True, False])
@pytest.mark.parametrize("fitted_on", ["frame", "array", "frame with its data removed"])
@pytest.mark.parametrize("given", ["frame", "array", "frame with ones", "array with ones"])
@pytest.mark.long
def test_the_rows_may_hold_or_lack_the_constant(prepend, fitted_on, given):
    with_ones = sm.add_constant(TABLE[NUMBERS], prepend=prepend)
    fitted = sm.OLS(TABLE.cost, with_ones.to_numpy() if fitted_on == "array" else with_ones).fit()
    own = np.asarray(fitted.fittedvalues)
    if "removed" in fitted_on:
        fitted.remove_data()
    X = with_ones if "ones" in given else TABLE[NUMBERS]
    X = X.to_numpy() if "array" in given else X
    np.testing.assert_allclose(reportgen.Explainer(fitted, X).predict(X), own)
    np.testing.assert_allclose(read_as_linear(fitted, X)[1][:, 0], own)


def test_another_column_is_not_taken_for_the_constant():
    fitted = sm.OLS(TABLE.cost.to_numpy(), WITH_ONES.to_numpy()).fit()
    with pytest.raises(InputError, match="3 columns but the model takes 2"):
        Model(fitted, TABLE[["years", *NUMBERS]])


def test_named_columns_are_matched_by_name():
    fitted = sm.Logit(TABLE.flag, WITH_ONES).fit(disp=0)
    np.testing.assert_allclose(reportgen.Explainer(fitted, TABLE).predict(TABLE.iloc[:, ::-1]), fitted.predict())


def test_an_interaction_has_no_column_of_its_own():
    fitted = smf.ols("cost ~ age * young + I(power / age)", TABLE).fit()
    read, predictions = read_as_linear(fitted, TABLE)
    inputs = dict(zip(fitted.params.index[1:], read.inputs, strict=True))
    assert inputs == {"young[T.True]": 2, "age": 0, "age:young[T.True]": -1, "I(power / age)": -1}
    np.testing.assert_allclose(predictions[:, 0], fitted.fittedvalues)


def test_a_generalised_additive_model_takes_its_smooth_columns_too():
    splines = BSplines(TABLE[NUMBERS], df=[5, 5], degree=[3, 3])
    from_formula = GLMGam.from_formula("cost ~ region", TABLE, smoother=splines, alpha=[1, 1]).fit()
    from_columns = GLMGam(TABLE.cost, sm.add_constant(TABLE[["band"]]), smoother=splines, alpha=[1, 1]).fit()
    for fitted, linear in [(from_formula, "region"), (from_columns, "band")]:
        explainer = reportgen.Explainer(fitted, TABLE)
        assert set(explainer.columns) == {*NUMBERS, linear}
        np.testing.assert_allclose(explainer.predict(TABLE[:50]), fitted.fittedvalues[:50])
    np.testing.assert_allclose(read_as_linear(from_columns, TABLE)[1][:, 0], from_columns.fittedvalues)


@pytest.mark.parametrize("kind", ["GLM", "Poisson", "NegativeBinomialP"])
@pytest.mark.parametrize("declared", ["exposure", "offset", "both"])
@pytest.mark.long
def test_an_exposure_counts_once(kind, declared):
    settings = {"family": families.Poisson()} if kind == "GLM" else {}
    fitted = getattr(sm, kind)(TABLE.claims, WITH_ONES, exposure=TABLE.years, **settings).fit(disp=0)
    totals = np.exp(WITH_ONES @ fitted.params[:3]) * TABLE.years
    use = {"exposure": "years", "offset": "log_years"}
    use = use if declared == "both" else {declared: use[declared]}
    found = reportgen.reasons(fitted, TABLE, adverse="high", reference_size=2, **use).prediction
    np.testing.assert_allclose(found, totals if declared == "offset" else totals / TABLE.years, rtol=1e-6)
    with pytest.raises(InputError, match="fitted with an offset or an exposure"):
        reportgen.explain(fitted, TABLE, TABLE.claims, plugins=[])


@pytest.fixture(params=["patsy", "formulaic"])
def engine(request, monkeypatch):
    monkeypatch.setattr(options, "formula_engine", request.param)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("age", np.nan, "'age' is missing"),
        ("region", None, "'region' is missing"),
        ("band", np.nan, "'band' is missing"),
        ("region", "west", "unknown categories.*west"),
        ("band", 7, "unknown categories.*7"),
    ],
)
def test_a_row_that_the_formula_cannot_score_is_refused(engine, column, value, message):
    model = Model(FORMULAS["ols"](), TABLE)
    rows = model.rows(TABLE)
    with pytest.raises(InputError, match=message):
        model.predict(rows.assign(**{column: rows[column].mask(rows.index == 100, value)}))


@pytest.mark.parametrize("trained", [object, "category"])
@pytest.mark.parametrize("given", [object, "string", pd.CategoricalDtype(["south", "west", "north", "east"])])
@pytest.mark.long
def test_levels_go_by_name_in_any_type_and_order(engine, trained, given):
    table = TABLE.rename(columns={"power": "engine.power"}).astype({"region": trained})
    fitted = smf.ols("cost ~ region + np.log(Q('engine.power')) + young + band", table).fit()
    rows = table.astype({"region": given, "band": "Int64", "young": "boolean"})[5:60]
    np.testing.assert_allclose(read_as_linear(fitted, rows)[1][:, 0], fitted.fittedvalues[5:60])
    assert schema(fitted).columns["region"].levels == ("east", "north", "south")


def test_a_model_fitted_with_gaps_and_pickled_keeps_its_levels(engine):
    fitted = smf.ols(f"cost ~ {TERMS}", TABLE.assign(age=TABLE.age.mask(TABLE.index % 7 == 0))).fit()
    again = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_allclose(reportgen.Explainer(again, TABLE).predict(TABLE), fitted.predict(TABLE))


@pytest.mark.parametrize("term", ["I(age - age.mean())", "I(power / np.max(power))", "I(age > np.median(age))"])
def test_a_term_that_reads_other_rows_is_refused(engine, term):
    with pytest.raises(InputError, match="depends on the other rows"):
        reportgen.Explainer(smf.ols(f"cost ~ band + {term}", TABLE).fit(), TABLE[:1])


def test_a_value_beyond_a_spline_is_named():
    with pytest.raises(InputError, match=r"outside the knots of bs\(age"):
        reportgen.Explainer(FORMULAS["splines"](), TABLE.assign(age=99))


def test_a_model_that_was_not_fitted_is_refused():
    with pytest.raises(InputError, match="OLS is not fitted"):
        reportgen.Explainer(smf.ols("cost ~ age", TABLE), TABLE)


@pytest.mark.long
def test_a_pickle_goes_through_every_command(tmp_path):
    fitted = FORMULAS["text outcome"]()
    fitted.save(tmp_path / "model.pkl")
    TABLE.to_csv(rows := tmp_path / "rows.csv", index=False)
    model, report = ["--model", tmp_path / "model.pkl", "--trust-pickle"], tmp_path / "report.json"
    judged = ["--target", "answer", "--class", "yes"]
    assert command("run", rows, *model, *judged, "--plugin", "performance", "-o", report)[0] == 0
    made = json.loads(report.read_text())["provenance"]
    assert (made["model"]["name"], made["model"]["library"], made["task"]) == ("GLM", "statsmodels", "binary")
    assert made["metrics"]["log_loss"] == pytest.approx(-fitted.llf / len(TABLE))
    assert command("verify", report, "--data", rows, *model)[0] == 0
    assert reportgen.verify(report, fitted, TABLE, TABLE.answer)
    assert not reportgen.verify(report, glm("answer", families.Binomial(links.Probit())), TABLE, TABLE.answer)
    assert command("case", rows, *model, *judged, "--row", "3", "-o", tmp_path / "case.html")[0] == 0
    assert (
        command("reasons", rows, *model, "--adverse", "yes", "--reference-size", "3", "-o", tmp_path / "r.csv")[0] == 0
    )
    np.testing.assert_allclose(pd.read_csv(tmp_path / "r.csv").prediction, 1 - fitted.predict(TABLE), rtol=1e-5)


@pytest.mark.parametrize("name", ["text outcome", "poisson", "negative binomial", "multinomial", "logit", "gee"])
@pytest.mark.long
def test_a_model_saved_without_its_data_is_the_same_model(name):
    whole, bare = FORMULAS[name](), FORMULAS[name]()
    bare.remove_data()
    before, after = Model(whole, TABLE), Model(pickle.loads(pickle.dumps(bare)), TABLE)
    assert (after.outputs, after.columns) == (before.outputs, before.columns)
    np.testing.assert_allclose(after.predict(after.rows(TABLE)), before.predict(before.rows(TABLE)))
    assert after.layers.adapter.needs_offset(bare) == before.layers.adapter.needs_offset(whole) == (name == "poisson")


@pytest.mark.parametrize("name", ["splines", "probit", "poisson", "gamma inverse", "text outcome"])
@pytest.mark.long
def test_shapley_values_equal_enumeration(name):
    fitted, sign = FORMULAS[name](), -1 if name == "gamma inverse" else 1
    linear = {} if name == "splines" else {"which": "linear"}
    assert_equals_enumeration(fitted, TABLE, lambda rows: sign * np.asarray(fitted.predict(rows, **linear)), "additive")


def test_a_formula_with_an_interaction_is_not_taken_for_additive():
    assert reportgen.Explainer(smf.ols("cost ~ age * young", TABLE).fit(), TABLE).route == "predict"


def test_a_stored_reports_columns_are_kept_though_the_formula_reads_fewer():
    fitted, reviewed = smf.ols("cost ~ age + power", TABLE).fit(), ("years", "power", "age")
    model = interpret(fitted, TABLE, reviewed_columns=reviewed)
    assert model.columns == reviewed
    np.testing.assert_allclose(model.predict(model.rows(TABLE))[:, 0], fitted.fittedvalues)
