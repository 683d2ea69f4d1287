"""The findings keep their published standard."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

from reportgen_plugins.leakage import Leakage
from tests.testbed.faults import FAULTS
from tests.testbed.running import LEAST_FOUND, by_code, missed_targets, rates, run_trials

CODES = sorted({fault.code for fault in FAULTS})


@pytest.fixture(scope="module")
def records():
    with threadpool_limits(1):
        return list(run_trials(seed=401, with_faint=False))


@pytest.mark.long
def test_clear_faults_are_found_and_sound_models_left_alone(records):
    assert not missed_targets(records), by_code(records)


@pytest.mark.long
def test_a_disabled_check_fails_the_run(records, monkeypatch):
    code, section = "known-too-late", Leakage.section

    def without_the_check(self, ctx):
        whole = section(self, ctx)
        return replace(whole, findings=[finding for finding in whole.findings if finding.code != code])

    without_the_check.__dict__.update(section.__dict__)  # the hook's mark
    monkeypatch.setattr(Leakage, "section", without_the_check)
    with threadpool_limits(1):
        rerun = [*run_trials(401, [code], with_faint=False), *(record for record in records if record["code"] != code)]
    assert f"{code} was found in only 0 of 12 clear faults." in missed_targets(rerun)


@pytest.mark.parametrize("dead", CODES)
def test_each_code_has_a_floor(dead):
    records = [{"code": code, "clear": True, "found": code != dead, "alarms": []} for code in CODES for _ in range(8)]
    assert rates(records)[0] >= LEAST_FOUND
    assert missed_targets(records) == [f"{dead} was found in only 0 of 8 clear faults."]


def test_every_code_that_can_warn_is_planted():
    page = (Path(__file__).parents[2] / "docs" / "findings.md").read_text("utf-8").split("## Codes of a comparison")[0]
    can_warn = set(re.findall(r"`([\w-]+)` \| [^|\n]*(?:critical|warning)", page))
    assert can_warn == set(CODES)
