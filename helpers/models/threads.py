"""Threads of our own, in place of BLAS's, which share out only the products."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

blas = cache(lambda: ThreadpoolController().select(user_api="blas"))


def threads_allowed() -> int:
    """A cap on BLAS holds for our threads too. The most counts, since CVXOPT brings a BLAS that never has two."""
    return max((library["num_threads"] for library in blas().info()), default=2)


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

    with blas().limit(limits=1), ThreadPoolExecutor(threads) as pool:
        yield shared_map if threads > 1 else map
