"""How kernels are compiled and cached.

A kernel allocates nothing: its caller hands it scratch space. So it needs no reference counts, which would
otherwise cost more than the walks. Callers always pass the same types, so each kernel is compiled once.
"""

import logging
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core import event
from numpy.typing import ArrayLike, DTypeLike, NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

# A signed index is tested for wrap-around at every use.
unsigned: Any = np.uint64

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INLINED_FILES = ("compiling.py", "lanes.py", "lookups.py", "nodes.py")
_INLINED_DIGEST = zlib.crc32(b"".join(Path(__file__).with_name(name).read_bytes() for name in _INLINED_FILES))


def kernel(function: Function) -> Function:
    """Compiles on first use, to run without the GIL, and keeps the result on disk if there is anywhere to write."""
    # numba watches only a function's own file. The name, which keys its cache, stands for the others.
    function.__qualname__ += f"_{_INLINED_DIGEST:08x}"
    try:
        return cast(Function, njit(function, nogil=True, cache=True, **_OPTIONS))
    except RuntimeError:
        return cast(Function, njit(function, nogil=True, **_OPTIONS))


def inlined(function: Function) -> Function:
    """A part of a kernel. Python cannot call it."""
    options: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, njit(function, **options, **_OPTIONS))


def plain(values: ArrayLike, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """The one kind of array that kernels are compiled for: aligned, writable and in C order."""
    array = np.asarray(values, dtype, "C")
    return array if array.flags.carray else array.copy()


@cache
def _announce() -> None:
    logging.getLogger("reportgen").info("Compiling the tree kernels. This happens once and takes a few seconds.")


class _Announcer(event.Listener):
    def on_start(self, compilation: event.Event) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith(__package__):
            _announce()

    def on_end(self, compilation: event.Event) -> None:
        """numba requires this method."""


event.register("numba:compile", _Announcer())
