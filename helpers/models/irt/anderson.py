"""Anderson's extrapolation. Without it, a fit takes about 1.5 times as long on the Eedi answers."""

import numpy as np
from scipy.linalg.lapack import dposv


def anderson(past: list[tuple[np.ndarray, np.ndarray]], result: np.ndarray, move: np.ndarray) -> np.ndarray:
    """Add a round to `past`, and leap to the mix of the last eight results whose moves cancel best."""
    if len(past) > 1 and move @ move > 4 * (past[-1][1] @ past[-1][1]):  # the last leap overshot: take it back
        result, past[:] = past[-1][0], []
        return result
    past[:] = [*past[-7:], (result, move)]
    if len(past) == 1:
        return result
    rounds = np.array(past)
    results, moves = (rounds[1:] - rounds[:-1]).swapaxes(0, 1)  # the changes in each
    gram = moves @ moves.T
    gram.flat[:: len(gram) + 1] += 1e-12 * gram.trace() + 1e-300  # the changes may be parallel, or nothing
    jump = dposv(gram, moves @ -move)[1] @ results
    onward = 1 if (jump + move) @ move >= 0 else -1  # a leap back is to a saddle that EM is leaving: go the other way
    return result + jump * (onward / max(1, np.abs(jump).max()))
