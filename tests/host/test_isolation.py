import json
import logging
import sys
from contextlib import suppress
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen import Figure, Finding, InputError, Plugin, Section, Skip, Table, hookimpl, shared
from tests.host.plugins import Chart, First, Last, charts, first_page, names, plugin, statuses, summary

ONE = pd.DataFrame({"a": [1]})
ALARM = [Finding("alarm", "critical", "Raised by the broken one.")]


def fail(*_):
    raise RuntimeError("out of order")


def fine(ctx):
    return Section("Fine.", findings=ALARM)


def having(**methods):
    return type("Broken", (Plugin,), methods)


FAULTS = {
    "constructor": ("load", having(__post_init__=fail, section=hookimpl(lambda self, ctx: None))),
    "no hook": ("load", having()),
    "unmarked hook": ("load", having(section=lambda self, ctx: None)),
    "misspelt hook": ("load", having(sectoin=hookimpl(lambda self, ctx: None))),
    "wrong argument": ("load", having(section=hookimpl(lambda self, context: None))),
    "loader hook": ("load", having(template_loader=hookimpl(lambda self: fail()))),
    "not a loader": ("load", plugin("Broken", fine, "templates/")),
    "exception": ("compute", plugin("Broken", fail)),
    "exit": ("compute", plugin("Broken", lambda ctx: sys.exit(3))),
    "not a section": ("compute", plugin("Broken", lambda ctx: "<p>HTML</p>")),
    "not a block": ("compute", plugin("Broken", lambda ctx: Section("", [ONE]))),
    "chart": ("draw", plugin("Broken", lambda ctx: Section("", [Figure("f", ONE, fail, "")], ALARM))),
    "front chart": ("draw", plugin("Broken", lambda ctx: Section("", front=[Figure("f", ONE, fail, "")]))),
    "cell": ("draw", plugin("Broken", lambda ctx: Section("", [Table("t", ONE, formats={"a": fail})]))),
    "syntax": ("render", plugin("Broken", fine, {"sections/broken.html": "{% if %}"})),
    "undefined": ("render", plugin("Broken", fine, {"sections/broken.html": "{{ nothing }}"})),
    "include": ("render", plugin("Broken", fine, {"sections/broken.html": "{% include 'gone.html' %}"})),
    "loader": ("render", plugin("Broken", fine, jinja2.FunctionLoader(fail))),
    "loader of bytes": ("render", plugin("Broken", fine, {"sections/broken.html": b"bytes"})),
    "another's section": ("render", plugin("Broken", fine, {"sections/last.html": "{{ 1 / 0 }}"})),
    "generic section": ("render", plugin("Broken", fine, {"section.html": "{% extends 'section.html' %}"})),
    "page": ("render", plugin("Broken", fine, {"front.html": "{{ nothing }}", "section.html": "Restyled"})),
    "theme": ("render", plugin("Broken", None, {"style.css": "{% endif %}"})),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_costs_only_its_own_section_and_page_one_says_so(explain, fault):
    step, broken = FAULTS[fault]
    report = explain([First(), broken, Last()])
    record = report.to_dict()
    assert statuses(record) == {"first": "ok", "broken": "failed", "last": "ok"}
    assert [finding["code"] for finding in record["findings"]] == ["seen"]
    assert "Broken: failed" in first_page(report)
    assert f"It failed to {step}" in first_page(report)
    assert "First answer." in report.to_html()
    assert "Last answer." in report.to_html()


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ("constructor", RuntimeError),
        ("exception", RuntimeError),
        ("chart", RuntimeError),
        ("loader", RuntimeError),
        ("syntax", jinja2.TemplateSyntaxError),
        ("page", jinja2.UndefinedError),
    ],
)
def test_strict_raises_the_exception_itself(explain, fault, kind):
    with pytest.raises(kind):
        explain([First(), FAULTS[fault][1]], strict=True)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import a_missing_library", "a_missing_library"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(1)", "SystemExit"),
        ("", "AttributeError"),
        ("Broken = 3", "TypeError"),
        ("from tests.host.plugins import Tuned\nTuned(typo=1)", "InputError"),
    ],
)
def test_a_plugin_that_cannot_be_imported_gives_a_report_and_status_1(install, run, source, cause):
    install(source, dist="broken-checks", broken="Broken")
    install(first="First", last="Last")
    status, printed = run()
    record = json.loads(Path("out.json").read_text())
    assert status == 1
    assert statuses(record) == {"first": "ok", "broken": "failed", "last": "ok"}
    assert cause in summary(record, "broken")
    assert "Traceback" not in printed


def test_strict_on_the_command_line_writes_nothing(install, run):
    install("import a_missing_library", broken="Broken")
    with pytest.raises(ModuleNotFoundError):
        run("--strict")
    assert not Path("out.json").exists()


@pytest.mark.parametrize(("level", "status"), [("note", 1), ("warning", 0), ("critical", 0)])
def test_fail_on(install, run, level, status):
    install(first="First")
    assert run("--fail-on", level)[0] == status


def test_two_broken_loaders_are_both_withdrawn_and_charts_are_drawn_once(explain):
    drawn = []
    counted = plugin(
        "Counted", lambda ctx: Section("", [Figure("f", ONE, lambda ax, _: drawn.append(len(ax.plot([1]))), "")])
    )
    broken = [plugin(name, fine, {"contents.html": "{{ nothing }}"}) for name in "AB"]
    assert statuses(explain([counted, *broken]).to_dict()) == {"counted": "ok", "a": "failed", "b": "failed"}
    assert drawn == [1]


