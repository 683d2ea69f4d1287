"""Small tables for the tests of whole models."""

from sklearn.metrics import roc_auc_score

from tests.support import events, normal_table

NOTES = ["late payment again", "paid on time", "new customer here"]


def binary_table(rng, rows=600):
    X = normal_table(rng, rows)
    return X, events(rng, 1.5 * X.a - X.b - 1)


def auc_of(model, X, y):
    return roc_auc_score(y, model.predict_proba(X)[:, 1])
