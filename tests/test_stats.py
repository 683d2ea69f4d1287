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
