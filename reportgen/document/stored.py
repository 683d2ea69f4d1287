"""What every part of a record has in common."""

from pydantic import BaseModel, ConfigDict


class Stored(BaseModel):
    model_config = ConfigDict(
        strict=True, extra="forbid", frozen=True, defer_build=True, json_schema_serialization_defaults_required=True
    )
