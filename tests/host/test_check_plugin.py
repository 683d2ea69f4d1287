"""`check_plugin` must catch each kind of breach that it promises to."""

import itertools
from importlib.metadata import distribution

import matplotlib.figure
import numpy as np
import pandas as pd
import pytest

from reportgen import Figure, Finding, Image, Section, Skip
from reportgen.host import discovery
from reportgen.testing import check_plugin
from tests.host.plugins import Tuned, plugin, summary

ONE = pd.DataFrame({"a": [1]})
COUNTER = itertools.count()


def doing(action):
    def section(ctx):
        action(ctx)
        return Section("Done.")

    return plugin("Breach", section)


def drawing(title):
    def section(ctx):
        return Section("Drawn.", [Figure("f", ONE, lambda ax, data: ax.text(0, 0, title(ctx)), "A title")])

    return plugin("Breach", section)


def saying(*arguments, templates=None, **options):
    return plugin("Breach", lambda ctx: Section(*arguments, **options), templates)


BREACHES = {
    "'binary', it raised": doing(lambda ctx: ctx.y.mean()),
    "'missing values', it raised": doing(lambda ctx: ctx.X["age"].astype(int)),
    "'additive', it raised": doing(lambda ctx: ctx.explainer.tree_spread(ctx.X)),
    "'not a tree', it raised": doing(lambda ctx: len(ctx.explainer.used_columns)),
    "changed the model": doing(lambda ctx: ctx.explainer.model.fitted[-1].set_params(max_depth=1)),
    "changed matplotlib's settings .lines.linewidth": doing(lambda ctx: matplotlib.rc("lines", linewidth=7)),
    "global random state": doing(lambda ctx: np.random.random()),
    "other words or numbers": plugin("Breach", lambda ctx: Section(str(next(COUNTER)))),
    "another page": drawing(lambda ctx: next(COUNTER)),
    "holds an identifier": plugin("Breach", lambda ctx: Section(str(ctx.X.iloc[0].tolist()))),
    "as HTML": plugin("Breach", lambda ctx: Section(str(ctx.features)), {"section.html": "{{ section.summary|safe }}"}),
    "no summary": saying(""),
    "no alt text": saying("Drawn.", [Figure("f", ONE, lambda ax, data: ax.plot([1]), "")]),
    "no table or figure": saying("Found.", findings=[Finding("x", "note", "Found.", evidence="absent")]),
    "not on the page": saying("Said.", findings=[Finding("x", "note", "Found.")], templates={"base.html": "Mine"}),
}


@pytest.mark.parametrize("message", BREACHES)
def test_a_breach_is_named(message):
    with matplotlib.rc_context(), pytest.raises(AssertionError, match=message):
        check_plugin(BREACHES[message], formats=[])


@pytest.mark.long
def test_an_identifier_is_found_in_a_chart():
    def section(ctx):
        picture = matplotlib.figure.Figure()
        picture.text(0, 0, ctx.X.iloc[0, -1])
        return Section("Drawn.", [Image("cell", picture, "A cell")])

    with pytest.raises(AssertionError, match="'awkward names', the report holds an identifier"):
        check_plugin(drawing(lambda ctx: ctx.X.iloc[0, -1]), formats=[])
    with pytest.raises(AssertionError, match="'awkward names', a chart shows an identifier"):
        check_plugin(plugin("Breach", section), formats=["pdf"])


def test_the_scenarios_are_what_their_names_say():
    def describe(ctx):
        return Section(f"{ctx.task} {ctx.explainer.route} {ctx.y.name} {ctx.X.isna().any().any()}")

    reports = check_plugin(plugin("Describe", describe), formats=["html", ".json"])
    assert {name: report.to_dict()["sections"][0]["summary"] for name, report in reports.items()} == {
        "regression": "regression trees price False",
        "binary": "binary trees status False",
        "multiclass": "multiclass trees grade False",
        "no target": "It needs the true outcomes (y), which were not given.",
        "missing values": "regression trees price True",
        "awkward names": "regression trees price False",
        "additive": "binary additive status False",
        "not a tree": "binary predict status False",
        "bare regressor": "regression trees price False",
        "bare classifier": "binary trees status False",
    }


def skipping(ctx):
    raise Skip("It needs a moon.")


@pytest.mark.long
@pytest.mark.parametrize(("section", "reason"), [(skipping, " It needs a moon."), (lambda ctx: None, "")])
def test_a_plugin_that_never_runs_does_not_pass(section, reason):
    with pytest.raises(AssertionError, match=f"nothing was checked.{reason} Give"):
        check_plugin(plugin("Idle", section), formats=[])


def test_nor_does_one_that_lacks_an_option_or_is_switched_off():
    class Needy(Tuned):
        column: str

    with pytest.raises(AssertionError, match=r"needs a value for plugins\.needy\.column"):
        check_plugin(Needy)
    with pytest.raises(AssertionError, match="switches the plugin off"):
        check_plugin(Tuned, config={"plugins": {"tuned": {"enabled": False}}})


@pytest.mark.long
def test_a_conclusion_is_tried_beside_built_in_sections_in_every_kind_of_report(monkeypatch):
    points = distribution("reportgen").entry_points.select(group="reportgen")
    kept = [point for point in points if point.name in ("performance", "difference", "stability")]
    monkeypatch.setattr(discovery, "entry_points", lambda group: kept)
    reports = check_plugin(plugin("Gate", conclude=lambda ctx, sections: Section(" ".join(sections))), formats=[])
    seen = [summary(reports[f"binary{kind}"].to_dict(), "gate") for kind in ("", ", comparison", ", monitoring")]
    assert seen == ["performance", "difference", "stability"]

    def trusting(ctx, sections):
        return Section(str(sections["performance"]["tables"]["metrics"][0]["metric"]))

    with pytest.raises(AssertionError, match="'no target', it raised KeyError"):
        check_plugin(plugin("Gate", conclude=trusting), formats=[])
