"""What Run does in the live book. `page` holds the lesson's functions, as the reader has edited them."""

from statistics import NormalDist
from types import SimpleNamespace
from typing import Any

import numpy as np

from helpers.display.sketch import LiveResult, Trace, sketch

gp_stand_ins = {"norm": SimpleNamespace(cdf=np.vectorize(NormalDist().cdf))}  # an exercise uses SciPy's


def gp_sample() -> dict[str, Any]:
    from helpers.data.simulate import simulate_class

    world = simulate_class(40, 40, quiz_size=10, quiz_effect=1.5)
    return {"answers": world.answers.to_numpy(), "quiz": world.quiz}


def gp_live(page: Any, answers: np.ndarray, quiz: np.ndarray) -> LiveResult:
    three = np.array([[1, 0.9, 0.5], [0.9, 1, 0.5], [0.5, 0.5, 1]])
    one = page.Term(np.array([0]), np.array([0]), three[None], [1.0])
    one.pooled[:] = [[1], [2]]
    means, variances = page.belief_at(one, np.zeros(3, int), np.arange(3))
    by_hand = {"The three means": ([1, 0.9, 0.5], means), "The three variances": ([0.5, 0.595, 0.875], variances)}

    held = np.random.default_rng(0).random(len(answers)) < 0.2
    (i, j, y), (new_i, new_j, new_y) = answers[~held].T, answers[held].T
    close, point, questions = page.closeness(np.eye(quiz.max() + 1)[quiz], 10), np.ones((1, 1, 1)), np.arange(len(quiz))
    models = {
        "a number": (page.Term(i, 0 * j, point, [0.6]), 0 * questions),
        "a function": (page.Term(i, j, np.stack([np.ones_like(close), close]), [0.6, 0.3]), questions),
    }
    scores, traces = dict[str, float](), []
    for colour, (name, (u, points)) in enumerate(models.items()):
        b = page.Term(j, 0 * j, point, [0.3])
        sweeps = page.propagate([u, b], lambda m, v: page.surprise(y, m, v, 0), tol=1e-3)
        losses = [-np.log(Z).mean() for Z, _ in sweeps]
        f = page.combine(page.belief_at(u, new_i, points[new_j]), page.belief_at(b, new_j, 0 * new_j))
        loss = -np.log(page.surprise(new_y, *f, 0)[0]).mean()
        scores |= {f"Leave-one-out log-loss, {name}": losses[-1], f"Held-out log-loss, {name}": loss}
        traces.append(Trace(f"{name}: leave-one-out", np.arange(len(losses)) + 1, losses, colour))
        traces.append(Trace(f"{name}: held out", [1, len(losses)], [loss, loss], colour, "dashes"))
    scores["Evidence's slope in the quiz kernel"] = u.slope[:, 1].sum()
    return LiveResult(
        by_hand,
        f"Simulated answers, not Eedi's: {i.max() + 1} students sit {quiz.max() + 1} quizzes, with {held.sum()} "
        "answers held out. Ability is a number, or a function of the question. The kernels' weights are fixed.",
        scores,
        sketch("Each model's leave-one-out loss by sweep, beside its held-out loss", "sweep", "log-loss", *traces),
    )
