"""Loads CatBoost's binary and JSON files."""

import re
from pathlib import Path

from reportgen.models.adapters.loading import (
    LoadedModel,
    after_trial_load,
    version_mismatch,
)

BINARY_START = b"CBM1"
JSON_START = re.compile(rb'\s*\{\s*"(ctr_data|features_i)')  # it sorts its keys

_READ = {
    "cbm": "model = catboost.CatBoost().load_model(blob=content)",
    "json": (  # which it reads only from a file
        "import pathlib, tempfile; folder = tempfile.TemporaryDirectory(); path = pathlib.Path(folder.name, 'model');"
        "path.write_bytes(content); model = catboost.CatBoost().load_model(str(path), 'json')"
    ),
}
_TRIAL = (
    "model.get_leaf_values();"
    "model.get_text_feature_indices() or model.get_embedding_feature_indices()"
    " or model.predict([0] * len(model.feature_names_))"
)


def load(path: Path) -> LoadedModel:
    content = path.read_bytes()
    kind = "json" if JSON_START.match(content) else "cbm"
    catboost = after_trial_load("catboost", f"{_READ[kind]}; {_TRIAL}", content)
    fitted = catboost.CatBoost().load_model(str(path), kind)
    saved = re.search(r"tags/v(\d+(?:\.\d+)+)", fitted.get_metadata().get("catboost_version_info") or "")
    if len(fitted.classes_):  # only this class decides by the model's own threshold
        fitted = catboost.CatBoostClassifier().load_model(str(path), kind)
    return LoadedModel(fitted, version_mismatch("CatBoost", saved[1], catboost.__version__) if saved else None)
