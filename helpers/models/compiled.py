"""How the solvers' loops are compiled, and the two loops that they all use."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile

Vector: TypeAlias = np.ndarray
Matrix: TypeAlias = np.ndarray
Indices: TypeAlias = np.ndarray


class Cache(FunctionCache):
    """numba watches only a function's own file. This watches all that it may call: its folder, and this one."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        files = {*Path(inspect.getfile(function)).parent.glob("*.py"), *Path(__file__).parent.glob("*.py")}
        stamp = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).digest()
        self._cache_file = IndexDataCacheFile(self.cache_path, self._impl.filename_base, stamp)

    def _guard_against_spurious_io_errors(self) -> Any:
        return suppress(OSError)  # a full disk or a locked folder costs only the time to compile again


def compiled(function: Callable[..., Any]) -> Any:
    """Sums may be reordered, which lets the processor do several terms at once. Infinities keep their meaning."""
    result: Any = numba.njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})(function)
    with suppress(RuntimeError, OSError):  # there is no folder that it may write to
        result._cache = Cache(function)
    return result


@compiled
def dot(a: Vector, b: Vector) -> float:
    """a · b, without the cost of a call to BLAS."""
    total = 0.0
    for t in range(len(a)):
        total += a[t] * b[t]
    return total


@compiled
def subtract(target: Vector, scale: float, source: Vector) -> None:
    """target −= scale · source, without a temporary array."""
    for t in range(len(target)):
        target[t] -= scale * source[t]
