"""The shared statistics, against SciPy and planted values."""

import numpy as np
import pytest
import scipy.stats
from numpy.testing import assert_allclose

from reportgen import stats, words

RNG = np.random.default_rng(0)


def test_whole_weights_give_the_variance_of_repeated_rows():
    values, weights = RNG.normal(size=(30, 2)), RNG.integers(1, 5, 30)
    assert_allclose(stats.variance(values, weights), values.repeat(weights, axis=0).var(axis=0))


def test_equal_weights_give_students_interval():
    values = RNG.normal(size=12)
    expected = scipy.stats.ttest_1samp(values, 0).confidence_interval(0.9)
    assert_allclose(stats.mean_with_bounds(values, np.full(12, 3.0), 0.05), [values.mean(), *expected])
    assert_allclose(stats.mean_with_bounds(values[:1], np.ones(1)), [values[0], np.nan, np.nan])


def test_bins_keep_ties_together_and_missing_values_apart():
    assert stats.binned(np.array([1, 1, 1, 2, 3, 4, np.nan]), 2).tolist() == [0, 0, 0, 1, 1, 1, 3]


def test_the_explained_share_is_the_adjusted_r_squared_of_the_groups():
    codes = RNG.integers(4, size=60)
    values = codes + RNG.normal(size=60)
    f = scipy.stats.f_oneway(*(values[codes == code] for code in range(4))).statistic
    assert_allclose(stats.explained_share(values, codes), 1 - 59 / (3 * f + 56))


def test_cramers_v_runs_from_unrelated_to_the_same():
    codes = np.arange(600)
    assert stats.cramers_v(codes % 3, codes % 4) == 0
    assert stats.cramers_v(codes % 3, (codes + 1) % 3) == pytest.approx(1)


@pytest.mark.parametrize(("label", "text"), [(1.0, "1"), (0.5, "0.5"), ("1.0", "1.0"), (True, "True")])
def test_a_class_is_named_as_the_data_writes_it(label, text):
    assert words.class_name(label) == text


def test_whole_weights_give_the_quantiles_of_repeated_rows():
    values, weights = RNG.normal(size=(40, 2)).round(1), RNG.integers(1, 5, 40)
    levels = [0, 0.013, 0.25, 0.5, 0.907, 1]
    expected = np.quantile(values.repeat(weights, axis=0), levels, axis=0, method="inverted_cdf")
    assert_allclose(stats.quantile(values, levels, weights.astype(float)), expected)
    assert stats.quantile(values[:, 0], 0.5, weights.astype(float)) == expected[3, 0]


@pytest.mark.parametrize("hits", [0, 1, 7, 30])
def test_a_rates_interval_is_clopper_pearson_or_jeffreys(hits):
    exact = stats.rate_interval(hits / 30, 30, 0.05, exact=True)
    assert_allclose([exact.low, exact.high], scipy.stats.binomtest(hits, 30).proportion_ci(0.9), atol=1e-9)
    low, high = scipy.stats.beta(hits + 0.5, 30 - hits + 0.5).interval(0.95)
    jeffreys = stats.rate_interval(hits / 30, 30)
    assert_allclose([jeffreys.low, jeffreys.high], [low if hits else 0, high if hits < 30 else 1])


def test_a_slope_is_weighted_least_squares_with_the_sandwich_error():
    x, weights = RNG.normal(size=80), RNG.uniform(0.2, 3, 80)
    y = 2 * x + RNG.normal(size=80) * np.abs(x)
    line = np.polyfit(x, y, 1, w=weights**0.5)
    design = np.column_stack([x, np.ones(80)])
    bread = np.linalg.inv(design.T @ (design * weights[:, None]))
    scores = design * (weights * (y - np.polyval(line, x)))[:, None]
    slope = stats.slope(x, y, weights)
    assert_allclose([slope.value, slope.error**2], [line[0], (bread @ scores.T @ scores @ bread)[0, 0]])
    assert stats.slope(np.ones(4), np.arange(4.0)).value == 0


def test_bin_edges_are_quantiles_of_the_finite_values_or_each_of_a_few():
    values = RNG.normal(size=100)
    assert_allclose(stats.bin_edges(np.append(values, [np.nan, np.inf]), 4), np.sort(values)[[24, 49, 74]])
    assert stats.bin_edges(np.array([3.0, 1, 1, 2]), 4).tolist() == [1, 2, 3]


def test_a_small_bin_joins_its_neighbour():
    values = np.repeat([1.0, 2, 3, 4], [2, 10, 10, 3])
    assert np.bincount(stats.binned(values, 10, fewest=5)).tolist() == [12, 13]
    assert stats.binned(values[:4], 10, fewest=5).tolist() == [0] * 4
