from pathlib import Path

import pytest
from reportgen_house import Policy
from reportgen_house.rules import Ban, Limit

import reportgen
from reportgen.testing import check_plugin

POLICY = Path(__file__).parents[1] / "policy.toml"


def section(rows=(), codes=(), gaps=(), status="ok"):
    return {"s": {"status": status, "tables": {"t": rows}, "findings": [{"code": c} for c in codes], "gaps": gaps}}


def test_it_keeps_the_plugin_contract():
    reports = check_plugin(Policy(file=POLICY), formats=["html", "json"], beside=["outlook", "broken-feed"])
    assert {report.to_dict()["kind"] for report in reports.values()} == {"review", "comparison", "monitoring"}
    assert [finding["code"] for finding in reports["regression"].findings] == ["policy-untested"] * 4


@pytest.mark.parametrize(
    ("bound", "aim", "values", "found", "result"),
    [
        ("at least", 0.9, [0.9], "0.9", "met"),
        ("at least", 0.9, [0.8], "0.8", "short of the aim"),
        ("at least", 0.9, [0.95, 0.79996], "0.79996, the worst of 2", "broken"),
        ("at least", 0.9, [0.95, None], "0.95", "met as far as tested"),
        ("at least", 0.9, [None], "s.t has no such figure", "not tested"),
        ("at most", 0.5, [0.1, 0.81], "0.81, the worst of 2", "broken"),
        ("at most", 0.5, [0.12345], "0.123", "met"),
    ],
)
def test_a_limit_judges_the_worst_matching_row(bound, aim, values, found, result):
    rule = Limit(name="R", tables={"review": "s.t"}, where={"metric": "m"}, bound=bound, limit=0.8, aim=aim)
    rows = [{"metric": "m", "value": value} for value in values] + [{"metric": "other", "value": -9}]
    verdict = rule.judge("review", section(rows))
    assert (verdict.found, verdict.result) == (found, result)


@pytest.mark.parametrize(
    ("sections", "result"),
    [
        (section(codes=["other"]), "met"),
        (section(codes=["leak"]), "broken"),
        (section(gaps=["No training rows."]), "met as far as tested"),
        (section(status="skipped"), "not tested"),
        (section(status="failed"), "not tested"),
        ({}, "not tested"),
    ],
)
def test_a_ban_is_met_only_if_its_section_looked(sections, result):
    assert Ban(name="R", sections={"review": "s"}, codes=["leak"]).judge("review", sections).result == result


def test_a_misspelt_key_is_named(tmp_path):
    (tmp_path / "policy.toml").write_text(POLICY.read_text().replace("aim = 0.85", "aims = 0.85"))
    with pytest.raises(reportgen.InputError, match=r"limits\.0\.aims"):
        Policy(file=tmp_path / "policy.toml")
