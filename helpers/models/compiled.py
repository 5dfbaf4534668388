"""Compile plain functions from outside, so that an algorithm's own text needs no decorator."""

import hashlib
import inspect
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.extending import register_jitable

from helpers.models import progress

# Sums may be reordered, which lets the processor do several terms at once. Infinity and NaN keep their meaning.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


class Cache(FunctionCache):
    """numba watches only a function's own file. This watches all that it may call: its folder, and this one."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        files = {*Path(inspect.getfile(function)).parent.glob("*.py"), *Path(__file__).parent.glob("*.py")}
        stamp = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).digest()
        self._cache_file = IndexDataCacheFile(self.cache_path, self._impl.filename_base, stamp)

    def _guard_against_spurious_io_errors(self) -> Any:
        return suppress(OSError)  # a full disk or a locked folder costs only the time to compile again


@cache
def _let_compiled_code_call(function: Any) -> None:
    register_jitable(**OPTIONS)(function)
    for called in filter(inspect.isfunction, inspect.getclosurevars(function).globals.values()):
        _let_compiled_code_call(called)


def compiled(function: Any) -> Any:
    """`function` as machine code, with the plain functions that it calls by name. They still run in Python too."""
    _let_compiled_code_call(function)
    result: Any = numba.njit(nogil=True, **OPTIONS)(function)
    result.compile = progress.ticking("Compiling, once", bar_format="{desc}: {elapsed}")(result.compile)
    with suppress(RuntimeError, OSError):  # there is no folder that it may write to
        result._cache = Cache(function)
    return result
