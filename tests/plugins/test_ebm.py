"""Explainable boosting machines, read through the adapters hook."""

from functools import cache

import numpy as np
import pytest

import reportgen
from reportgen import adapters
from reportgen.models import schema
from reportgen_plugins.ebm import ExplainableBoosting
from tests.models.policies import INPUTS, assert_equals_enumeration, policies
from tests.support import provenance, visible_text
from tests.zoo.common import small_ebm

pytestmark = pytest.mark.filterwarnings("ignore")

TABLE = policies()
TABLE = TABLE.assign(age=TABLE.age.mask(TABLE.index % 9 == 0), region=TABLE.region.mask(TABLE.index % 7 == 0))
X = TABLE[INPUTS]
TYPES = ["continuous", "continuous", "nominal", ["1", "2", "3"], "nominal"]
PAIRS = [(0, 1), (0, 2), (2, 3)]
MODELS = {
    "regression": ("cost", {"interactions": PAIRS}),
    "three columns in a term": ("cost", {"interactions": [(0, 1, 2)], "exclude": [(4,)]}),
    "poisson": ("claims", {"interactions": PAIRS, "objective": "poisson_deviance"}),
    "tweedie": ("claims", {"interactions": 0, "objective": "tweedie_deviance:variance_power=1.3"}),
    "binary": ("answer", {"interactions": PAIRS}),
    "multiclass": ("grade", {"interactions": 0}),
}


@pytest.fixture(autouse=True)
def plugin():
    with adapters.using(ExplainableBoosting()):
        yield


@cache
def fitted(name):
    target, settings = MODELS[name]
    kind = "Classifier" if target in ("answer", "grade") else "Regressor"
    return small_ebm(kind, feature_types=TYPES, **settings).fit(X, TABLE[target])


def awkward_rows(model):
    """With values on every cut and beyond them all, gaps where training had none, and levels that it never saw."""
    rng = np.random.default_rng(0)
    cuts = [np.concatenate([*model.bins_[column], [-np.inf, np.inf, np.nan]]) for column in (0, 1)]
    rows = X.assign(age=rng.choice(cuts[0], len(X)), power=rng.choice(cuts[1], len(X)))
    return rows.assign(region=X.region.mask(X.index % 5 == 0, "west"), band=X.band.mask(X.index % 6 == 0, 9))


@pytest.mark.parametrize("name", MODELS)
def test_its_terms_give_its_own_predictions(name):
    model = fitted(name)
    explainer = reportgen.Explainer(model, X)
    assert (explainer.route, explainer.n_trees) == ("trees", len(model.term_features_)), explainer.reason
    for rows in (X, awkward_rows(model), awkward_rows(model).astype({"region": "category"})):
        own = getattr(model, "predict_proba", model.predict)(rows)
        np.testing.assert_allclose(explainer.predict_all(rows), own, rtol=1e-10)
        shares = explainer.contributions(rows)
        np.testing.assert_allclose(shares.base + shares.values.sum(axis=1), explainer.predict(rows), atol=1e-9)


@pytest.mark.parametrize("name", ["regression", "three columns in a term", "poisson", "binary"])
def test_shapley_values_equal_enumeration_pairs_included(name):
    model = fitted(name)
    assert_equals_enumeration(model, awkward_rows(model), lambda rows: model.eval_terms(rows).sum(axis=1), "trees")


def test_without_pairs_a_contribution_is_the_models_own_term():
    model, rows = fitted("tweedie"), awkward_rows(fitted("tweedie"))
    explainer = reportgen.Explainer(model, X)
    np.testing.assert_allclose(explainer.contributions(rows, scale="raw").values, model.eval_terms(rows), atol=1e-9)
    assert explainer.model.objective.power == 1.3


@pytest.mark.long
def test_an_offset_is_its_initial_score():
    model = fitted("poisson")
    found = reportgen.reasons(model, TABLE[:9], adverse="high", offset="log_years", reference_size=2).prediction
    np.testing.assert_allclose(found, model.predict(X[:9]) * TABLE.years[:9])


def test_only_levels_that_must_be_text_are_expected_as_text():
    columns = schema(fitted("binary")).columns
    assert [column.kind for column in columns.values()] == ["number", "number", "text", "unknown", "unknown"]
    assert columns["region"].levels == ("east", "north", "south")


@pytest.mark.parametrize(("column", "grid"), [("band", [1.0, 3.0, 9.0]), ("young", [False, True]), ("age", [20, 45.5])])
def test_ice_equals_the_models_own_predictions(column, grid):
    model = fitted("regression")
    own = [model.predict(X.assign(**{column: value}).astype(X.dtypes)) for value in grid]
    np.testing.assert_allclose(reportgen.Explainer(model, X).ice(X, column, grid), np.column_stack(own))


def test_its_report_counts_terms_and_not_trees():
    report = reportgen.explain(fitted("binary"), X, TABLE.answer, plugins=[])
    assert "8 terms" in visible_text(report.to_html())
    assert provenance(report)["route_reason"].startswith("The model's terms were read")
