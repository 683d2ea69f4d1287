"""A made-up model library and its adapter, which tests install as a plugin."""

import json

import numpy as np

from reportgen import adapters


class Stumps:
    """Stands for another library's model: a sum of rules (column, cut, value at or below it, value above it)."""

    def __init__(self, columns, rules):
        self.columns, self.rules = columns, rules

    def score(self, table):
        return sum(np.where(table[column] <= cut, low, high) for column, cut, low, high in self.rules)


class StumpsAdapter(adapters.Adapter):
    package = "stumps"
    library = "Stumps"

    def handles(self, estimator):
        return isinstance(estimator, Stumps)

    def input_columns(self, estimator):
        return estimator.columns, len(estimator.columns)

    def predict(self, estimator, data):
        return estimator.score(data)

    def state(self, estimator):
        return json.dumps([estimator.columns, estimator.rules])

    def read_trees(self, estimator, data):
        trees = [
            adapters.Tree(
                left=np.array([1, adapters.LEAF, adapters.LEAF]),
                right=np.array([2, adapters.LEAF, adapters.LEAF]),
                feature=np.array([estimator.columns.index(column), adapters.LEAF, adapters.LEAF]),
                threshold=np.array([cut, 0.0, 0.0]),
                missing_left=np.zeros(3, bool),
                cover=np.ones(3),
                value=np.array([[0.0], [low], [high]]),
            )
            for column, cut, low, high in estimator.rules
        ]
        features = adapters.Features(np.arange(len(estimator.columns)), np.float64)
        return adapters.Reading(
            trees,
            base=np.zeros(1),
            features=features,
            link=adapters.PREDICTION,
            importance=None,
            covers_count_rows=False,
        )
