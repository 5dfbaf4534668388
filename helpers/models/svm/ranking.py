"""An argmax that the processor can run on several entries at once.

The usual loop, "if better, remember the index", goes one entry at a time. The maximum of integers does not, so a
score and its index are packed into one integer: `index_of(max(ranked(score, t) for t, score in ...))`.
"""

import numpy as np

from helpers.models.compiled import compiled

INDEX = 2**24 - 1  # the low bits hold the index, which leaves a score eight significant digits


@compiled
def ranked(score: float, index: int) -> int:
    """An integer that sorts as `score` does, and remembers `index`."""
    bits = np.float64(score).view(np.int64)
    ordered = bits ^ ((bits >> 63) & (2**63 - 1))  # the bits of negative floats run backwards
    return int(ordered & ~INDEX | index)


@compiled
def index_of(rank: int) -> int:
    """The index that `ranked` packed."""
    return rank & INDEX
