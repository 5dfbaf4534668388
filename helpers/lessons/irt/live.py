"""What Run does in the live book. `page` holds the lesson's functions, as the reader has edited them."""

from typing import Any

import numpy as np

from helpers.display.sketch import LiveResult, Trace, sketch


def irt_sample() -> dict[str, Any]:
    from helpers.data.simulate import simulate_class

    quiz = simulate_class(200, 30, answered=0.7)
    return {"answers": quiz.answers.to_numpy(), "ability": quiz.ability}


def irt_live(page: Any, answers: np.ndarray, ability: np.ndarray) -> LiveResult:
    who, scored = np.repeat([0, 1], 10), np.repeat([1, 0, 1, 0], [8, 2, 5, 5])
    slopes = page.gradients(np.array([np.log(4) - 1, 1]), np.array([-1, 1]), who, who, scored)
    curve = np.array([[0.2, 0.5, 0.8]])
    hers, _ = page.e_step(np.ones((1, 1)), np.zeros((1, 1)), curve, np.ones(3) / 3)
    by_hand = {
        "Gradients at abilities 0.39 and 1": ([0, 0], slopes),
        "Her chance after one right answer": (0.62, page.posterior_average(hers, curve, [0], [0])[0]),
    }

    held = np.random.default_rng(0).random(len(answers)) < 0.2
    (i, j, y), unseen = answers[~held].T, answers[held].T
    path = list(page.ascend(i, j, y, 100, 0.01))
    training = [-page.log_likelihood(*point, i, j, y) / len(y) for point in path]
    validation = [-page.log_likelihood(*point, *unseen) / held.sum() for point in path]

    R, W = np.zeros((2, i.max() + 1, j.max() + 1))
    R[i, j], W[i, j] = y, 1 - y
    prior = page.typical_prior("2pl", page.grid(len(y) / len(R)))
    items, history, _ = page.em(R, W, prior, range(100), 1e-3)
    P = page.curves(items, prior.nodes)
    posterior, _ = page.e_step(R, W, P, prior.weights)
    p, (found, _) = page.posterior_average(posterior, P, *unseen[:2]), page.posterior_abilities(posterior, prior.nodes)
    return LiveResult(
        by_hand,
        f"Simulated answers, not Eedi's: {len(R)} students and {len(P)} questions, with {held.sum()} held out.",
        {
            "Rasch: held-out log-loss": validation[-1],
            "2PL: held-out log-loss": -np.log(np.where(unseen[2], p, 1 - p)).mean(),
            "2PL: rounds of EM": len(history),
            "2PL: error in abilities (RMS)": np.sqrt(np.mean((found - ability) ** 2)),
            "2PL: peak information": page.information(items, prior.nodes).sum(axis=0).max(),
        },
        sketch(
            "The Rasch model's log-loss after each step, on the training and the held-out answers",
            "step of the Rasch model's climb",
            "log-loss",
            Trace("training", np.arange(len(path)) + 1, training, 0),
            Trace("held out", np.arange(len(path)) + 1, validation, 1, "dashes"),
        ),
    )