def test_a_failed_chart_does_not_spoil_the_next(explain):
    assert charts(explain([FAULTS["chart"][1], Chart()])) == charts(explain([Chart()]))


@pytest.mark.parametrize("kind", [InputError, KeyboardInterrupt])
def test_bad_input_and_an_interrupt_stop_the_report(explain, kind):
    def stop(ctx):
        raise kind

    with pytest.raises(kind):
        explain([plugin("Stops", stop), First()])


@pytest.mark.parametrize(
    "message",
    [
        "No such file: /home/secret/rows.csv",
        r"Cannot open C:\Users\secret\rows.csv",
        "can't convert 'secret' to a number",
        "can't convert 'o'secret' to a number",
        'unknown level "it\'s secret"',
        "no account for secret@example.org",
        "bad cell 'secret\nvalue'",
        "these rows:\n0 secret",
        "No account for secret at branch 3",
    ],
)
def test_a_failure_gives_away_no_path_or_cell(explain, message, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("reportgen"), "handlers", [caplog.handler])

    def leak(ctx):
        raise ValueError(f"In 'size': {message}")

    record = explain([plugin("Leaky", leak)]).to_dict()
    assert "secret" not in json.dumps(record)
    assert summary(record, "leaky") == "It failed to compute (ValueError)."
    assert "secret" in caplog.text


def test_none_leaves_no_section(explain):
    report = explain([First(), plugin("Silent", lambda ctx: None)])
    assert statuses(report.to_dict()) == {"first": "ok"}
    assert first_page(report) == first_page(explain([First()]))


@pytest.mark.parametrize(("asked", "reason"), [("y", "true outcomes"), ("X_train", "training rows")])
def test_asking_for_something_absent_skips_the_section_even_when_strict(study, asked, reason):
    needy = plugin("Needy", lambda ctx: getattr(ctx, asked))
    report = reportgen.explain(*study[:2], plugins=[needy, First()], strict=True)
    assert statuses(report.to_dict()) == {"needy": "skipped", "first": "ok"}
    assert "Needy was skipped" in first_page(report)
    assert reason in first_page(report)


def test_a_skipped_section_is_no_failure(install, run):
    install("from tests.host.test_isolation import Declines", declines="Declines")
    status, printed = run()
    assert status == 0
    assert "Only for text models." in printed


class Declines(Plugin):
    @hookimpl
    def section(self, ctx):
        raise Skip("Only for text models.")


def measure(ctx):
    numbers = {
        "draw": ctx.rng("mine").random(),
        "sample": ctx.sample("mine", 5).sum(),
        "X": ctx.X.sum().sum(),
        "y": ctx.y.sum() + ctx.truth.sum() + ctx.weights.sum(),
        "column": ctx.column("size").values.sum(),
        "predictions": shared.predictions(ctx).sum(),
        "importance": shared.importance(ctx)["importance"].sum(),
    }
    return Section("", [Table("numbers", pd.DataFrame([numbers]))])


def meddle(ctx):
    ctx.rng("mine").random(100)
    for values in (ctx.X, ctx.frame, ctx.y, ctx.column("size").values, shared.importance(ctx)):
        values.iloc[:] = 0.0
    for array in (ctx.truth, ctx.weights, shared.predictions(ctx)):
        with suppress(ValueError):
            array[:] = 0
    return Section("Meddled.")


def test_one_plugin_never_moves_another_s_numbers_or_the_user_s_data(explain, study):
    def numbers(*before, **options):
        return explain([*before, plugin("Measure", measure)], strict=True, **options).to_dict()["sections"][-1]

    X, y, alone = study[1].copy(), study[2].copy(), numbers()
    assert numbers(plugin("Meddle", meddle)) == alone != numbers(seed=1)
    assert X.equals(study[1])
    assert y.equals(study[2])


def test_shared_work_is_done_once_for_each_report(explain):
    calls = []
    work = shared.memoised(lambda ctx: calls.append(1) or np.ones(1))
    both = [plugin(name, lambda ctx: Section(str(work(ctx)))) for name in "AB"]
    assert names(explain(both)) == names(explain(both)) == ["a", "b"]
    assert len(calls) == 2


def test_findings_come_most_severe_first_and_a_cause_replaces_its_effects(explain):
    effects = [Finding("effect", "warning", "", [name]) for name in ("size", "age")]
    early = plugin("Early", lambda ctx: Section("", findings=[Finding("aside", "note", ""), *effects]))
    cause = Finding("cause", "critical", "", ["size"], explains=["effect"])
    found = explain([early, plugin("Late", lambda ctx: Section("", findings=[cause]))]).findings
    assert [(f["code"], f["features"]) for f in found] == [("cause", ["size"]), ("effect", ["age"]), ("aside", [])]


def test_a_request_that_the_explainer_refuses_costs_only_that_section(explain):
    report = explain([First(), plugin("misuse", lambda ctx: ctx.explainer.ice(ctx.X, "no such column", [1])), Last()])
    assert list(statuses(report.to_dict()).values()) == ["ok", "failed", "ok"]
