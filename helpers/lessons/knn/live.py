"""What Run does in the live book. `page` holds the lesson's functions, as the reader has edited them."""

from typing import Any

import numpy as np

from helpers.display.sketch import LiveResult, Trace, sketch


def knn_sample() -> dict[str, Any]:
    from helpers.data.simulate import simulate_class

    quiz = simulate_class(300, 100, answered=0.25)
    return dict(zip("ij", quiz.X.to_numpy().T, strict=True), y=quiz.y)


def knn_live(page: Any, i: np.ndarray, j: np.ndarray, y: np.ndarray) -> LiveResult:
    four = np.array([[1, 0, 1, np.nan], [1, 0, np.nan, 1], [1, 1, 1, 0], [0, 1, 0, 0]])
    apart = page.distances(page.terms(four), page.terms(four))
    by_hand = {
        "A's distances from B, C and D": ([0, 1 / 3, 1], apart[0, 1:]),
        "A's question 4, with k = 1 and 2": ([1, 0.5], [page.fill(apart, four, [0], [3], k)[0] for k in (1, 2)]),
    }

    held, Y = np.random.default_rng(0).random(len(y)) < 0.2, np.full((i.max() + 1, j.max() + 1), np.nan)
    Y[i[~held], j[~held]] = y[~held]
    D, ks = page.distances(page.terms(Y), page.terms(Y)), [1, 6, 11, 16, 21, 26]
    accuracy = [np.mean((page.fill(D, Y, i[held], j[held], k) >= 0.5) == y[held]) for k in ks]
    baseline = np.mean((np.nanmean(Y, axis=0)[j[held]] >= 0.5) == y[held])
    return LiveResult(
        by_hand,
        f"Simulated answers, not Eedi's: {len(Y)} students and {Y.shape[1]} questions, with {held.sum():,} held out.",
        {f"Accuracy with k = {k}": score for k, score in zip(ks[:3], accuracy, strict=False)},
        sketch(
            "Accuracy on the held-out answers against k, beside that of each question's mean",
            "neighbours, k",
            "held-out accuracy",
            Trace("kNN by student", ks, accuracy, 0),
            Trace("question's mean", ks, [baseline] * len(ks), 6, "dashes"),
        ),
    )
