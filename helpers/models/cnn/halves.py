"""Share each batch between two threads. Without this, a fit takes 1.1 to 2 times as long, and varies by machine."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from helpers.models.threads import on_one_thread, threads_allowed

_WORTH_A_THREAD, _FITS_THE_CACHE = 2**16, 2**19  # a half whose maps are larger is halved again, down to 32 images


@contextmanager
def in_halves(gradients_of: Callable) -> Iterator[Callable]:
    """Yield `gradients_of`, summed over halves. It adds in one order, with or without the second thread."""
    alone = threads_allowed() == 1

    def summed(network: Any, *arrays: Any, whole: bool = True) -> tuple:
        middle, maps = len(arrays[0]) // 2, arrays[0][..., 0].size * len(network.layers[0][0])  # pixels · filters
        if maps <= (_WORTH_A_THREAD if whole else _FITS_THE_CACHE) or middle <= (0 if whole else 16):
            return gradients_of(network, *arrays)
        first, second = [array[:middle] for array in arrays], [array[middle:] for array in arrays]
        pending = helper.submit(summed, network, *second, whole=False) if whole and not alone else None
        loss, gradients = summed(network, *first, whole=False)
        more, others = pending.result() if pending else summed(network, *second, whole=False)
        return loss + more, [a + b for a, b in zip(gradients, others, strict=True)]

    with on_one_thread(), ThreadPoolExecutor(1) as helper:
        yield summed
