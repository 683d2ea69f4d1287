"""Reads an MLflow model folder. MLflow itself is needed only for a model that is code."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

from reportgen.errors import InputError
from reportgen.models.adapters.mlflow.signature import FILE_KEYS, column_types, plain_flavour

MANIFEST = "MLmodel"
_VERSION_KEYS = {
    "sklearn": "sklearn_version",
    "xgboost": "xgb_version",
    "lightgbm": "lgb_version",
    "catboost": "catboost_version",
}


@dataclass(frozen=True)
class Folder:
    path: Path
    file: Path | None  # a library's own model file, if the model is no more than that
    code: Path | None  # modules that came with the model
    columns: tuple[str, ...]
    saved_by: dict[str, str]  # versions, by package

    @classmethod
    def read(cls, path: Path) -> Self:
        """Runs no code. What the folder says may be trusted, as in `skops_trusted_types`, counts for nothing."""
        try:
            return cls._described(path, yaml.safe_load((path / MANIFEST).read_bytes()))
        except InputError:
            raise
        except FileNotFoundError as error:
            inside = sorted(found.parent for depth in ("*", "*/*") for found in path.glob(f"{depth}/{MANIFEST}"))
            cure = f"Did you mean {inside[0]}?" if inside else "Give a model's file, or an MLflow model's folder."
            raise InputError(f"The folder {path} has no {MANIFEST} file, so it is no MLflow model. {cure}") from error
        except OSError as error:
            raise InputError(f"Cannot read {path / MANIFEST}: {error.strerror}. Check the path.") from error
        except (yaml.YAMLError, ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise InputError(f"{path / MANIFEST} is damaged, or is not MLflow's. Get a fresh copy.") from error

    @classmethod
    def _described(cls, path: Path, manifest: dict[str, Any]) -> Self:
        flavours, signature = manifest["flavors"], manifest.get("signature") or {}
        generic = flavours.get("python_function", {})
        own = [name for name in FILE_KEYS if name in flavours]
        if not generic and not own:
            raise InputError(f"The MLflow model {path} cannot be called from Python. Save it with a Python flavour.")
        loader = generic["loader_module"] if generic else f"mlflow.{own[0]}"
        flavour = plain_flavour(loader, bool(json.loads(signature.get("params") or "[]")))
        settings = flavours.get(flavour, {})
        versions = {name: flavours[name].get(_VERSION_KEYS[name]) for name in own}
        versions["python"] = ".".join(str(generic.get("python_version") or "").split(".")[:2])
        return cls(
            path,
            _inside(path, settings[FILE_KEYS[flavour]]) if flavour in own else None,
            _inside(path, settings["code"]) if settings.get("code") else None,
            tuple(column_types(json.loads(signature.get("inputs") or "[]"))),
            {package: str(version) for package, version in versions.items() if version},
        )

    def put_code_on_path(self) -> None:
        """It stays there, as a model may import from it when it predicts."""
        if self.code and str(self.code.resolve()) not in sys.path:
            sys.path.insert(0, str(self.code.resolve()))

    def run(self) -> Any:
        """The model as MLflow loads it, which runs the folder's code."""
        os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")  # reportgen sends nothing anywhere
        import mlflow.pyfunc

        return mlflow.pyfunc.load_model(self.path.resolve().as_uri())


def _inside(folder: Path, name: str) -> Path:
    if Path(name).anchor or ".." in Path(name).parts:
        raise InputError(f"{folder / MANIFEST} names {name!r}, which is outside the model's folder. Get a fresh copy.")
    return folder / name
