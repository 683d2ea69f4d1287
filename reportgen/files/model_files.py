"""Loads a model from a file, which may have come from anyone. A file's first bytes tell its format."""

import json
import re
import subprocess
import sys
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import joblib
from sklearn.exceptions import InconsistentVersionWarning

from reportgen.errors import InputError, quoted
from reportgen.files.class_names import name_classes
from reportgen.files.model_checks import CHECKED_TYPES, check_lightgbm, check_trees, check_xgboost
from reportgen.models.features import cause_of
from reportgen.models.readers.catboost_trees import loss_of

_SAFE_FORMATS = "skops (.skops), XGBoost (.json or .ubj), LightGBM (.txt) or CatBoost (.cbm)"
_PICKLE_SUFFIXES = {".pkl", ".pickle", ".joblib", ".sav"}

# The libraries' parsers can take the whole process down on a damaged file, so each has a first go in another.
_TRIAL_LOADS = {
    "xgboost": "import xgboost; xgboost.Booster(model_file=bytearray(content)).save_raw('json')",
    "lightgbm": "import lightgbm; lightgbm.Booster(model_str=content.decode()).model_to_string()",
    "catboost": "import catboost; model = catboost.CatBoost().load_model(blob=content); model.get_leaf_values();"
    "model.get_text_feature_indices() or model.get_embedding_feature_indices()"
    " or model.predict([0] * len(model.feature_names_))",
}


@dataclass(frozen=True)
class LoadedModel:
    fitted: Any
    version_mismatch: str | None = None  # a sentence, if the file says that another version saved it


