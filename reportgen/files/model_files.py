"""Loads a model from a file, which may have come from anyone. A file's first bytes tell its format."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import joblib
from sklearn.exceptions import InconsistentVersionWarning

from reportgen import words
from reportgen.errors import InputError
from reportgen.files.class_names import name_classes
from reportgen.files.model_checks import check_trees
from reportgen.models.adapters import all_adapters
from reportgen.models.adapters.loading import LoadedModel, version_mismatch
from reportgen.models.features import cause_of

_PICKLE_SUFFIXES = {".pkl", ".pickle", ".joblib", ".sav"}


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
            return LoadedModel(loaded.fitted, version_mismatch("scikit-learn", *versions))
    return loaded


def _loader(path: Path, start: bytes, trust_pickle: bool, allow_types: Sequence[str]) -> Callable[[Path], LoadedModel]:
    if adapter := next((adapter for adapter in all_adapters() if adapter.recognises(start)), None):
        return partial(adapter.load, allow_types=allow_types)
    if not start:
        raise InputError(f"The model file {path} is empty. Get a fresh copy, or save the model again.")
    if trust_pickle:
        return lambda path: LoadedModel(joblib.load(path))
    safe_formats = words.listed((adapter.file_format for adapter in all_adapters() if adapter.file_format), last="or")
    if start.startswith(b"\x80") or _PICKLE_SUFFIXES.intersection(map(str.lower, path.suffixes)):
        raise InputError(
            f"{path} is a pickle, and loading a pickle runs whatever code is in it. If you trust its source, "
            f"add --trust-pickle. Otherwise ask for the model in a format that runs no code: {safe_formats}."
        )
    raise InputError(
        f"{path} is not a model file of a known format. Save the model with {safe_formats}; "
        "for a pickle or joblib file that you trust, add --trust-pickle."
    )
