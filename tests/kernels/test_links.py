"""Shares and curves on the output's scale."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import quad_vec
from scipy.special import expit, softmax

from reportgen.explainer.routes.link_shares import mean_gradient
from reportgen.models.tree_model import Link
from tests.kernels import oracles
from tests.kernels.random_trees import IDENTITY, random_model, random_rows, route_of

LOGIT = Link("log-odds", expit)
SOFTMAX = Link("scores", partial(softmax, axis=-1), softmax=True)
FALLING = Link("minus the log", lambda margins: np.exp(-margins / 1000))
KINDS = {
    "logit": {"link": LOGIT},
    "softmax": {"link": SOFTMAX, "n_margins": 3, "n_trees": 6},
    "softmax of vector leaves": {"link": SOFTMAX, "n_margins": 3, "vector": True},
    "several targets": {"link": FALLING, "n_margins": 2, "n_trees": 10},
}
each_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


@each_kind
@pytest.mark.parametrize("scale", [1e-12, 1.0, 300.0])
def test_shares_add_up_to_the_output(kind, scale):
    model, rows = random_model(3, scale=scale, **kind), random_rows(0, 60)
    route, expected = route_of(model), model.link.function(oracles.margins(model, rows))
    for output in range(expected.shape[1]):
        by_reference = [route.shapley(rows, output, "output", reference) for reference in (None, rows[:1], rows[:20])]
        for shares in (route.path(rows, output, "output"), *by_reference):
            assert_allclose(shares.base + shares.values.sum(axis=1), expected[:, output], rtol=0, atol=1e-12)


@pytest.mark.parametrize("scale", [0.0, 1.0, 40.0])
def test_the_softmax_gradient_is_the_mean_along_the_line(scale):
    rng = np.random.default_rng(0)
    start, change = rng.normal(size=4), scale * rng.normal(size=(5, 4))

    def gradient(t):
        probabilities = softmax(start + t * change, axis=1)
        return probabilities[:, [2]] * (np.eye(4)[2] - probabilities)

    expected = quad_vec(gradient, 0, 1, epsabs=1e-14, epsrel=1e-13)[0]
    assert_allclose(mean_gradient(SOFTMAX, start, start + change, 2), expected, atol=1e-13)


def test_shares_that_cancel_are_scaled_by_the_slope_at_the_start():
    slope = mean_gradient(LOGIT, np.array([0.3]), np.array([[0.3], [0.3 + 1e-15]]), 0)
    assert_allclose(slope, expit(0.3) * expit(-0.3), rtol=1e-6)


@each_kind
def test_against_one_row_the_base_is_its_prediction_and_equal_columns_get_nothing(kind):
    route, reference = route_of(random_model(4, **kind)), random_rows(1, 1)
    rows = oracles.replaced(random_rows(2, 30), [1, 2], reference.iloc[0, [1, 2]])
    shares = route.shapley(rows, 0, "output", reference)
    assert shares.base == route.predict(reference, "output")[0, 0]
    assert_array_equal(shares.values[:, [1, 2]], 0)
    assert shares.values[:, [0, 3]].any()


@each_kind
def test_curves_and_shuffles_go_through_the_link(kind):
    route, rows, grid = route_of(random_model(5, **kind)), random_rows(0, 20), pd.Series([2, np.nan, 0])
    expected = [route.predict(oracles.replaced(rows, [1], value), "output")[:, -1] for value in grid]
    assert_allclose(route.ice(rows, 1, grid, kind.get("n_margins", 1) - 1, "output").T, expected, atol=1e-12)
    (shuffled,) = route.shuffled(rows, [[1]], np.arange(20)[None, ::-1])
    assert_allclose(shuffled[0], route.predict(oracles.replaced(rows, [1], rows[[1]][::-1]), "output"), atol=1e-12)


@pytest.mark.parametrize(
    ("link", "scale", "total"), [(LOGIT, "output", 1), (LOGIT, "raw", 0), (IDENTITY, "output", 1), (IDENTITY, "raw", 1)]
)
def test_the_first_of_two_classes_mirrors_the_second(link, scale, total):
    route, rows = route_of(random_model(6, link=link), binary=True), random_rows(0, 20)
    assert_allclose(route.predict(rows, scale).sum(axis=1), total, atol=1e-12)
    assert_allclose(sum(route.ice(rows, 0, rows[0], output, scale) for output in (0, 1)), total, atol=1e-12)
    first, second = (route.shapley(rows, output, scale, None) for output in (0, 1))
    assert_allclose(first.base + second.base, total, atol=1e-12)
    assert_array_equal(first.values, -second.values)
    if scale == "raw":
        assert_allclose(route.dependence(rows, [[1]], 0)[0] + route.dependence(rows, [[1]], 1)[0], total, atol=1e-12)
    else:
        assert_allclose(route.tree_spread(rows, 0), route.tree_spread(rows, 1), atol=1e-12)
        assert_allclose(np.add(route.bounds(0), route.bounds(1)[::-1]), total, atol=1e-12)


@each_kind
def test_no_output_passes_its_bounds(kind):
    route = route_of(random_model(7, depth=2, **kind))
    predictions = route.predict(random_rows(0, 500), "output")
    for output, values in enumerate(predictions.T):
        floor, ceiling = route.bounds(output)
        assert floor - 1e-12 <= values.min() < values.max() <= ceiling + 1e-12
