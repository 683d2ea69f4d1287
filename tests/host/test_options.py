import copy
import dataclasses
import json
import pickle
from pathlib import Path

import pandas as pd
import pytest

from reportgen import InputError, Plugin, Section, hookimpl
from tests.host.plugins import Band, Tuned, statuses, summary

TOLD = repr((9, "mae", ("size", "age"), "1.10", {"size": Band(0, 2.5)}))
TOML = """
[plugins.tuned]
repeats = 9
metric = "mae"
columns = ["size", "age"]
label = 1.10
bands.size.high = 2.5
"""


@pytest.fixture(autouse=True)
def tuned(install):
    install(tuned="Tuned")


def told(report):
    return summary(report.to_dict(), "tuned")


def test_python_a_mapping_a_file_and_flags_give_the_same_options(explain, run):
    options = {"repeats": 9, "metric": "mae", "columns": ["size", "age"], "label": "1.10"}
    assert told(explain([Tuned(**options, bands={"size": Band(high=2.5)})])) == TOLD
    assert told(explain(config={"plugins": {"tuned": options | {"bands": {"size": {"high": 2.5}}}}})) == TOLD
    Path("options.toml").write_text(TOML)
    assert told(explain(config="options.toml")) == TOLD
    flags = ["repeats=9", "metric=mae", 'columns=["size", "age"]', "label=1.10", "bands.size.high=2.5"]
    for arguments in (["--config", "options.toml"], [f"--set=plugins.tuned.{flag}" for flag in flags]):
        assert run(*arguments)[0] == 0
        record = json.loads(Path("out.json").read_text())
        assert summary(record, "tuned") == TOLD
        assert record["provenance"]["plugins"][0]["options"]["bands"] == {"size": {"low": 0, "high": 2.5}}


def test_flags_lie_over_the_file_and_the_configuration_over_an_instance(explain, run):
    Path("options.toml").write_text(TOML)
    run("--config", "options.toml", "--set", "plugins.tuned.repeats=2")
    assert summary(json.loads(Path("out.json").read_text()), "tuned") == TOLD.replace("9", "2")
    mine = Tuned(repeats=3, metric="mae")
    assert told(explain([mine], config={"plugins": {"tuned": {"repeats": 4}}})).startswith("(4, 'mae'")
    assert mine.repeats == 3


@pytest.mark.parametrize(
    ("options", "flag", "message"),
    [
        ({"repeets": 3}, "repeets=3", "no option 'repeets'. Did you mean 'repeats'?"),
        ({"repeats": 0}, "repeats=0", "repeats is not valid: Input should be greater than or equal to 1"),
        ({"repeats": "many"}, "repeats=many", "repeats is not valid: Input should be a valid integer"),
        ({"repeats": 2.5}, "repeats=2.5", "repeats is not valid"),
        ({"metric": "r3"}, "metric=r3", "'rmse' or 'mae'"),
        ({"columns": "size"}, "columns=size", "columns is not valid: it takes a list"),
        ({"bands": {"age": {"hihg": 1}}}, "bands.age.hihg=1", "no option 'bands.age.hihg'. Did you mean 'high'?"),
    ],
)
def test_a_bad_option_is_refused_wherever_it_comes_from(explain, run, options, flag, message):
    for attempt in (lambda: explain([Tuned(**options)]), lambda: explain(config={"plugins": {"tuned": options}})):
        with pytest.raises(InputError) as refusal:
            attempt()
        assert message in str(refusal.value)
    status, printed = run("--set", f"plugins.tuned.{flag}")
    assert status == 2
    assert message in printed


def test_the_instance_given_is_the_one_that_runs(explain):
    class Spy(Plugin):
        seen: list

        @hookimpl
        def section(self, ctx):
            self.seen.append(self)

    spy = Spy(seen=[])
    explain([spy])
    assert spy.seen == [spy]


@pytest.mark.filterwarnings("error")
def test_an_option_may_have_any_name_and_type_and_a_table_is_not_recorded(explain):
    class Compare(Plugin):
        schema: str = ""
        model_config: int = 0
        reference: pd.DataFrame | None = None

        @hookimpl
        def section(self, ctx):
            return Section(f"{self.schema} {self.model_config + len(self.reference)}")

    mine = Compare(schema="v2", reference=pd.DataFrame({"name": ["secret-a", "secret-b"]}))
    record = explain([mine], config={"plugins": {"compare": {"model_config": "5"}}}, strict=True).to_dict()
    assert summary(record, "compare") == "v2 7"
    assert "secret" not in json.dumps(record)


NEEDY = """
from tests.host.plugins import Tuned

class Needy(Tuned):
    column: str
"""


@pytest.mark.parametrize(
    "asking",
    [
        {"plugins": ["needy"]},
        {"plugins": [..., "needy"]},
        {"config": {"report": {"sections": ["needy", "..."]}}},
        {"config": {"plugins": {"needy": {}}}},
        {"config": {"plugins": {"needy": {"repeats": 2}}}},
    ],
)
def test_a_plugin_that_is_asked_for_must_have_its_required_options(explain, install, asking):
    install(NEEDY, dist="needy", needy="Needy")
    with pytest.raises(InputError, match=r"'needy' needs a value for plugins\.needy\.column\. "):
        explain(**asking)


def test_one_that_is_only_installed_is_skipped_without_them(explain, install):
    install(NEEDY, dist="needy", needy="Needy")
    record = explain().to_dict()
    assert statuses(record)["needy"] == "skipped"
    assert summary(record, "needy") == "It needs a value for plugins.needy.column."
    assert statuses(explain(["needy"], config={"plugins": {"needy": {"column": "age"}}}).to_dict()) == {"needy": "ok"}


def test_a_plugin_is_frozen_and_can_be_copied():
    mine = Tuned(repeats=2)
    with pytest.raises(dataclasses.FrozenInstanceError):
        mine.repeats = 3
    with pytest.raises(TypeError):
        Tuned(2)
    assert copy.deepcopy(mine).repeats == pickle.loads(pickle.dumps(mine)).repeats == 2


@pytest.mark.parametrize("body", [{"position": "early"}, {"title": None}, {"__annotations__": {"enabled": bool}}])
def test_a_class_that_the_host_could_not_use_is_refused_as_it_is_defined(body):
    with pytest.raises(TypeError, match=r"Odd.* (position|title|enabled)|Odd\.(position|title)"):
        type("Odd", (Plugin,), body)
