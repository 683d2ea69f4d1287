"""The model and rows of the reports in format_1/, which reportgen 0.1.0 wrote by running this file."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

import reportgen

FOLDER = Path(__file__).with_name("format_1")
CONFIG = {
    "report": {"clauses": ["nist-ai-rmf"]},
    "owner": {"purpose": "Sets asking prices.", "sign_off": [{"role": "Validator"}]},
    "columns": {"area": {"label": "floor area", "unit": "m²"}},
    "thresholds": {"r2": 0.999},
    "responses": {"threshold-missed": "The threshold is under review."},
}


def study():
    """The model, X and y, then the training rows as keywords. RandomState's numbers never change."""
    rng = np.random.RandomState(0)
    X = pd.DataFrame({"area": rng.randint(30, 200, 240), "rooms": rng.randint(1, 7, 240)})
    y = (9.0 * X.area + 140 * X.rooms + rng.randint(-90, 90, 240)).rename("price")
    model = DecisionTreeRegressor(max_depth=3, random_state=0).fit(X[:120], y[:120])
    return (model, X[120:], y[120:]), {"X_train": X[:120], "y_train": y[:120]}


if __name__ == "__main__":
    given, training = study()
    report = reportgen.explain(*given, **training, plugins=["performance"], config=CONFIG, strict=True)
    for suffix in ("json", "html", "pdf"):
        report.save(FOLDER / f"report.{suffix}")
