"""The recipes in the manual run, on one table that has a column for each of them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor

from tests.test_docs import code


@pytest.mark.long
def test_the_recipes_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, n = np.random.default_rng(0), 2400
    rows = pd.DataFrame(rng.normal(size=(n, 2)), columns=["a", "b"])
    risk = 1 / (1 + np.exp(3 - rows["a"] - rows["b"] / 2))
    rows = rows.assign(
        sex=rng.choice(["f", "m"], n),
        years=rng.uniform(0.2, 1, n),
        week=np.arange(n) // 40,
        store=np.arange(n) % 40,
        last_year=np.exp(2 + rows["a"] / 2),
        vendor=risk,
    )
    y, counts = pd.Series(rng.binomial(1, risk)), pd.Series(rng.poisson(8 * risk * rows["years"]))
    sales = np.exp(2 + rows["a"] / 2 + rows["b"] / 2 + rng.normal(0, 0.2, n))
    train, held, later = slice(0, 800), slice(800, 1600), slice(1600, None)
    inputs, rates = rows[["a", "b"]][train], (counts / rows["years"])[train]
    given = {
        "model": LogisticRegression().fit(inputs, y[train]),
        "glm": PoissonRegressor(alpha=0).fit(inputs, rates),
        "booster": HistGradientBoostingRegressor(loss="poisson", max_iter=20).fit(inputs, rates),
        "forecaster": LinearRegression().fit(inputs, np.log1p(sales[train])),
        "X_train": rows[train],
        "y_train": y[train],
        "X": rows[held],
        "y": y[held],
        "counts": counts[held],
        "sales": sales[held],
        "new_rows": rows[later],
    }
    for recipe in code("docs/recipes.md", "python"):
        exec(recipe, given)
    for name in ("report", "comparison", "signed", "monitoring"):
        assert "failed" not in {section["status"] for section in given[name].to_dict()["sections"]}
