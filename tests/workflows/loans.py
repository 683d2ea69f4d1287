"""Made-up loans, models of them, and Shapley values by enumeration."""

from functools import cache
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder


def loans(n_rows=400, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": rng.uniform(20_000, 90_000, n_rows).round(),
            "balance": rng.normal(0, 500, n_rows).round(2),
            "late": rng.integers(0, 5, n_rows),
            "job": rng.choice(["clerk", "=cmd()", "nurse"], n_rows),
        }
    )
    X.loc[::11, "job"] = np.nan
    price = 900 - X["income"] / 200 - X["balance"] / 5 + 60 * X["late"] * (1 + (X["job"] == "=cmd()"))
    return X, (price + rng.normal(0, 20, n_rows)).rename("price")


def status(price):
    return pd.Series(np.where(price > 800, "bad", "good"), name="status")


@cache
def fitted(kind):
    X, price = loans(seed=1)
    forest = (RandomForestRegressor if kind == "price" else RandomForestClassifier)(10, max_depth=5, random_state=0)
    encode = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["job"]), remainder="passthrough")
    return make_pipeline(encode, forest).fit(X, price if kind == "price" else status(price))


def enumerated(predict, row, references):
    """The definition: each column's gain, averaged over every set of the other columns."""
    names = list(references.columns)
    sets = [frozenset(chosen) for size in range(len(names) + 1) for chosen in combinations(names, size)]
    mixes = pd.concat([references.assign(**{name: row[name] for name in chosen}) for chosen in sets])
    value = dict(zip(sets, np.reshape(predict(mixes), (len(sets), -1)).mean(axis=1), strict=True))
    return pd.Series(
        {
            name: sum((value[s | {name}] - value[s]) / comb(len(names) - 1, len(s)) for s in sets if name not in s)
            / len(names)
            for name in names
        }
    )
