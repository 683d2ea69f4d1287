"""Insurance policies for the modelling libraries' tests, and what all their adapters are held to."""

import pickle

import numpy as np
import pandas as pd
from scipy.special import expit

import reportgen
from reportgen.models import Model
from tests.workflows.loans import enumerated

INPUTS = ["age", "power", "region", "band", "young"]


def policies(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.uniform(20, 70, rows).round(1),
            "power": rng.uniform(1, 3, rows).round(2),
            "region": rng.choice(["north", "east", "south"], rows),
            "band": rng.integers(1, 4, rows),
            "young": rng.random(rows) < 0.3,
            "years": rng.uniform(0.2, 2, rows).round(2),
        }
    )
    risk = (45 - table.age) / 25 + np.log(table.power) + (table.region == "east") - 0.3 * table.band + 0.4 * table.young
    claimed = rng.random(rows) < expit(2 * risk - 1)
    return table.assign(
        log_years=np.log(table.years),
        claims=rng.poisson(table.years * np.exp(risk / 2)),
        cost=rng.gamma(8, np.exp(1 + risk / 4) / 8),
        claimed=claimed,
        flag=claimed.astype(int),
        answer=np.where(claimed, "yes", "no"),
        share=expit(risk + rng.normal(0, 0.3, rows)),
        grade=np.array(["low", "mid", "top"])[np.digitize(risk + rng.normal(0, 0.7, rows), [0, 1])],
    )


def read_as_linear(fitted, X):
    """The adapter's reading, after pickling, and the predictions that it gives."""
    model = Model(fitted, X)
    data = model.feed(model.rows(X))
    read = pickle.loads(pickle.dumps(model.layers.adapter.read_linear(fitted, data[:5])))
    design = data if read.design is None else read.design(data)
    design = design.to_numpy(float) if isinstance(design, pd.DataFrame) else design
    return read, read.link(read.base + design @ read.coefficients)


def assert_equals_enumeration(fitted, X, raw_score, route, **options):
    """`raw_score` is the library's own, as a function of a frame."""
    explainer = pickle.loads(pickle.dumps(reportgen.Explainer(fitted, X, **options)))
    assert explainer.route == route, explainer.reason
    rows, references = X[list(explainer.columns)][:2], X[list(explainer.columns)][2:5]
    found = explainer.contributions(rows, reference=references, scale="raw")
    assert found.exact
    for position in range(len(rows)):
        expected = enumerated(raw_score, rows.iloc[position], references)
        np.testing.assert_allclose(found.values.iloc[position], expected, atol=1e-8)
