"""Calibrated folds, votes, bagging and stacks."""

from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tests.zoo.common import FOREST, HIST, case, encode_city, fit_case, sample_data, small_lightgbm, small_xgboost

average = case(route="average")


@average
def folds_with_their_own_encoders():
    """Each fold has fitted its own copy of the pipeline, and its own step curve."""
    inner = make_pipeline(encode_city(OneHotEncoder(sparse_output=False)), small_xgboost("XGBClassifier"))
    model = CalibratedClassifierCV(inner, method="isotonic", cv=3)
    return fit_case(model, *sample_data("binary", city=True), "binary")


@average
def vote_of_regressors():
    """The weights differ, a member is dropped, and the encoder comes before them all."""
    members = [("forest", ensemble.RandomForestRegressor(**FOREST)), ("none", "drop"), ("line", Ridge())]
    vote = ensemble.VotingRegressor([*members, ("booster", small_lightgbm())], weights=[1, 5, 2, 3])
    return fit_case(make_pipeline(encode_city(OneHotEncoder(sparse_output=False)), vote), *sample_data(city=True))


@average
def soft_vote_of_named_classes():
    """The members know the classes only by their positions."""
    X, y = sample_data("multiclass")
    members = [("forest", ensemble.RandomForestClassifier(**FOREST)), ("logistic", LogisticRegression())]
    model = ensemble.VotingClassifier(members, voting="soft")
    return fit_case(model, X, y.map({0: "low", 1: "mid", 2: "high"}), "multiclass")


@average
def bagged_lines():
    """Each member drew its own columns, some of them twice."""
    model = ensemble.BaggingRegressor(Ridge(), 4, max_features=3, bootstrap_features=True, random_state=0)
    return fit_case(model, *sample_data())


@average
def stack_of_classifiers():
    """The members' probabilities are weighed on the final model's log-odds."""
    members = [
        ("forest", ensemble.RandomForestClassifier(**FOREST)),
        ("extra", ensemble.ExtraTreesClassifier(**FOREST)),
    ]
    return fit_case(ensemble.StackingClassifier(members, cv=2), *sample_data("binary"), "binary")


@average
def stack_of_three_classes():
    """Every class's probability counts towards every other's."""
    members = [("forest", ensemble.RandomForestClassifier(**FOREST))]
    return fit_case(ensemble.StackingClassifier(members, cv=2), *sample_data("multiclass"), "multiclass")


@average
def stack_that_sees_the_columns():
    """The final model takes the columns too."""
    members = [("forest", ensemble.RandomForestRegressor(**FOREST))]
    return fit_case(ensemble.StackingRegressor(members, LinearRegression(), cv=2, passthrough=True), *sample_data())


@average
def calibrated_three_classes():
    """Each class has its own curve, and the results are then normalised."""
    model = CalibratedClassifierCV(ensemble.HistGradientBoostingClassifier(**HIST), cv=2)
    return fit_case(model, *sample_data("multiclass"), "multiclass")


@average
def one_against_rest():
    """Each member knows one class, and their probabilities need not add up."""
    return fit_case(
        OneVsRestClassifier(ensemble.RandomForestClassifier(**FOREST)), *sample_data("multiclass"), "multiclass"
    )
