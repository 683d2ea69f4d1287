"""Whether events happen as often as the model says they will."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from reportgen import Context, metrics, shared, stats
from reportgen.arrays import Bools, Floats
from reportgen_plugins.performance.compute.answers import Answers
from reportgen_plugins.performance.compute.curves import score_bands
from reportgen_plugins.performance.compute.evaluation import FEWEST_TO_CHART

_ONE_SIDED_95 = 1.645


@dataclass(frozen=True, eq=False)
class Reliability:
    """A reliability curve and its expected calibration error."""

    label: str | None  # of the class, or None for each row's likeliest
    bands: pd.DataFrame
    error: float  # the mean gap between stated and actual, over the bands
    error_lower_bound: float  # with each gap shrunk by its sampling error
    p_value: float  # of a chi-squared test that the probabilities are right


def measure(ctx: Context, model: Answers) -> Reliability | None:
    """Of the explained class. None if there are no probabilities.

    With many classes it is of each row's likeliest, unless the class whose total is furthest out does clearly worse.
    """
    if not ctx.predicts.has_probabilities or ctx.n_rows < FEWEST_TO_CHART:
        return None
    labels, weights = ctx.class_names, model.weights
    truth = np.asarray(model.truth, np.intp)
    if len(labels) == 2:
        return _reliability(ctx.explained_class, shared.predictions(ctx), truth == ctx.predicts.index, weights)
    stated = model.predicted
    of_likeliest = _reliability(None, stated.max(axis=1), stated.round(12).argmax(axis=1) == truth, weights)
    surplus = np.einsum("rk,r->k", stated, weights) - np.bincount(truth, weights, len(labels))
    furthest = int(np.abs(surplus).round(6).argmax())
    of_furthest = _reliability(labels[furthest], stated[:, furthest], truth == furthest, weights)
    return of_furthest if of_furthest.error_lower_bound > max(of_likeliest.error_lower_bound, 0) else of_likeliest


def _reliability(label: str | None, stated: Floats, happened: Bools, weights: Floats) -> Reliability:
    members = score_bands(stated)
    sizes = np.array([metrics.effective_rows(weights[rows]) for rows in members])
    shares = np.array([weights[rows].sum() for rows in members]) / weights.sum()
    records = []
    for rows, size in zip(members, sizes, strict=True):
        rate = stats.share_interval(metrics.mean(happened[rows].astype(float), weights[rows]), size)
        records.append((len(rows), np.average(stated[rows], weights=weights[rows]), rate.value, rate.low, rate.high))
    bands = pd.DataFrame(records, columns=["rows", "predicted", "actual", "low", "high"])

    predicted, actual = bands[["predicted", "actual"]].to_numpy().T
    gaps = actual - predicted
    # Half a row of each kind keeps one surprise in a band of near certainties from counting as proof.
    smoothed = (predicted * sizes + 0.5) / (sizes + 1)
    null_variance = smoothed * (1 - smoothed) / sizes
    debiased_error = (shares * np.sqrt(np.maximum(gaps**2 - null_variance, 0))).sum()
    standard_error = np.sqrt((shares**2 * np.maximum(null_variance, actual * (1 - actual) / sizes)).sum())
    return Reliability(
        label=label,
        bands=bands,
        error=float((shares * np.abs(gaps)).sum()),
        error_lower_bound=float(debiased_error - _ONE_SIDED_95 * standard_error),
        p_value=float(chdtrc(len(bands), (gaps**2 / null_variance).sum())),
    )
