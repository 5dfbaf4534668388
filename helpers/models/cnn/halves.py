"""Work on the two halves of a batch at once.

A batch is always cut in two, and BLAS always has one thread, so the sums are taken in the same order and the
result is the same on any number of cores.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@cache
def blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def in_halves(work: Callable[..., Any]) -> Iterator[Callable[..., list]]:
    """Yield a function that cuts its arrays in two and returns what `work` makes of each half.

    It uses a second thread only if BLAS was allowed one, so a cap on threads holds here too.
    """
    alone = any(library["num_threads"] == 1 for library in blas().info())

    def run(*arrays: Any) -> list:
        middle = len(arrays[0]) // 2
        if middle == 0:
            return [work(*arrays)]
        first, second = [array[:middle] for array in arrays], [array[middle:] for array in arrays]
        if alone:
            return [work(*first), work(*second)]
        pending = helper.submit(work, *second)
        return [work(*first), pending.result()]

    with blas().limit(limits=1), ThreadPoolExecutor(1) as helper:
        yield run
