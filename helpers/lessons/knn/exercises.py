"""Checkers for the kNN lesson."""

import numpy as np
from numpy import nan, nansum

from helpers.display.checker import Blank, Exercise, OnPaper

on_paper = OnPaper(
    0.75,
    {
        "E is exactly as far from A as C is, and those who tie share the place.": 0.5,
        "C is exactly as far from A as E is, and those who tie share the place.": 1,
        "Only k places are on offer, so those who tie cannot have a whole vote each.": 2 / 3,
    },
)


def _two_rows(rng: np.random.Generator, n: int) -> tuple:
    """Each has a gap where the other was right, and they share a question on which they differ, or else agree."""
    edges = [[nan, 1, 1], [1, nan, n % 4 == 3]]
    return tuple(rng.permutation(np.hstack([edges, rng.choice([0, 0, 1, 1, nan], (2, n * n // 2))]), axis=1))


def _donors(rng: np.random.Generator, n: int) -> tuple:
    """No ties, and the nearest two disagree."""
    d, marks = rng.choice(95, n + 2, replace=False) / 100, rng.choice([0.0, 1.0], n + 2)
    marks[np.argsort(d)[:2]] = rng.permutation(2)
    return d, marks, 1 if n == 5 else int(rng.integers(2, n + 1))


distance = Exercise(
    draw=_two_rows,
    right=lambda a, b: np.nanmean(abs(a - b)),
    mistakes={
        "That counts the disagreements. Divide by the number of common questions.": lambda a, b: nansum(abs(a - b)),
        "Divide by the questions that both answered, not by all.": lambda a, b: nansum(abs(a - b)) / len(a),
        "An unanswered question is not a wrong one: leave it out.": lambda a, b: np.mean(
            np.nan_to_num(a) != np.nan_to_num(b)
        ),
        "NaN differs from everything, so select the common questions first.": lambda a, b: np.mean(a != b),
        "One NaN makes the whole mean NaN. Select the common questions first.": lambda a, b: np.mean(abs(a - b)),
    },
)

weighted_vote = Exercise(
    draw=_donors,
    right=lambda d, marks, k: np.average(marks, weights=(1 - d) * (d <= np.sort(d)[k - 1])),
    mistakes={
        "That is the plain vote. Weight each donor by 1 − distance.": lambda d, marks, k: marks[
            np.argsort(d)[:k]
        ].mean(),
        "Only the k nearest donors vote.": lambda d, marks, k: np.average(marks, weights=1 - d),
        "The donors are not sorted: use `np.argsort`.": lambda d, marks, k: np.average(marks[:k], weights=1 - d[:k]),
        "Divide by the sum of the weights, not by k.": lambda d, marks, k: ((1 - d) * marks)[np.argsort(d)[:k]].mean(),
    },
)


def _two_classes(rng: np.random.Generator, n: int) -> tuple:
    """The terms of marks with partial credit, and of a student who answered nothing."""
    Y, Z = (rng.choice([0, 0.5, 1, nan], (rows, n + 1)) for rows in (2, n))
    Z[-1] = nan
    return tuple((1.0 * np.isfinite(M), np.nan_to_num(M), np.nan_to_num(M) ** 2) for M in (Y, Z))


def _distances(these: tuple, those: tuple) -> np.ndarray:
    Y, Z = (np.ma.array(marks, mask=answered == 0) for answered, marks, _ in (these, those))
    return ((Y[:, None] - Z) ** 2).mean(axis=2).filled(np.inf)


distances = Blank(
    draw=_two_classes,
    right=_distances,
    mistakes={},
    lines={
        "common =": "(these, those): the questions that both answered",
        "differ =": "(these, those): the sum of their squared differences",
    },
)


def _shares(d: np.ndarray, k: int) -> np.ndarray:
    """Give the first k places a vote each, and let equals pool theirs."""
    return np.array([(np.sort(d) == own)[:k].sum() / (d == own).sum() for own in d])


def _tied(rng: np.random.Generator, n: int) -> tuple:
    """d, marks and k. The nearest donor has the only full mark, and the next two tie."""
    d, order = np.r_[0, 2, 2, rng.integers(2, 6, n)] / 5, rng.permutation(n + 3)
    return d[order], np.r_[1, rng.choice([0, 0.5], n + 2)][order], 2 + n // 3


nearest = Blank(
    draw=lambda rng, n: _tied(rng, n)[::2],
    right=lambda d, k: _shares(d, k) / k,
    mistakes={"Those on the edge share only the places left.": lambda d, k: (w := _shares(d, k) > 0) / w.sum()},
    lines={"return": "each donor's weight, times the number tied"},
    call=lambda nearest, d, k: (w := nearest(d, k)) / np.sum(w),
    compared="the weights divided by their sum",
)

vote = Blank(
    draw=_tied,
    right=lambda d, marks, k: _shares(d, k) @ marks / k,
    mistakes={"Those who tie at the edge weigh less: use w.": lambda d, marks, k: marks[_shares(d, k) > 0].mean()},
    lines={"return": "p, from the weights and the marks"},
    uses={"nearest": lambda d, k: _shares(d, k) * np.sum(d == np.sort(d)[k - 1])},
)
