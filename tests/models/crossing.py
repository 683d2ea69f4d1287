"""Models made by crossing estimators, wrappers, preprocessing, containers, tasks and weights, two factors at a time."""

from functools import partial
from importlib import import_module
from itertools import combinations, product

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn import ensemble, linear_model, model_selection, preprocessing
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.feature_selection import SelectFromModel
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

from tests.zoo.common import small_binning, small_catboost, small_ebm, small_lightgbm, small_xgboost

ROWS = 240
ESTIMATORS = {
    "forest": lambda kind: getattr(ensemble, f"RandomForest{kind}")(5, max_depth=4, random_state=0),
    "hist": lambda kind: getattr(ensemble, f"HistGradientBoosting{kind}")(max_iter=5, random_state=0),
    "xgboost": lambda kind: small_xgboost(f"XGB{kind}", n_estimators=5),
    "lightgbm": lambda kind: small_lightgbm(f"LGBM{kind}", n_estimators=5),
    "catboost": lambda kind: small_catboost(f"CatBoost{kind}", iterations=5),
    "linear": lambda kind: linear_model.Ridge() if kind == "Regressor" else linear_model.LogisticRegression(),
}


def _committee(name, **settings):
    def wrap(inner, kind):
        extra = {"voting": "soft"} if (name, kind) == ("Voting", "Classifier") else {}
        extra |= {"final_estimator": ESTIMATORS["linear"](kind)} if name == "Stacking" else {}
        return getattr(ensemble, f"{name}{kind}")([("one", inner), ("two", clone(inner))], **settings, **extra)

    return wrap


WRAPPERS = {
    "bare": lambda inner, kind: inner,
    "search": lambda inner, kind: model_selection.GridSearchCV(inner, {}, cv=2),
    "voting": _committee("Voting"),
    "stacking": _committee("Stacking", cv=2),
    "bagging": lambda inner, kind: getattr(ensemble, f"Bagging{kind}")(inner, n_estimators=2, random_state=0),
    "calibrated": lambda inner, kind: CalibratedClassifierCV(inner, cv=2),
    "calibrated once": lambda inner, kind: CalibratedClassifierCV(inner, cv=2, ensemble=False),
    "one against rest": lambda inner, kind: OneVsRestClassifier(inner),
    "tuned threshold": lambda inner, kind: model_selection.TunedThresholdClassifierCV(inner, cv=2, random_state=0),
    "fixed threshold": lambda inner, kind: model_selection.FixedThresholdClassifier(
        inner, threshold=0.3, response_method="predict_proba"
    ),
    "transformed target": lambda inner, kind: TransformedTargetRegressor(inner, func=np.arcsinh, inverse_func=np.sinh),
}
WRAPPER_TASKS = {
    "calibrated": ("binary", "multiclass"),
    "calibrated once": ("binary", "multiclass"),
    "one against rest": ("binary", "multiclass"),
    "tuned threshold": ("binary",),
    "fixed threshold": ("binary",),
    "transformed target": ("regression",),
}


def own_step(rows):
    return rows * 2


PREPROCESSING = {
    "none": lambda estimator: [],
    "scaler": lambda estimator: [preprocessing.MaxAbsScaler()],
    "one-hot": lambda estimator: [
        make_column_transformer((preprocessing.OneHotEncoder(sparse_output=False), ["city"]), remainder="passthrough")
    ],
    "selection": lambda estimator: [SelectFromModel(estimator, max_features=3, threshold=-np.inf)],
    "own step": lambda estimator: [preprocessing.FunctionTransformer(own_step)],
}
CONTAINERS = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "array": pd.DataFrame.to_numpy,
    "sparse": lambda frame: sparse.csr_matrix(frame.to_numpy()),
}
FACTORS = {
    "estimator": ESTIMATORS,
    "inner": WRAPPERS,
    "outer": WRAPPERS,
    "preprocessing": PREPROCESSING,
    "container": CONTAINERS,
    "task": ["regression", "binary", "multiclass"],
    "weights": ["unweighted", "weighted"],
}


# Other libraries' estimators and steps are crossed apart, with fewer wrappers.
OTHER_FACTORS = FACTORS | {
    "estimator": ["linear", "glum", "ebm", "scorecard", "statsmodels", "formula"],
    "inner": ["bare"],
    "outer": ["bare", "search", "voting"],
    "preprocessing": ["none", "scaler", "one-hot", "binning"],
    "container": ["pandas", "polars", "array"],
}


