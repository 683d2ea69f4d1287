"""One finding accounts for another by code, or by what the other rests on."""

from types import SimpleNamespace

import pytest

from reportgen import Finding, Section
from reportgen.host.running import PluginRun, ranked_findings


def kept(*findings):
    plugin_run = PluginRun(SimpleNamespace(name="any"), section=Section("", findings=findings))
    return [finding.code for _, finding in ranked_findings([plugin_run])]


@pytest.mark.parametrize(
    ("level", "columns", "stays"),
    [("warning", "a", False), ("warning", "ab", True), ("note", "ab", False), ("note", "ba", True)],
)
@pytest.mark.parametrize("measured", ["column-strength", "selection-by-group"])
def test_a_columns_measurement_is_undermined_for_that_column_alone(level, columns, stays, measured):
    cause = Finding("cause", "critical", "", ["a"], undermines=[measured])
    assert ("effect" in kept(cause, Finding("effect", level, "", list(columns), rests_on=[measured]))) == stays


def test_other_measurements_are_undermined_whatever_the_columns():
    cause = Finding("cause", "warning", "", ["a"], undermines=["held-out-error"])
    effect = Finding("effect", "warning", "", ["b"], rests_on=["held-out-error"])
    unrelated = Finding("unrelated", "note", "", ["a"], rests_on=["column-effects"])
    assert kept(effect, unrelated, cause) == ["cause", "unrelated"]


def test_a_lesser_finding_hides_no_graver_one():
    lesser = Finding("lesser", "note", "", undermines=["held-out-error"])
    assert kept(lesser, Finding("graver", "warning", "", rests_on=["held-out-error"])) == ["graver", "lesser"]


def test_findings_that_undermine_what_they_rest_on_both_stay():
    both = {"rests_on": ["held-out-error"], "undermines": ["held-out-error"]}
    assert kept(Finding("first", "warning", "", **both), Finding("second", "warning", "", **both)) == [
        "first",
        "second",
    ]


def test_a_voided_code_is_dropped_whatever_its_columns():
    assert kept(Finding("cause", "note", "", ["a"], voids=["effect"]), Finding("effect", "note", "", ["b"])) == [
        "cause"
    ]


@pytest.mark.parametrize("given", [["accuracy"], "held-out-error"])
def test_an_unknown_measurement_is_refused(given):
    with pytest.raises(ValueError, match="rests_on is a list from column-strength"):
        Finding("any", "note", "", rests_on=given)
