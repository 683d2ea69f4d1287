"""Runs every example script as a user would. reportgen-stability is installed and tested in tests/install."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SCRIPTS = sorted((ROOT / "examples").glob("*.py"))
HOUSE = ROOT / "examples" / "reportgen-house"
EXPECTED = {
    "house_review": ["Policy rules passed", "policy-broken", "Measured profit per applicant", "The largest part is"],
    "credit_decisions": ["that the loan is not repaid", "What would have changed the answer?", "loan amount had been"],
    "scorecard_against_booster": ["challenger-better", "Rows newly selected", "impact-ratio"],
    "year_of_monitoring": ["It is the model of the review", "Delay at the gate", "cannot see a change in the outcome"],
    "branded_report": ["MODEL RISK COMMITTEE", "--accent: #0b5d4b", 'class="logo"', "font-family: Georgia"],
}


def run(*arguments, cwd):
    """The house plugins can be imported but are not installed, so they stay out of the other examples' reports."""
    path = os.pathsep.join(filter(None, [str(HOUSE / "src"), os.environ.get("PYTHONPATH")]))
    env = os.environ | {"PYTHONPATH": path, "MYPYPATH": str(ROOT)}
    return subprocess.run([sys.executable, *arguments], cwd=cwd, env=env, capture_output=True, text=True)


@pytest.mark.long
def test_the_house_plugins_pass_their_own_tests():
    done = run("-m", "pytest", "-p", "no:cacheprovider", cwd=HOUSE)
    assert done.returncode == 0, done.stdout


@pytest.mark.long
def test_the_house_plugins_pass_strict_mypy(tmp_path):
    done = run("-m", "mypy", "--strict", "--follow-imports=silent", "--config-file=", HOUSE / "src", cwd=tmp_path)
    assert done.returncode == 0, done.stdout


@pytest.mark.long
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_it_writes_a_complete_report_into_the_folder_given(script, tmp_path):
    done = run(script, "out", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "Warning:" not in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    pages = "".join(path.read_text(encoding="utf-8") for path in tmp_path.rglob("*.html"))
    assert "<svg" in pages
    assert 'class="failed"' not in pages
    assert [text for text in EXPECTED.get(script.stem, []) if text not in pages] == []
