"""Runs every example script as a user would. The example plugin is installed and tested in tests/install."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = sorted((Path(__file__).parents[1] / "examples").glob("*.py"))
EXPECTED = {
    "credit_decisions": ["that the loan is not repaid", "What would have changed the answer?", "loan amount had been"],
    "scorecard_against_booster": ["challenger-better", "Rows newly selected", "impact-ratio"],
    "year_of_monitoring": ["It is the model of the review", "Delay at the gate", "cannot see a change in the outcome"],
    "branded_report": ["MODEL RISK COMMITTEE", "--accent: #0b5d4b", 'class="logo"', "font-family: Georgia"],
}


@pytest.mark.long
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_it_writes_a_complete_report_into_the_folder_given(script, tmp_path):
    done = subprocess.run([sys.executable, script, "out"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Warning:" not in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    pages = "".join(path.read_text(encoding="utf-8") for path in tmp_path.rglob("*.html"))
    assert "<svg" in pages
    assert 'class="failed"' not in pages
    assert [text for text in EXPECTED.get(script.stem, []) if text not in pages] == []
