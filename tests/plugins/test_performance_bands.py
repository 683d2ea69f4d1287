"""A prediction that is right on average and far out in one band."""

import numpy as np
import pandas as pd
import pytest

import reportgen
from tests.support import section


def review(predicted, y):
    X = pd.DataFrame({"score": predicted})
    report = reportgen.explain(None, X, y, predictions="score", plugins=["performance"], strict=True)
    return report, [found for found in report.to_dict()["findings"] if found["code"] == "miscalibrated"]


def test_a_top_band_that_overstates_the_risk_is_noted_with_its_own_figures(rng):
    stated = np.sort(rng.beta(1, 4, 4000))
    y = (rng.random(4000) < np.minimum(stated, 0.38)).astype(int)
    report, [found] = review(stated, y)
    assert found["level"] == "note" and found["message"].startswith("In the highest of 10 bands")
    assert found["value"] == pytest.approx(stated[-400:].mean() - y[-400:].mean(), abs=0.002)
    assert "sampling alone" not in str(section(report, "performance"))


def test_amounts_that_are_too_flat_are_noted_though_their_total_is_right(rng):
    mean = rng.lognormal(5, 0.8, 5000)
    y = rng.gamma(4, mean / 4)
    _, [found] = review(mean**0.6 * y.sum() / (mean**0.6).sum(), y)
    assert found["message"].startswith("In the highest of 10 bands") and "other bands" in found["message"]


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, size: (size / 30, (rng.random(len(size)) < size / 30).astype(int)),
        lambda rng, size: (size / 20, rng.poisson(size / 20) + 0.0),
        lambda rng, size: (100 * size, 100 * size * rng.lognormal(-1, 2**0.5, len(size))),
        lambda rng, size: (size - 2, size - 2 + size * rng.standard_t(3, len(size))),
    ],
    ids=["rare class", "mostly zero", "heavy tail", "signed"],
)
def test_right_predictions_are_seldom_called_off_in_a_band(rng, draw):
    noted = [review(*draw(rng, rng.lognormal(0, 0.7, 800).clip(max=10)))[1] for _ in range(15)]
    assert sum(map(bool, noted)) <= 1
