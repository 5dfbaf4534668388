"""Standard errors, from the observed information of the marginal likelihood.

The M step's curvature treats the abilities as known, so its errors are too small. Louis's identity corrects it:
observed information = that curvature − the variance of each student's gradient over their posterior.
"""

import numpy as np
from scipy.special import expit
from sklearn.utils import gen_batches

from helpers.models import Index, Matrix, Vector
from helpers.models.compiled import compiled
from helpers.models.irt import em
from helpers.models.irt.em import GUESS, INTERCEPT, SLOPE
from helpers.models.irt.fitting import Setting
from helpers.models.irt.prior import TYPICAL_SD
from helpers.models.primitives import dot

MOST_COUPLED = 300  # with more questions, the matrix over all pairs of them is not formed


@compiled
def averaged(weights: Matrix, table: Matrix, row: Index, column: Index) -> Vector:
    """Σₖ weights[row[n], k] · table[column[n], k]: for each answer, a function of θ averaged over its student."""
    result = np.empty(len(row))
    for n in range(len(row)):
        result[n] = dot(weights[row[n]], table[column[n]])
    return result


@compiled
def projections(posterior: Matrix, nodes: Vector, degree: int) -> Matrix:
    """(degree, students, nodes): the posterior times polynomials of degree 1, 2… that are orthonormal under it."""
    weighted = np.empty((degree, *posterior.shape))
    h, lower, higher = np.empty(len(nodes)), np.empty(len(nodes)), np.empty(len(nodes))
    for i in range(len(posterior)):
        h[:], lower[:], size, w = 1.0, 0.0, 0.0, posterior[i]
        for power in range(degree):  # Stieltjes's recurrence
            centre = square = 0.0
            for k in range(len(nodes)):
                centre += w[k] * nodes[k] * h[k] ** 2
            for k in range(len(nodes)):
                higher[k] = (nodes[k] - centre) * h[k] - size * lower[k]
                square += w[k] * higher[k] ** 2
            size = np.sqrt(square + 1e-12)
            for k in range(len(nodes)):
                lower[k], h[k] = h[k], higher[k] * (1 / size)
                weighted[power, i, k] = w[k] * h[k]
    return weighted


def missing_information(setting: Setting, posterior: Matrix, P: Matrix, c: Vector, coupled: bool) -> Matrix:
    """Σᵢ Var(student i's gradient), as (parameter, question, parameter, question), or each question's own block."""
    marks, questions, free, nodes = setting.marks, len(c), setting.free, setting.nodes
    surprise, v = np.stack([-P[1], P[0]]), c[:, None] / P[1]
    by_z = surprise * ((1 - v) / (1 - c[:, None]))
    scores = [score.reshape(-1, len(nodes)) for score in (by_z * nodes, by_z, surprise * v)[:free]]
    # A gradient is smooth in θ, so a few polynomials carry nearly all of its variance: fewer on a longer quiz.
    degree = int(np.clip(np.ceil(15 / np.sqrt(len(marks.student) / marks.students)), 2, 6))
    total = np.zeros((free, questions, free, questions) if coupled else (questions, free, free))
    for batch in gen_batches(marks.students, 1024):
        theirs = slice(*np.searchsorted(marks.student, np.array([batch.start, batch.stop], np.uint32)))
        student, outcome = marks.student[theirs] - batch.start, marks.outcome[theirs]
        question = (outcome % questions).astype(np.intp)
        cell, cells = student.astype(np.intp) * questions + question, (batch.stop - batch.start) * questions
        for weights in projections(posterior[batch], nodes, degree):
            parts = [averaged(weights, score, student, outcome) for score in scores]
            if coupled:
                rows = np.hstack([np.bincount(cell, part, cells).reshape(-1, questions) for part in parts])
                total += (rows.T @ rows).reshape(total.shape)
            else:
                for p, q in np.ndindex(free, free):
                    total[:, p, q] += np.bincount(question, parts[p] * parts[q], questions)
    return total


def _definite_inverse(information: Matrix, floor: float) -> Matrix:
    """A direction that the answers leave flat gets the prior's width, not a negative or infinite variance."""
    values, vectors = np.linalg.eigh(information)
    return (vectors / np.maximum(values, floor)[..., None, :]) @ vectors.swapaxes(-1, -2)


def covariances(setting: Setting, items: Matrix, precision: Matrix, posterior: Matrix, P: Matrix) -> Matrix:
    """(questions, free, free): the covariance of each question's estimates."""
    questions, free, c = len(items), setting.free, expit(items[:, GUESS])
    counts = em.expected_counts(setting.marks, posterior)
    curvature = em.item_derivatives(counts, P, c, setting.nodes, True)[1][:, :free, :free]
    curvature += precision[:, :, None] * np.eye(free)
    coupled, floor, each = questions <= MOST_COUPLED, precision.min(), np.arange(questions)
    missing = missing_information(setting, posterior, P, c, coupled)
    if not coupled:
        # What links many questions is the scale itself: n students fix its centre to 1/√n and its unit to 1/√2n.
        covariance, a = _definite_inverse(curvature - missing, floor), items[:, SLOPE]
        if setting.model == "1pl":
            variance = covariance[:, SLOPE, SLOPE].copy()
            follow = covariance[:, SLOPE] / variance[:, None]
            covariance += np.einsum("j,jp,jq->jpq", 1 / (1 / variance).sum() - variance, follow, follow)
        covariance[:, SLOPE, SLOPE] += a**2 / (2 * len(posterior))
        covariance[:, INTERCEPT, INTERCEPT] += a**2 / len(posterior)
        return covariance
    information = -missing
    information[:, each, :, each] += curvature
    if setting.learn_prior:  # the prior's mean came from these same questions, so it does not pin down theirs
        for p in range(setting.model == "1pl", free):
            pull = precision[:, p]
            information[p, :, p, :] -= np.outer(pull, pull) / (pull.sum() + TYPICAL_SD[p] ** -2)
    which = np.arange(free * questions)  # the estimated parameter behind each entry
    if setting.model == "1pl":
        which = np.maximum(which - questions + 1, 0)
    tie = np.eye(which.max() + 1)[which]
    inverse = _definite_inverse(tie.T @ information.reshape(len(which), -1) @ tie, floor)
    return inverse[np.ix_(which, which)].reshape(information.shape)[:, each, :, each]
