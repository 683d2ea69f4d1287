"""What a record says of how its model was used, and of how its files were read."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from reportgen.data.use import Use
from reportgen.files.model_files import load_model
from reportgen.files.model_inputs import MISSING_KEY, ORDER_KEY
from reportgen.files.read_options import ReadOptions
from reportgen.host.config import ModelSettings
from reportgen.models.adapters import adapter_for
from reportgen.models.adapters.loading import LoadedModel
from reportgen.models.layers import unpack

Provenance = Mapping[str, Any]


def recorded_use(made: Provenance) -> Use:
    return Use(**made["use"], time=made["time"], groups=made["groups"], weights=made["weights"])


def recorded_columns(made: Provenance) -> tuple[Hashable, ...]:
    return tuple(tuple(name) if isinstance(name, list) else name for name in made["columns"])  # JSON has no tuples


def recorded_reading(made: Provenance, reading: ReadOptions) -> ReadOptions:
    """The flags with which the report's files were read, unless any are given now."""
    recorded = {flag: value for flag, value in (made["reading"] or {}).items() if flag in vars(reading)}
    return replace(reading, **recorded) if reading == ReadOptions() else reading


def recorded_model_settings(made: Provenance, stated: ModelSettings) -> ModelSettings:
    """The record gives the columns' order and `missing`. It holds no levels, so those must be supplied again."""
    recorded = made["reading"] or {}
    if ORDER_KEY in recorded and not stated.columns:
        stated = stated.model_copy(update={"columns": tuple(made["columns"])})
    if stated.missing is None and MISSING_KEY in recorded:
        stated = stated.model_copy(update={"missing": float(recorded[MISSING_KEY])})
    return stated


def load_recorded(path: Path, made: Provenance, *, trust_pickle: bool, allow_types: Sequence[str]) -> LoadedModel:
    """With the recorded classes, if its file has lost their labels."""
    loaded = load_model(path, trust_pickle=trust_pickle, allow_types=allow_types)
    fitted = unpack(loaded.fitted)[0]
    if made["classes"] and adapter_for(fitted).lost_labels(fitted) == len(made["classes"]):
        fitted.classes_ = made["classes"]
    return loaded
