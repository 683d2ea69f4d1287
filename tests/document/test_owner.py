"""What the owner supplies, and the file that `reportgen init` gives them to fill in."""

import re
import tomllib

import pytest

from reportgen import InputError
from reportgen.host import config
from reportgen.host.config import Config, load_config
from reportgen.host.discovery import select
from reportgen.host.statements import OWNER_HEADINGS
from tests.samples import command


@pytest.fixture
def starter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command("init")[0] == 0
    return tmp_path / "reportgen.toml"


def test_the_starter_changes_nothing_as_it_is(starter):
    assert load_config(starter).model_dump() == Config().model_dump()


def test_the_starter_shows_every_setting_in_a_form_that_loads(starter):
    settings = tomllib.loads(re.sub(r"(?m)^# (?=\[|[\w-]+ = )", "", starter.read_text("utf-8")))
    assert set(settings) == set(Config.model_fields)
    assert set(settings["report"]) == set(config.ReportSettings.model_fields)
    assert set(settings["privacy"]) == set(config.PrivacySettings.model_fields)
    assert set(settings["owner"]) == set(OWNER_HEADINGS)
    assert set(settings["columns"]["income"]) == set(config.ColumnSettings.model_fields)
    as_written, defaults = select(None, Config.model_validate(settings), None), select(None, Config(), None)
    assert set(settings["plugins"]) == {entry.name for entry in defaults}
    assert [entry.options for entry in as_written] == [entry.options for entry in defaults]


def test_init_never_overwrites(starter):
    starter.write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        command("init")
    assert starter.read_text() == "mine"


def test_without_an_owner_there_are_no_empty_boxes(study):
    report = study.explain(config={"owner": {"purpose": "  "}, "responses": {"odd": ""}})
    page = report.to_html().partition("<body>")[2]
    assert report.to_dict()["owner"] == report.to_dict()["responses"] == {}
    assert not re.search(r"(?i)owner|sign-off|<td>\s*</td>", page.partition("base64")[0])


def test_every_field_reaches_the_page_and_the_json(study):
    owner = {name: f"Said of {name}." for name in OWNER_HEADINGS} | {"sign_off": [{"role": "Chair", "name": "Board"}]}
    report = study.explain(config={"owner": owner})
    assert report.to_dict()["owner"] == owner
    assert all(text in report.to_html() for text in owner.values() if isinstance(text, str))
    assert re.search(
        r"Chair</th><td>I have read[^<]+</td><td>Board</td><td></td><td></td>",
        report.to_html(),
    )


def test_a_response_stands_beside_its_finding_and_none_is_lost(study):
    report = study.explain(config={"responses": {"odd": "In general.", "odd:rooms": "On rooms.", "gone": "Mended."}})
    assert [(f["features"], f["response"]) for f in report.findings] == [
        (["area"], "In general."),
        (["rooms"], "On rooms."),
    ]
    assert re.findall(r"Response to (\S+), which matches no finding", report.to_html()) == ["gone"]


def test_the_docs_name_every_field_and_every_key_of_the_json(full, request):
    def named_in(page):
        return set(re.findall(r"`(\w+)`", (request.config.rootpath / "docs" / page).read_text("utf-8")))

    record = full.record
    parts = [record, record["provenance"], record["findings"][0], record["sections"][0], record["clauses"][0]]
    assert {key for part in (*parts, parts[-1]["clauses"][0]) for key in part} - named_in("report-format.md") == set()
    assert set(OWNER_HEADINGS) - named_in("compliance.md") == set()
