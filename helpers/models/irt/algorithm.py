"""Item response theory: the Rasch model by gradient ascent, the 1PL to 3PL by EM.

Students are i, questions j, and the nodes of a grid of abilities k. R and W, students ×
questions and dense or sparse, hold 1 for each right and each wrong answer. A row of
`items` is a slope a, an intercept d = −a·b and, in the 3PL, the floor's logit g.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Index, ndarray as Matrix, ndarray as Vector


def logistic(z: Matrix) -> Matrix:
    """σ(z). Past ±30 it is 0 or 1 to 13 places, and stopping there keeps logs safe."""
    return 1 / (1 + np.exp(-z.clip(-30, 30)))


def log_likelihood(theta: Vector, beta: Vector, i: Index, j: Index, y: Vector) -> float:
    """ℓ = Σ y·z − log(1 + eᶻ)."""
    z = theta[i] - beta[j]
    return float(np.sum(y * z - np.logaddexp(0, z)))


def gradients(theta: Vector, beta: Vector, i: Index, j: Index, y: Vector) -> Vector:
    """∂ℓ/∂θ: the sum of each student's surprises. For ∂ℓ/∂β, swap the two sides."""
    surprise = y - logistic(theta[i] - beta[j])
    return np.bincount(i, surprise, len(theta))


def ascend(i: Index, j: Index, y: Vector, steps: int, rate: float = 0) -> Iterator:
    """θ and β after each step. With no `rate`: penalised, and until they settle."""
    theta, beta, lam = np.zeros(i.max() + 1), np.zeros(j.max() + 1), 0 if rate else 1
    eta_i, eta_j = (rate or 1 / (np.bincount(who) / 4 + lam) for who in (i, j))
    for _ in range(steps):
        d_i = eta_i * (gradients(theta, beta, i, j, y) - lam * theta)
        theta = theta + d_i
        d_j = eta_j * (gradients(beta, theta, j, i, 1 - y) - lam * (beta - beta.mean()))
        beta = beta + d_j
        if lam:  # moving all alike changes no p, and this makes the penalty least
            theta, beta = theta - theta.mean(), beta - theta.mean()
        yield theta, beta
        if lam and max(np.abs(d_i).max(), np.abs(d_j).max()) < 1e-4:
            return


def curves(items: Matrix, nodes: Vector, doubt: Matrix | None = None) -> Matrix:
    """(questions, nodes): P = c + (1 − c)·σ(a·θ + d), flattened by any `doubt`."""
    z = items[:, :2] @ (x := np.array([nodes, nodes**0]))
    if doubt is not None:  # each question's covariance, V
        variance = doubt[:, :2, :2].reshape(-1, 4) @ (x[:, None] * x).reshape(4, -1)
        z /= np.sqrt(1 + np.pi / 8 * variance)
    if items.shape[1] == 2:
        return logistic(z)
    c = logistic(items[:, 2:])
    return (c + (1 - c) * logistic(z)).clip(0, 1 - 1e-13)


def information(items: Matrix, nodes: Vector) -> Matrix:
    """(questions, nodes): P′² / P(1 − P), which is a²·P(1 − P) without guessing."""
    P, known = curves(items, nodes), curves(items[:, :2], nodes)
    return (items[:, :1] * known) ** 2 * (1 - P) / P


def grid(answers_each: float) -> Vector:
    """Nodes close enough to resolve the ability of one who gave that many answers."""
    error = 1 / np.sqrt(1 + answers_each / 4)
    return np.linspace(-5, 5, 8 * int(np.clip(np.ceil(10 / (1.4 * error) / 8), 4, 25)))


class Prior(NamedTuple):
    """What we expect of the students and the questions, before seeing any answer."""

    model: str  # "1pl", "2pl" or "3pl"
    nodes: Vector
    weights: Matrix  # of the nodes: one row for all the students, or a row for each
    mean: Matrix  # of (a, d) or (a, d, g): one row for all questions, or one for each
    sd: Matrix
    flat: bool  # plain maximum likelihood: sd only keeps the estimates finite
    times: Any = 1  # how many students each row of R and W stands for


def typical_prior(model: str, nodes: Vector, flat: bool = False) -> Prior:
    """Standard normal abilities, and questions like those of a typical quiz."""
    bell, free = np.exp(-(nodes**2) / 2), 3 if model == "3pl" else 2
    mean, sd = np.array([[1.1, 0.0, -1.7], [30] * 3 if flat else [0.5, 1.5, 0.6]])
    return Prior(model, nodes, bell / bell.sum(), mean[:free], sd[:free], flat)


