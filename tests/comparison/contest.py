"""Rows with a known truth, and models of them that need no fitting."""

import numpy as np
import pandas as pd
from scipy.special import expit

import reportgen
from tests.support import events, normal_table, section


def loans(rng, rows=2000):
    """`full` is the true probability. `partial` is blind to b."""
    X = normal_table(rng, rows, "abc")
    return X.assign(partial=expit(0.85 * X.a), full=expit(X.a + X.b)), events(rng, X.a + X.b)


def prices(rng, rows=1000):
    X = normal_table(rng, rows, "abc")
    truth = 50 + 4 * X.a + 3 * X.b
    return X.assign(partial=50 + 4 * X.a, full=truth), (truth + rng.normal(0, 2, rows)).rename("price")


def compared(X, y, *plugins, models=None, **options):
    models = models or {"old": "partial", "new": "full"}
    return reportgen.compare(models, X, y, plugins=list(plugins) or None, strict=True, **options)


def table(report, name, key):
    return pd.DataFrame(section(report, name)["tables"][key])


def difference(report, metric, model="new"):
    return table(report, "difference", "metrics").set_index(["model", "metric"]).loc[model, metric]


def delong(y, first, second):
    """The difference in AUC and its standard error, from the table of all pairs (DeLong et al., 1988)."""

    def wins(scores):
        gaps = np.subtract.outer(np.asarray(scores)[y == 1], np.asarray(scores)[y == 0])
        return (gaps > 0) + 0.5 * (gaps == 0)

    gained = wins(second) - wins(first)
    by_event, by_other = gained.mean(axis=1), gained.mean(axis=0)
    return gained.mean(), np.sqrt(by_event.var(ddof=1) / len(by_event) + by_other.var(ddof=1) / len(by_other))
