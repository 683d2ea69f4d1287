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


def test_a_rate_that_is_a_quarter_too_low_is_noted(rng):
    risk = rng.beta(2, 14, 6000)
    y = (rng.random(6000) < risk).astype(int)
    _, [found] = review(0.78 * risk, y)
    assert found["level"] == "note" and found["message"].startswith("The probabilities are too low")
    assert found["value"] == pytest.approx(y.mean() / (0.78 * risk.mean()) - 1)


def test_amounts_that_are_probably_too_low_are_noted_with_the_interval(rng):
    mean = rng.lognormal(5, 0.5, 400)
    y = mean * rng.lognormal(-0.72, 1.2, 400)
    ratios = np.linspace(1.16, 1.5, 18)
    reports = [review(mean * y.sum() / mean.sum() / ratio, y)[0].to_dict() for ratio in ratios]
    levels = [next((one["level"] for one in report["findings"] if one["code"] == "biased"), "") for report in reports]
    assert [*dict.fromkeys(filter(None, levels))] == ["note", "warning"]
    noted = reports[levels.index("note")]["findings"][0]["message"]
    assert f"too low overall: actual over expected is {ratios[levels.index('note')]:.2f} (95% interval 1.0" in noted


def test_a_period_whose_rate_is_off_is_named_though_its_ranking_holds(rng):
    year, risk = np.repeat(np.arange(2015, 2021), 800), rng.beta(2, 5, 4800)
    y = (rng.random(4800) < risk * np.where(year == 2018, 0.5, 1)).astype(int)
    X = pd.DataFrame({"score": risk, "year": year})
    report = reportgen.explain(None, X, y, predictions="score", time="year", plugins=["performance"], strict=True)
    stated, actual = risk[year == 2018].mean(), y[year == 2018].mean()
    told = f"clearly off in 1 of the 6 periods: {stated:.1%} against an actual {actual:.1%} in “2018”"
    assert told in str(section(report, "performance"))
