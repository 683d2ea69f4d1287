"""An installed plugin teaches every call and command a model library."""

import inspect
import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import reportgen
from reportgen import adapters
from tests.host import stumps

FILES = """
from reportgen import Plugin, hookimpl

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
SOURCE = inspect.getsource(stumps) + FILES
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


def explainer_with(members, X, mixins=(), listed=lambda adapter: [adapter]):
    class Library(reportgen.Plugin):
        @reportgen.hookimpl
        def adapters(self):
            return listed(type("Faulty", (*mixins, stumps.StumpsAdapter), {"__module__": __name__, **members})())

    with adapters.using(Library()):
        return reportgen.Explainer(stumps.Stumps(*STATE), X)


@pytest.mark.parametrize(
    ("method", "result"),
    [("input_columns", ["size", "age"]), ("classes", None), ("predict", None), ("handles", None), ("name_of", 3)],
)
def test_a_wrong_result_is_named_with_its_method(method, result, study):
    with pytest.raises(reportgen.InputError, match=f"^The adapter's method Faulty.{method} must return"):
        explainer_with({method: lambda *_: result}, study[1])


def test_so_is_that_of_a_static_class_or_mixed_in_method(study):
    mixin = type("Mixin", (), {"classes": lambda *_: None})
    for kind in (staticmethod, classmethod):
        with pytest.raises(reportgen.InputError, match=r"Faulty\.classes must return"):
            explainer_with({"classes": kind(lambda *_: None)}, study[1])
    with pytest.raises(reportgen.InputError, match=r"Faulty\.classes must return"):
        explainer_with({}, study[1], [mixin])


@pytest.mark.parametrize("listed", [lambda adapter: adapter, lambda adapter: [type(adapter)]])
def test_so_is_that_of_the_hook(listed, study):
    with pytest.raises(reportgen.InputError, match=r"Library\.adapters must return a list of instances"):
        explainer_with({}, study[1], listed=listed)


@pytest.mark.parametrize("members", [{"tolerances": 1e-6}, {"classes": ["no", "yes"]}, {"library": lambda self: "x"}])
def test_a_member_of_the_wrong_type_is_refused(members):
    with pytest.raises(TypeError, match=rf"Faulty\.{next(iter(members))} must be"):
        type("Faulty", (adapters.Adapter,), members)


def test_a_wrong_reading_is_named_and_another_route_is_taken(study, caplog):
    explainer = explainer_with({"read_trees": lambda *_: []}, study[1])
    assert "Faulty.read_trees must return a Reading, not this list" in caplog.text
    assert explainer.route != "trees"


@pytest.mark.parametrize(
    ("slip", "meant"),
    [("read_tree", "read_trees"), ("input_colums", "input_columns"), ("libary", "library"), ("get_classes", "classes")],
)
def test_a_misspelt_member_is_refused(slip, meant):
    with pytest.raises(TypeError, match=f"Did you mean '{meant}'"):
        type("Faulty", (adapters.Adapter,), {slip: None, "predict_raw": None})
    with pytest.raises(TypeError, match=f"Did you mean '{meant}'"):
        type("Faulty", (type("Mixin", (), {slip: None}), adapters.Adapter), {})


@pytest.mark.long
def test_no_modelling_library_is_imported_for_another_librarys_model():
    code = """
import sys, numpy as np, reportgen, reportgen_plugins.ebm
X = np.random.default_rng(0).normal(size=(50, 2))
reportgen.explain(lambda rows: rows[:, 0], X, X[:, 1], plugins=["performance"])
print(*sys.modules)
"""
    imported = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not imported & {"statsmodels", "patsy", "formulaic", "glum", "optbinning", "interpret"}