def load_model(
    path: str | Path, *, trust_pickle: bool = False, allow_types: Sequence[str] = (), class_names: Sequence[str] = ()
) -> LoadedModel:
    """Nothing in the file is run unless `trust_pickle` is set, or a skops file's type is in `allow_types`."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            start = file.read(16)
    except OSError as error:
        raise InputError(f"The model file {path} cannot be opened: {error.strerror}. Check the path.") from error
    load = _loader(path, start, trust_pickle, allow_types)
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            loaded = load(path)
        check_trees(loaded.fitted)
    except (InputError, MemoryError):
        raise
    except ModuleNotFoundError as error:
        raise InputError(f"{path} needs the {error.name} package, which is not installed. Install it.") from error
    except Exception as error:
        raise InputError(
            f"{path} cannot be loaded ({cause_of(error)}). It is damaged, or it needs code or library versions "
            "that are not here. Get a fresh copy, or save the model again."
        ) from error
    if class_names:
        name_classes(loaded.fitted, class_names)
    for warning in (entry.message for entry in caught):
        if isinstance(warning, InconsistentVersionWarning):
            versions = warning.original_sklearn_version, warning.current_sklearn_version
            return LoadedModel(loaded.fitted, _mismatch("scikit-learn", *versions))
    return loaded


def _loader(path: Path, start: bytes, trust_pickle: bool, allow_types: Sequence[str]) -> Callable[[Path], LoadedModel]:
    if start.startswith(b"PK"):
        return partial(_load_skops, allowed=allow_types)
    if start.lstrip().startswith(b"{"):
        return _load_xgboost
    if start.startswith((b"tree\n", b"tree\r")):
        return _load_lightgbm
    if start.startswith(b"CBM1"):
        return _load_catboost
    if not start:
        raise InputError(f"The model file {path} is empty. Get a fresh copy, or save the model again.")
    if trust_pickle:
        return lambda path: LoadedModel(joblib.load(path))
    if start.startswith(b"\x80") or _PICKLE_SUFFIXES.intersection(map(str.lower, path.suffixes)):
        raise InputError(
            f"{path} is a pickle, and loading a pickle runs whatever code is in it. If you trust its source, "
            f"add --trust-pickle. Otherwise ask for the model in a format that runs no code: {_SAFE_FORMATS}."
        )
    raise InputError(
        f"{path} is not a model file of a known format. Save the model with {_SAFE_FORMATS}; "
        "for a pickle or joblib file that you trust, add --trust-pickle."
    )


def _load_skops(path: Path, allowed: Sequence[str]) -> LoadedModel:
    import skops.io

    # Every imputer holds a dtype, which skops rebuilds from an empty array without running any code.
    trusted = [*CHECKED_TYPES, "numpy.dtype", *allowed]
    if unknown := [name for name in skops.io.get_untrusted_types(file=path) if name not in trusted]:
        flags = " ".join(f"--allow-type {name}" for name in unknown)
        raise InputError(
            f"{path} holds types that are not trusted by default, as loading them could run code: "
            f"{quoted(unknown, most=len(unknown))}. If you trust each of them, add {flags}"
        )
    return LoadedModel(skops.io.load(path, trusted=trusted))


def _load_xgboost(path: Path) -> LoadedModel:
    content = path.read_bytes()
    if re.match(rb'\s*\{\s*"', content):
        document = json.loads(content)
        if "learner" not in document:
            raise InputError(f"{path} is JSON, but not an XGBoost model. Save the model with {_SAFE_FORMATS}.")
        check_xgboost(document["learner"])
        version = document["version"]
    else:
        # UBJSON ends with the version: three numbers, each a type marker and a byte.
        found = re.search(rb"version\[(?:#L.{8})?[iU](.)[iU](.)[iU](.)\]?\}$", content[-64:], re.DOTALL)
        version = list(map(ord, found.groups())) if found else None
    xgboost = _after_trial_load("xgboost", content)
    fitted = xgboost.Booster(model_file=bytearray(content))
    # A wrapper's file goes back into a wrapper, which stops at the best round as the original did.
    if kind := json.loads(fitted.attr("scikit_learn") or "{}").get("_estimator_type"):
        fitted = xgboost.XGBClassifier() if kind == "classifier" else xgboost.XGBRegressor()
        fitted.load_model(bytearray(content))
    return LoadedModel(fitted, version and _mismatch("XGBoost", ".".join(map(str, version)), xgboost.__version__))


def _load_lightgbm(path: Path) -> LoadedModel:
    text = path.read_text(encoding="utf-8")
    check_lightgbm(text)
    lightgbm = _after_trial_load("lightgbm", text.encode())
    # The file records only the major version.
    saved = re.search(r"^version=v(\d+)", text, re.MULTILINE)
    mismatch = _mismatch("LightGBM", saved[1], lightgbm.__version__) if saved else None
    return LoadedModel(lightgbm.Booster(model_str=text), mismatch)


def _load_catboost(path: Path) -> LoadedModel:
    catboost = _after_trial_load("catboost", path.read_bytes())
    bare = catboost.CatBoost().load_model(str(path))
    # The file does not say which class saved it, and only these two apply the loss's link.
    if len(bare.classes_):
        fitted = catboost.CatBoostClassifier().load_model(str(path))
    else:
        fitted = catboost.CatBoostRegressor().load_model(str(path)) if loss_of(bare) in ("Poisson", "Tweedie") else bare
    saved = re.search(r"tags/v(\d+(?:\.\d+)+)", bare.get_metadata().get("catboost_version_info") or "")
    return LoadedModel(fitted, _mismatch("CatBoost", saved[1], catboost.__version__) if saved else None)


def _after_trial_load(library: str, content: bytes) -> Any:
    """The library's module, once it has survived reading the content."""
    # Keeping scikit-learn out of the trial makes it start sooner; -P keeps the working folder off its path.
    code = f"import sys; sys.modules['sklearn'] = None; content = sys.stdin.buffer.read(); {_TRIAL_LOADS[library]}"
    with ThreadPoolExecutor(1) as beside:  # the import takes about as long as the trial
        trial = beside.submit(subprocess.run, [sys.executable, "-P", "-c", code], input=content, capture_output=True)
        module = import_module(library)
    if trial.result().returncode:
        raise ValueError(f"{library} fails on reading it")
    return module


def _mismatch(library: str, saved: str, installed: str) -> str | None:
    if installed == saved or installed.startswith(f"{saved}."):
        return None
    return (
        f"The model was saved by {library} {saved} and loaded by {library} {installed}, so it may predict differently."
    )
