"""CatBoost models."""

import numpy as np

from tests.zoo.common import N_TRAIN, as_counts, case, epoch_data, fit_case, sample_data, small_catboost


@case
def cat_oblivious_nan_max():
    """Symmetric trees with empty leaves, a separate bias, float32 ties, and NaN above every border."""
    X, y = sample_data(nan=True)
    epoch, bump = epoch_data()
    X["stamp"] = epoch["stamp"]
    return fit_case(small_catboost(nan_mode="Max", depth=6), X, y + bump)


@case
def cat_onehot_multiclass():
    """Equality splits on hashed strings, vector leaves, and predict returns a column."""
    X, y = sample_data("multiclass", city=True)
    X["city"] = X["city"].astype("str")
    X.loc[N_TRAIN::7, "city"] = "apia"
    model = small_catboost("CatBoostClassifier", cat_features=["city"], one_hot_max_size=10)
    return fit_case(model, X, y.map({0: "small", 1: "medium", 2: "large"}), "multiclass")


def text_data(task="regression"):
    """Three columns of levels that act together and with a number. The held-out rows have levels that are new."""
    X, y = sample_data(task, nan=True, city=True)
    X["city"] = X["city"].astype(object).fillna("nowhere")
    X["k"] = X["k"].fillna(9).astype(int)
    X["side"] = np.where(X.pop("c") > 0, "north", "south")
    X.loc[N_TRAIN::7, "city"] = "apia"
    return X, y


def with_statistics(kind="CatBoostRegressor", **params):
    return small_catboost(
        kind, cat_features=["city", "k", "side"], **{"iterations": 30, "max_ctr_complexity": 4, **params}
    )


@case
def cat_target_statistics():
    """Splits on learnt statistics (CTRs), some of them of several columns at once."""
    X, y = sample_data("binary", city=True)
    X["k"] = X["k"].astype(int)
    model = small_catboost("CatBoostClassifier", cat_features=["city", "k"], iterations=20, max_ctr_complexity=3)
    return fit_case(model, X, y, "binary")


@case
def cat_combinations():
    """Keys that hold a one-hot side and a number's side, with NaN above every border; unseen levels."""
    return fit_case(with_statistics(nan_mode="Max", depth=5), *text_data())


@case
def cat_statistics_multiclass():
    """A statistic for each class, all from one table of counts."""
    return fit_case(with_statistics("CatBoostClassifier"), *text_data("multiclass"), "multiclass")


@case
def cat_every_statistic():
    """Each kind has a formula of its own, and a target may have several borders."""
    kinds = [
        "Buckets:TargetBorderCount=3",
        "Borders:TargetBorderCount=2:Prior=-1",
        "BinarizedTargetMeanValue",
        "Counter",
    ]
    return fit_case(with_statistics(simple_ctr=kinds, combinations_ctr=kinds), *text_data())


@case
def cat_simple_statistics():
    """No statistic reads two columns, so every contribution is exact. True is the level "1"."""
    X, y = text_data()
    return fit_case(with_statistics(max_ctr_complexity=1), X.assign(side=X["side"] == "north"), y)


@case
def cat_depthwise_statistics():
    """Statistics in trees that are not symmetric."""
    return fit_case(with_statistics(grow_policy="Depthwise", iterations=12), *text_data())


@case
def cat_lossguide_poisson():
    """Asymmetric trees have another export layout; predict exponentiates."""
    X, y = sample_data()
    model = small_catboost(grow_policy="Lossguide", max_leaves=8, loss_function="Poisson", learning_rate=0.1)
    return fit_case(model, X, as_counts(y))
