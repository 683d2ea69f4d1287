"""How `case`, `reasons` and `recourse` load their model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reportgen.cli.terminal import complain


@contextmanager
def model_from(
    path: Path, *, trust_pickle: bool, allow_types: Sequence[str] | None, class_names: Sequence[str] | None
) -> Iterator[Any]:
    """A file from another version of its library gets a warning, and the blame if the model fails in the block."""
    from reportgen.files.model_files import blaming_version, load_model
    from reportgen.workflows.progress import log, showing_progress

    with showing_progress():
        log.info("Loading the model")
        loaded = load_model(
            path, trust_pickle=trust_pickle, allow_types=allow_types or (), class_names=class_names or ()
        )
    if loaded.version_mismatch:
        complain(f"warning: {loaded.version_mismatch}")
    with blaming_version(loaded):
        yield loaded.fitted
