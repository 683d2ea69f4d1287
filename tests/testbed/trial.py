"""One data set, one model and whatever was planted in them, from which findings are computed."""

import pickle
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

from reportgen import Context
from reportgen.files.model_files import load_model
from reportgen.host.context import Origin
from reportgen.host.discovery import select
from reportgen.host.running import ranked_findings, run
from tests.testbed import datasets, models

# The other built-in sections give only notes, or need the owner to ask for them.
SECTIONS = ["performance", "importance", "dependence", "confidence", "segments", "extrapolation", "leakage", "data"]


class Trial:
    """The first two thirds of the rows train the model. A fault changes these attributes before it is fitted."""

    def __init__(self, dataset, kind, rng):
        self.kind, self.rng = kind, rng
        self.X, self.y = datasets.draw(dataset, rng)
        self.rows = len(self.y)
        self.held = np.arange(self.rows) >= self.rows * 2 // 3
        self.classes = self.y.dtype == object
        self.event = pd.Series(self.y).value_counts().idxmin() if self.classes else None
        self.settings, self.imputed, self.columns = {}, [], {}
        self.time, self.groups = None, []
        self.threshold_ratio = self.saved_by = None

    def some(self, share):
        return self.rng.random(self.rows) < share

    def score(self):
        """The target as a standardised number: for classes, whether it is the event."""
        values = (self.y == self.event).astype(float) if self.classes else self.y
        return (values - values.mean()) / values.std()

    def push(self, amount):
        """Raises the target by so many standard deviations, or turns a row into the event with half that chance."""
        self.y = np.where(self.some(amount / 2), self.event, self.y) if self.classes else self.y + amount * self.y.std()

    def spoil(self, rows, strength):
        """Adds noise of 3 × strength standard deviations, or swaps that share of the classes for another."""
        if not self.classes:
            self.y = self.y + rows * self.rng.normal(0, 3 * strength * self.y.std(), self.rows)
            return
        labels, codes = np.unique(self.y, return_inverse=True)
        others = labels[(codes + self.rng.integers(1, len(labels), self.rows)) % len(labels)]
        self.y = np.where(rows & self.some(strength), others, self.y)

    def blurred(self, left):
        """A copy of the target that leaves this share of its variance unexplained."""
        if self.classes:
            return np.where(self.some(1 - (1 - left) ** 0.5), self.rng.permutation(self.y), self.y)
        return self.y + self.rng.normal(0, self.y.std() * (left / (1 - left)) ** 0.5, self.rows)

    def add_time(self):
        """The rows' order becomes their order in time, so the held-out rows are the latest."""
        self.time = "day"
        self.X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(self.rows) // 3, "D")

    def findings(self):
        X, y, held = self.X, self.y, self.held
        inputs = X.drop(columns=[name for name in (self.time, *self.groups) if name])
        seed = int(self.rng.integers(2**31))
        model = models.fit(self.kind, inputs[~held], y[~held], settings=self.settings, imputed=self.imputed, seed=seed)
        config, origin = {"columns": self.columns}, None
        if self.threshold_ratio:
            name, value = self._error(model, inputs[held], y[held])
            config["thresholds"] = {name: value * self.threshold_ratio}
        if self.saved_by:
            loaded = _saved_and_loaded(model, self.saved_by)
            model, origin = loaded.fitted, Origin(version_mismatch=loaded.version_mismatch)
        roles = {"output": self.event, "time": self.time, "groups": self.groups}
        ctx = Context(
            model, X[held], y[held], X_train=X[~held], y_train=y[~held], config=config, origin=origin, **roles
        )
        return [finding for _, finding in ranked_findings(run(select(SECTIONS, ctx.config), ctx, strict=True))]

    def _error(self, model, X, y):
        if not self.classes:
            return "rmse", np.sqrt(np.mean((model.predict(X) - y) ** 2))
        errors = (model.predict_proba(X) - (y[:, None] == model.classes_)) ** 2
        return "brier", errors.sum(axis=1).mean() / (2 if len(model.classes_) == 2 else 1)


def _saved_and_loaded(model, version):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.pkl")
        with mock.patch("sklearn.base.__version__", version):
            path.write_bytes(pickle.dumps(model))
        return load_model(path, trust_pickle=True)
