"""Standard errors, by Louis's identity: information = the M step's curvature − the variance of students' gradients."""

from collections.abc import Iterator

import numpy as np
from sklearn.utils import gen_batches

from helpers.models import Matrix, Vector
from helpers.models.irt.algorithm import curves, expected_counts, item_gradient, logit_rates
from helpers.models.irt.marks import average_blocks
from helpers.models.irt.prior import Learner
from helpers.models.response import Answers

MOST_COUPLED = 300  # with more questions, the matrix over all pairs of them is not formed


def _projections(posterior: Matrix, nodes: Vector, degree: int) -> Iterator[Matrix]:
    """The posterior times polynomials of degree 1, 2… that are orthonormal under it, by Stieltjes's recurrence."""
    h, lower, weighted = np.ones_like(posterior), 0.0, posterior
    for _ in range(degree):
        higher = (nodes - ((weighted * h) @ nodes)[:, None]) * h - lower
        size = np.sqrt(np.vecdot(posterior * higher, higher) + 1e-12)[:, None]
        lower, h = size * h, higher / size
        yield (weighted := posterior * h)


def _missing_information(answers: Answers, items: Matrix, posterior: Matrix, nodes: Vector) -> Matrix:
    """Σᵢ Var(student i's gradient), as (parameter, question, parameter, question), or each question's own block."""
    (questions, free), P = items.shape, curves(items, nodes)
    terms = [(J, P * J) for J in logit_rates(items, nodes, P)]  # the gradient of an answer s is s·J − P·J
    # A gradient is smooth in θ, so a few polynomials carry nearly all of its variance: fewer on a longer quiz.
    degree = int(np.clip(np.ceil(15 / np.sqrt(len(answers.student) / len(posterior))), 2, 6))
    total = np.zeros((free, questions, free, questions) if questions <= MOST_COUPLED else (questions, free, free))
    for batch in gen_batches(len(posterior), 1024):
        theirs = slice(*np.searchsorted(answers.student, np.array([batch.start, batch.stop], np.int32)))
        i, j = answers.student[theirs].astype(int) - batch.start, answers.question[theirs].astype(int)
        s, cell = answers.correct[theirs], i * questions + j
        for h in _projections(posterior[batch], nodes, degree):
            averages = [[average_blocks(h, x, i, j) if x.ndim == 2 else (h @ x)[i] for x in pair] for pair in terms]
            parts = [s * J - PJ for J, PJ in averages]
            if questions <= MOST_COUPLED:
                rows = np.hstack([np.bincount(cell, x, len(h) * questions).reshape(-1, questions) for x in parts])
                total += (rows.T @ rows).reshape(total.shape)
            else:
                total += np.array([[np.bincount(j, p * q, questions) for p in parts] for q in parts]).T
    return answers.worth**2 * total


def _definite_inverse(information: Matrix, floor: float) -> Matrix:
    """A direction that the answers leave flat gets the prior's width, not a negative or infinite variance."""
    values, vectors = np.linalg.eigh(information)
    return (vectors / np.maximum(values, floor)[..., None, :]) @ vectors.swapaxes(-1, -2)


def covariances(answers: Answers, marks: tuple, items: Matrix, posterior: Matrix, learner: Learner) -> Matrix:
    """(questions, parameters, parameters): the covariance of each question's estimates."""
    (questions, free), nodes, shared = items.shape, learner.prior.nodes, learner.prior.model == "1pl"
    counts, precision = expected_counts(marks[0], marks[1], posterior), learner.curvature(items)
    # The M step takes the curvature's expectation. The observed one is the rate at which the gradient falls.
    at = [item_gradient(x, nodes, curves(x, nodes), counts) for x in items + 1e-6 * np.eye(free + 1, free)[:, None]]
    curvature = (at[-1] - np.array(at[:-1])).swapaxes(0, 1) / 1e-6 + precision[:, :, None] * np.eye(free)
    missing, each = _missing_information(answers, items, posterior, nodes), np.arange(questions)
    if questions > MOST_COUPLED:
        V = _definite_inverse(curvature - missing, precision.min())
        if shared:
            follow = V[:, 0] / V[:, 0, :1]
            V += np.einsum("j,jp,jq->jpq", 1 / (1 / V[:, 0, 0]).sum() - V[:, 0, 0], follow, follow)
        # What links many questions is the scale itself: n students fix its unit to 1/√2n and its centre to 1/√n.
        return V + items[:, :1, None] ** 2 * np.diag([0.5, 1, 0][:free]) / len(posterior)
    information = -missing
    information[:, each, :, each] += curvature
    for p in () if learner.prior.flat else range(shared, free):  # the prior's mean came from these same questions
        pull = precision[:, p]
        information[p, :, p, :] -= np.outer(pull, pull) / (pull.sum() + learner.typical.sd[p] ** -2)
    which = np.maximum(np.arange(free * questions) - shared * (questions - 1), 0)  # the parameter behind each entry
    tie = np.eye(which.max() + 1)[which]
    inverse = _definite_inverse(tie.T @ information.reshape(len(which), -1) @ tie, precision.min())
    return inverse[np.ix_(which, which)].reshape(information.shape)[:, each, :, each]
