"""An installed plugin teaches every call and command a model library."""

import json
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import reportgen
from tests.host.guide import examples

FILES = """

class StumpsFiles(StumpsAdapter):
    file_format = "Stumps (.stumps)"

    def recognises(self, start):
        return start.startswith(b"stumps")

    def load(self, path, allow_types):
        return adapters.LoadedModel(Stumps(*json.loads(path.read_text().removeprefix("stumps"))))


class Library(Plugin):
    @hookimpl
    def adapters(self):
        return [StumpsFiles()]


class Broken(Plugin):
    @hookimpl
    def adapters(self):
        return [StumpsFiles]
"""
SOURCE = examples("adapters.md", "python")[0].partition("\nmodel = ")[0] + FILES
STATE = [["size", "age"], [["size", 0.1, -2, 2], ["age", 0.0, -1, 1]]]


def test_its_models_take_the_tree_route_in_every_call(install, study):
    _, X, y = study
    model = import_module(install(SOURCE, stumps="Library", broken="Broken")).Stumps(*STATE)
    explainer = reportgen.Explainer(model, X)
    assert (explainer.route, explainer.columns) == ("trees", ("size", "age"))
    np.testing.assert_allclose(reportgen.reasons(model, X, adverse="high").prediction, model.score(X))
    factors = reportgen.case(model, X, 0, y=y).to_dict()["factors"]
    assert factors["start"] == pytest.approx(model.score(X).mean())


def test_its_files_are_loaded_and_verified(install, run, command):
    install(SOURCE, stumps="Library")
    Path("model.stumps").write_text(f"stumps{json.dumps(STATE)}")
    assert run("--model", "model.stumps")[0] == 0
    assert json.loads(Path("out.json").read_text())["provenance"]["model"]["library"] == "Stumps"
    verify = ["verify", "out.json", "--data", "rows.csv", "--model", "model.stumps"]
    assert command(*verify)[0] == 0
    Path("model.stumps").write_text(f"stumps{json.dumps(STATE)}".replace("0.1", "0.1000001"))
    assert "fingerprint differs" in command(*verify)[1]
    assert "Stumps (.stumps)" in command(*verify, "--model", "rows.csv")[1]


def test_without_the_plugin_the_model_is_refused(install, study):
    model = import_module(install(SOURCE)).Stumps(*STATE)
    with pytest.raises(reportgen.InputError, match="no predict method"):
        reportgen.Explainer(model, study[1])
