"""The published JSON Schema, held to the models and checked by another library."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

import reportgen
from reportgen.document.schema import json_schema
from reportgen.writers.saved import read_saved
from tests.document.released import CONFIG, FOLDER, study
from tests.host.plugins import plugin
from tests.support import forest_classifier

PUBLISHED = json.loads((Path(__file__).parents[2] / "docs/report.schema.json").read_bytes())


def faults(record):
    return [error.message for error in Draft202012Validator(PUBLISHED).iter_errors(record)]


def test_the_published_schema_is_that_of_the_models():
    Draft202012Validator.check_schema(PUBLISHED)
    assert json_schema() == PUBLISHED, "Run: python -m reportgen.document.schema > docs/report.schema.json"


@pytest.mark.parametrize("kind", ["regression", "classes from an array"])
def test_real_reports_are_valid_and_read_back_the_same(kind, tmp_path):
    (model, X, y), training = study()
    if kind == "regression":
        report = reportgen.explain(model, X, y, **training, config=CONFIG, strict=True)
    else:
        model = forest_classifier().fit(X.to_numpy(), y // 900)
        report = reportgen.explain(model, X.to_numpy(), plugins=[..., plugin("Broken", lambda ctx: 1 / 0)])
    path = report.save(tmp_path / "r.json")
    assert faults(json.loads(path.read_bytes())) == []
    assert read_saved(path).record == report.to_dict()


def test_a_migrated_record_is_valid_and_a_wrong_one_is_not():
    record = read_saved(FOLDER / "report.json").record
    assert faults(record) == []
    record["findings"][0]["value"] = "0.9"
    del record["sections"][0]["blocks"]
    assert len(faults(record)) == 2
