import numpy as np
import pytest

from reportgen.columns import ordinary_range, placeholders


def repeated(counts):
    return np.repeat(np.array(list(counts), float), list(counts.values()))


DAYS, YEARS = np.tile(np.arange(22.0), 8), np.tile(np.arange(1950.0, 2012), 30)


@pytest.mark.parametrize(
    ("ordinary", "extra", "expected"),
    [
        (DAYS, {999: 4000}, [999]),
        (DAYS, {999: 4000, 998: 1, np.nan: 50, np.inf: 9}, [999]),
        (DAYS, {-999: 20, 999: 20}, [-999, 999]),
        (YEARS, {1000: 200}, [1000]),
        (np.tile(np.arange(27.0), 9), {99: 15}, [99]),
        (YEARS, {1000: 15, 9000: 1}, [1000]),
        (YEARS, {1000: 4}, []),
        (YEARS, {1900: 200}, []),
        ([], {0: 50, 1: 50, 99: 20}, [99]),
        ([], {12: 50, 24: 50, 36: 50, 120: 20}, []),
        ([], {0: 50, 999: 50}, []),
        ([], {np.nan: 9}, []),
    ],
)
def test_a_placeholder_is_shared_and_far_from_the_rest(ordinary, extra, expected):
    assert placeholders(np.append(ordinary, repeated(extra))) == expected


def test_the_cap_of_a_long_tail_is_no_placeholder():
    tail = np.linspace(10, 100, 80)
    assert placeholders(np.concatenate([np.linspace(0, 10, 10_000), tail, np.full(60, 100)])) == []


@pytest.mark.parametrize("extra", [{}, {1000: 200}, {1000: 1}, {1000: 200, 9999: 1, np.inf: 2, np.nan: 3}])
def test_the_ordinary_range_leaves_out_what_stands_apart(extra):
    assert ordinary_range(np.append(YEARS, repeated(extra or {1980: 1}))) == (1950, 2011)


def test_an_indicator_whose_gaps_were_filled_with_shares_has_none(rng):
    numbers = np.concatenate([np.zeros(800), np.ones(120), rng.uniform(0.02, 0.15, 80)])
    assert placeholders(numbers) == []
    assert placeholders(np.where(numbers == 1, 9, numbers)) == [9]
