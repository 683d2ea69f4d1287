"""Whether events happen as often as the model says they will."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from reportgen import Context, metrics, stats
from reportgen.arrays import Bools, Floats
from reportgen.rivalry import FEWEST_TO_CHART, Answers
from reportgen_plugins.performance.compute import slope
from reportgen_plugins.performance.compute.curves import score_bands
from reportgen_plugins.performance.compute.slope import Slope

CALIBRATION_ALPHA = 0.001
_ONE_SIDED_95 = 1.645


@dataclass(frozen=True, eq=False)
class Reliability:
    """A reliability curve and its expected calibration error."""

    label: str | None  # of the class, or None for each row's likeliest
    bands: pd.DataFrame
    error: float  # the mean gap between stated and actual, over the bands
    clear_error: float  # with each gap shrunk by its sampling error, but no less than a clear gap in a class's rate
    chance_error: float  # that `error` passes one time in twenty, if the probabilities are right
    p_value: float  # of a chi-squared test that the probabilities are right
    stated: float  # the mean probability
    actual: float
    level_is_clearly_off: bool  # those two differ by more than chance
    slope: Slope | None = None  # for two classes

    @property
    def factor(self) -> float:
        return stats.rate_factor(self.stated, self.actual, self.bands["rows"].sum())


def measure(ctx: Context, model: Answers) -> Reliability | None:
    """Of the explained class. None if there are no probabilities.

    With many classes it is of each row's likeliest, unless the class whose total is furthest out does clearly worse.
    """
    if not ctx.predicts.has_probabilities or len(model) < FEWEST_TO_CHART:
        return None
    labels, weights = ctx.class_names, model.weights
    truth = np.asarray(model.truth, np.intp)
    if len(labels) == 2:
        stated, happened = model.explained(ctx.predicts), truth == ctx.predicts.index
        found = _reliability(ctx.explained_class, stated, happened, model)
        return replace(found, slope=slope.measure(stated, happened, model))
    stated = model.predicted
    of_likeliest = _reliability(None, stated.max(axis=1), stated.round(12).argmax(axis=1) == truth, model)
    surplus = np.einsum("rk,r->k", stated, weights) - np.bincount(truth, weights, len(labels))
    furthest = int(np.abs(surplus).round(6).argmax())
    of_furthest = _reliability(labels[furthest], stated[:, furthest], truth == furthest, model)
    return of_furthest if of_furthest.clear_error > max(of_likeliest.clear_error, 0) else of_likeliest


def _reliability(label: str | None, stated: Floats, happened: Bools, model: Answers) -> Reliability:
    members, weights = score_bands(stated), model.weights
    surprises = happened - stated
    surplus = model.mean(surprises)
    # An entity's rows may lie in several bands, so no band is taken to be less clustered than the whole.
    effects = [metrics.mean(surprises[rows], model.design[rows]).design_effect for rows in members]
    sizes = np.array([metrics.effective_rows(weights[rows]) for rows in members])
    sizes /= np.maximum(effects, surplus.design_effect)
    shares = np.array([weights[rows].sum() for rows in members]) / weights.sum()
    records = []
    for rows in members:
        rate = model.take(rows).share(happened[rows])
        records.append((len(rows), np.average(stated[rows], weights=weights[rows]), rate.value, rate.low, rate.high))
    bands = pd.DataFrame(records, columns=["rows", "predicted", "actual", "low", "high"])

    predicted, actual = bands[["predicted", "actual"]].to_numpy().T
    gaps = actual - predicted
    # Half a row of each kind keeps one surprise in a band of near certainties from counting as proof.
    smoothed = (predicted * sizes + 0.5) / (sizes + 1)
    null_variance = smoothed * (1 - smoothed) / sizes
    debiased_error = (shares * np.sqrt(np.maximum(gaps**2 - null_variance, 0))).sum()
    standard_error = np.sqrt((shares**2 * np.maximum(null_variance, actual * (1 - actual) / sizes)).sum())
    level_error = max(surplus.error, np.sqrt((shares**2 * null_variance).sum()))
    level_is_clearly_off = bool(abs(surplus.value) > model.reach(surplus, CALIBRATION_ALPHA / 2) * level_error)
    lower_bound = float(debiased_error - _ONE_SIDED_95 * standard_error)
    spreads = shares * np.sqrt(null_variance)  # each band's gap is half-normal, if the probabilities are right
    chance_error = np.sqrt(2 / np.pi) * spreads.sum() + _ONE_SIDED_95 * np.sqrt((1 - 2 / np.pi) * (spreads**2).sum())
    return Reliability(
        chance_error=float(chance_error),
        stated=model.mean(stated).value,
        actual=model.mean(happened).value,
        level_is_clearly_off=level_is_clearly_off,
        label=label,
        bands=bands,
        error=float((shares * np.abs(gaps)).sum()),
        clear_error=max(lower_bound, abs(surplus.value)) if level_is_clearly_off and label is not None else lower_bound,
        p_value=float(chdtrc(len(bands), (gaps**2 / null_variance).sum())),
    )
