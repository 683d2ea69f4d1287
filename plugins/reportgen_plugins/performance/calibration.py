"""Whether events happen as often as the model says they will."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from reportgen import Context, metrics, shared
from reportgen.arrays import Floats
from reportgen_plugins.performance import scores
from reportgen_plugins.performance.compute import bins_of
from reportgen_plugins.performance.scores import Answers

_ONE_SIDED_95 = 1.645


@dataclass(frozen=True, eq=False)
class Calibration:
    label: str | None  # of the class, or None for each row's likeliest
    bands: pd.DataFrame
    error: float  # the mean gap between stated and actual, over the bands
    at_least: float  # a lower bound on that, with each gap shrunk by its sampling error
    chance: float  # of gaps this large, if the probabilities were right


def calibration(ctx: Context, model: Answers) -> Calibration | None:
    """Of the explained class. None if there are no probabilities.

    With many classes it is of each row's likeliest, unless the class whose total is furthest out does clearly worse.
    """
    if not scores.gives_probabilities(ctx) or ctx.n_rows < 2 * scores.FEWEST_TO_JUDGE:
        return None
    stated, truth, labels = model.predicted, np.asarray(model.truth, np.intp), ctx.class_names
    if ctx.task == "binary":
        return _measured(labels[ctx.explainer.output_index], shared.predictions(ctx), ctx.observed, model)
    likeliest = _measured(None, stated.max(axis=1), (stated.round(12).argmax(axis=1) == truth) * 1.0, model)
    surplus = np.einsum("rk,r->k", stated, model.weights) - np.bincount(truth, model.weights, len(labels))
    furthest = int(np.abs(surplus).round(6).argmax())
    one = _measured(labels[furthest], stated[:, furthest], (truth == furthest) * 1.0, model)
    return one if one.at_least > max(likeliest.at_least, 0) else likeliest


def _measured(label: str | None, stated: Floats, happened: Floats, model: Answers) -> Calibration:
    records, mass, counts = [], [], []
    for rows in bins_of(stated):
        weights = model.weights[rows]
        mass.append(weights.sum())
        counts.append(metrics.effective_rows(weights))
        actual = scores.share_score(metrics.mean(happened[rows], weights), counts[-1])
        records.append((len(rows), np.average(stated[rows], weights=weights), actual.value, actual.low, actual.high))
    bands = pd.DataFrame(records, columns=["rows", "predicted", "actual", "low", "high"])
    gaps, sizes = (bands["actual"] - bands["predicted"]).to_numpy(), np.array(counts)
    # Half a row of each kind keeps one surprise in a band of near certainties from counting as proof.
    rates = (bands["predicted"].to_numpy() * sizes + 0.5) / (sizes + 1)
    noise = rates * (1 - rates) / sizes
    shares = np.array(mass) / sum(mass)
    shrunk = (shares * np.sqrt(np.maximum(gaps**2 - noise, 0))).sum()
    doubt = np.sqrt((shares**2 * np.maximum(noise, bands["actual"] * (1 - bands["actual"]) / sizes)).sum())
    return Calibration(
        label,
        bands,
        float(np.average(np.abs(gaps), weights=mass)),
        float(shrunk - _ONE_SIDED_95 * doubt),
        float(chdtrc(len(bands), (gaps**2 / noise).sum())),
    )
