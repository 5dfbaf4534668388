"""Marginal likelihood by expectation-maximisation, with each ability integrated out on a grid of nodes.

A question is a row of `items`: slope a, intercept d = −a·b, and g, the logit of its guessing floor c.
Shapes are named by students (i), questions (j) and nodes (k).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from helpers.models import Index, Matrix, Vector
from helpers.models.compiled import compiled
from helpers.models.response import Answers

SLOPE, INTERCEPT, GUESS = range(3)
REACH = 5.0  # the grid covers this many standard deviations each way
STEEPEST = 30.0  # beyond this logit a probability is 0 or 1 to 13 places


def grid(answers_each: float) -> Vector:
    """Nodes close enough to resolve the posterior of a student who gave that many answers."""
    narrowest = 1 / np.sqrt(1 + answers_each / 4)
    return np.linspace(-REACH, REACH, 8 * int(np.clip(np.ceil(2 * REACH / (1.4 * narrowest) / 8), 4, 25)))


class Marks(NamedTuple):
    """Answer n is by `student[n]`. Its `outcome` is j if it was wrong on question j, or questions + j if right."""

    student: Index
    outcome: Index
    students: int
    questions: int

    @classmethod
    def of(cls, answers: Answers) -> "Marks":
        outcome = answers.question + answers.shape[1] * answers.correct.astype(np.int32)
        return cls(answers.student.astype(np.uint32), outcome.astype(np.uint32), *answers.shape)


@compiled
def add_rows(size: int, into: Index, table: Matrix, row: Index) -> Matrix:
    """For each answer n, add `table[row[n]]` to row `into[n]` of the result: a sparse matrix product."""
    total = np.zeros((size, table.shape[1]))
    for n in range(len(row)):
        target, source = into[n], row[n]
        for k in range(table.shape[1]):
            total[target, k] += table[source, k]
    return total


def chances(z: Matrix, g: Vector) -> Matrix:
    """(2, questions, nodes): P(wrong) and P(right) = c + (1 − c)·σ(z), where c = σ(g)."""
    odds, c = np.exp(np.clip(z, -STEEPEST, STEEPEST)), expit(g)[:, None]
    wrong = (1 - c) / (1 + odds)
    return np.stack([wrong, c + wrong * odds])


def curves(items: Matrix, nodes: Vector) -> Matrix:
    """`chances` at z = a·θ + d, for each node θ."""
    return chances(items[:, [SLOPE]] * nodes + items[:, [INTERCEPT]], items[:, GUESS])


def e_step(marks: Marks, P: Matrix, weights: Matrix) -> tuple[Matrix, float]:
    """(students, nodes): each student's posterior, by Bayes' rule. Also the marginal log-likelihood.

    `weights` is the prior over the nodes: one row for all the students, or a row for each.
    """
    joint = add_rows(marks.students, marks.student, np.log(P).reshape(-1, P.shape[-1]), marks.outcome)
    peak = joint.max(axis=1, keepdims=True)  # taken out of the logs, so that nothing underflows
    joint -= peak
    np.exp(joint.clip(-200, out=joint), out=joint)
    joint *= weights
    evidence = joint @ np.ones(P.shape[-1])
    joint /= evidence[:, None]
    return joint, float(np.log(evidence).sum() + peak.sum())


def expected_counts(marks: Marks, posterior: Matrix) -> Matrix:
    """(2, questions, nodes): how many students of each ability got each question wrong, and right."""
    return add_rows(2 * marks.questions, marks.outcome, posterior, marks.student).reshape(2, marks.questions, -1)


@compiled
def item_derivatives(counts: Matrix, P: Matrix, c: Vector, nodes: Vector, exact: bool) -> tuple[Matrix, Matrix]:
    """For each question, the gradient of Σ counts · log P in (a, d, g), and minus its Hessian.

    The logit of P changes at the rate u with z and v with g; without guessing, u = 1 and v = 0.
    Unless `exact`, the Hessian is replaced by its expectation, which never points a step downhill.
    """
    gradient, curvature = np.empty((len(c), 3)), np.empty((len(c), 3, 3))
    for j in range(len(c)):
        a = d = g = aa = ad = dd = ag = dg = gg = 0.0
        for k in range(len(nodes)):
            theta, p, asked = nodes[k], P[1, j, k], counts[0, j, k] + counts[1, j, k]
            surprise, weight = counts[1, j, k] - asked * p, asked * p * P[0, j, k]
            v = c[j] / p
            u = (1 - v) / (1 - c[j])
            a, d, g = a + surprise * u * theta, d + surprise * u, g + surprise * v
            zz = weight * u * u - exact * surprise * u * (1 - u)
            zg = weight * u * v + exact * surprise * u * v * P[0, j, k]
            aa, ad, dd = aa + zz * theta**2, ad + zz * theta, dd + zz
            ag, dg = ag + zg * theta, dg + zg
            gg += weight * v * v - exact * surprise * v * (1 - v)
        gradient[j] = a, d, g
        curvature[j, 0], curvature[j, 1], curvature[j, 2] = (aa, ad, ag), (ad, dd, dg), (ag, dg, gg)
    return gradient, curvature


def logit_variance(covariance: Matrix) -> Matrix:
    """(questions, 3): the variance of a·θ + d, as its coefficients of θ², θ and 1."""
    return covariance[:, [SLOPE, SLOPE, INTERCEPT], [SLOPE, INTERCEPT, INTERCEPT]] * [1, 2, 1]


def skew(counts: Matrix, P: Matrix, nodes: Vector, covariance: Matrix) -> Matrix:
    """(questions, 2): the addition to the gradient in (a, d) that aims at the posterior's mean, not its peak.

    With few answers the posterior is lopsided, and its peak understates the slope. This is half the rate at which
    the curvature falls with the logit, times the variance of the logit at each node. It holds for c = 0.
    """
    third = (counts[0] + counts[1]) * P[0] * P[1] * (P[1] - P[0])
    moments = third @ np.vander(nodes, 4)  # of θ³, θ², θ and 1
    variance = logit_variance(covariance)
    return np.column_stack([(variance * moments[:, :3]).sum(axis=1), (variance * moments[:, 1:]).sum(axis=1)]) / 2


def averaged_gradient(counts: Matrix, items: Matrix, nodes: Vector, covariance: Matrix) -> Matrix:
    """(questions, 3): the same aim with guessing. It is the gradient's mean over six points that span the doubt."""
    axes = np.sqrt(3) * np.linalg.cholesky(covariance).transpose(2, 0, 1)
    points = [items + sign * axis for axis in axes for sign in (1, -1)]
    gradients = [item_derivatives(counts, curves(x, nodes), expit(x[:, GUESS]), nodes, False)[0] for x in points]
    return np.mean(gradients, axis=0)


def invert(blocks: Matrix) -> Matrix:
    """The inverse of each small positive definite matrix in a stack, by Gauss–Jordan on all of them at once."""
    inverse = blocks.transpose(1, 2, 0).copy()
    for p in range(len(inverse)):
        pivot, column = inverse[p, p].copy(), inverse[:, p].copy()
        inverse[:, p], inverse[p, p], column[p] = 0, 1, 0
        inverse[p] /= pivot
        inverse -= column[:, None] * inverse[p]
    return inverse.transpose(2, 0, 1)


def m_step(gradient: Matrix, covariance: Matrix, common_slope: bool) -> Matrix:
    """One Newton step for each question, shortened so that no parameter moves by more than 1."""
    step = np.einsum("jpq,jq->jp", covariance, gradient)
    if common_slope:  # all take the precision-weighted mean of their slope steps, and the intercepts follow
        variance = covariance[:, SLOPE, SLOPE]
        change = np.clip(np.average(step[:, SLOPE], weights=1 / variance), -0.5, 0.5) - step[:, SLOPE]
        return np.clip(step + covariance[:, SLOPE] * (change / variance)[:, None], -1, 1)
    return step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True))
