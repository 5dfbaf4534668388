"""A problem for each pair of classes. Sharing K makes digits 1.5 times as fast, and threads do so for 7,000 × 40."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import combinations, repeat

import numpy as np

from helpers.models import Matrix, progress
from helpers.models.svm.algorithm import linear_kernel
from helpers.models.threads import own_threads


def pair_kernels(kernel: Callable, X: Matrix, runs: list[slice]) -> Iterator[Matrix]:
    """K for each pair of classes, with no value computed twice. Each class is a run of X's rows."""
    own = [kernel(X[run], X[run]) for run in runs]
    for first, run in enumerate(runs[:-1]):
        later, m = kernel(X[run.stop :], X[run]), len(own[first])
        for block in own[first + 1 :]:
            K, between, later = np.empty((m + len(block),) * 2, X.dtype), later[: len(block)], later[len(block) :]
            K[:m, :m], K[:m, m:], K[m:, :m], K[m:, m:] = own[first], between.T, between, block
            yield K


def solve_pairs(solve: Callable, kernel: Callable, X: Matrix, runs: list[slice], efforts: list, room: float) -> list:
    """`solve(two runs, their K or None, an effort)` for each pair. `room` is how many values of K may be held."""
    n, width = sum(sorted(run.stop - run.start for run in runs)[-2:]), X.shape[1]  # of the largest pair
    many, linear = len(runs) > 2, kernel is linear_kernel
    small = n <= (600 if linear else 900 + 3 * width) and 3 * n * len(X) < room
    kernels = pair_kernels(kernel, X, runs) if many and small else repeat(None)
    threaded = room and not linear and width < 150 and n > (600 if many else 2000)  # products are the lesser part
    with own_threads(min(4, len(efforts), int(room / n**2))) if threaded else nullcontext(map) as each:
        try:
            solved = each(solve, combinations(runs, 2), kernels, efforts)
            return list(progress.bar(solved, "Pairs of classes", len(efforts)))
        finally:
            for effort in efforts:  # after Ctrl-C or an error, the other threads stop too
                effort.limit = 0
