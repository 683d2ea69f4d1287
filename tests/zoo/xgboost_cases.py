"""XGBoost models."""

import numpy as np
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tests import stack
from tests.zoo.common import (
    N,
    as_counts,
    case,
    encode_city,
    epoch_data,
    fit_case,
    mostly_zero_data,
    relevel,
    sample_data,
    small_xgboost,
    split_rows,
)


@case
def xgb_float32_ties():
    """float32 and a strict <, with thresholds that are themselves data values."""
    return fit_case(small_xgboost(), *epoch_data())


@case
def xgb_early_stop():
    """The booster keeps trees after best_iteration; the wrapper's predict skips them."""
    X, y = sample_data("multiclass", nan=True)
    model = small_xgboost("XGBClassifier", n_estimators=60, learning_rate=0.9, early_stopping_rounds=4)
    return fit_case(model, X, y, "multiclass", eval_set=[(split_rows(X)[1], split_rows(y)[1])], verbose=False)


@case
def xgb_sparse():
    """Entries absent from a sparse matrix are missing, not zero."""
    X, y = mostly_zero_data()
    return fit_case(small_xgboost(), sparse.csr_matrix(X.to_numpy()), y.to_numpy())


@case
def xgb_pipe_hidden_sparse():
    """The user passes a dense frame, but one-hot encoding hands XGBoost a sparse matrix."""
    X, y = sample_data("binary", city=True)
    X["city"] = X["city"].astype("str") + (np.arange(N) % 4).astype(str)
    model = make_pipeline(encode_city(OneHotEncoder(handle_unknown="ignore")), small_xgboost("XGBClassifier"))
    return fit_case(model, X, y, "binary")


@case
def xgb_missing_sentinel():
    """missing=-999 lives on the wrapper, not in the booster."""
    X, y = sample_data(nan=True)
    return fit_case(small_xgboost(missing=-999.0), X.fillna(-999.0), y)


@case
def xgb_categories_recoded():
    """Listed categories go right, and validation codes are mapped back to training codes."""
    model = small_xgboost(enable_categorical=True)
    return relevel(fit_case(model, *sample_data(nan=True, city=True)), unseen=False)


@case
def xgb_dart():
    """Every tree has a weight that is stored apart from its leaves."""
    return fit_case(small_xgboost("XGBClassifier", booster="dart", rate_drop=0.4), *sample_data("binary"), "binary")


@case
def xgb_poisson_pruned():
    """base_score is stored before the log link; pruning leaves dead nodes in the arrays."""
    X, y = sample_data()
    return fit_case(
        small_xgboost(objective="count:poisson", tree_method="exact", gamma=4, max_depth=5), X, as_counts(y)
    )


@case
def xgb_parallel_trees():
    """With num_parallel_tree, a tree's class is not its index modulo the number of classes."""
    model = small_xgboost("XGBClassifier", n_estimators=3, num_parallel_tree=2, subsample=0.7)
    return fit_case(model, *sample_data("multiclass"), "multiclass")


@case(route="trees" if stack.has("xgboost", "covers of vector leaves") else "predict")
def xgb_vector_leaves():
    """One tree predicts both targets, each with its own intercept."""
    return fit_case(small_xgboost(multi_strategy="multi_output_tree"), *sample_data("multioutput"), "multioutput")
