"""The additive and average routes, against the model's own predict and enumeration over subsets."""

import pickle
from functools import cache
from itertools import product
from math import factorial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtr
from sklearn import ensemble
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures

from reportgen import Explainer, InputError
from reportgen.models import as_frame
from tests.zoo import CASES, ROUTES, average_cases, linear_cases
from tests.zoo.common import FOREST, sample_data

NAMES = [name for name in ROUTES if name in {*vars(linear_cases), *vars(average_cases)}]
CHECKED = {"linear_after_a_function", "logistic_after_pca"}
WITH_LINKED_MEMBERS = {"folds_with_their_own_encoders", "soft_vote_of_named_classes", "calibrated_three_classes"}


@cache
def built(name):
    case = CASES[name]()
    explainer = Explainer(case.model, case.X_valid)
    assert explainer.route == ROUTES[name], explainer.reason
    rows = as_frame(case.X_valid)
    return pickle.loads(pickle.dumps(explainer)), rows.sparse.to_dense() if name == "lasso_sparse" else rows


def own(explainer, rows):
    return explainer.model.predict(rows)[:, explainer.output_index]


def enumerated(score, rows, reference):
    """Shapley values from their definition."""
    width = rows.shape[1]
    subsets = list(product([False, True], repeat=width))
    mine, other = (
        frame.iloc[at].reset_index(drop=True)
        for frame, at in zip((rows, reference), np.indices((len(rows), len(reference))).reshape(2, -1), strict=True)
    )
    mixed = [
        pd.DataFrame({name: (mine if known else other)[name] for name, known in zip(rows, subset, strict=True)})
        for subset in subsets
    ]
    worth = dict(
        zip(
            subsets,
            score(pd.concat(mixed, ignore_index=True)).reshape(len(subsets), len(rows), -1).mean(axis=2),
            strict=True,
        )
    )
    values = np.zeros(rows.shape)
    for subset, column in product(subsets, range(width)):
        if not subset[column]:
            weight = factorial(sum(subset)) * factorial(width - 1 - sum(subset)) / factorial(width)
            values[:, column] += weight * (worth[(*subset[:column], True, *subset[column + 1 :])] - worth[subset])
    return values


def raw_score(name, explainer):
    """The raw scale, from the library alone."""
    fitted, output = explainer.model.fitted, explainer.output_index
    if explainer.raw_scale is None:
        return lambda rows: own(explainer, rows)
    if name == "poisson_splines":
        return lambda rows: np.log(fitted.predict(rows))
    if name == "one_against_rest":
        return lambda rows: fitted.estimators_[output].predict_proba(rows)[:, 1]
    scorer = fitted.calibrated_classifiers_[0].estimator if name == "svm_calibrated" else fitted
    return lambda rows: scorer.decision_function(rows).reshape(len(rows), -1)[
        :, output if explainer.task == "multiclass" else 0
    ]


@pytest.mark.parametrize("name", sorted(set(NAMES) - WITH_LINKED_MEMBERS))
def test_shapley_values_equal_enumeration(name):
    explainer, rows = built(name)
    found = explainer.contributions(rows[:4], reference=rows[10:16], scale="raw")
    assert np.allclose(found.values, enumerated(raw_score(name, explainer), rows[:4], rows[10:16]), rtol=0, atol=1e-8)
    assert found.error is None
    assert found.exact == (name not in CHECKED)
    assert (found.approximation is None) == found.exact


def test_linked_members_are_enumerated_one_by_one_and_not_called_exact():
    explainer, rows = built("folds_with_their_own_encoders")
    some, reference = rows[:4], rows[10:16]
    expected = 0
    for fold in explainer.model.fitted.calibrated_classifiers_:

        def margin(frame, fold=fold):
            return fold.estimator.predict(frame, output_margin=True).astype(float)

        start, curve = margin(reference).mean(), fold.calibrators[0]
        on_raw_scale = enumerated(margin, some, reference)
        if curve.X_max_ <= 1 and curve.X_min_ >= 0:  # some releases calibrate the probability
            change = fold.predict_proba(some)[:, 1] - curve.predict([expit(start)])
        else:
            change = fold.predict_proba(some)[:, 1] - curve.predict([start])
        expected += on_raw_scale * (change / (margin(some) - start))[:, None] / 3
    found = explainer.contributions(some, reference=reference)
    assert np.allclose(found.values, expected, atol=1e-4)
    assert not found.exact
    assert "not the exact" in found.approximation


@pytest.mark.parametrize("name", NAMES)
def test_every_job_agrees_with_the_models_own_predict(name):
    explainer, rows = built(name)
    rows = rows[:12]
    predicted = own(explainer, rows)
    for method in ("shapley", "path"):
        shares = explainer.contributions(rows, method)
        assert np.allclose(shares.base + shares.values.sum(axis=1), predicted, atol=1e-5)

    column = rows.columns[2]
    donated = [rows.copy() for _ in range(len(rows))]
    for donor, frame in enumerate(donated):
        frame[column] = rows[column].iloc[[donor] * len(rows)].array
    stacked = pd.concat(donated, ignore_index=True)
    curves = own(explainer, stacked).reshape(len(rows), -1).T
    assert np.allclose(explainer.ice(rows, column, rows[column]), curves, atol=1e-5)
    raw = raw_score(name, explainer)(stacked).reshape(len(rows), -1)
    assert np.allclose(explainer.dependence(rows, [column]), raw.mean(axis=1), atol=1e-5)

    donors = np.random.default_rng(0).permutation(len(rows))
    shuffled = next(explainer._route.shuffled(rows, [[2]], donors[None]))[0, :, explainer.output_index]
    assert np.allclose(shuffled, curves[np.arange(len(rows)), donors], atol=1e-5)


