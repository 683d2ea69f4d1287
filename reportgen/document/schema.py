"""The record's JSON Schema. `python -m reportgen.document.schema > docs/report.schema.json` publishes it."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from reportgen.document.record import Record


def json_schema() -> dict[str, Any]:
    return {"$schema": GenerateJsonSchema.schema_dialect, **Record.model_json_schema(mode="serialization")}


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
