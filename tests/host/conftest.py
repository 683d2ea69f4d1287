import sys
import textwrap
from importlib import metadata
from uuid import uuid4

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor

import reportgen
from reportgen.cli import main
from reportgen.host import discovery


@pytest.fixture(scope="session")
def study():
    """A small forest, its rows and their targets."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(80, 3)), columns=["size", "age", "noise"])
    y = (3 * X["size"] + X["age"]).rename("price")
    return RandomForestRegressor(4, max_depth=3, random_state=0).fit(X, y), X, y


@pytest.fixture
def explain(study):
    return lambda plugins=None, **options: reportgen.explain(*study, plugins=plugins, **options)


@pytest.fixture(autouse=True)
def install(tmp_path, monkeypatch):
    """Puts a distribution on the path as pip would. Plugins installed in any other way are hidden."""
    site = tmp_path / "site"
    site.mkdir()
    monkeypatch.syspath_prepend(site)

    def ours(group):
        return [point for point in metadata.entry_points(group=group) if point.dist.locate_file("") == site]

    monkeypatch.setattr(discovery, "entry_points", ours)

    def install(source="from tests.host.plugins import *", *, dist="acme-checks", **points):
        module = f"plugin_{uuid4().hex}"
        (site / f"{module}.py").write_text(textwrap.dedent(source))
        info = site / f"{dist.replace('-', '_')}-1.2.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {dist}\nVersion: 1.2\n")
        lines = [f"{name} = {module}:{target}" for name, target in points.items()]
        (info / "entry_points.txt").write_text("\n".join(["[reportgen]", *lines]))
        monkeypatch.syspath_prepend(site)  # clears the import system's caches
        return module

    return install


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the command line in `tmp_path`, and gives its exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["reportgen", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return command


@pytest.fixture
def run(command, study, tmp_path):
    """`reportgen run` on the study, writing out.json. Later arguments win over the ones given here."""
    model, X, y = study
    X.join(y).to_csv(tmp_path / "rows.csv", index=False)
    joblib.dump(model, tmp_path / "model.joblib")
    usual = ["--target", "price", "--model", "model.joblib", "--trust-pickle", "-o", "out.json"]
    return lambda *arguments, data="rows.csv": command("run", data, *usual, *arguments)