def test_the_first_class_mirrors_the_second():
    for name in ("logistic_pipeline", "stack_of_classifiers"):
        second, rows = built(name)
        first = Explainer(second.model.fitted, rows, output=0)
        assert np.allclose(first.contributions(rows).values, -second.contributions(rows).values)


def test_terms_are_coefficients_in_the_users_units():
    X, y = sample_data("binary")
    model = LogisticRegression().fit(X, y)
    assert np.allclose(Explainer(model, X).term(X, "b", [0, 2.5]), [0, 2.5 * model.coef_[0, 1]])
    with pytest.raises(InputError, match="Only an additive model"):
        Explainer(ensemble.RandomForestClassifier(**FOREST).fit(X, y), X).term(X, "b", [0])


def test_contributions_start_from_the_weighted_mean_of_the_rows_named():
    X, y = sample_data()
    model, weights = LinearRegression().fit(X, y), np.linspace(0, 2, len(X))
    explainer = Explainer(model, X[:5]).starting_from(X, weights, "them", are_training_rows=True)
    assert explainer.contributions(X[:2]).base == pytest.approx(np.average(model.predict(X), weights=weights))


def test_a_value_that_all_the_references_share_contributes_exactly_nothing():
    X, y = sample_data()
    model = LinearRegression().fit(X, y)
    assert (Explainer(model, X).contributions(X.assign(a=0.1), reference=X.assign(a=0.1)).values["a"] == 0).all()


def terms(frame):
    return 0.5 * frame["a"] + np.sin(frame["b"]) + 0.3 * (frame["k"] > 2)


@pytest.mark.parametrize(
    ("link", "scale"),
    [(np.asarray, None), (np.exp, "log of the prediction"), (expit, "log-odds"), (ndtr, "probit")],
)
def test_a_plain_function_is_checked_but_not_proven(link, scale):
    X = sample_data()[0]
    explainer = Explainer(lambda frame: link(terms(frame)), X)
    assert (explainer.route, explainer.raw_scale) == ("additive", scale)
    assert "checked, not proven" in explainer.reason
    found = explainer.contributions(X[:4], reference=X[10:16], scale="raw")
    assert np.allclose(found.values, enumerated(lambda frame: terms(frame).to_numpy(), X[:4], X[10:16]))
    assert not found.exact


def corner(frame):
    return frame["a"] + frame["b"] + 50.0 * (frame["a"] > 2.4) * (frame["b"] > 1)


def test_a_corner_that_no_real_row_reaches_is_found():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(5000, 2)).clip(-2, 2), columns=["a", "b"])
    outlier = pd.DataFrame({"a": [3.0], "b": [0.0]})
    assert Explainer(corner, pd.concat([X, outlier])).route == "predict"

    explainer = Explainer(corner, X)
    assert explainer.route == "additive"
    reference = X[:40]
    found = explainer.contributions(outlier, reference=reference)
    assert explainer.route == "predict"
    assert "not on all" in explainer.reason
    assert np.allclose(found.values, enumerated(lambda frame: corner(frame).to_numpy(), outlier, reference))


def test_a_step_that_mixes_columns_only_far_out_hands_over():
    def capped(frame):
        return frame.assign(a=np.where(frame["b"] > 500, 0, frame["a"]))

    X, y = sample_data()
    model = make_pipeline(FunctionTransformer(capped), LinearRegression()).fit(X, y)
    explainer = Explainer(model, X)
    assert explainer.route == "additive"
    explainer.contributions(X[:1].assign(b=600.0))
    assert explainer.route == "predict"


def test_a_subclass_is_not_taken_on_trust():
    class Capped(LogisticRegression):
        def predict_proba(self, X):
            second = np.minimum(super().predict_proba(X)[:, 1], 0.8)
            return np.column_stack([1 - second, second])

    X, y = sample_data("binary")
    assert Explainer(Capped().fit(X, y), X).route == "predict"


@pytest.mark.parametrize(
    ("model", "why"),
    [
        (make_pipeline(PolynomialFeatures(2), LinearRegression()), "made from several columns"),
        (ensemble.VotingRegressor([("a", LinearRegression()), ("b", KNeighborsRegressor())]), "no fast route"),
        (ensemble.StackingRegressor([("a", LinearRegression())], KNeighborsRegressor()), "final model is not linear"),
    ],
)
def test_the_rest_say_why_not(model, why):
    X, y = sample_data()
    explainer = Explainer(model.fit(X, y), X)
    assert explainer.route == "predict"
    assert why in explainer.reason


def test_a_gap_is_refused_as_the_model_refuses_it():
    X, y = sample_data()
    with pytest.raises(InputError, match="missing values in 'a'"):
        Explainer(LinearRegression().fit(X, y), X).ice(X, "a", [0, np.nan])


def test_a_vote_of_forests_keeps_their_bounds_and_pairs():
    X, y = sample_data()
    members = [("a", ensemble.RandomForestRegressor(**FOREST)), ("b", ensemble.ExtraTreesRegressor(**FOREST))]
    vote = ensemble.VotingRegressor(members, weights=[3, 1]).fit(X, y - 2 * X["a"] - 0.5 * X["k"])
    explainer = Explainer(vote, X)
    each = [Explainer(member, X) for member in vote.estimators_]
    assert explainer.bounds() == pytest.approx(np.average([one.bounds() for one in each], axis=0, weights=[3, 1]))
    low, high = explainer.split_range(X, "b")
    assert not np.ptp(explainer.ice(X, "b", [high + 1e-4, high + 99]), axis=1).any()
    assert np.ptp(explainer.ice(X, "b", [low - 1e-4, low + 1e-4]), axis=1).any()
    assert explainer.candidate_pairs(X)[0] == ("b", "c")
