"""The binned tables behind the charts of fit, residuals and ranking."""

import numpy as np
import pandas as pd

from reportgen import Outcome, stats
from reportgen.arrays import Floats, Ints
from reportgen.rivalry import Answers

_MOST_BANDS = 10
_ROWS_PER_BAND = 20
_FEWEST_IN_BAND = 10
_MIDDLE_80 = (0.1, 0.9)
_SHARE_ON_AXIS = 0.98  # of the residuals
_ROC_POINTS = 101
_LORENZ_POINTS = 51


def score_bands(predicted: Floats) -> list[Ints]:
    """The rows in each band of the prediction, from the lowest. Bands are of about equal size, and none is tiny."""
    predicted = np.asarray(predicted, np.float64)
    # Rounding keeps ties tied, in whichever order the trees were added up.
    rounded = (predicted / (np.abs(predicted).max() or 1)).round(11)
    bands = stats.binned(rounded, int(np.clip(len(rounded) // _ROWS_PER_BAND, 1, _MOST_BANDS)), _FEWEST_IN_BAND)
    return [np.flatnonzero(bands == band) for band in np.unique(bands)]


def fit_by_band(model: Answers) -> pd.DataFrame:
    """For each band of predictions, the mean outcome and the range that holds the middle 80% of outcomes."""
    records = []
    for rows in score_bands(model.predicted):
        band = model.take(rows)
        low, high = stats.quantile(band.truth, _MIDDLE_80, band.weights)
        predicted = np.average(band.predicted, weights=band.weights)
        actual = np.average(band.truth, weights=band.weights)
        records.append({"rows": len(rows), "predicted": predicted, "actual": actual, "low": low, "high": high})
    return pd.DataFrame(records)


def totals_by_band(predicts: Outcome, model: Answers) -> pd.DataFrame:
    """For each band of predictions, the mean outcome with its 95% interval, and actual over expected."""
    records = []
    for rows in score_bands(model.predicted):
        band = model.take(rows)
        actual = band.mean(band.truth)
        low, high = actual.interval() if actual.error else (np.nan, np.nan)
        records.append(
            {
                "rows": len(rows),
                "predicted": band.mean(band.predicted).value,
                "actual": actual.value,
                "low": max(low, 0) if model.truth.min() >= 0 else low,
                "high": high,
                "actual_over_expected": band.value(predicts.metrics["actual_over_expected"]),
            }
        )
    return pd.DataFrame(records)


def coverage_by_band(model: Answers) -> pd.DataFrame:
    """For each band of a quantile's predictions, the share of outcomes at or below them."""
    records = []
    for band in map(model.take, score_bands(model.predicted)):
        share = band.share(band.truth <= band.predicted)
        records.append((len(band), band.mean(band.predicted).value, share.value, share.low, share.high))
    return pd.DataFrame(records, columns=["rows", "predicted", "coverage", "low", "high"])


def lorenz_curve(model: Answers) -> pd.DataFrame:
    """The share of all outcomes in each share of the weight, from the lowest prediction up."""
    bands = stats.binned(model.predicted.round(12), _LORENZ_POINTS - 1, _FEWEST_IN_BAND)
    shares = {
        name: np.append(0, np.bincount(bands, amounts).cumsum() / amounts.sum())
        for name, amounts in {"weight_share": model.weights, "outcome_share": model.weights * model.truth}.items()
    }
    return pd.DataFrame(shares)


def residual_histogram(model: Answers) -> pd.DataFrame:
    """Of actual less predicted, with a bar centred on zero. The end bars also hold the rows beyond them."""
    residuals = model.truth - model.predicted
    reach = float(f"{np.quantile(np.abs(residuals), _SHARE_ON_AXIS):.2g}") or 1.0
    bars_each_side = int(np.clip(len(residuals) ** 0.5 / 2, 3, 15))
    edges = np.linspace(-reach, reach, 2 * bars_each_side + 2)
    mass = np.histogram(residuals.clip(-reach, reach), edges, weights=model.weights)[0]
    return pd.DataFrame({"from": edges[:-1], "to": edges[1:], "share": mass / mass.sum()})


def roc_curve(predicts: Outcome, model: Answers) -> pd.DataFrame:
    """Points that are evenly spread along the curve."""
    import sklearn.metrics

    scores = model.explained(predicts).round(12)
    fpr, tpr, _ = sklearn.metrics.roc_curve(predicts.observed(model.truth), scores, sample_weight=model.weights)
    distance_along = (fpr + tpr).round(9)
    kept = np.unique(np.searchsorted(distance_along, np.linspace(0, 2, _ROC_POINTS)).clip(max=len(tpr) - 1))
    return pd.DataFrame({"false_positive_rate": fpr[kept], "true_positive_rate": tpr[kept]})


def operating_point(predicts: Outcome, model: Answers) -> tuple[float, float]:
    """The false and the true positive rate at the cut-off in use."""
    selected, observed = model.decided == predicts.index, predicts.observed(model.truth)
    fpr = np.average(selected, weights=model.weights * (1 - observed))
    tpr = np.average(selected, weights=model.weights * observed)
    return float(fpr), float(tpr)
