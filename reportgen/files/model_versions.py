"""Which versions of the libraries saved a model's file. It is read from the file's bytes, so nothing is run."""

import bz2
import gzip
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from reportgen.models.adapters import all_adapters

# The ways in which joblib compresses a pickle, by their first bytes.
_UNPACKERS: dict[bytes, Any] = {b"x": zlib, b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma, b"]\0": lzma}


def saved_by(path: Path) -> dict[str, str]:
    """Each version that the file records, by package. A damaged file may record none."""
    content = content_of(path)
    return {adapter.package: found for adapter in all_adapters() if (found := adapter.saved_by(content))}


def differences(saved: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    """For each library that is installed in another version: its name, the version that saved, and the one here."""
    names = {adapter.package: adapter.library for adapter in all_adapters()} | {"python": "Python"}
    for package, version in saved.items():
        with suppress(ImportError):
            here = sys.version.split()[0] if package == "python" else import_module(package).__version__
            if not re.match(rf"{re.escape(version)}(\.|$)", here):
                yield names[package], version, here


def content_of(path: Path) -> bytes:
    """Unpacked, and without a skops file's arrays. Empty if it cannot be read."""
    try:
        content = path.read_bytes()
        if content.startswith(b"PK"):
            with zipfile.ZipFile(path) as archive:
                return b"".join(archive.read(name) for name in archive.namelist() if not name.endswith(".npy"))
        packed = [module for start, module in _UNPACKERS.items() if content.startswith(start)]
        return packed[0].decompress(content) if packed else content
    except (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error, lzma.LZMAError):
        return b""
