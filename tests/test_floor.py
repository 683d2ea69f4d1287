"""The floor that CI tests is the one that is promised."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
LISTS = [PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()]
BOUNDS = [(needed.name, bound) for lines in LISTS for needed in map(Requirement, lines) for bound in needed.specifier]


def test_every_bound_is_a_lower_one_and_is_pinned():
    lines = (ROOT / "constraints-floor.txt").read_text("utf-8").splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    assert {bound.operator for _, bound in BOUNDS} == {">="}
    assert {name: Version(bound.version) for name, bound in BOUNDS} == {name: Version(pins[name]) for name in pins}


def test_the_readme_states_it():
    readme, bounds = (ROOT / "README.md").read_text("utf-8").lower(), dict(BOUNDS)
    for name in ("numpy", "pandas", "scikit-learn", "scipy", "pyarrow", "xgboost", "lightgbm"):
        assert f"{name} {bounds[name].version}" in readme
