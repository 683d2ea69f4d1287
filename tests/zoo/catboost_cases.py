"""CatBoost models."""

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


@case(route="predict")
def cat_target_statistics():
    """Splits on learnt statistics (CTRs), some of them of several columns at once."""
    X, y = sample_data("binary", city=True)
    X["k"] = X["k"].astype(int)
    model = small_catboost("CatBoostClassifier", cat_features=["city", "k"], iterations=20, max_ctr_complexity=3)
    return fit_case(model, X, y, "binary")


@case
def cat_lossguide_poisson():
    """Asymmetric trees have another export layout; predict exponentiates."""
    X, y = sample_data()
    model = small_catboost(grow_policy="Lossguide", max_leaves=8, loss_function="Poisson", learning_rate=0.1)
    return fit_case(model, X, as_counts(y))
