"""The model's scores against the owner's thresholds."""

from collections.abc import Mapping
from dataclasses import asdict

import numpy as np
import pandas as pd

from reportgen import Context, InputError
from reportgen.metrics import Metric, Score, choose

_ROUNDING = 1e-12  # of the threshold


def require_metric(known: Mapping[str, Metric], name: str, where: str) -> Metric:
    try:
        return choose(name, known)
    except InputError as error:
        raise InputError(f"{where}: {error}") from error


def require_usable(ctx: Context, known: Mapping[str, Metric]) -> None:
    for name, threshold in ctx.config.thresholds.items():
        least, most = require_metric(known, name, "In the configuration's thresholds").bounds
        if not least <= threshold <= most:
            cure = "Write a share, such as 0.8 for 80%." if threshold > most else f"Give {least:g} or more."
            raise InputError(f"The threshold for {name} is {threshold:g}, a value that the metric cannot take. {cure}")


def judge(ctx: Context, known: Mapping[str, Metric], scores: Mapping[str, Score]) -> pd.DataFrame:
    """The measured value decides. `close` says that the threshold lies inside its interval."""
    records = []
    for name, threshold in ctx.config.thresholds.items():
        score = scores[name]
        metric = known[name]
        margin = metric.margin(score.value, threshold)
        result = "pass" if margin >= -_ROUNDING * abs(threshold) else "fail"
        if np.isnan(score.value):
            result = "not measurable"
        close = any(score.low < end < score.high for end in metric.acceptable(threshold))
        records.append({"metric": name, "threshold": threshold, **asdict(score), "result": result, "close": close})
    return pd.DataFrame(records, columns=["metric", "threshold", "value", "low", "high", "result", "close"])
