import json
import sys
from importlib import import_module
from pathlib import Path

import pytest

from reportgen import InputError, Section
from tests.host.plugins import First, Last, Tuned, names, plugin, statuses, summary


@pytest.fixture
def three(install):
    return install(omega="First", alpha="Last", tuned="Tuned")


def test_installed_plugins_run_by_position_and_are_recorded(three, explain):
    record = explain().to_dict()
    assert list(statuses(record)) == ["omega", "tuned", "alpha"]
    made = record["provenance"]["plugins"][0]
    assert (made["name"], made["origin"], made["version"]) == ("omega", "acme-checks", "1.2")


@pytest.mark.parametrize(
    ("plugins", "config", "expected"),
    [
        (["alpha", "omega"], {}, ["alpha", "omega"]),
        (["alpha", ...], {}, ["alpha", "omega", "tuned"]),
        (["tuned", "...", "omega"], {}, ["tuned", "alpha", "omega"]),
        (iter(["alpha"]), {}, ["alpha"]),
        ("tuned", {}, ["tuned"]),
        (..., {}, ["omega", "tuned", "alpha"]),
        ([], {}, []),
        (None, {"report": {"sections": ["alpha", "..."]}}, ["alpha", "omega", "tuned"]),
        (["tuned"], {"report": {"sections": ["alpha"]}}, ["tuned"]),
        (None, {"plugins": {"tuned": {"enabled": False}}}, ["omega", "alpha"]),
        (["tuned", "alpha"], {"plugins": {"tuned": {"enabled": False}}}, ["alpha"]),
    ],
)
def test_choice_and_order(three, explain, plugins, config, expected):
    assert names(explain(plugins, config=config)) == expected


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--plugin", "alpha", "--plugin", "omega"], ["alpha", "omega"]),
        (["--plugin", "alpha", "--plugin", "..."], ["alpha", "omega", "tuned"]),
        (["--without", "omega", "--without", "alpha"], ["tuned"]),
        (["--set", "plugins.tuned.enabled=false"], ["omega", "alpha"]),
        (["--config", "order.toml"], ["alpha", "omega"]),
        (["--config", "order.toml", "--set", "plugins.tuned.enabled=true"], ["alpha", "omega", "tuned"]),
    ],
)
def test_choice_and_order_on_the_command_line(three, run, arguments, expected):
    Path("order.toml").write_text('[report]\nsections = ["alpha", "..."]\n[plugins.tuned]\nenabled = false')
    assert run(*arguments)[0] == 0
    assert list(statuses(json.loads(Path("out.json").read_text()))) == expected


def test_an_instance_runs_alone_or_beside_the_defaults(three, explain):
    mine = plugin("MyCheck", lambda ctx: Section("Mine."))
    assert names(explain([mine])) == names(explain(mine)) == names(explain([type(mine)])) == ["my_check"]
    assert names(explain([..., mine])) == ["omega", "tuned", "alpha", "my_check"]


def test_an_instance_of_an_installed_plugin_takes_its_name_and_place(install, explain):
    source = "from tests.host.plugins import First, Tuned\nclass Own(Tuned): pass"
    module = import_module(install(source, renamed="Own", first="First"))
    record = explain([module.Own(repeats=2), ...]).to_dict()
    assert list(statuses(record)) == ["renamed", "first"]
    assert summary(record, "renamed").startswith("(2,")


def test_a_plugin_that_is_not_wanted_is_not_imported(install, explain):
    heavy = install(dist="heavy", heavy="Last")
    install(first="First")
    explain(["first", Tuned()])
    explain(config={"plugins": {"heavy": {"enabled": False}}})
    assert heavy not in sys.modules


def test_twins_are_refused_by_naming_both(install, explain, run, command):
    install(dist="acme-checks", same="First", other="Tuned")
    install(dist="rival-checks", same="Last")
    for plugins in (None, ["same"]):
        with pytest.raises(InputError, match="'same': First from acme-checks and Last from rival-checks"):
            explain(plugins)
    assert run()[0] == 2
    assert run("--without", "same")[0] == 0
    assert "also taken by a plugin from rival-checks" in command("plugins")[1]


def test_an_instance_cannot_silently_replace_another_plugin(install, explain):
    install(first="Last")
    with pytest.raises(InputError, match=r"Last from acme-checks and First from tests\.host\.plugins"):
        explain([..., First()])


@pytest.mark.parametrize(
    ("plugins", "config", "message"),
    [
        (["tunde"], {}, "no plugin 'tunde'. Did you mean 'tuned'"),
        (None, {"plugins": {"omeg": {"enabled": False}}}, "no plugin 'omeg'.*Did you mean 'omega'"),
        (None, {"plugins": {"omega": {"enabled": "no"}}}, "true or false"),
        (["alpha", "alpha"], {}, "listed twice"),
        ([Last(), Last()], {}, "listed twice"),
        ([..., "alpha", ...], {}, "only once"),
        ([len], {}, "names and instances"),
        (3, {}, "names and instances"),
    ],
)
def test_bad_choices(three, explain, plugins, config, message):
    with pytest.raises(InputError, match=message):
        explain(plugins, config=config)


def test_the_list_gives_origin_version_options_and_the_cause_of_a_failure(three, install, command):
    install("import a_missing_library", dist="broken-checks", broken="Broken")
    status, printed = command("plugins")
    assert status == 0
    assert 'tuned  (acme-checks 1.2)\n    What was it told?\n    repeats = 5\n    metric = "rmse"' in printed
    assert "label = (not set)\n    bands = {}" in printed
    assert "(broken-checks 1.2)\n    Failed to load: ModuleNotFoundError: No module named 'a_missing_lib" in printed
