"""Sentences on columns' effects claim no more than was measured, against planted truths."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import GammaRegressor, LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeRegressor

from reportgen import Context, Figure, Table
from reportgen_plugins.dependence import Dependence
from reportgen_plugins.importance import Importance
from reportgen_plugins.robustness import Robustness
from reportgen_plugins.waterfall import Waterfall
from tests.support import events, normal_table


def block(section, kind, name):
    return next(one for one in section.blocks if isinstance(one, kind) and one.name == name)


def finding(section, code):
    return next(one for one in section.findings if one.code == code)


def promotions(rng, share, depth=1):
    """Most prices hardly change, and a few are cut."""
    X = normal_table(rng, 2000, "ab")
    return X.assign(a=np.where(rng.random(2000) < share, depth * rng.uniform(-0.3, -0.1, 2000), 0.01 * X.a))


def test_a_tail_with_many_rows_is_charted_and_the_core_keeps_its_detail(rng):
    section = Dependence().section(Context(lambda X: X.b + 3 * (X.a < -0.15), promotions(rng, 0.15)))
    points = block(section, Figure, "curve:a").data
    assert points["share"].sum() > 0.96 and points["share"].max() < 0.25
    assert np.ptp(points["prediction"]) == pytest.approx(3)
    assert block(section, Table, "effects").data.set_index("feature")["shape"]["a"] == "falls"


@pytest.mark.parametrize(("share", "depth"), [(0.015, 1), (0.1, 1000)])
def test_a_verdict_on_a_curve_owns_up_to_the_rows_beyond_it(rng, share, depth):
    X = promotions(rng, share, depth)
    config = {"columns": {"a": {"direction": "up"}}}
    section = Dependence().section(Context(lambda X: X.b + 30 * (X.a < -0.09), X, config=config))
    shapes = block(section, Table, "effects").data.set_index("feature")["shape"]
    assert shapes.to_dict() == {"a": "nearly flat, except at extreme values", "b": "rises"}
    assert "Beyond the chart, the average prediction is 30" in block(section, Figure, "curve:a").note
    assert "Extreme values of a" in section.summary and "not judged at extreme values" in section.gaps[-1]


@pytest.mark.parametrize("seed", range(3))
def test_a_curves_level_is_that_of_all_rows(seed):
    X = normal_table(np.random.default_rng(seed), 4000, "ab").assign(a=lambda X: 1 * (X.a > 0))
    section = Dependence(features=("a",)).section(Context(lambda X: np.exp(0.3 * X.a + X.b), X))
    expected = np.exp(X.b).mean() * np.exp([0, 0.3])
    np.testing.assert_allclose(block(section, Figure, "curve:a").data["prediction"], expected, rtol=0.025)
    assert "a sample of 400 rows" in section.summary


@pytest.mark.parametrize("is_right", [True, False])
def test_a_raw_trend_is_put_down_to_another_column_only_if_that_makes_it(rng, is_right):
    X = normal_table(rng, 1000, "abc")
    X = X.assign(b=X.a + X.b, c=X.a + 0.1 * X.c)  # c is the closer companion, and does nothing
    y = 2 * X.b - 2 * X.a * is_right + rng.normal(size=1000) - 2 * X.b * (not is_right)
    section = Dependence(features=("a",)).section(Context(lambda X: 2 * X.b * is_right - 2 * X.a, X, y))
    message = finding(section, "raw-trend-misleads").message
    assert ("other columns, chiefly b." in message) == is_right
    assert ("the curve may be wrong" in message) != is_right


def test_a_long_table_of_terms_prints_whole_columns_and_names_the_rest(rng):
    X = pd.DataFrame(rng.integers(0, 2, (300, 25)), columns=[f"x{at}" for at in range(25)]).assign(a=rng.random(300))
    model = LinearRegression().fit(X, X @ np.append(np.linspace(3, 1, 25), 20))
    terms = block(Dependence(top=1, folded=0).section(Context(model, X)), Table, "terms")
    assert (len(terms.data), terms.most) == (51, 39)
    assert f"The terms of {terms.data['feature'][39]}, " in terms.note


def test_a_column_that_doubles_the_error_is_not_slight(rng):
    X = normal_table(rng, 1000, "abc")
    y = 50 * X.a + 1.5 * X.b + rng.normal(size=1000)
    section = Importance().section(Context(lambda X: 50 * X.a + 1.5 * X.b, X, y))
    assert section.front[0].data["feature"].tolist() == ["a", "b"]
    assert "slight" not in section.summary


def test_an_interval_above_zero_is_not_called_noise():
    seen = 0
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X = normal_table(rng, 150, "abcdefgh")
        slopes = np.array([1, *[0.25] * 7])
        section = Importance().section(Context(lambda X, b=slopes: X @ b, X, X @ slopes + rng.normal(size=150)))
        table = block(section, Table, "permutation").data
        n_unclear = (table["low"] <= 0).sum()
        assert f"{'one shows' if n_unclear == 1 else f'{n_unclear} show'} no clear gain" in section.summary
        seen += "to matter too, but not clearly once the number of columns" in section.summary
    assert seen


@pytest.mark.parametrize(("others", "level"), [(1.5, "note"), (0.5, "warning")])
def test_a_strong_input_warns_only_if_the_others_add_little_to_it(rng, others, level):
    X = normal_table(rng, 2000, "abcdefghijkl").assign(hour=rng.integers(0, 24, 2000))

    def model(X):
        return 10 * np.sin(X.hour / 4) + others * X.drop(columns="hour").sum(axis=1)

    section = Importance().section(Context(model, X, model(X) + rng.normal(size=2000)))
    assert finding(section, "dominant-feature").level == level


def test_a_column_with_no_split_is_never_used(rng):
    X = normal_table(rng, 400, "abc")
    y = 2 * (X.a > 0) + (X.b > 0) + rng.normal(0, 0.1, 400)
    section = Importance().section(Context(DecisionTreeRegressor(max_depth=2).fit(X, y), X, y))
    message = finding(section, "unused-features").message
    assert message.startswith("The model never uses c.") and "these rows" not in message


def test_the_worst_miss_by_deviance_says_how_many_are_larger(rng):
    X = normal_table(rng, 300, "ab")
    y = np.exp(2 * X.a) * rng.gamma(2, 0.5, 300)
    model = GammaRegressor(alpha=0).fit(X, y)
    ratios, misses = y / model.predict(X), (y - model.predict(X)).abs()
    worst = (ratios - np.log(ratios)).idxmax()
    note = block(Waterfall().section(Context(model, X, y)), Figure, f"row_{worst}").note
    assert f"deviance; {(misses > misses[worst]).sum()} rows miss by more" in note


def test_the_steps_of_a_rare_class_keep_their_digits(rng):
    X = normal_table(rng, 400, "ab")
    model = LogisticRegression().fit(X, X.a > 0)
    model.coef_, model.intercept_ = np.array([[0.2, 0.1]]), np.array([-7.0])
    ctx = Context(model, X)
    figure = next(one for one in Waterfall().section(ctx).blocks if isinstance(one, Figure))
    printed = float(figure.note.split(" points")[0].split()[-1])
    assert printed == pytest.approx(100 * abs(figure.data["contribution"][0]), rel=0.06)
    assert (ctx.show_change(0.00031), ctx.show_change(1e-15)) == ("+0.03 points", "0.0 points")


def test_robustness_tells_the_fitted_models_share_from_the_out_of_fold_one(rng):
    X = normal_table(rng, 200, "ab")
    y = events(rng, X.a)
    given = X.assign(oof=np.where(np.arange(200) < 30, 0.9, 0.1))
    ctx = Context(LogisticRegression().fit(X, y), given, y, config={"use": {"predictions": "oof", "threshold": 0.5}})
    assert "15.0%, is that of the out-of-fold" in block(Robustness().section(ctx), Table, "trials").note


@pytest.mark.parametrize(
    ("missed", "noise", "said"),
    [(2.5, 13, "puts most of the difference down"), (2.5, 0.1, "clearly not all"), (8, 0.1, "leave much")],
)
def test_what_other_columns_leave_of_a_raw_trend_counts_only_if_clear(missed, noise, said):
    rng, rows = np.random.default_rng(0), 600
    a = np.arange(rows) % 2
    X = pd.DataFrame({"a": a, "b": a + rng.normal(0, 0.2, rows)})
    scatter = pd.Series(rng.normal(0, noise, rows))
    y = 3 * X.b - X.a + missed * X.a + scatter - scatter.groupby(a).transform("mean")
    section = Dependence(features=("a",)).section(Context(lambda X: 3 * X.b - X.a, X, y))
    assert said in finding(section, "raw-trend-misleads").message
