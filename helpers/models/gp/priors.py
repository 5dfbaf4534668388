"""What the answers say of the prior: which kernels to use, their weights, and the guessing floor."""

import numpy as np
from scipy.optimize import nnls
from sklearn.feature_extraction.text import TfidfVectorizer

from helpers.models import Matrix, Vector
from helpers.models.gp.algorithm import Term
from helpers.models.response import Answers


def subject_kernel(subjects: list) -> Matrix:
    """The cosine between questions' subjects, with rare ones weighted more. A question with none is like no other."""
    names = [[repr(str(subject)) for subject in listed] or [str(n)] for n, listed in enumerate(subjects)]
    tagged = TfidfVectorizer(analyzer=list, binary=True, dtype=np.float32).fit_transform(names)
    return tagged @ tagged.T.toarray()


def support(kernels: Matrix, answers: Answers, g: Vector) -> Vector:
    """For each kernel, a z-score: are one student's surprises `g` more alike on questions that it calls alike?"""
    surprises = answers.total(g.astype(np.float32))
    products, noise = (np.triu((part.T @ part).toarray(), 1) for part in (surprises, surprises.power(2)))
    total = noise.sum() + 1e-9
    excess = (K - np.vdot(K, noise) / total for K in kernels)  # what is common to all pairs is just ability
    return np.array([np.vdot(E, products) / np.sqrt(np.vdot(E**2, noise) + 5e-7 * total) for E in excess])


def learn_scales(term: Term, spread: bool = False) -> None:
    """A damped Newton step up the evidence that keeps each weight positive; with `spread`, one on each log ρ too."""
    v, rho = term.v[-1], term.v / term.v[-1]  # the last row is a stranger's, whose ρ is 1
    slope, curvature = term.slope * rho, term.curvature * rho[:, None] * rho[:, :, None]
    if spread:  # under a standard normal prior
        step = (slope[:, 1:] @ v[1:] - np.log(rho[:, -1])) / (curvature[:, 1:, 1:] @ v[1:] @ v[1:] + 1)
        rho[:, 1:] *= np.exp(0.75 * np.clip(step, -1, 1))[:, None]
    L = np.linalg.cholesky(curvature.sum(axis=0) + np.diag(1 / (0.3 + v) ** 2))  # few answers make a short step
    best = nnls(L.T, L.T @ v + np.linalg.solve(L, slope.sum(axis=0)))[0] + 1e-4
    term.v = rho * (v + 0.75 * (best - v))


def learn_guessing(y: Vector, Z: Vector, c: float) -> float:
    """A Newton step up the leave-one-out likelihood, under an exponential prior with mean 1/20."""
    slope = np.where(y == 1, (1 - Z) / Z, -1) / (1 - c)  # ∂ log Z / ∂c
    return float(np.clip(c + np.clip((slope.sum() - 20) / (slope @ slope + 100), -0.1, 0.1), 0.005, 0.5))
