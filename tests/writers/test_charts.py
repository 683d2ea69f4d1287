"""Charts and tables as a notebook gets them, and the ways in which a chart reaches a page."""

import gc
import io
import pickle
import re
import weakref
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from sklearn.ensemble import RandomForestRegressor

import reportgen
from reportgen import Figure, InputError, Plugin, Section, Skip, Table, charts, hookimpl
from reportgen.writers.figures import EmptyChart
from reportgen.writers.html import to_html

SQUARES = pd.DataFrame({"x": range(40), "square": np.arange(40) ** 2})


@pytest.fixture(scope="module")
def fitted():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 2)), columns=["age", "size"])
    y = 3 * X["age"] + X["size"]
    return RandomForestRegressor(5, max_depth=4, random_state=0).fit(X, y), X, y


def showing(make, fitted, **arguments):
    class Shown(Plugin):
        @hookimpl
        def section(self, ctx):
            return Section("Shown.", make(ctx))

    return reportgen.explain(*fitted, plugins=[Shown()], strict=True, **arguments)


def every_svg(report):
    return re.findall(r"<svg.*?</svg>", report.to_html(), re.DOTALL)


def squares(ax, data):
    ax.plot(data["x"], data["square"], color=charts.MAIN, linewidth=9)
    ax.set_xlabel("Cost in $ or $")


def test_a_table_has_all_its_rows_as_values(fitted):
    report = showing(lambda ctx: [Table("squares", SQUARES, most=3, formats={"square": "{} m²".format})], fitted)
    pd.testing.assert_frame_equal(report.table("shown", "squares"), SQUARES)


def test_a_figure_is_new_each_time_and_keeps_the_house_colours(fitted):
    config = {"report": {"colours": ["#0b5d4b"]}}
    report = showing(lambda ctx: [Figure("curve:age", SQUARES, squares, "Rises.")], fitted, config=config)
    report.figure("shown", "age").axes[0].clear()
    figure = pickle.loads(pickle.dumps(report)).figure("shown", "age")
    assert isinstance(figure, matplotlib.figure.Figure)
    np.testing.assert_array_equal(figure.axes[0].lines[0].get_xydata(), SQUARES)
    pixels = matplotlib.image.imread(io.BytesIO(figure._repr_png_()))[..., :3]
    assert np.isclose(pixels, to_rgb("#0b5d4b"), atol=0.003).all(axis=-1).sum() > 1000


def test_a_wrong_name_lists_the_right_ones(fitted):
    report = showing(lambda ctx: [Table("squares", SQUARES), Figure("line", SQUARES, squares, "Rises.")], fitted)
    with pytest.raises(InputError, match=r"no table 'line'\. It has 'squares'"):
        report.table("shown", "line")
    with pytest.raises(InputError, match=r"no figure 'squares'\. It has 'line'"):
        report.figure("shown", "squares")
    with pytest.raises(InputError, match=r"no section 'show'\. It has 'shown'"):
        report.table("show", "squares")

    def skip(ctx):
        raise Skip("It needs dates.")

    with pytest.raises(InputError, match=r"skipped\. It needs dates"):
        showing(skip, fitted).table("shown", "squares")


def test_the_charts_hold_on_to_no_context_or_column(fitted):
    held = []

    class Watcher(Plugin):
        @hookimpl
        def section(self, ctx):
            held.extend(map(weakref.ref, [ctx, ctx.explainer, ctx.column("age")]))

    model, X, y = fitted
    report = reportgen.explain(model, X.round(), y, plugins=[..., Watcher()], strict=True)
    gc.collect()
    assert [reference() for reference in held] == [None] * 3
    assert len(report.table("importance", "permutation")) == 2
    assert report.figure("importance", "permutation").axes


def test_painting_on_another_figure_is_a_failure_that_points_to_image(fitted):
    pyplot = pytest.importorskip("matplotlib.pyplot")

    def elsewhere(ax, data):
        ax.set_title("Only a title")
        pyplot.figure().gca().plot(data["x"])

    before = pyplot.get_fignums()
    with pytest.raises(EmptyChart, match="Image"):
        showing(lambda ctx: [Figure("line", SQUARES, elsewhere, "Rises.")], fitted)
    assert pyplot.get_fignums() == before


def sketches(ctx):
    curve = charts.curve_sketch(ctx, ctx.column("age"), [0, 1, np.nan, 2, np.nan, 3, 4], [10, 20, 0, 30, 0, 10, 50])
    levels = charts.levels_sketch(ctx, ["<b>&", "two"], [0, 4])
    return [
        Figure("curve", SQUARES, curve, "A curve.", across=3, folded=True),
        Figure("line", SQUARES, squares, "Rises."),
        Figure("levels", SQUARES, levels, "Two levels.", across=3, folded=True),
    ]


def test_a_sketch_puts_its_points_at_its_ticks_and_breaks_its_line(fitted):
    report = showing(sketches, fitted)
    curve, _, levels = (
        ElementTree.fromstring(block.svg) for block in report._document.pages.chapters[0].section.blocks
    )
    places = {text.text: (float(text.get("x")), float(text.get("y"))) for text in curve.findall(".//{*}text")}
    (dot,) = curve.findall(".//{*}circle")
    assert float(dot.get("cx")) == places["2"][0]
    assert float(dot.get("cy")) == pytest.approx((places["20"][1] + places["40"][1]) / 2, abs=3)
    assert [mark for mark in curve.findall(".//{*}path")[-1].get("d") if mark.isalpha()] == list("MLMML")
    assert [text.text for text in levels.findall(".//{*}text")][:2] == ["<b>&", "two"]
    assert list(report.figure("shown", "curve").axes[0].lines[0].get_ydata()) == [10, 20, 0, 30, 0, 10, 50]


def test_folded_charts_share_one_box_on_screen_and_stay_out_of_print(fitted):
    report = showing(sketches, fitted)
    before, box = report.to_html().split('<details class="folded')
    assert "Rises." in before
    assert all(words in box for words in ("2 more charts", "A curve.", "Two levels."))
    printed = to_html(report._document, for_print=True)
    assert 'alt="Rises."' in printed
    assert "A curve." not in printed


def test_a_phone_gets_a_narrower_chart_where_the_labels_fit(fitted):
    def ranking(label):
        def draw(ax, data):
            charts.bars(ax, [3e7, 1e7])
            charts.label_rows(ax, [label, "two"], 80)

        return lambda ctx: [Figure("bars", SQUARES, draw, "Two bars.")]

    report = showing(ranking("one"), fitted)
    wide, narrow = map(ElementTree.fromstring, every_svg(report))
    assert (wide.get("width"), narrow.get("width")) == ("504pt", "273.6pt")
    assert {"one", "two", "0"} < {text.text for text in narrow.findall(".//{*}text")}
    assert report.figure("shown", "bars").get_figwidth() == 7
    assert len(every_svg(showing(ranking("a long name " * 6), fitted))) == 1
