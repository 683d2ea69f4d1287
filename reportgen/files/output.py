"""Output files: checked before the work starts, and written whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from reportgen.errors import InputError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, suffixes: Iterable[str], inputs: Iterable[PathLike | None] = ()) -> Path:
    """Refuse a path that cannot, or must not, be written. `suffixes` are in lower case, with their dots."""
    path = Path(path).expanduser()
    suffixes = list(suffixes)
    with _reporting_failure(path):
        if path.is_dir():
            raise InputError(f"The output {path} is a folder. Give the name of a file.")
        if path.suffix.lower() not in suffixes:
            raise InputError(f"Cannot tell what to write to {path}. End its name in one of {', '.join(suffixes)}.")
        folder = _destination(path).parent
        if not folder.is_dir():
            raise InputError(f"Cannot write {path}: the folder {folder} does not exist. Create it first.")
        if not os.access(folder, os.W_OK | os.X_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise InputError(f"Cannot write {path}: it or its folder is read-only. Choose another place.")
        for source in inputs:
            if source is not None:
                _refuse_overlap(path, Path(source).expanduser())
    return path


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if the block succeeds."""
    destination = _destination(Path(path).expanduser())
    draft = destination.with_name(f".{uuid4().hex[:12]}{Path(path).suffix}")
    with _reporting_failure(path):
        try:
            draft.touch(exist_ok=False)
            if destination.is_file():
                shutil.copymode(destination, draft)  # a private report stays private when it is written again
            yield draft
            draft.replace(destination)
        finally:
            draft.unlink(missing_ok=True)


def _destination(path: Path) -> Path:
    """The file that a write reaches, so that a link is written through rather than replaced."""
    return Path(os.path.realpath(path))


def _refuse_overlap(path: Path, source: Path) -> None:
    if not source.exists():
        return
    if path.exists() and path.samefile(source):
        raise InputError(f"The output {path} would overwrite the input {source}. Give the output another name.")
    if any(folder.samefile(source) for folder in _destination(path).parents):
        raise InputError(f"The output {path} is inside the input folder {source}. Write it somewhere else.")


@contextmanager
def _reporting_failure(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error
