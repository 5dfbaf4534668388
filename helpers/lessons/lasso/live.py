"""What Run does in the live book. `page` holds the lesson's functions, as the reader has edited them."""

from typing import Any

import numpy as np

from helpers.display.sketch import LiveResult, Trace, sketch


def lasso_sample() -> dict[str, Any]:
    from helpers.data.tables import load_boston

    homes = load_boston()
    X = homes.X.drop(columns="B")  # the lesson says why
    return {"X": X.to_numpy(float), "y": homes.y.to_numpy(), "names": list(X)}


def lasso_live(page: Any, X: np.ndarray, y: np.ndarray, names: np.ndarray) -> LiveResult:
    x = np.array([-1.0, 1.0])
    weights = [page.lasso(x[:, None], rho * x, [1.0], limit=200)[0].item() for rho in (3, 0.5, -3)]
    by_hand = {
        "Weights for pulls of 3, 0.5 and −3": ([2, 0, -2], weights),
        "The first gap": (2, page.duality_gap(np.zeros(1), np.array([3.0]), 9, 1)),
    }

    held, alphas = np.random.default_rng(0).random(len(y)) < 0.2, np.geomspace(10, 0.05, 20)
    X = (X - X[~held].mean(axis=0)) / X[~held].std(axis=0)
    W, b, reports = page.lasso(X[~held], y[~held], alphas, limit=200)
    order = np.argsort(-np.abs(W[-1]))
    return LiveResult(
        by_hand,
        f"Boston's house prices without column B, with {held.sum()} of {len(y)} rows held out. "
        "The path ends at α = 0.05, and each α may take 200 sweeps.",
        {
            "Held-out MSE at the end": np.mean((page.linear_prediction(X[held], W[-1], b[-1]) - y[held]) ** 2),
            "Held-out MSE of the mean": np.mean((y[~held].mean() - y[held]) ** 2),
            "Weights that are not 0": np.count_nonzero(W[-1]),
            "Sweeps in all": sum(len(gaps) for gaps, _ in reports),
            "Last duality gap": reports[-1][0][-1],
        },
        sketch(
            "Each column's weight against the penalty, with the three largest named",
            "log₁₀ α",
            "weight",
            *(Trace("", np.log10(alphas), W[:, j], 6, "dashes") for j in order[3:]),
            *(Trace(names[j], np.log10(alphas), W[:, j], n) for n, j in enumerate(order[:3])),
        ),
    )