def _other_estimator(name, kind):
    match name:
        case "ebm":
            return small_ebm(kind)
        case "glum":
            return import_module("glum").GeneralizedLinearRegressor(family="normal", alpha=0.01)
    return import_module("optbinning").Scorecard(small_binning("abcd"), ESTIMATORS["linear"](kind))


def _statsmodels_results(name, task, rows, y):
    import statsmodels.api as sm

    kind = {"regression": sm.OLS, "binary": sm.Probit, "multiclass": sm.MNLogit}[task]
    if name == "formula":
        return kind.from_formula("y ~ a + b + I(c ** 2) + d", rows.assign(y=y)).fit(disp=0)
    return kind(y.to_numpy(), sm.add_constant(rows)).fit(disp=0)


def own_predictions(model, X, task):
    """A regression's predictions, or a column of probabilities for each class."""
    if hasattr(model, "fit"):
        return model.predict(X) if task == "regression" else model.predict_proba(X)
    rows = X.to_pandas() if isinstance(X, pl.DataFrame) else X
    own = np.asarray(model.predict(rows if hasattr(model.model, "formula") else np.insert(rows, 0, 1, axis=1)))
    return np.column_stack([1 - own, own]) if task == "binary" else own


def can_be_fitted(estimator, inner, outer, preprocessing, container, task, weights):
    named = container in ("pandas", "polars")
    return all(
        [
            *(task in WRAPPER_TASKS.get(wrapper, [task]) for wrapper in (inner, outer)),
            named or (preprocessing != "one-hot" and weights == "unweighted"),
            estimator != "hist" or (container != "sparse" and preprocessing != "selection"),
            (estimator, preprocessing) != ("catboost", "selection"),  # which cannot predict once it has been pickled
            estimator != "glum" or task == "regression",
            estimator not in ("scorecard", "statsmodels", "formula") or (outer, preprocessing) == ("bare", "none"),
            estimator not in ("statsmodels", "formula", "ebm") or container != "polars",
            estimator != "formula" or container == "pandas",
            estimator != "scorecard" or (container == "pandas" and task != "multiclass"),
            preprocessing != "binning" or container != "polars",
        ]
    )


def pairwise(factors=FACTORS, seed=0):
    """A short list of combinations that holds every pair of choices which can be fitted together."""
    candidates = [choice for choice in product(*factors.values()) if can_be_fitted(*choice)]
    rng = np.random.default_rng(seed)
    numbers = {}
    pairs = np.array(
        [[numbers.setdefault(pair, len(numbers)) for pair in combinations(enumerate(one), 2)] for one in candidates]
    )
    order, wanted, chosen = rng.permutation(len(candidates)), np.ones(len(numbers), bool), []
    pairs = pairs[order]
    while wanted.any():
        best = wanted[pairs].sum(axis=1).argmax()
        wanted[pairs[best]] = False
        chosen.append(candidates[order[best]])
    return chosen


def build(estimator, inner, outer, preprocessing, container, task, weights):
    """A fitted model, then its training inputs and targets, its held-out inputs and targets, and their weights."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(ROWS, 4)), columns=list("abcd"))
    signal = 2 * frame.a - frame.b + rng.normal(size=ROWS)
    if preprocessing == "one-hot":
        frame["city"] = rng.choice(["oslo", "bern", "rome"], ROWS)
        signal += frame.city == "oslo"
    y = {"regression": signal, "binary": signal > 0.5, "multiclass": np.digitize(signal, [-1, 1])}[task]
    y = pd.Series(y, name="y").astype(float if task == "regression" else int)

    kind = "Regressor" if task == "regression" else "Classifier"
    train, held_out = slice(ROWS * 2 // 3), slice(ROWS * 2 // 3, None)
    contain = CONTAINERS[container]
    if estimator in ("statsmodels", "formula"):
        model = _statsmodels_results(estimator, task, contain(frame[train]), y[train])
    else:
        make = ESTIMATORS.get(estimator, partial(_other_estimator, estimator))
        model = WRAPPERS[outer](WRAPPERS[inner](make(kind), kind), kind)
        if steps := [small_binning(frame)] if preprocessing == "binning" else PREPROCESSING[preprocessing](make(kind)):
            model = make_pipeline(*steps, model)
        model.fit(contain(frame[train]), y[train])
    amounts = rng.uniform(0.5, 2, ROWS)[held_out] if weights == "weighted" else None
    return model, contain(frame[train]), y[train], contain(frame[held_out]), y[held_out], amounts
