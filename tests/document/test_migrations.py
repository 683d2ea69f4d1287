"""Reports that the release saved open whole, and still verify."""

import json

import pytest

import reportgen
from reportgen.writers.saved import read_saved
from tests import stack
from tests.document.released import FOLDER, study
from tests.samples import FORMATS

SAVED = json.loads((FOLDER / "report.json").read_bytes())


def holds(new, old):
    """Whether everything in `old` is in `new`, in the same place."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("suffix", FORMATS)
def test_format_1_opens_whole(suffix):
    record = read_saved(FOLDER / f"report.{suffix}").record
    assert (SAVED["format"], record["format"], record["original_format"]) == (1, 2, 1)
    assert holds(record, SAVED | {"format": 2})
    assert record["findings"][0].items() >= {"code": "threshold-missed", "value": None, "limit": None}.items()
    assert record["provenance"]["model"]["objective"] is None
    (section,) = record["sections"]
    assert [block["name"] for block in section["blocks"]] == [*section["figures"], *section["tables"]]


@pytest.mark.parametrize("suffix", FORMATS)
def test_format_1_still_verifies(suffix):
    (model, X, y), training = study()
    found = reportgen.verify(FOLDER / f"report.{suffix}", model, X, y, **training)
    assert {check.subject for check in found.checks if check.status == "same"} >= {"data", "train", "metrics"}
    # A tree that an older scikit-learn fits is another object, with other attributes.
    assert bool(found) == stack.has("sklearn", "tree like the release's")
    assert not reportgen.verify(FOLDER / f"report.{suffix}", model, X, y + 1, **training)


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "r.json").write_text(json.dumps({"format": 3, "unheard_of": []}))
    with pytest.raises(reportgen.InputError, match=r"later version.*format 3.*Upgrade reportgen"):
        read_saved(tmp_path / "r.json")


@pytest.mark.parametrize("damage", [{"format": 0}, {"format": "1"}, {"sections": [{}]}, {"provenance": {}}])
def test_a_damaged_record_is_bad_input(damage, tmp_path):
    (tmp_path / "r.json").write_text(json.dumps(SAVED | damage))
    with pytest.raises(reportgen.InputError, match="holds no record"):
        read_saved(tmp_path / "r.json")
