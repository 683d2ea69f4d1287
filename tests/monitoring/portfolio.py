"""Rows with a known truth, and a signed model of them."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import reportgen
from tests.support import events, section


def applicants(rng, rows=2000, risk=0.0):
    """The model gives no weight to `noise`."""
    X = pd.DataFrame(
        {
            "risk": rng.normal(risk, 1, rows),
            "debt": rng.gamma(4, 0.25, rows),
            "region": rng.choice(["north", "south", "east"], rows).astype(object),
            "noise": rng.normal(size=rows),
        }
    )
    return X, outcomes(rng, X)


def outcomes(rng, X):
    return pd.Series(
        np.asarray(events(rng, 1.2 * X.risk + X.debt + 0.8 * (X.region == "north") - 2)), X.index, name="y"
    )


def fit(X, y, estimator=None):
    steps = (OneHotEncoder(handle_unknown="ignore"), ["region"]), (SimpleImputer(), ["risk", "debt", "noise"])
    model = make_pipeline(make_column_transformer(*steps), estimator or LogisticRegression()).fit(X, y)
    model[-1].coef_[..., -1] = 0
    return model


@cache
def signed(**thresholds):
    """The review and its model."""
    rng = np.random.default_rng(99)
    model = fit(*applicants(rng))
    return review(model, *applicants(rng, 4000), threshold=0.4, config={"thresholds": thresholds}), model


@cache
def signed_with_time():
    model, (X, y) = signed()[1], applicants(np.random.default_rng(98), 4000)
    return review(model, dated(X), y, threshold=0.4, time="day"), model


def review(*given, **options):
    return reportgen.explain(*given, plugins=[], strict=True, **options)


def watched(X, y=None, *plugins, **options):
    given = signed_with_time() if options.get("time") == "day" else signed()
    return reportgen.monitor(*given, X, y, plugins=list(plugins) or None, strict=True, **options)


def dated(X):
    """Spread evenly over 2024."""
    return X.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(len(X)) * 366 // len(X), "D"))


def table(report, name, key):
    rows = pd.DataFrame(section(report, name)["tables"][key])
    return rows.set_index(rows.columns[0])


def found(report):
    return [(finding["code"], finding["level"], finding["features"]) for finding in report.findings]
