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
    x = np.array([nodes, np.ones_like(nodes)])
    z = items[:, :2] @ x
    if doubt is not None:  # each question's covariance, V
        variance = doubt[:, :2, :2].reshape(-1, 4) @ (x[:, None] * x).reshape(4, -1)
        z = z / np.sqrt(1 + np.pi / 8 * variance)
    if items.shape[1] == 2:
        return logistic(z)
    c = logistic(items[:, 2:])
    return np.minimum(c + (1 - c) * logistic(z), 1 - 1e-13)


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


def typical_prior(model: str, nodes: Vector, flat: bool = False) -> Prior:
    """Standard normal abilities, and questions like those of a typical quiz."""
    bell, free = np.exp(-(nodes**2) / 2), 3 if model == "3pl" else 2
    mean, sd = np.array([[1.1, 0.0, -1.7], [30] * 3 if flat else [0.5, 1.5, 0.6]])
    return Prior(model, nodes, bell / bell.sum(), mean[:free], sd[:free], flat)


def e_step(R: Matrix, W: Matrix, P: Matrix, weights: Matrix) -> tuple[Matrix, float]:
    """(students, nodes): each one's posterior. Also the marginal log-likelihood."""
    log_L = R @ np.log(P) + W @ np.log(1 - P)
    peak = log_L.max(axis=1, keepdims=True)  # taken out, so that nothing underflows
    joint = np.exp(np.maximum(log_L - peak, -200))
    joint *= weights
    evidence = joint @ np.ones((P.shape[1], 1))  # the sum over the nodes
    return joint / evidence, float(np.sum(np.log(evidence) + peak))


def expected_counts(R: Matrix, W: Matrix, posterior: Matrix) -> tuple[Matrix, Matrix]:
    """(questions, nodes): r students of each ability were right, of n who answered."""
    r = R.T @ posterior
    return r, r + W.T @ posterior


def logit_rates(items: Matrix, nodes: Vector, P: Matrix) -> list[Matrix]:
    """J: how fast the logit of P changes with a, with d, and in the 3PL with g."""
    if items.shape[1] == 2:
        return [nodes, np.ones_like(nodes)]
    c = logistic(items[:, 2:])
    u = (P - c) / ((1 - c) * P)
    return [u * nodes, u, c / P]


def item_gradient(items: Matrix, nodes: Vector, P: Matrix, counts: tuple) -> Matrix:
    """(questions, parameters): Σₖ (r − n·P)·J."""
    r, n = counts
    surprise = r - n * P
    return np.array([np.vecdot(surprise, J) for J in logit_rates(items, nodes, P)]).T


def item_curvature(items: Matrix, nodes: Vector, P: Matrix, n: Matrix) -> Matrix:
    """(questions, parameters, parameters): Σₖ n·P(1 − P)·J·Jᵀ."""
    weight, J = n * P * (1 - P), logit_rates(items, nodes, P)
    return np.array([[np.vecdot(weight, p * q) for p in J] for q in J]).T


def mean_gradient(items: Matrix, nodes: Vector, doubt: Matrix, counts: tuple) -> Matrix:
    """The gradient, averaged over what each question's parameters might be."""
    if items.shape[1] == 2:
        return item_gradient(items, nodes, curves(items, nodes, doubt), counts)
    axes = np.sqrt(3) * np.linalg.cholesky(doubt).transpose(2, 0, 1)
    six = [*(items + axes), *(items - axes)]
    return np.mean([item_gradient(x, nodes, curves(x, nodes), counts) for x in six], 0)


def m_step(items: Matrix, P: Matrix, counts: tuple, prior: Prior) -> tuple:
    """Each question after one Newton step, and the doubt that is left about it."""
    precision = np.ones_like(items) / prior.sd**2
    precision[:, 0] /= len(items) if prior.model == "1pl" else 1  # one slope, one prior
    H = item_curvature(items, prior.nodes, P, counts[1])
    H += precision[:, :, None] * np.eye(items.shape[1])
    V = np.linalg.inv(H)
    doubt = np.diag([0, 1]) / H[:, 1:, 1:] if prior.model == "1pl" else V
    if prior.flat:
        gradient = item_gradient(items, prior.nodes, P, counts)
    else:
        gradient = mean_gradient(items, prior.nodes, doubt, counts)
    step = np.einsum("jpq,jq->jp", V, gradient + precision * (prior.mean - items))
    if prior.model == "1pl":  # the slopes take one step together, and intercepts follow
        common = np.average(step[:, 0], weights=1 / V[:, 0, 0]).clip(-0.5, 0.5)
        step += V[:, 0] * (common - step[:, :1]) / V[:, 0, :1]
        return items + step.clip(-1, 1), doubt
    caution = np.maximum(1, 0 if prior.flat else 3 * V[:, 1, 1])
    return items + step / np.fmax(caution, np.linalg.norm(step, axis=1))[:, None], doubt


def rescale(items: Matrix, posterior: Matrix, prior: Prior) -> tuple[Matrix, Vector]:
    """The questions and abilities, with the class back at mean 0 and variance 1."""
    ability, n = posterior @ prior.nodes, len(posterior)
    centre, freedom = ability.mean(), n if prior.flat or n < 5 else n - 1
    unit = np.sqrt(np.sum(posterior @ (prior.nodes - centre) ** 2) / freedom)
    unit *= np.sign(np.sign(items[:, 0]).sum() or 1)  # most questions reward ability
    change = np.eye(items.shape[1])
    change[0, :2] = unit, centre  # a·θ + d = (a·unit)·θ′ + (d + a·centre)
    return (items @ change).clip(-30, 30), (ability - centre) / unit


def directions(R: Matrix, W: Matrix) -> Vector:
    """1 for each question that goes with most others, and −1 if it goes against."""
    right, wrong = R.sum(axis=0), W.sum(axis=0)
    high, low = np.array([wrong, -right]) / np.sqrt(right * wrong + 1e-9)
    v = np.ones(len(right))
    for _ in range(30):  # v ← ZᵀZv, where Z = R·high + W·low is the standardised marks
        scores, before = R @ (high * v) + W @ (low * v), v
        v = high * (scores @ R) + low * (scores @ W)
        v /= np.abs(v).max() or 1
        if np.abs(v - before).max() < 0.02:
            break
    return np.where(v * (np.sign(v).sum() or v.sum()) < 0, -1.0, 1.0)


def em(
    R: Matrix, W: Matrix, prior: Prior, rounds: Iterable, tol: float, adapt: Any = None
) -> tuple[Matrix, list[float], float]:
    """The questions, each round's log-likelihood, and the size of the last move."""
    items, history = np.ones((R.shape[1], 1)) * prior.mean, []
    items[:, 0] *= 1 if prior.model == "1pl" else directions(R, W)
    items[:, 1] = np.log((R.sum(axis=0) + 1) / (W.sum(axis=0) + 1))
    for _ in rounds:
        before, P = items, curves(items, prior.nodes)
        posterior, marginal = e_step(R, W, P, prior.weights)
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
    p = np.empty(len(i))
    for n in range(len(i)):
        student, question, total = i[n], j[n], 0.0
        for k in range(P.shape[1]):
            total += posterior[student, k] * P[question, k]
        p[n] = total
    return p
