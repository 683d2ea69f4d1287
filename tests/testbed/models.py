"""The models of the test bed: a forest and two boosters, with ordinary settings."""

from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

FOREST = {"n_estimators": 40, "min_samples_leaf": 4, "max_features": 0.5}
HIST = {"max_iter": 60, "max_leaf_nodes": 8, "min_samples_leaf": 20}
LIGHT = {"n_estimators": 80, "learning_rate": 0.08, "num_leaves": 8, "n_jobs": 1, "verbose": -1}

KINDS = {
    "forest": (ensemble.RandomForestRegressor, ensemble.RandomForestClassifier, FOREST),
    "hist": (ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier, HIST),
    "lightgbm": (LGBMRegressor, LGBMClassifier, LIGHT),
}


def loosened(kind, strength):
    """Settings that follow the noise, more so as the strength nears 1."""
    if kind == "forest":
        return {"n_estimators": round(strength**-2), "min_samples_leaf": 1, "max_features": 1.0}
    if kind == "hist":
        return {"learning_rate": strength, "max_iter": 25, "max_leaf_nodes": 63, "min_samples_leaf": 3}
    return {"learning_rate": strength, "n_estimators": 25, "num_leaves": 63, "min_child_samples": 3}


def fit(kind, X, y, *, settings, imputed, seed):
    regressor, classifier, usual = KINDS[kind]
    trees = (classifier if y.dtype == object else regressor)(**{**usual, **settings}, random_state=seed)
    text = [name for name in X if X[name].dtype.kind == "O"]
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    steps = [("text", codes, text), ("imputed", SimpleImputer(strategy="most_frequent"), imputed)]
    encoder = ColumnTransformer(steps, remainder="passthrough").set_output(transform="pandas")
    return make_pipeline(encoder, trees).fit(X, y)
