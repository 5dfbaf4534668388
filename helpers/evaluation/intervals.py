"""95% intervals, to tell a gain from luck."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit


class Estimate(NamedTuple):
    value: float
    low: float = np.nan
    high: float = np.nan

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} (95% interval {self.low:{spec}} to {self.high:{spec}})"


def over_runs(scores: ArrayLike) -> Estimate:
    """The mean of a few seeds or folds, with Student's t interval."""
    values = np.asarray(scores, dtype=float)
    mean, n = values.mean(), len(values)
    margin = stdtrit(n - 1, 0.975) * values.std(ddof=1) / np.sqrt(n) if n > 1 else np.nan
    return Estimate(float(mean), float(mean - margin), float(mean + margin))


def proportion(hits: ArrayLike) -> Estimate:
    """The share of independent trials that are true."""
    return wilson(float(np.mean(np.asarray(hits))), np.size(hits))


def wilson(share: float, n: int) -> Estimate:
    """Wilson's interval for a share of n trials."""
    z = ndtri(0.975)
    centre = share + z**2 / (2 * n)
    margin = z * np.sqrt(share * (1 - share) / n + z**2 / (4 * n**2))
    return Estimate(share, float((centre - margin) / (1 + z**2 / n)), float((centre + margin) / (1 + z**2 / n)))


@lru_cache(2)  # most intervals redraw the same students
def times_drawn(groups: int, draws: int, seed: int) -> np.ndarray:
    """(draws, groups): how often each group comes up, in each redrawing of them all."""
    picked = np.random.default_rng(seed).integers(groups, size=(draws, groups))
    return np.array([np.bincount(row, minlength=groups) for row in picked], dtype=float)


def bootstrap_mean(
    values: ArrayLike,
    groups: ArrayLike | None = None,
    draws: int = 2000,
) -> Estimate:
    """The mean, with an interval from redrawing whole groups, or else single rows.

    For a paired comparison, pass the row-by-row difference between two models' scores.
    """
    values = np.asarray(values, dtype=float)
    groups = np.arange(len(values)) if groups is None else np.asarray(groups)
    group = pd.factorize(groups, sort=True)[0]
    totals, counts = np.bincount(group, values), np.bincount(group)
    blocks = np.array_split(np.arange(draws), 1 + draws * len(totals) // 2**22)
    means = []
    for seed, block in enumerate(blocks):
        times = times_drawn(len(totals), len(block), seed)
        means.append((times @ totals) / (times @ counts))
    low, high = np.quantile(np.concatenate(means), [0.025, 0.975])
    return Estimate(float(values.mean()), float(low), float(high))
