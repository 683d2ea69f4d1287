"""What the sections on a model's effects name, fold away and leave undrawn."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure as Canvas
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

import reportgen
from reportgen import Context, Figure
from reportgen.columns import empty_stretches, line_breaks
from reportgen_plugins.dependence import Dependence
from reportgen_plugins.interactions import Interactions
from tests.support import forest_regressor, normal_table, section, visible_text

EFFECTS = ["importance", "dependence", "interactions", "waterfall"]


def figures(result):
    return {block.name: block for block in result.blocks if isinstance(block, Figure)}


def crosses(figure, x):
    """Whether any line or band of the chart passes over x."""
    ax = Canvas().subplots()
    figure.draw(ax, figure.data)
    lines = [line.get_xydata() for line in ax.lines if line.get_linestyle() != "None"]
    lines += [path.vertices for collection in ax.collections for path in collection.get_paths()]
    return any(((line[:-1, 0] < x) & (line[1:, 0] > x)).any() for line in lines)


@pytest.fixture
def two_heaps(rng):
    return normal_table(rng, 400, "ab").assign(x=rng.uniform(0, 20, 400) + 80 * (rng.random(400) < 0.5))


def test_a_report_gives_the_standard_names_and_only_the_methods_that_ran(rng):
    X = normal_table(rng, 200, "ab")
    y = X.a + X.a * X.b
    report = reportgen.explain(forest_regressor().fit(X, y), X, y, plugins=EFFECTS, strict=True)
    text = visible_text(report.to_html())
    names = ["SHAP", "partial dependence (PDP)", "(ICE)", "permutation importance", "tree interpreter", "Friedman's H"]
    assert [name for name in names if name not in text] == []
    assert "net size" not in text.lower()
    methods = " ".join(section(report, name)["methods"] for name in EFFECTS)
    assert [word for word in ("ALE", "weekday", "Cramér", "AUC", "swapping", "probability") if word in methods] == []


@pytest.mark.parametrize("row_level", [True, False])
def test_no_curve_is_tried_or_drawn_where_there_are_no_data(two_heaps, row_level):
    def model(rows):
        return rows.x + rows.a + 500 * rows.x.between(25, 75)

    result = Dependence().section(Context(model, two_heaps, config={"privacy": {"row_level": row_level}}))
    curve = figures(result)["curve:x"]
    assert curve.data["prediction"].max() < 101
    assert crosses(curve, 12.3) and not crosses(curve, 50.1)
    assert "a gap, so no curve is drawn between 15 and 85" in result.summary
    assert "gap" not in figures(result)["curve:a"].note


def test_a_pairs_lines_break_at_the_gap(two_heaps):
    (chart,) = figures(
        Interactions().section(Context(lambda X: X.x * X.on, two_heaps.assign(on=[0, 1] * 200)))
    ).values()
    last_low = (chart.data["value"].drop_duplicates().astype(float) < 50).sum() - 1
    assert crosses(chart, 0.5) and not crosses(chart, last_low + 0.5)


def test_codes_and_wide_gaps_break_a_line_but_even_steps_do_not():
    years = np.append(np.tile(np.arange(1980.0, 2010), 10), [1000] * 50)
    assert line_breaks(years, np.array([1000, 1980, 2000, np.nan])).tolist() == [1, 3]
    assert empty_stretches(np.array([0.0, 1, 2, 3, 10, 11])).tolist() == [[3, 10]]
    assert not len(empty_stretches(np.array([12.0, 24, 36, 60])))


def test_the_next_columns_get_folded_curves_that_decide_nothing(rng, two_heaps):
    X = normal_table(rng, 400, [f"c{n}" for n in range(28)]).assign(x=two_heaps.x)
    slopes = np.append(np.arange(28.0, 0, -1), 0.4)
    ctx = Context(LinearRegression().fit(X, X @ slopes), X)
    result, plain = (Dependence(top=2, folded=most).section(ctx) for most in (20, 0))
    folded = [block for block in result.blocks if getattr(block, "folded", False)]
    assert list(result.blocks[-20:]) == folded
    assert (result.summary, result.findings) == (plain.summary, plain.findings)
    points = figures(result)["curve:c10"].data
    values = points["value"].str.replace("−", "-").astype(float)
    np.testing.assert_allclose(np.diff(points["prediction"]) / np.diff(values), slopes[10], rtol=1e-6)
    assert not crosses(figures(result)["curve:x"], 50.1)


def test_a_model_that_is_only_called_gets_no_folded_curves(rng):
    result = Dependence(top=1).section(Context(lambda X: X.a * X.b + X.c, normal_table(rng, 100)))
    assert len(figures(result)) == 1


def test_a_column_that_the_model_never_reads_calls_for_no_ale_and_gets_no_noise(rng):
    X = normal_table(rng, 200, "a")
    model = DecisionTreeRegressor(max_depth=3).fit(X.assign(copy=0.0), X.a)
    report = reportgen.explain(model, X.assign(copy=X.a), plugins=["dependence", "robustness"], strict=True)
    assert "ale" not in pd.DataFrame(section(report, "dependence")["figures"]["curve:a"]["data"])
    assert "in 1 numeric column " in section(report, "robustness")["summary"]


def test_a_curve_reaches_an_end_that_many_rows_are_at():
    X = pd.DataFrame({"age": np.tile(np.arange(18.0, 91), 10)})
    result = Dependence().section(Context(lambda rows: 100 / rows.age, X))
    assert figures(result)["curve:age"].data["prediction"].max() == pytest.approx(100 / 18)
