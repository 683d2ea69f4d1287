import runpy
import tomllib
from pathlib import Path

import pytest


@pytest.mark.parametrize("name", ["drift", "my-check", "Section_2"])
def test_the_scaffold_s_entry_point_gives_a_section_with_a_chart_and_a_finding(command, explain, name):
    assert command("new-plugin", name)[0] == 0
    project = tomllib.loads(Path(f"reportgen-{name}/pyproject.toml").read_text())["project"]
    package, kind = project["entry-points"]["reportgen"][name].split(":")
    plugin = runpy.run_path(f"reportgen-{name}/src/{package}/__init__.py")[kind]
    record = explain([plugin()], strict=True).to_dict()
    assert list(record["sections"][0]["figures"]) == ["leading"]
    assert [finding["features"] for finding in record["findings"]] == [["size"]]
    assert "reportgen" not in str([project["dependencies"], project["optional-dependencies"]])


@pytest.mark.parametrize("name", ["", "../up", "two words", "2nd", "a.b", "trailing-", "é", "plugins", "taken"])
def test_a_name_that_cannot_work_is_refused(command, install, tmp_path, name):
    install(taken="First")
    status, printed = command("new-plugin", name)
    assert status == 2
    assert repr(name) in printed
    assert not list(tmp_path.glob("reportgen-*"))


def test_an_existing_folder_is_left_alone(command):
    Path("reportgen-mine").mkdir()
    status, printed = command("new-plugin", "mine")
    assert status == 2
    assert "exists" in printed
    assert not list(Path("reportgen-mine").iterdir())
