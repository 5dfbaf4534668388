"""How alike two questions are, from who was asked them and from their subjects. No kernel uses a mark."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from helpers.models import Matrix, Vector
from helpers.models.audience import audience
from helpers.models.response import Answers

# These were chosen by cross-validation on the Eedi training answers.
BUSY_DISCOUNT = 0.3
NEIGHBOURLINESS = 10
SHARPNESS = (1, 3, 10)  # one kernel for each; the evidence decides how much of each to use


def closeness(directions: Matrix, sharpness: float) -> Matrix:
    """exp(sharpness · (cosine − 1)): the Gaussian kernel, for unit vectors."""
    kernel = np.exp(sharpness * (directions @ directions.T - 1))
    np.fill_diagonal(kernel, 1)
    return kernel


def quiz_directions(answers: Answers) -> Matrix:
    """Move each question to the mean of its neighbours: one question's audience is noisy, and a quiz's less so."""
    directions = audience(answers.transposed().total(1.0).sign(), BUSY_DISCOUNT)
    weights = closeness(directions, NEIGHBOURLINESS)
    np.fill_diagonal(weights, 0)
    np.fill_diagonal(weights, weights.max(axis=1) + 1e-9)  # it counts as much as its nearest neighbour
    return normalize(weights @ directions)


def subject_kernel(subjects: Sequence[Iterable[Hashable]]) -> Matrix:
    """The cosine between questions' subjects, with rare subjects weighted more."""
    names = [[str(subject) for subject in listed] for listed in subjects]
    kernel = np.zeros((len(names), len(names)), np.float32)
    if any(names):
        tagged = TfidfVectorizer(analyzer=list, binary=True, dtype=np.float32).fit_transform(names)
        kernel = tagged @ tagged.T.toarray()
    np.fill_diagonal(kernel, 1)
    return kernel


def support(kernels: Matrix, answers: Answers, g: Vector) -> Vector:
    """For each kernel, a z-score: are one student's surprises `g` more alike on questions that it calls alike?"""
    surprises = answers.total(g.astype(np.float32))
    products, noise = ((part.T @ part).toarray() for part in (surprises, surprises.power(2)))
    np.fill_diagonal(products, 0)
    np.fill_diagonal(noise, 0)
    scores = []
    for kernel in kernels:
        excess = kernel - np.vdot(kernel, noise) / (noise.sum() + 1e-9)  # what is common to all pairs is just ability
        scores.append(np.vdot(excess, products) / np.sqrt(2 * np.vdot(excess**2, noise) + 1e-6 * noise.sum() + 1e-9))
    return np.array(scores)
