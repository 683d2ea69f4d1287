"""A path among a plugin's options is found, fingerprinted, recorded without this machine's folders, and kept safe."""

import hashlib
import json
import pickle
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pytest
from pydantic import FilePath

from reportgen import InputError, Plugin, Section, hookimpl
from reportgen.host.config import load_config
from reportgen.host.discovery import select
from reportgen.host.option_files import files_named_in
from tests.host.plugins import statuses, summary

INSTALLED = "from tests.host.test_option_files import *"


@dataclass(frozen=True)
class Annex:
    file: FilePath
    title: str = ""


class Policy(Plugin):
    rules: Path
    spare: Path | Literal["none"] | None = None
    extra: list[Path] = field(default_factory=list)
    annexes: dict[str, Annex] = field(default_factory=dict)
    label: str = ""

    @hookimpl
    def section(self, ctx):
        files = [self.rules, *self.extra, *(annex.file for annex in self.annexes.values())]
        return Section(" ".join([*(file.read_text() for file in files), self.label]).strip())


class Gate(Plugin):
    rules: Path

    @hookimpl
    def conclude(self, ctx, sections):
        return Section(f"{self.rules.read_text()}: {list(sections)}")


class Packaged(Plugin):
    rules: Path = Path("rules.json")

    @hookimpl
    def section(self, ctx):
        return Section("Read.")


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.fixture(autouse=True)
def folders(install, tmp_path, monkeypatch):
    """A file of one name lies in the working folder and in the configuration's."""
    install(INSTALLED, policy="Policy")
    monkeypatch.chdir(tmp_path)
    Path("team/more").mkdir(parents=True)
    for name, text in {"rules.json": "here", "team/rules.json": "team", "team/more/a.txt": "a"}.items():
        Path(name).write_text(text)
    Path("team/c.toml").write_text('[plugins.policy]\nrules = "rules.json"\n')


def test_paths_count_from_the_configuration_and_are_recorded_as_written(explain, tmp_path):
    with Path("team/c.toml").open("a") as file:
        file.write(f"extra = ['more/a.txt', '../rules.json', '{tmp_path / 'team/more/../more/a.txt'}']\n")
        file.write("annexes.one = { file = 'more/a.txt', title = 'rules.json' }\nlabel = 'rules.json'\nspare = 'none'")
    report = explain(config="team/c.toml", strict=True)
    (recorded,) = report.to_dict()["provenance"]["plugins"]
    assert summary(report.to_dict(), "policy") == "team a here a a rules.json"
    assert recorded["options"] == {
        "rules": "rules.json",
        "spare": "none",
        "extra": ["more/a.txt", "../rules.json", "a.txt"],
        "annexes": {"one": {"file": "more/a.txt", "title": "rules.json"}},
        "label": "rules.json",
    }
    assert recorded["files"] == {
        "rules": sha256("team"),
        "extra[1]": sha256("here"),
        **dict.fromkeys(["extra[0]", "extra[2]", "annexes.one.file"], sha256("a")),
    }
    assert tmp_path.name not in json.dumps(report.to_dict()) + report.to_html()


def test_any_other_path_counts_from_the_working_folder():
    mine = Policy(rules=Path("rules.json"))
    assert select([mine], load_config(None))[0].plugin is mine
    for choices, config in [
        ([mine], load_config(None)),
        ([Policy(rules="rules.json")], load_config(None)),
        (None, load_config({"plugins": {"policy": {"rules": "team/../rules.json"}}})),
        (None, load_config("team/c.toml", ["plugins.policy.rules=rules.json"])),
    ]:
        (entry,) = select(choices, config)
        assert entry.plugin.rules.read_text() == "here"
        assert (entry.options["rules"], entry.files["rules"].sha256) == ("rules.json", sha256("here"))


