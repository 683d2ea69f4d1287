"""The models of the test bed: a forest, two boosters and a linear model, with ordinary settings."""

from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

FOREST = {"n_estimators": 40, "min_samples_leaf": 4, "max_features": 0.5}
HIST = {"max_iter": 60, "max_leaf_nodes": 8, "min_samples_leaf": 20}
LIGHT = {"n_estimators": 80, "learning_rate": 0.08, "num_leaves": 8, "n_jobs": 1, "verbose": -1}

ENSEMBLES = {
    "forest": (ensemble.RandomForestRegressor, ensemble.RandomForestClassifier, FOREST),
    "hist": (ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier, HIST),
    "lightgbm": (LGBMRegressor, LGBMClassifier, LIGHT),
}
TREES = tuple(ENSEMBLES)
KINDS = (*TREES, "linear")

POISSON = {"forest": {"criterion": "poisson"}, "hist": {"loss": "poisson"}, "lightgbm": {"objective": "poisson"}}
# Where most outcomes are zero, a leaf needs more rows to hold any events.
FEW_EVENTS = {
    "forest": {"min_samples_leaf": 30, "max_samples": 0.5},
    "hist": {"min_samples_leaf": 50, "l2_regularization": 5},
    "lightgbm": {"min_child_samples": 50, "reg_lambda": 5},
}


def loosened(kind, strength):
    """Settings that follow the noise, more so as the strength nears 1."""
    if kind == "forest":
        return {"n_estimators": round(strength**-2), "min_samples_leaf": 1, "max_features": 1.0}
    if kind == "hist":
        return {"learning_rate": strength, "max_iter": 25, "max_leaf_nodes": 63, "min_samples_leaf": 3}
    return {"learning_rate": strength, "n_estimators": 25, "num_leaves": 63, "min_child_samples": 3}


def build(kind, host, X, *, settings, imputed, seed):
    """An unfitted pipeline, whose last step is named "model"."""
    text = [name for name in X if X[name].dtype.kind == "O"]
    if kind == "linear":
        numbers = [name for name in X if name not in (*text, *imputed)]
        steps = [
            ("text", OneHotEncoder(handle_unknown="ignore", sparse_output=False), text),
            ("numbers", make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), numbers),
        ]
        model = _linear(host).set_params(**settings)
    else:
        steps = [("text", OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1), text)]
        model = _ensemble(kind, host).set_params(**settings, random_state=seed)
    steps.append(("imputed", SimpleImputer(strategy="most_frequent"), imputed))
    encoder = ColumnTransformer(steps, remainder="passthrough").set_output(transform="pandas")
    return Pipeline([("encoder", encoder), ("model", model)])


def _linear(host):
    if host.task == "classes":
        return linear_model.LogisticRegression(max_iter=1000)
    if host.task == "counts":
        return linear_model.TweedieRegressor(power=1, link="log", alpha=1e-3, max_iter=1000)
    return linear_model.Ridge()


def _ensemble(kind, host):
    regressor, classifier, settings = ENSEMBLES[kind]
    if host.task == "counts":
        settings = settings | POISSON[kind]
    if host.task == "counts" or host.rare:
        settings = settings | FEW_EVENTS[kind]
    return (classifier if host.task == "classes" else regressor)(**settings)
