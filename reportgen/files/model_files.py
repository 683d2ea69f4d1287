"""Loads a model from a file or an MLflow folder, which may have come from anyone. First bytes tell a file's format."""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import joblib
from sklearn.exceptions import InconsistentVersionWarning

from reportgen import words
from reportgen.errors import InputError, local_path
from reportgen.files.class_names import name_classes
from reportgen.files.model_checks import check_trees
from reportgen.files.model_versions import content_of, differences, saved_by
from reportgen.models.adapters import all_adapters
from reportgen.models.adapters.loading import INSTALL_THERE, LoadedModel, version_mismatch
from reportgen.models.adapters.mlflow.folder import MANIFEST, Folder
from reportgen.models.adapters.xgboost import files as xgboost_files
from reportgen.models.features import cause_of
from reportgen.models.layers import with_signature

_PICKLE_SUFFIXES = {".pkl", ".pickle", ".joblib", ".sav"}


def load_model(
    path: str | Path, *, trust_pickle: bool = False, allow_types: Sequence[str] = (), class_names: Sequence[str] = ()
) -> LoadedModel:
    """Nothing in the file is run unless `trust_pickle` is set, or a skops file's type is in `allow_types`."""
    path = local_path(path)
    if path.name == MANIFEST or path.is_dir():
        loaded = _load_folder(Folder.read(path if path.is_dir() else path.parent), trust_pickle, allow_types)
    else:
        loaded = _load(path, _loader(path, trust_pickle, allow_types), partial(saved_by, path))
    if class_names:
        name_classes(loaded.fitted, class_names)
    return loaded


@contextmanager
def blaming_version(loaded: LoadedModel) -> Iterator[None]:
    """A model from another version may load, and then lack something that it needs in order to predict."""
    try:
        yield
    except (InputError, AttributeError) as error:
        cause = error.__cause__ if isinstance(error, InputError) else error
        if not (loaded.version_mismatch and isinstance(cause, AttributeError)):
            raise
        raise InputError(f"{loaded.version_mismatch} Here it fails ({cause_of(cause)}). {INSTALL_THERE}") from error


def _load_folder(folder: Folder, trust_pickle: bool, allow_types: Sequence[str]) -> LoadedModel:
    if (file := folder.file) is None:
        if not trust_pickle:
            raise InputError(
                f"{folder.path} is an MLflow model with code of its own, and loading it runs that code. If you trust "
                "its source, add --trust-pickle. Otherwise ask for the model in a flavour that runs no code."
            )
        return _load(folder.path, lambda _: LoadedModel(folder.run()), lambda: _saved_in(folder))
    if trust_pickle:
        folder.put_code_on_path()
    try:
        loaded = _load(file, _loader(file, trust_pickle, allow_types), lambda: folder.saved_by | saved_by(file))
    except InputError as error:
        if folder.code and not trust_pickle and isinstance(error.__cause__, ModuleNotFoundError):
            raise InputError(f"{file} needs the code in {folder.code}. If you trust it, add --trust-pickle.") from error
        raise
    # LightGBM's own file records only its major version.
    others = differences({package: version for package, version in folder.saved_by.items() if package != "python"})
    mismatch = loaded.version_mismatch or next((version_mismatch(*other) for other in others), None)
    return LoadedModel(with_signature(loaded.fitted, folder.columns), mismatch)


def _saved_in(folder: Folder) -> dict[str, str]:
    pickles = (file for file in sorted(folder.path.rglob("*")) if file.suffix in _PICKLE_SUFFIXES)
    return folder.saved_by | {package: version for file in pickles for package, version in saved_by(file).items()}


def _load(path: Path, load: Callable[[Path], LoadedModel], versions: Callable[[], dict[str, str]]) -> LoadedModel:
    """`versions` reads the file again, so it is called only on failure."""
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            loaded = load(path)
        check_trees(loaded.fitted)
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise _failure(path, error, versions()) from error
    # XGBoost does not say that it has met another version's model inside a pickle or a skops file.
    if "xgboost" in sys.modules and not loaded.version_mismatch:
        loaded = LoadedModel(loaded.fitted, xgboost_files.check_version(path, content_of(path)))
    for warning in (entry.message for entry in caught):
        if isinstance(warning, InconsistentVersionWarning):
            both = warning.original_sklearn_version, warning.current_sklearn_version
            return LoadedModel(loaded.fitted, version_mismatch("scikit-learn", *both))
    return loaded


def _failure(path: Path, error: Exception, saved: dict[str, str]) -> InputError:
    module = (error.name or "") if isinstance(error, ModuleNotFoundError) else ""
    package = module.partition(".")[0]
    # A private module, or one inside an installed package, has only moved.
    lacking = package and not package.startswith("_") and not (module != package and find_spec(package))
    found = list(differences(saved))
    then = words.listed(f"{name} {version}" for name, version, _ in found)
    now = words.listed(f"{name} {version}" for name, _, version in found)
    if lacking:
        cure = f"It was saved by {then}, and this is {now}. {INSTALL_THERE}" if found else "Install it."
        return InputError(f"{path} needs the {package} package, which is not installed. {cure}")
    if found:
        return InputError(f"{path} was saved by {then}, and cannot be loaded by {now}. {INSTALL_THERE}")
    if module:
        library = "its libraries" if package.startswith("_") else package
        return InputError(f"{path} was saved by another version of {library}, and cannot be loaded. {INSTALL_THERE}")
    return InputError(
        f"{path} cannot be loaded ({cause_of(error)}). It is damaged, or it needs code or library versions that are "
        "not here. Get a fresh copy, or install reportgen in the environment that saved the model."
    )


def _loader(path: Path, trust_pickle: bool, allow_types: Sequence[str]) -> Callable[[Path], LoadedModel]:
    try:
        with path.open("rb") as file:
            start = file.read(16)
    except OSError as error:
        raise InputError(f"The model file {path} cannot be opened: {error.strerror}. Check the path.") from error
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
