"""The loop around the E and M steps, with the extrapolation that makes it quick."""

import warnings
from collections import deque
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit
from sklearn.exceptions import ConvergenceWarning

from helpers.models.irt import em
from helpers.models.irt.em import GUESS, INTERCEPT, SLOPE
from helpers.models.irt.prior import FLAT_SD, TYPICAL_MEAN, TYPICAL_SD, Prior
from helpers.models.progress import progress
from helpers.models.response import Matrix, Vector


@dataclass(frozen=True)
class Setting:
    """What stays the same through a fit."""

    marks: em.Marks
    nodes: Vector
    model: str
    learn_prior: bool

    @property
    def free(self) -> int:
        """How many of (a, d, g) are estimated."""
        return 3 if self.model == "3pl" else 2

    def pack(self, items: Matrix, prior: Prior) -> Vector:
        return np.vstack([items[:, : self.free], prior.mean, np.log(prior.sd)]).ravel()

    def unpack(self, state: Vector) -> tuple[Matrix, Prior]:
        rows = state.reshape(-1, self.free)
        items = np.full((len(rows) - 2, 3), -np.inf)
        items[:, : self.free] = rows[:-2]
        return items, Prior(rows[-2], np.exp(rows[-1]), self.learn_prior and self.model != "1pl")

    def precision(self, items: Matrix, prior: Prior, exact: bool = False) -> Matrix:
        precision = prior.precision(items[:, : self.free], exact)
        if self.model == "1pl":  # one slope, so the questions share one prior between them
            precision[:, SLOPE] /= len(items)
        return precision


def start(setting: Setting) -> Vector:
    """Typical slopes, and intercepts from each question's share correct."""
    wrong, right = np.bincount(setting.marks.outcome, minlength=2 * setting.marks.questions).reshape(2, -1)
    items = np.tile(TYPICAL_MEAN, (len(right), 1))
    items[:, INTERCEPT] = logit((right + 1) / (right + wrong + 2))
    sd = TYPICAL_SD if setting.learn_prior else np.full(3, FLAT_SD)
    return setting.pack(items, Prior(TYPICAL_MEAN[: setting.free], sd[: setting.free], False))


def one_round(state: Vector, setting: Setting) -> tuple[Vector, float]:
    """An E step, an M step and an update of the prior. Returns the new state and the old one's log-likelihood."""
    items, prior = setting.unpack(state)
    P, c, free = em.curves(items, setting.nodes), expit(items[:, GUESS]), setting.free
    posterior, log_likelihood = em.e_step(setting.marks, P, setting.nodes)
    counts = em.expected_counts(setting.marks, posterior)
    gradient, curvature = em.item_derivatives(counts, P, c, setting.nodes, False)
    precision = setting.precision(items, prior)
    covariance = em.invert(curvature[:, :free, :free] + precision[:, :, None] * np.eye(free))
    gradient = gradient[:, :free] - precision * (items[:, :free] - prior.mean)
    doubt = covariance
    if setting.model == "1pl":  # the common slope is known far better than any one question would know it
        doubt = np.diag([0.0, 1.0]) / (curvature[:, INTERCEPT, INTERCEPT] + precision[:, INTERCEPT])[:, None, None]
    if setting.learn_prior and free == 2:
        gradient += em.skew(counts, P, setting.nodes, doubt)
    items[:, :free] += em.m_step(gradient, covariance, common_slope=setting.model == "1pl")
    if setting.learn_prior:
        learned = prior.refitted(items[:, :free], np.einsum("jpp->jp", doubt), precision)
        if setting.model == "1pl":  # a single slope says nothing of how slopes vary
            learned.mean[SLOPE], learned.sd[SLOPE] = prior.mean[SLOPE], prior.sd[SLOPE]
        prior = learned
    # Put the class back at mean 0 and variance 1. EM alone drifts there slowly, and a prior would pull it away.
    population = posterior.mean(axis=0)
    centre = population @ setting.nodes
    unit = np.sqrt(population @ (setting.nodes - centre) ** 2)
    change = np.eye(free)
    change[SLOPE, :2] = unit, centre  # a·θ + d = (a·unit)·θ′ + (d + a·centre)
    items[:, :free] = np.clip(items[:, :free] @ change, -em.STEEPEST, em.STEEPEST)  # a perfect split has no limit
    if setting.learn_prior and setting.model != "1pl":
        prior = replace(prior, mean=prior.mean @ change)
    return setting.pack(items, prior), log_likelihood


def extrapolate(results: Matrix, moves: Matrix) -> Vector:
    """Anderson's method: the mix of the last few rounds' results whose moves cancel best."""
    changes = np.diff(moves, axis=0)
    mix = np.linalg.lstsq(changes @ changes.T, changes @ moves[-1], rcond=1e-12)[0]
    jump = -mix @ np.diff(results, axis=0)
    return results[-1] + jump / max(1, np.abs(jump).max())


def converge(setting: Setting, tol: float, max_iter: int) -> tuple[Matrix, Prior, list[float]]:
    """Repeat `one_round` until no parameter moves by more than `tol`."""
    state, history = start(setting), []
    results: deque[Vector] = deque(maxlen=8)
    moves: deque[Vector] = deque(maxlen=8)
    for _ in progress(range(max_iter), "IRT"):
        result, log_likelihood = one_round(state, setting)
        move = result - state
        if len(moves) > 1 and np.linalg.norm(move) > 2 * np.linalg.norm(moves[-1]):  # the jump overshot
            state = results[-1]
            results.clear()
            moves.clear()
            continue
        history.append(log_likelihood)
        results.append(result)
        moves.append(move)
        state = extrapolate(np.array(results), np.array(moves)) if len(moves) > 1 else result
        if max(np.abs(move).max(), np.abs(state - result).max()) < tol:
            break
    else:
        message = f"IRT stopped at max_iter={max_iter}, with a parameter still moving by {np.abs(move).max():.2g}."
        warnings.warn(message, ConvergenceWarning, stacklevel=4)
    items, prior = setting.unpack(state)
    if np.sign(items[:, SLOPE]).sum() < 0:  # θ and −θ fit alike; ability is what most questions reward
        items[:, SLOPE] *= -1
    return items, prior, history
