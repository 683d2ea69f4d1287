"""Whether events happen as often as the model says they will."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from reportgen import Context, metrics, shared
from reportgen_plugins.performance import scores
from reportgen_plugins.performance.compute import bins_of
from reportgen_plugins.performance.scores import Answers


@dataclass(frozen=True, eq=False)
class Calibration:
    bands: pd.DataFrame
    error: float  # the mean gap between stated and actual, over the bands
    beyond_noise: float  # the same, with each gap shrunk by its sampling error
    chance: float  # of gaps this large, if the probabilities were right


def calibration(ctx: Context, model: Answers) -> Calibration | None:
    """Of the explained class, or with many classes of each row's likeliest. None if there are no probabilities."""
    if not scores.gives_probabilities(ctx) or ctx.n_rows < 2 * scores.FEWEST_TO_JUDGE:
        return None
    stated, happened = shared.predictions(ctx), ctx.observed
    if ctx.task == "multiclass":
        stated = model.predicted.max(axis=1)
        happened = (model.predicted.round(12).argmax(axis=1) == model.truth).astype(float)
    records, mass, counts = [], [], []
    for rows in bins_of(stated):
        weights = model.weights[rows]
        mass.append(weights.sum())
        counts.append(scores.effective_rows(weights))
        actual = scores.share_score(metrics.mean(happened[rows], weights), counts[-1])
        records.append((len(rows), np.average(stated[rows], weights=weights), actual.value, actual.low, actual.high))
    bands = pd.DataFrame(records, columns=["rows", "predicted", "actual", "low", "high"])
    gaps, sizes = (bands["actual"] - bands["predicted"]).to_numpy(), np.array(counts)
    # Half a row of each kind keeps one surprise in a band of near certainties from counting as proof.
    rates = (bands["predicted"].to_numpy() * sizes + 0.5) / (sizes + 1)
    noise = rates * (1 - rates) / sizes
    return Calibration(
        bands,
        float(np.average(np.abs(gaps), weights=mass)),
        float(np.average(np.sqrt(np.maximum(gaps**2 - noise, 0)), weights=mass)),
        float(chdtrc(len(bands), (gaps**2 / noise).sum())),
    )
