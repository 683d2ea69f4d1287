import pytest

from reportgen import words


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (18_751, "18,800"),
        (0.04213, "0.0421"),
        (-3.5, "−3.50"),
        (0, "0"),
        (999.7, "1,000"),
        (12, "12"),
        (2.5e9, "2,500,000,000"),
    ],
)
def test_numbers_have_three_digits_and_no_exponent(value, text):
    assert words.number(value) == text


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0%"), (1e-5, "<0.1%"), (0.034, "3.4%"), (0.5, "50%"), (0.99999, ">99.9%"), (1, "100%")]
)
def test_a_share_reads_none_or_all_only_when_it_is(share, text):
    assert words.percent(share) == text


def test_aligned_figures_share_their_decimals_and_zero_has_no_sign():
    show = words.aligned([0.25, 0.001], signed=True)
    assert [show(0.25), show(-0.0012), show(-1e-9)] == ["+0.250", "−0.001", "0.000"]


def test_shortened_names_stay_different():
    names = [f"{'a' * 30}{middle}{'z' * 30}" for middle in "123"]
    short = words.shortened([*names, names[0]], 20)
    assert len(set(short)) == 3 and short[3] == short[0] and max(map(len, short)) <= 24


def test_shortened_names_that_begin_and_end_alike_keep_where_they_differ():
    names = [f"Track Type Tractor, Dozer - {size} Horsepower" for size in ("20.0 to 75.0", "85.0 to 105.0")]
    assert words.shortened(names, 20) == ["Track…20.0 to 75.0 …", "Track…85.0 to 105.0…"]


@pytest.mark.parametrize("gap", ["_", " ", ""])
@pytest.mark.parametrize("place", range(9))
@pytest.mark.parametrize("parts", [("120", "180", "12"), ("food", "fuel", "travel")])
def test_shortened_names_keep_the_part_that_differs_wherever_it_is(gap, place, parts):
    families = [
        "average monthly card spend over last days excluding",
        "average monthly cash drawn over last days abroad",
    ]
    names = [gap.join([*f.split()[:place], part, *f.split()[place:]]) for f in families for part in parts]
    short = words.shortened(names, 34)
    assert len(set(short)) == len(names)
    assert max(map(len, short)) <= 34
    # Where nothing marks off a word, it is kept from the letter that differs.
    assert all(part[not gap :] in name for part, name in zip(parts * 2, short, strict=True)), short


def test_shortened_names_keep_two_parts_that_differ():
    pairs = [(kind, days) for kind in ("Food", "Fuel") for days in ("30", "90")]
    names = [f"AverageMonthlyCardSpendingOn{kind}ExcludingRefundsOverLast{days}Days" for kind, days in pairs]
    assert all(
        kind in name and days in name for (kind, days), name in zip(pairs, words.shortened(names, 24), strict=True)
    )