def e_step(R: Matrix, W: Matrix, P: Matrix, weights: Matrix, times: Any = 1) -> tuple:
    """(students, nodes): each one's posterior. Also the marginal log-likelihood."""
    log_L = R @ np.log(P) + W @ np.log(1 - P)
    peak = log_L[np.arange(len(log_L)), log_L.argmax(axis=1)]
    joint = np.exp((log_L - peak[:, None]).clip(-200, 0))  # so that nothing underflows
    joint *= weights
    evidence = joint @ np.ones(P.shape[1])  # the sum over the nodes
    joint *= (times / evidence)[:, None]
    return joint, float((times * (np.log(evidence) + peak)).sum())


def expected_counts(R: Matrix, W: Matrix, posterior: Matrix) -> tuple[Matrix, Matrix]:
    """(questions, nodes): r students of each ability were right, of n who answered."""
    r = R.T @ posterior
    return r, r + W.T @ posterior


def logit_rates(items: Matrix, nodes: Vector, P: Matrix) -> list[Matrix]:
    """J: how fast the logit of P changes with a, with d, and in the 3PL with g."""
    if items.shape[1] == 2:
        return [nodes, nodes**0]
    c = logistic(items[:, 2:])
    u = (1 - (guessed := c / P)) / (1 - c)
    return [u * nodes, u, guessed]


def item_gradient(items: Matrix, nodes: Vector, P: Matrix, counts: tuple) -> Matrix:
    """(questions, parameters): Σₖ (r − n·P)·J."""
    r, n = counts
    surprise = r - n * P
    return np.array([np.vecdot(surprise, J) for J in logit_rates(items, nodes, P)]).T


def item_curvature(items: Matrix, nodes: Vector, P: Matrix, n: Matrix) -> Matrix:
    """(questions, parameters, parameters): Σₖ n·P(1 − P)·J·Jᵀ."""
    weight, J = n * P * (1 - P), logit_rates(items, nodes, P)
    return np.array([[np.vecdot(p, q) for q in J] for p in (weight * x for x in J)]).T


def item_doubt(H: Matrix, model: str) -> tuple[Matrix, Matrix]:
    """V = H⁻¹, and the doubt about each question: V, or in the 1PL that about d."""
    V = np.linalg.inv(H)
    return V, np.diag([0, 1]) / H[:, 1:, 1:] if model == "1pl" else V


def six_points(items: Matrix, nodes: Vector, doubt: Matrix) -> Iterator:
    """What each 3PL question might be, with its curve: √3 each way along three axes."""
    axes = np.sqrt(3) * np.linalg.cholesky(doubt).transpose(2, 0, 1)
    return ((x, curves(x, nodes)) for x in [*(items + axes), *(items - axes)])


def over_doubt(
    items: Matrix, H: Matrix, ridge: Matrix, counts: tuple, prior: Prior
) -> tuple:
    """The gradient and V, each averaged over the doubt; and that doubt."""
    nodes, n, (V, doubt) = prior.nodes, counts[1], item_doubt(H, prior.model)
    if prior.model == "3pl":
        for _ in range(2):
            doubt, six = V, list(six_points(items, nodes, V))
            H = np.mean([item_curvature(x, nodes, p, n) for x, p in six], 0)
            V = np.linalg.inv(H + ridge)
        gradient = np.mean([item_gradient(x, nodes, p, counts) for x, p in six], 0)
        return gradient, V, doubt
    if doubt.max() > 1:  # so wide that the curvature at its centre misleads
        mean = item_curvature(items, nodes, curves(items, nodes, doubt), n) + ridge
        H = mean + (H - mean) / doubt.max(axis=(1, 2), keepdims=True, initial=1)
        V, doubt = item_doubt(H, prior.model)
    return item_gradient(items, nodes, curves(items, nodes, doubt), counts), V, doubt


def safe_step(step: Matrix, V: Matrix, doubt: Matrix, prior: Prior) -> Matrix:
    """Newton's step, no longer than 1, and shorter where the doubt is wide."""
    may_swing = not prior.flat and prior.model != "3pl"
    caution = np.fmax(1, 3 * doubt[:, 1, 1]) if may_swing else 1
    if prior.model == "1pl":  # the slopes take one step together, and intercepts follow
        common = np.average(step[:, 0], weights=1 / V[:, 0, 0]).clip(-0.5, 0.5)
        step = step + V[:, 0] * (common - step[:, :1]) / V[:, 0, :1]
        step[:, 1] /= caution
        return step.clip(-1, 1)
    return step / np.fmax(caution, np.vecdot(step, step) ** 0.5)[:, None]


