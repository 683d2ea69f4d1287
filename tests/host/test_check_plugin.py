"""`check_plugin` must catch each kind of breach that it promises to."""

import itertools

import matplotlib
import numpy as np
import pandas as pd
import pytest

from reportgen import Figure, Finding, Section
from reportgen.testing import check_plugin
from tests.host.plugins import plugin

ONE = pd.DataFrame({"a": [1]})
COUNTER = itertools.count()


def doing(action):
    def section(ctx):
        action(ctx)
        return Section("Done.")

    return plugin("Breach", section)


def drawing(title):
    def section(ctx):
        return Section("Drawn.", [Figure("f", ONE, lambda ax, data: ax.set_title(title(ctx)), "A title")])

    return plugin("Breach", section)


def saying(*arguments, templates=None, **options):
    return plugin("Breach", lambda ctx: Section(*arguments, **options), templates)


BREACHES = {
    "'binary', it raised": doing(lambda ctx: ctx.y.mean()),
    "'missing values', it raised": doing(lambda ctx: ctx.X["age"].astype(int)),
    "'additive', it raised": doing(lambda ctx: ctx.explainer.tree_spread(ctx.X)),
    "'not a tree', it raised": doing(lambda ctx: len(ctx.explainer.used_columns)),
    "changed the model": doing(lambda ctx: ctx.explainer.model.fitted[-1].set_params(max_depth=1)),
    "changed matplotlib's": doing(lambda ctx: matplotlib.rc("lines", linewidth=7)),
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
    with pytest.raises(AssertionError, match="'awkward names', a chart shows an identifier"):
        check_plugin(drawing(lambda ctx: ctx.X.iloc[0, -1]))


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
    }
