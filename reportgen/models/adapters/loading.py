"""Help in loading a model's file, which may have come from anyone. A damaged one raises ValueError."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from reportgen.arrays import Ints

INSTALL_THERE = "Install reportgen in the environment that saved the model, and run it there."


@dataclass(frozen=True)
class LoadedModel:
    fitted: Any
    version_mismatch: str | None = None  # a sentence, if the file says that another version saved it


def version_mismatch(library: str, saved: str, installed: str) -> str | None:
    if installed == saved or installed.startswith(f"{saved}."):
        return None
    return (
        f"The model was saved by {library} {saved} and loaded by {library} {installed}, so it may predict differently."
    )


def after_trial_load(package: str, trial: str, content: bytes) -> Any:
    """The library's module, once the `trial` code has survived reading `content`.

    A library's parser can take the whole process down on a damaged file, so it has a first go in another.
    """
    # Keeping scikit-learn out of the trial makes it start sooner; -P keeps the working folder off its path.
    code = f"import sys; sys.modules['sklearn'] = None; content = sys.stdin.buffer.read(); import {package}; {trial}"
    with ThreadPoolExecutor(1) as beside:  # the import takes about as long as the trial
        done = beside.submit(subprocess.run, [sys.executable, "-P", "-c", code], input=content, capture_output=True)
        module = import_module(package)
    if done.result().returncode:
        raise ValueError(f"{package} fails on reading it")
    return module


def require(holds: Any, fault: str) -> None:
    if not np.all(holds):
        raise ValueError(fault)


def within(indices: Any, size: int) -> bool:
    return bool(np.all((np.asarray(indices) >= 0) & (np.asarray(indices) < size)))


def check_links(children: Ints, n_nodes: int, features: Ints, width: int) -> None:
    """If the root is no node's child and no node has two parents, every walk from the root ends."""
    require(n_nodes > 0 and within(children, n_nodes), "a tree points to a node that it does not have")
    require(0 not in children and np.bincount(children.ravel()).max(initial=0) <= 1, "a tree's nodes form a loop")
    require(within(features, width), "a tree splits on a column that the model does not have")
