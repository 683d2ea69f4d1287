"""One data set, one model and whatever was planted in them, from which findings are computed."""

import pickle
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.metrics import mean_poisson_deviance

from reportgen import Context
from reportgen.files.model_files import load_model
from reportgen.host.context import Origin
from reportgen.host.discovery import select
from reportgen.host.running import ranked_findings, run
from tests.testbed import datasets, models

ONLY_NOTES = ("interactions", "waterfall", "robustness")
# These drop no other section's findings, so a fault needs them only for their own codes. All others always run.
OWN_CODES = {
    "importance": ["dominant-feature"],
    "dependence": ["unexpected-direction"],
    "confidence": ["interval-undercovers"],
    "segments": ["weak-segment", "group-gap"],
    "extrapolation": ["out-of-range", "unseen-category", "drift", "score-drift", "trend-beyond-reach"],
    "data": ["missing-matters", "version-mismatch", "placeholder-value"],
    "levers": ["lever-beyond-data"],
}


def sections_for(code, config):
    """Those that can raise or drop a warning with this code, or with any if it is None."""
    idle = [name for name, codes in OWN_CODES.items() if code and code not in codes]
    return [entry for entry in select(None, config) if entry.name not in (*ONLY_NOTES, *idle)]


class Trial:
    """The first two thirds of the rows train the model. A fault changes these attributes before it is fitted."""

    def __init__(self, dataset, kind, rng):
        self.kind, self.rng = kind, rng
        self.host = datasets.HOSTS[dataset]
        self.use = dict(self.host.use)
        self.X, self.y = datasets.draw(self.host, rng)
        self.rows = len(self.y)
        self.held = np.arange(self.rows) >= self.rows * 2 // 3
        if self.host.new_entities:
            entities = self.X[self.use["entity"]]
            self.held = entities.isin(entities[self.held]).to_numpy()
        self.classes = self.host.task == "classes"
        self.counts = self.host.task == "counts"
        self.event = pd.Series(self.y).value_counts().idxmin() if self.classes else None
        self.settings, self.imputed, self.columns = {}, [], {}
        self.time, self.groups = None, []
        self.threshold_ratio = self.saved_by = None
        self.changes = []  # for the levers
        self.rival = None  # makes a benchmark from the model's predictions for all rows
        self.gives_training_rows = True

    def some(self, share):
        return self.rng.random(self.rows) < share

    def deviation(self):
        """The target's standard deviation, in the population that the weights stand for."""
        weights = self.X[self.use["weights"]] if "weights" in self.use else None
        return np.sqrt(np.cov(self.y, aweights=weights, ddof=0))

    def score(self):
        """The target as a standardised number: for classes, whether it is the event."""
        values = (self.y == self.event).astype(float) if self.classes else self.y
        return (values - values.mean()) / values.std()

    def push(self, amount):
        """Raises the target by so many standard deviations. That of a class which is not rare is taken as a half."""
        if self.classes:
            deviation = (self.y == self.event).std() if self.host.rare else 0.5
            self.y = np.where(self.some(amount * deviation), self.event, self.y)
        elif self.counts:
            exposure = self.X[self.use["exposure"]].to_numpy()
            self.y = self.y + self.rng.poisson(amount * self.y.std() * exposure / exposure.mean())
        else:
            self.y = self.y + amount * self.deviation()

    def spoil(self, rows, strength):
        """Adds noise of 3 × strength standard deviations, or swaps that share of the classes for another."""
        if self.counts:
            self.push(rows * self.rng.exponential(3 * strength, self.rows))
            return
        if not self.classes:
            self.y = self.y + rows * self.rng.normal(0, 3 * strength * self.deviation(), self.rows)
            return
        labels, codes = np.unique(self.y, return_inverse=True)
        others = labels[(codes + self.rng.integers(1, len(labels), self.rows)) % len(labels)]
        self.y = np.where(rows & self.some(strength), others, self.y)

    def blurred(self, left):
        """A copy of the target that leaves this share of its variance unexplained."""
        if self.classes:
            return np.where(self.some(1 - (1 - left) ** 0.5), self.rng.permutation(self.y), self.y)
        return self.y + self.rng.normal(0, self.deviation() * (left / (1 - left)) ** 0.5, self.rows)

    def add_time(self):
        """The rows' order becomes their order in time, so the held-out rows are the latest."""
        self.time = "day"
        self.X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(self.rows) // 3, "D")

    def fit(self, inputs):
        """A model of the training rows, fitted as the facts of its use say."""
        X, y = self.X[~self.held], self.y[~self.held]
        arguments = {}
        if "offset" in self.use:
            arguments["model__init_score"] = X[self.use["offset"]].to_numpy()
        elif "exposure" in self.use:
            arguments["model__sample_weight"] = exposure = X[self.use["exposure"]].to_numpy()
            y = y / exposure
        elif "weights" in self.use:
            arguments["model__sample_weight"] = X[self.use["weights"]].to_numpy()
        seed = int(self.rng.integers(2**31))
        model = models.build(self.kind, self.host, inputs, settings=self.settings, imputed=self.imputed, seed=seed)
        return model.fit(inputs[~self.held], y, **arguments)

    def inputs(self):
        roles = [self.use.get(role) for role in ("exposure", "offset", "entity", "weights")]
        return self.X.drop(columns=[name for name in (self.time, *self.groups, *roles) if name])

    def predict(self, model, inputs):
        """In natural units, per unit of exposure, or the chance of the event."""
        if self.classes:
            return model.predict_proba(inputs)[:, list(model.classes_).index(self.event)]
        return self._natural(model.predict(inputs))

    def findings(self, code=None):
        X, y, held = self.X, self._natural(self.y), self.held
        inputs = self.inputs()
        model = self.fit(inputs)
        config, origin = {"columns": self.columns, "use": dict(self.use)}, None
        if self.rival:
            X = X.assign(rival=self.rival(self.predict(model, inputs)))
            config["use"]["benchmark"] = "rival"
        if self.changes:
            config["plugins"] = {"levers": {"goal": "raise", "changes": self.changes}}
        if self.threshold_ratio:
            name, value = self._error(model, inputs[held], y[held])
            config["thresholds"] = {name: value * self.threshold_ratio}
        if self.saved_by:
            loaded = _saved_and_loaded(model, self.saved_by)
            model, origin = loaded.fitted, Origin(version_mismatch=loaded.version_mismatch)
        roles = {"output": self.event, "time": self.time, "groups": self.groups}
        training = {"X_train": X[~held], "y_train": y[~held]} if self.gives_training_rows else {}
        ctx = Context(model, X[held], y[held], config=config, origin=origin, **training, **roles)
        return [finding for _, finding in ranked_findings(run(sections_for(code, ctx.config), ctx, strict=True))]

    def _natural(self, values):
        return np.exp(values) if "target_transform" in self.use else values

    def _error(self, model, X, y):
        column = self.use.get("weights") or self.use.get("exposure")
        weights = self.X[column][self.held].to_numpy() if column else None
        if self.classes:
            errors = (model.predict_proba(X) - (y[:, None] == model.classes_)) ** 2
            return "brier", np.average(errors.sum(axis=1), weights=weights) / (2 if len(model.classes_) == 2 else 1)
        if self.counts:
            return "deviance", mean_poisson_deviance(y, weights * model.predict(X))
        return "rmse", np.sqrt(np.average((self.predict(model, X) - y) ** 2, weights=weights))


def _saved_and_loaded(model, version):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.pkl")
        with mock.patch("sklearn.base.__version__", version):
            path.write_bytes(pickle.dumps(model))
        return load_model(path, trust_pickle=True)
