"""Output files: checked before the work starts, and written whole or not at all."""

import os
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from reportgen.errors import InputError, local_path

PathLike = str | os.PathLike[str]

# Unlike Ctrl-C, these end the process without running any `finally`.
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_drafts: dict[Path, int] = {}  # with the process that writes each, as a forked child inherits them


def check_output(path: PathLike, suffixes: Iterable[str], inputs: Iterable[PathLike | None] = ()) -> Path:
    """Refuse a path that cannot, or must not, be written. `suffixes` are in lower case, with their dots."""
    path = local_path(path)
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
                _refuse_overlap(path, local_path(source))
    return path


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if the block succeeds."""
    destination = _destination(Path(path).expanduser())
    draft = destination.with_name(f".{uuid4().hex[:12]}{Path(path).suffix}")
    with _reporting_failure(path), _removed_if_stopped(draft):
        try:
            draft.touch(exist_ok=False)
            if destination.is_file():
                shutil.copymode(destination, draft)  # a private report stays private when it is written again
            yield draft
            draft.replace(destination)
        finally:
            draft.unlink(missing_ok=True)


def make_folder(path: Path) -> None:
    with _reporting_failure(path):
        path.mkdir(exist_ok=True)


@contextmanager
def _removed_if_stopped(draft: Path) -> Iterator[None]:
    """A signal that the program handles or ignores, as under nohup, is left to it."""
    may_handle = threading.current_thread() is threading.main_thread()
    taken = [number for number in _STOP_SIGNALS if may_handle and signal.getsignal(number) == signal.SIG_DFL]
    _drafts[draft] = os.getpid()
    for number in taken:
        signal.signal(number, _remove_drafts_and_stop)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        del _drafts[draft]


def _remove_drafts_and_stop(number: int, _frame: object) -> None:
    for draft, writer in list(_drafts.items()):
        if writer == os.getpid():
            with suppress(OSError):
                draft.unlink()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process outlives its own signal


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
