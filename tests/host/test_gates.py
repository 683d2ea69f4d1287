"""A plugin that someone counts on never drops out of a report unnoticed."""

from pathlib import Path

import matplotlib
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import reportgen
from reportgen import Finding, InputError, Plugin, Section, hookimpl
from reportgen.metrics import Metric, choose
from reportgen.testing import check_plugin
from reportgen.workflows.scenarios import review_scenarios
from tests.host.plugins import plugin

INSTALLED = "from tests.host.plugins import First\nfrom tests.host.test_gates import Gate, Margin"


class Gate(Plugin):
    file: Path
    level: str = "critical"

    def __post_init__(self):
        if not Path(self.file).read_text():
            raise InputError("The policy is empty.")

    @hookimpl
    def conclude(self, ctx, sections):
        return Section(self.file.read_text(), findings=[Finding("policy", self.level, "Broken.")])


class Margin(Plugin):
    rate: float
    takes: str = "predictions"

    @hookimpl
    def metrics(self):
        def margin(truth, predicted, weights):
            return self.rate * np.average(truth * predicted, weights=weights)

        told = {"name": "margin", "label": "margin", "higher_is_better": True, "tasks": ["regression", "binary"]}
        return [Metric.from_function(margin, takes=self.takes, **told)]


@pytest.fixture
def house(install, command):
    install(INSTALLED, first="First", gate="Gate", margin="Margin")
    Path("policy.txt").write_text("Strict.")


def codes(report):
    return [finding["code"] for finding in report.findings]


def test_fail_on_does_not_pass_without_a_configured_gate(house, run):
    narrowed = ["--set", "plugins.gate.file=policy.txt", "--plugin", "first"]
    for more, expected in ([], 0), (["--fail-on", "critical"], 1):
        status, printed = run(*narrowed, *more)
        assert (status, "The gate plugin is set in the configuration, but was not run." in printed) == (expected, True)
    assert run(*narrowed, "--fail-on", "critical", "--without", "gate")[0] == 0


def test_a_signed_gate_goes_on_in_monitoring(house, explain, study):
    signed = explain(["gate"], config={"plugins": {"gate": {"file": "policy.txt"}}})

    def monitor(plugins=None, **table):
        return reportgen.monitor(signed, *study[:2], plugins=plugins, config={"plugins": table})

    assert codes(monitor()) == ["policy"]
    assert monitor([]).to_dict()["provenance"]["left_out"] == [{"name": "gate", "concludes": True, "signed": True}]
    assert monitor(gate={"enabled": False}).to_dict()["provenance"]["left_out"] == []
    assert "“level” has another value" in monitor(gate={"level": "note"}).findings[0]["message"]
    Path("policy.txt").rename("moved.txt")
    with pytest.raises(InputError, match=r"The signed review read it.*plugins\.gate\.file"):
        monitor()
    assert codes(monitor(gate={"file": "moved.txt"})) == ["policy"]
    Path("moved.txt").write_text("Lax.")
    changed = monitor(gate={"file": "moved.txt"})
    assert codes(changed) == ["policy", "other-gate"]
    verified = reportgen.verify(changed.save("changed.json"), *study[:2])
    assert {check.status for check in verified.checks if check.subject == "results"} == {"same"}


def test_a_signed_gate_that_is_not_installed_is_named_until_switched_off(explain, study):
    signed = explain([plugin("Gate", conclude=lambda ctx, sections: Section("Met."))])
    for tables, expected in ({}, ["gate"]), ({"gate": {"enabled": False}}, []):
        made = reportgen.monitor(signed, *study[:2], config={"plugins": tables}).to_dict()["provenance"]
        assert [one["name"] for one in made["left_out"]] == expected


def test_a_plugin_can_refuse_its_file_before_the_rows_are_read(house, run):
    Path("policy.txt").write_text("")
    status, printed = run("--set", "plugins.gate.file=policy.txt", data="absent.csv")
    assert (status, "The policy is empty." in printed) == (2, True)


def test_an_unknown_metric_points_to_the_plugin_that_did_not_run(house, explain):
    asking = plugin("Asking", lambda ctx: choose("margin", ctx.predicts.metrics))
    with pytest.raises(InputError, match=r"'margin' adds metrics, but is left out"):
        explain([asking])
    with pytest.raises(InputError, match=r"but was skipped\. It needs a value for plugins\.margin\.rate"):
        explain([asking, ...])


def test_the_appendix_gives_the_options_of_a_plugin_with_no_section(explain, tmp_path):
    assert "rate=0.375" in explain([Margin(rate=0.375)]).save(tmp_path / "report.md").read_text()


def test_a_metric_of_decisions_needs_the_adverse_class(study):
    X, y = study[1], np.where(study[2] > 0, "good", "bad")
    model, plugins = LogisticRegression().fit(X, y), [Margin(rate=1, takes="decisions")]
    with pytest.raises(InputError, match="Set adverse to 'bad' or 'good'"):
        reportgen.explain(model, X, y, plugins=plugins)
    made = reportgen.explain(model, X, y, adverse="bad", plugins=plugins).to_dict()["provenance"]
    assert made["metrics"]["margin"] == pytest.approx(np.mean((y == "bad") & (model.predict(X) == "bad")))


def test_a_backend_that_pyplot_has_yet_to_choose_is_no_setting(monkeypatch):
    monkeypatch.setattr(matplotlib, "rcParams", {"backend": object(), "font.size": 9})
    settings = [thing for thing in next(review_scenarios()).state() if "matplotlib" in thing]
    assert settings == ["matplotlib's settings (font.size)"]


def test_a_misspelt_section_to_run_beside_is_named():
    with pytest.raises(AssertionError, match="no built-in section 'performanse'"):
        check_plugin(plugin("Gate", conclude=lambda ctx, sections: Section("Met.")), beside=["performanse"])
