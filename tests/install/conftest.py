"""Real installs, made with plain venv and pip, outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.samples import program

CHECKOUT = Path(__file__).parents[2]


def call(*arguments, cwd, status=0, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PYTEST", "GIT_"))}
    done = subprocess.run(list(map(str, arguments)), cwd=cwd, env=inherited | variables, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@dataclass(frozen=True)
class Environment:
    folder: Path

    def call(self, program, *arguments, cwd, launcher=(), **options):
        return call(*launcher, self.folder / "bin" / program, *arguments, cwd=cwd, **options)

    def install(self, *requirements):
        self.call("pip", "install", "--no-compile", *requirements, cwd=self.folder)

    def versions(self):
        listed = json.loads(self.call("pip", "list", "--format=json", cwd=self.folder).splitlines()[0])
        return {package["name"].lower(): package["version"] for package in listed}

    def report(self, work, *arguments, **options):
        """The JSON of `reportgen run`, by section."""
        usual = ["run", "rows.csv", "--target", "price", "-o", "out.json"]
        self.call("reportgen", *usual, *arguments, cwd=work, **options)
        return {section["name"]: section for section in json.loads((work / "out.json").read_text())["sections"]}


def installing(*requirements, folder, python=sys.executable):
    call(python, "-m", "venv", folder, cwd=folder)
    environment = Environment(folder)
    environment.install(*requirements)
    return environment


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """A repository of the work tree as it stands, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("source")
    for name in call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], [*author, "commit", "-m", "Snapshot"]):
        call("git", *step, cwd=folder)
    return folder


@pytest.fixture(scope="session")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", source, cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="session")
def from_wheel(wheel, tmp_path_factory):
    """Nothing is ever added to it."""
    environment = installing(wheel, folder=tmp_path_factory.mktemp("from_wheel"))
    yield environment
    shutil.rmtree(environment.folder)


@pytest.fixture(scope="session")
def from_git(source, tmp_path_factory):
    environment = installing(f"git+{source.as_uri()}", folder=tmp_path_factory.mktemp("from_git"))
    yield environment
    shutil.rmtree(environment.folder)


@pytest.fixture(scope="session")
def floor(tmp_path_factory):
    """A model's own environment, on the oldest libraries, without reportgen."""
    python = os.environ.get("FLOOR_PYTHON") or (sys.executable if sys.version_info < (3, 12) else program("python3.11"))
    xgboost = "xgboost-cpu" if sys.platform == "linux" else "xgboost"
    libraries = ["numpy", "pandas", "scikit-learn", "scipy", "pyarrow", xgboost, "lightgbm"]
    pinned = ["--constraint", CHECKOUT / "constraints-floor.txt", *libraries]
    environment = installing(*pinned, folder=tmp_path_factory.mktemp("floor"), python=python)
    yield environment, libraries
    shutil.rmtree(environment.folder)


@pytest.fixture(scope="session")
def with_mlflow(tmp_path_factory):
    environment = installing("mlflow", folder=tmp_path_factory.mktemp("with_mlflow"))
    yield environment
    shutil.rmtree(environment.folder)


@pytest.fixture(scope="session")
def author(from_git):
    """`from_git`, once a plugin's author has added tools to it. The tests that need it bare come first."""
    from_git.install("mypy", "pytest")
    return from_git


@pytest.fixture
def work(tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"area": rng.uniform(30, 200, 300).round(1), "town": rng.choice(["Ayr", "Ely", "Rye"], 300)})
    rows["price"] = 2 * rows["area"] + 90 * (rows["town"] == "Ely") + rng.normal(0, 50, 300)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path
