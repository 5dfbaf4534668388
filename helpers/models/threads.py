"""Threads of our own, in place of BLAS's, which share out only the products."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  # so that its BLAS is found too

    return ThreadpoolController().select(user_api="blas")


def threads_allowed() -> int:
    """A cap on BLAS holds for our threads too. The most counts, since CVXOPT brings a BLAS that never has two."""
    return max((library["num_threads"] for library in blas().info()), default=2)


@contextmanager
def on_one_thread() -> Iterator[None]:
    """NumPy and SciPy each have a BLAS. Called by turns, their threads fight, and a GP predicts ten times as slowly."""
    with blas().limit(limits=1):
        yield


@contextmanager
def own_threads(most: int) -> Iterator[Callable]:
    """Hold BLAS to one thread. Yields a `map` on up to `most`, or as many as BLAS had, that reads only just ahead."""
    threads = max(1, min(most, threads_allowed()))

    def shared_map(work: Callable, *columns: Iterable) -> Iterator:
        pending = deque[Future]()
        for task in zip(*columns, strict=False):
            pending.append(pool.submit(work, *task))
            if len(pending) > threads + 1:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)

    with on_one_thread(), ThreadPoolExecutor(threads) as pool:
        yield shared_map if threads > 1 else map
