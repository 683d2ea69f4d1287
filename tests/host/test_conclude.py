"""The late hook sees the other sections as the report ends up giving them, and can only add to them."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

import reportgen
from reportgen import Bullets, Figure, Finding, InputError, KeyFigure, Section, Skip, Table, Text
from reportgen.host.concluding import FinishedSection, ReportedFinding
from tests.host.plugins import First, Last, first_page, names, plugin, statuses, summary

ONE = pd.DataFrame({"a": [1]})
VERDICT = Section(
    "The policy is not met.",
    [Table("rules", ONE)],
    [Finding("policy", "critical", "A rule is broken.", evidence="rules")],
    front=[KeyFigure("1 of 3", "rules broken"), Text("Do not deploy."), Bullets(["Refit it."])],
)


def raising(error):
    def hook(*_):
        raise error

    return hook


def gate(section=VERDICT, **members):
    return plugin("Gate", conclude=lambda ctx, sections: section, **members)


def roll_call(name="RollCall", **members):
    def conclude(ctx, sections):
        return Section(json.dumps({name: section["status"] for name, section in sections.items()}))

    return plugin(name, conclude=conclude, **members)


def test_it_sees_each_section_and_its_findings_as_the_report_gives_them(explain):
    seen = []
    findings = [Finding("cause", "warning", "Cause.", voids=["seen"], value=2, limit=1)]
    cause = plugin("Cause", lambda ctx: Section("Found.", [Table("t", ONE)], findings))
    spy = plugin("Spy", conclude=lambda ctx, sections: seen.append(sections))
    record = explain([spy, First(), cause], config={"responses": {"cause": "Known."}}, strict=True).to_dict()
    (sections,) = seen
    first, second = record["sections"]
    assert sections == {"first": first | {"findings": []}, "cause": second | {"findings": record["findings"]}}
    assert sections["cause"]["findings"][0]["response"] == "Known."
    assert set(sections["cause"]) == set(FinishedSection.__annotations__)
    assert set(sections["cause"]["findings"][0]) == set(ReportedFinding.__annotations__)


def test_its_section_stands_at_its_position_and_reaches_page_one(explain, install):
    source = (
        "from tests.host.plugins import *\nfrom tests.host.test_conclude import gate\nGate = type(gate(position=5))"
    )
    install(source, first="First", last="Last", gate="Gate")
    report = explain(strict=True)
    assert names(report) == ["first", "gate", "last"]
    assert [finding["code"] for finding in report.findings] == ["policy", "seen"]
    assert all(text in first_page(report) for text in ("1 of 3", "Do not deploy.", "A rule is broken."))
    assert [one["name"] for one in report.to_dict()["provenance"]["plugins"]] == names(report)


def test_it_changes_nothing_that_another_said(explain):
    def vandal(ctx, sections):
        sections["told"]["tables"]["t"][0]["a"] = 9
        sections["told"]["findings"].pop()["features"].clear()
        with pytest.raises(TypeError):
            del sections["told"]
        hiding = {"voids": ["said"], "explains": ["said"], "undermines": ["held-out-error"]}
        return Section("Hidden.", findings=[Finding("late", "critical", "Late.", ["size"], **hiding)])

    said = Finding("said", "warning", "Said.", ["size"], rests_on=["held-out-error"], voids=["late"])
    told = plugin("Told", lambda ctx: Section("Told.", [Table("t", ONE)], [said]))
    echo = plugin("Echo", conclude=lambda ctx, sections: Section(str(sections["told"]["tables"])))
    record = explain([told, plugin("Vandal", conclude=vandal), echo], strict=True).to_dict()
    assert [(one["code"], one["features"]) for one in record["findings"]] == [("late", ["size"]), ("said", ["size"])]
    assert summary(record, "echo") == str(record["sections"][0]["tables"]) == "{'t': [{'a': 1}]}"


LOSSES = {
    "skip": (plugin("Other", raising(Skip("No."))), "skipped"),
    "compute": (plugin("Other", raising(KeyError())), "failed"),
    "draw": (plugin("Other", lambda ctx: Section("", [Figure("f", ONE, raising(KeyError()), "alt")])), "failed"),
    "its template": (plugin("Other", lambda ctx: Section(""), {"sections/other.html": "{{ absent }}"}), "failed"),
    "the page": (plugin("Other", lambda ctx: Section(""), {"front.html": "{{ absent }}"}), "failed"),
    "conclude": (plugin("Other", lambda ctx: Section(""), conclude=raising(KeyError())), "failed"),
    "conclude alone": (plugin("Other", conclude=lambda ctx, sections: "text"), "failed"),
    "skip in conclude": (plugin("Other", conclude=raising(Skip("No."))), "skipped"),
}


@pytest.mark.parametrize("step", LOSSES)
def test_a_section_that_is_lost_at_any_step_is_seen_as_lost(explain, step):
    other, status = LOSSES[step]
    record = explain([roll_call(), other, Last()]).to_dict()
    assert json.loads(summary(record, "roll_call")) == {"other": status, "last": "ok"}
    assert statuses(record)["other"] == status


def test_conclusions_do_not_see_each_other(explain):
    record = explain([gate(), roll_call(), Last()], strict=True).to_dict()
    assert json.loads(summary(record, "roll_call")) == {"last": "ok"}


def test_a_conclusion_continues_the_plugins_own_section(explain):
    def conclude(ctx, sections):
        return Section(f"Then {list(sections['both']['tables'])}.", VERDICT.blocks, VERDICT.findings)

    own = Section("First.", [Table("early", ONE)], [Finding("early", "note", "Early.")])
    template = {"sections/both.html": "{{ tables.rules|length }} late row"}
    report = explain([plugin("Both", lambda ctx: own, template, conclude), plugin("Lost", raising(KeyError()))])
    section = report.to_dict()["sections"][0]
    assert (section["summary"], list(section["tables"])) == ("First. Then ['early'].", ["early", "rules"])
    assert [finding["code"] for finding in report.findings] == ["policy", "early"]
    assert "1 late row" in report.to_html()

    section = explain([plugin("Both", lambda ctx: own, conclude=raising(Skip("No y.")))]).to_dict()["sections"][0]
    assert (section["status"], section["summary"], section["gaps"]) == ("ok", "First.", ["No y."])


def test_it_runs_in_comparisons_and_monitoring(explain, study):
    model, X, y = study
    hooks = {"comparison_section": reportgen.hookimpl(lambda self, comparison: Section("Compared."))}
    late = plugin("Late", lambda ctx: None, conclude=lambda ctx, sections: Section(f"{ctx.report_kind} {[*sections]}"))
    plugins = [late, plugin("Early", **hooks)]
    compared = reportgen.compare({"a": model, "b": lambda rows: rows["size"]}, X, y, plugins=plugins, strict=True)
    assert summary(compared.to_dict(), "late") == "comparison ['early']"
    monitored = reportgen.monitor(explain([]), model, X, plugins=[late], strict=True)
    assert summary(monitored.to_dict(), "late") == "monitoring []"


FINDINGS = "{% for finding in report.findings %}{{ finding.message }}{% endfor %}"
FRONT = "{% for section in shown %}{{ section.front }}{% endfor %}"
KEY_FIGURES = "{% for one in rendered.values() %}{{ one.front[0] }}{% endfor %}"
BODY = '{% extends "default/report.html" %}{% block body %}{% include "front.html" %}{% endblock %}'


@pytest.mark.parametrize(
    ("templates", "section", "lost"),
    [
        ({"front.html": FINDINGS}, VERDICT, "what it puts on page one"),
        ({"front.html": FINDINGS + KEY_FIGURES}, VERDICT, "what it puts on page one"),
        ({"front.html": FRONT}, VERDICT, "its finding policy"),
        ({"report.html": BODY}, VERDICT, "its section"),
        ({"front.html": FINDINGS + FRONT}, "no section", "the notice that it failed"),
    ],
)
def test_a_house_style_that_drops_it_is_refused(explain, templates, section, lost):
    with pytest.raises(InputError, match=f"'gate' .* leaves out {lost}. It replaces {next(iter(templates))}"):
        explain([gate(section), plugin("House", loader=templates)])


@pytest.mark.long
def test_a_house_style_may_show_it_in_any_way(explain, tmp_path):
    config = {"report": {"templates": tmp_path}}
    for front in (FINDINGS + FRONT, 'Acme {% include "default/front.html" %}'):
        (tmp_path / "front.html").write_text(front)
        assert "Do not deploy." in first_page(explain([gate()], config=config, strict=True))
    (tmp_path / "front.html").write_text("Acme")
    with pytest.raises(InputError, match="house style leaves out"):
        explain([gate()], config=config)


def test_fail_on_cannot_pass_unless_the_gate_ran(run, install):
    source = """
    from reportgen import Plugin, hookimpl

    class Gate(Plugin):
        least: float

        @hookimpl
        def conclude(self, ctx, sections):
            1 / self.least
    """
    install(source, gate="Gate")
    status, printed = run("--fail-on", "critical", "--plugin", "gate")
    assert (status, "needs a value for plugins.gate.least" in printed) == (2, True)
    assert not Path("out.json").exists()
    assert run("--fail-on", "critical", "--set", "plugins.gate.least=0")[0] == 1
    assert run("--fail-on", "critical", "--set", "plugins.gate.least=1")[0] == 0


def test_the_list_of_plugins_shows_those_with_no_section_hook(command, install):
    source = """
    from reportgen import Plugin, hookimpl, metrics
    from tests.host.test_conclude import gate

    Gate = type(gate())

    class Profit(Plugin):
        @hookimpl
        def metrics(self):
            words = {"name": "profit", "label": "profit"}
            return [metrics.Metric.from_function(lambda *_: 1.0, **words, higher_is_better=True, tasks=["binary"])]
    """
    install(source, gate="Gate", profit="Profit")
    _, gate_lines, profit_lines = re.split(r"\(acme-checks 1.2\)", command("plugins")[1])
    assert "Reads the other sections" in gate_lines
    assert "Adds metrics: profit." in profit_lines