def m_step(items: Matrix, P: Matrix, counts: tuple, prior: Prior) -> tuple:
    """Each question after one Newton step, and the doubt that is left about it."""
    precision = np.ones(items.shape) / prior.sd**2
    precision[:, 0] /= len(items) if prior.model == "1pl" else 1  # one slope, one prior
    ridge = precision[:, :, None] * np.eye(items.shape[1])
    H = item_curvature(items, prior.nodes, P, counts[1]) + ridge
    if prior.flat:
        gradient = item_gradient(items, prior.nodes, P, counts)
        V, doubt = item_doubt(H, prior.model)
    else:
        gradient, V, doubt = over_doubt(items, H, ridge, counts, prior)
    step = np.vecdot(V, (gradient + precision * (prior.mean - items))[:, None])
    return items + safe_step(step, V, doubt, prior), doubt


def rescale(items: Matrix, posterior: Matrix, prior: Prior) -> tuple[Matrix, Vector]:
    """The questions and each row's total ability, back at mean 0 and variance 1."""
    sums = posterior @ np.array([prior.nodes**0, prior.nodes, prior.nodes**2]).T
    n, total, squares = np.ones(len(sums)) @ sums
    centre, freedom = total / n, n if prior.flat or round(n) < 5 else n - 1
    unit = np.sqrt((squares - n * centre**2) / freedom)
    unit *= -1 if np.sign(items[:, 0]).sum() < 0 else 1  # most questions reward ability
    change = np.eye(items.shape[1])
    change[0, :2] = unit, centre  # a·θ + d = (a·unit)·θ′ + (d + a·centre)
    return (items @ change).clip(-30, 30), (sums[:, 1] - centre * sums[:, 0]) / unit


def starting_items(R: Matrix, W: Matrix, prior: Prior) -> Matrix:
    """Typical questions, at their log odds. One that goes against most slopes down."""
    times, v = np.ones(R.shape[0]) * prior.times, np.ones(R.shape[1])
    right, wrong, items = times @ R, times @ W, v[:, None] * prior.mean
    high, low = np.array([wrong, -right]) / np.sqrt(right * wrong + 1e-9)
    for _ in range(0 if prior.model == "1pl" else 30):
        scores, before = times * (R @ (high * v) + W @ (low * v)), v
        v = high * (scores @ R) + low * (scores @ W)  # ZᵀZv, for Z = R·high + W·low
        v /= np.abs(v).max() or 1
        if np.abs(v - before).max() < 0.02:
            break
    items[v * (np.sign(v).sum() or v.sum()) < 0, 0] *= -1
    items[:, 1] = np.log((right + 1) / (wrong + 1))
    return items


def em(
    R: Matrix, W: Matrix, prior: Prior, rounds: Iterable, tol: float, adapt: Any = None
) -> tuple[Matrix, list[float], float]:
    """The questions, each round's log-likelihood, and the size of the last move."""
    items, history = starting_items(R, W, prior), []
    for _ in rounds:
        before, P = items, curves(items, prior.nodes)
        posterior, marginal = e_step(R, W, P, prior.weights, prior.times)
        items, doubt = m_step(items, P, expected_counts(R, W, posterior), prior)
        items, ability = rescale(items, posterior, prior)
        history.append(marginal)
        moved = np.abs(items - before).max()
        if adapt:  # it may revise the prior, and leap ahead
            items, prior = adapt(before, items, doubt, ability)
        if (moved := max(moved, np.abs(items - before).max())) < tol:
            break
    return items, history, moved


def posterior_abilities(posterior: Matrix, nodes: Vector) -> tuple[Vector, Vector]:
    """The mean and the variance of each student's posterior."""
    mean = posterior @ nodes
    return mean, np.maximum(posterior @ nodes**2 - mean**2, 0)


def posterior_average(posterior: Matrix, P: Matrix, i: Index, j: Index) -> Vector:
    """P(correct) for each pair (i[n], j[n]): the curve, averaged over the student."""
    q, p = posterior.take(i, axis=0), P.take(j, axis=0)  # as P[j], but quicker
    return np.vecdot(q, p)
