"""Loads CatBoost's binary files."""

import re
from pathlib import Path

from reportgen.models.adapters.loading import (
    LoadedModel,
    after_trial_load,
    version_mismatch,
)

_TRIAL = (
    "model = catboost.CatBoost().load_model(blob=content); model.get_leaf_values();"
    "model.get_text_feature_indices() or model.get_embedding_feature_indices()"
    " or model.predict([0] * len(model.feature_names_))"
)


def load(path: Path) -> LoadedModel:
    catboost = after_trial_load("catboost", _TRIAL, path.read_bytes())
    fitted = catboost.CatBoost().load_model(str(path))
    saved = re.search(r"tags/v(\d+(?:\.\d+)+)", fitted.get_metadata().get("catboost_version_info") or "")
    if len(fitted.classes_):  # only this class decides by the model's own threshold
        fitted = catboost.CatBoostClassifier().load_model(str(path))
    return LoadedModel(fitted, version_mismatch("CatBoost", saved[1], catboost.__version__) if saved else None)
