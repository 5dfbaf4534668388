"""Share each batch between two threads. Without this, a fit takes 1.1 to 1.9 times as long, and varies by machine."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

blas = cache(lambda: ThreadpoolController().select(user_api="blas"))


@contextmanager
def in_halves(gradients_of: Callable) -> Iterator[Callable]:
    """Yield `gradients_of`, summed over halves. It adds in one order, with or without the second thread."""
    alone = any(library["num_threads"] == 1 for library in blas().info())  # a cap on BLAS holds here too

    def summed(network: tuple, *arrays: list) -> tuple:
        if not (middle := len(arrays[0]) // 2):
            return gradients_of(network, *arrays)
        first, second = [array[:middle] for array in arrays], [array[middle:] for array in arrays]
        pending = None if alone else helper.submit(gradients_of, network, *second)
        loss, gradients = gradients_of(network, *first)
        more, others = pending.result() if pending else gradients_of(network, *second)
        return loss + more, [a + b for a, b in zip(gradients, others, strict=True)]

    with blas().limit(limits=1), ThreadPoolExecutor(1) as helper:
        yield summed
