"""The error that users see, and help in wording it."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike
from pathlib import Path

__all__ = ["InputError", "Skip", "quoted", "suggest"]

_ADDRESS = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):/")  # one letter would be a drive
_MLFLOW_SCHEMES = ("runs", "models", "mlflow-artifacts")


class InputError(ValueError):
    """Something given to reportgen cannot be used. The message names the cause and the cure."""


class RefusedRequest(InputError):
    """An `Explainer` has accepted the model and its rows, but refuses what it is then asked.

    In a report that is the asking plugin's failure, and not the user's to mend.
    """


class Skip(Exception):
    """Raised while a section is computed to leave it out. The report gives the message as the reason."""


class Unexplainable(Skip, InputError):
    """The model's answers on made-up rows cannot be used. A report skips the sections that need them."""


def quoted(names: Iterable[object], most: int = 8) -> str:
    """The first few names, quoted, and a count of the rest."""
    listed = [repr(name.item() if hasattr(name, "item") else name) for name in names]
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def suggest(wrong: object, choices: Iterable[object]) -> str:
    """A sentence that offers the nearest choice, or lists the choices if none is near."""
    by_text = {str(choice).casefold(): choice for choice in choices}
    if near := get_close_matches(str(wrong).casefold(), by_text, n=1):
        return f"Did you mean {quoted([by_text[near[0]]])}?"
    return f"Choose from {quoted(by_text.values(), most=15)}." if by_text else "There are none to choose from."


def local_path(given: str | PathLike[str]) -> Path:
    """Refuses an address such as s3://bucket/key, which `Path` would take for the name of a folder."""
    path = Path(given)
    if not (address := _ADDRESS.match(path.as_posix())) or Path(path.parts[0]).exists():
        return path.expanduser()
    scheme, rest = address[1], path.as_posix()[address.end() :]
    if scheme == "file":
        raise InputError(f"file:///{rest} is an address, not a local path. Give the path alone: /{rest}")
    if scheme in _MLFLOW_SCHEMES:
        raise InputError(
            f"{scheme}:/{rest} is not a local path. Download it first, with: mlflow artifacts download "
            f"--artifact-uri {scheme}:/{rest} --dst-path FOLDER"
        )
    raise InputError(
        f"{scheme}://{rest} is not a local path, and reportgen reads and writes only local files. Work on a local "
        f'copy. Or read rows with Dask, in Python: rows = dask.dataframe.read_parquet("{scheme}://…"), then '
        "reportgen.reasons(model, rows, adverse=…), or reportgen.explain on rows.compute()."
    )