def test_a_configuration_keeps_its_folder_when_it_is_sent_elsewhere(monkeypatch):
    config = pickle.loads(pickle.dumps(load_config("team/c.toml")))
    monkeypatch.chdir("team/more")
    assert select(None, config)[0].plugin.rules.read_text() == "team"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("rules=absent.json", "rules names absent.json, which does not exist"),
        ("extra=['rules.json', 'absent']", r"extra\[1\] names absent, which does not exist"),
        ("spare=rules.json/inside", "spare names .* which cannot be read"),
        ("rules=''", "rules is empty"),
        ("rules=3", "rules is not valid"),
        ("extra=rules.json", "it takes a list"),
    ],
)
def test_a_file_that_cannot_be_used_is_bad_input(setting, message):
    with pytest.raises(InputError, match=message):
        select(None, load_config("team/c.toml", [f"plugins.policy.{setting}"]))


def test_a_default_file_is_fingerprinted_and_its_absence_stops_only_those_who_ask(explain, install):
    install(INSTALLED, dist="packaged", packaged="Packaged")
    assert select("packaged", load_config(None))[0].files["rules"].sha256 == sha256("here")
    Path("rules.json").unlink()
    assert statuses(explain().to_dict())["packaged"] == "skipped"
    with pytest.raises(InputError, match="does not exist"):
        explain(["packaged"])


def test_a_folders_fingerprint_follows_the_names_and_contents_in_it():
    def fingerprint():
        return select([Policy(rules=Path("team/more"))], load_config(None))[0].files["rules"].sha256

    assert fingerprint() == sha256(f"{sha256('a')}  a.txt\n")
    Path("team/more/a.txt").rename("team/more/b.txt")
    assert fingerprint() == sha256(f"{sha256('a')}  b.txt\n")


@pytest.mark.long
def test_no_output_overwrites_one(explain, run, command):
    status, printed = run("--config", "team/c.toml", "-o", "team/rules.json")
    assert (status, "would overwrite the input" in printed, Path("out.json").exists()) == (2, True, False)
    with pytest.raises(InputError, match="would overwrite the input"):
        explain(config="team/c.toml").save("team/rules.json")
    assert run("--config", "team/c.toml", "--without", "policy", "-o", "team/rules.json")[0] == 2
    Path("limits.csv").write_text("kept")
    Path("c.toml").write_text('plugins.policy.rules = "limits.csv"')
    for name in ("reasons", "recourse"):
        given = ["--model", "model.joblib", "--adverse", "high", "--config", "c.toml", "-o", "limits.csv"]
        assert "would overwrite the input" in command(name, "rows.csv", *given)[1]
    with pytest.raises(InputError, match="would overwrite the input"):
        explain([Policy(rules=Path("rules.json"))]).save("rules.json")
    assert (Path("team/rules.json").read_text(), Path("rules.json").read_text()) == ("team", "here")


@pytest.mark.long
def test_verify_draws_a_conclusion_again_and_notices_a_changed_file(install, run, command):
    install(f"from tests.host.plugins import First\n{INSTALLED}", dist="gate", gate="Gate", first="First")
    Path("team/c.toml").write_text('plugins.gate.rules = "more/a.txt"\nplugins.policy.enabled = false')
    assert run("--config", "team/c.toml")[0] == 0
    assert summary(json.loads(Path("out.json").read_text()), "gate") == "a: ['first']"
    given = ["--model", "model.joblib", "--trust-pickle", "--data", "rows.csv", "--config", "team/c.toml"]
    status, printed = command("verify", "out.json", *given)
    assert (status, "unchecked" in printed) == (0, False)
    assert "of the gate plugin has the recorded fingerprint" in printed
    Path("team/more/a.txt").write_text("laxer")
    status, printed = command("verify", "out.json", *given)
    assert (status, "its fingerprint differs" in printed) == (1, True)


def test_text_that_could_not_be_a_path_names_no_file():
    assert files_named_in({"a": ["word " * 2000, "~5% or so", "", "\0", "team", 3]}) == []


def test_init_and_the_list_of_plugins_say_what_is_required(command, install):
    install(INSTALLED, dist="packaged", packaged="Packaged")
    assert "rules = (required) It takes the path of a file." in command("plugins")[1]
    assert command("init")[0] == 0
    starter = Path("reportgen.toml").read_text()
    assert "# [plugins.policy]\n# enabled = true\n## rules is required. It takes the path of a file.\n" in starter
    assert "It takes the path of a file.\n# rules =\n" in starter
    assert '# label = ""' in starter
    assert "## rules takes the path of a file. Its default is rules.json." in starter
