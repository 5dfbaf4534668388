"""The loop around the E and M steps, with the extrapolation that makes it quick."""

import warnings
from collections import deque
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit
from sklearn.exceptions import ConvergenceWarning

from helpers.models import Matrix, Vector
from helpers.models.irt import em
from helpers.models.irt.em import GUESS, INTERCEPT, SLOPE
from helpers.models.irt.forms import Forms
from helpers.models.irt.prior import FLAT_SD, TYPICAL_MEAN, TYPICAL_SD, Prior
from helpers.models.progress import progress


@dataclass(frozen=True)
class Setting:
    """What stays the same through a fit."""

    marks: em.Marks
    nodes: Vector
    model: str
    learn_prior: bool
    forms: Forms

    @property
    def free(self) -> int:
        """How many of (a, d, g) are estimated."""
        return 3 if self.model == "3pl" else 2

    def pack(self, items: Matrix, prior: Prior, means: Vector) -> Vector:
        return np.concatenate([items[:, : self.free].ravel(), prior.mean, np.log(prior.sd), means])

    def unpack(self, state: Vector) -> tuple[Matrix, Prior, Vector]:
        """The questions, their prior, and the mean ability on each form."""
        rows, means = state[: -len(self.forms.asked)].reshape(-1, self.free), state[-len(self.forms.asked) :]
        items = np.full((len(rows) - 2, 3), -np.inf)
        items[:, : self.free] = rows[:-2]
        return items, Prior(rows[-2], np.exp(rows[-1]), self.learn_prior and self.model != "1pl"), means

    def weights(self, means: Vector, nodes: Vector) -> Matrix:
        """The students' prior over the nodes."""
        weights = self.forms.weights(means, nodes)
        return weights[self.forms.of] if len(weights) > 1 else weights

    def levelled(self, items: Matrix, prior: Prior) -> Matrix:
        """The questions as their prior sees them. A form may be easy or hard as a whole, and is not pulled for it."""
        level = items[:, : self.free].copy()
        if len(self.forms.asked) > 1 and self.learn_prior:
            kind, above = self.forms.kinds, level[:, INTERCEPT] - prior.mean[INTERCEPT]
            level[:, INTERCEPT] -= (np.bincount(kind, above) / (np.bincount(kind) + 0.5))[kind]
        return level

    def precision(self, items: Matrix, prior: Prior, exact: bool = False) -> Matrix:
        precision = prior.precision(items[:, : self.free], exact)
        if self.model == "1pl":  # one slope, so the questions share one prior between them
            precision[:, SLOPE] /= len(items)
        return precision


def directions(marks: em.Marks) -> Vector:
    """1 for each question that goes with most of the others, and −1 for each that goes against them.

    From equal slopes, EM can settle on a few questions that were marked backwards, and rank the class upside down.
    The first principal component of the standardised marks cannot be misled so.
    """
    right, question = np.divmod(marks.outcome, marks.questions)
    share = np.bincount(question, right) / np.bincount(question)
    standardised = (np.array([[0], [1]]) - share) / np.sqrt(share * (1 - share) + 1e-9)  # of a wrong mark, and a right
    loadings = np.ones(marks.questions)
    for _ in range(30):  # power iteration
        scores = em.add_rows(marks.students, marks.student, (standardised * loadings).reshape(-1, 1), marks.outcome)
        totals = em.expected_counts(marks, scores)[:, :, 0]
        before, loadings = loadings, (standardised * totals).sum(axis=0)
        loadings /= np.abs(loadings).max() or 1
        if np.abs(loadings - before).max() < 0.02:
            break
    majority = np.sign(np.sign(loadings).sum() or loadings.sum())
    return np.where(loadings * majority < 0, -1.0, 1.0)


def start(setting: Setting) -> Vector:
    """Typical slopes, and intercepts from each question's share correct."""
    marks = setting.marks
    wrong, right = np.bincount(marks.outcome, minlength=2 * marks.questions).reshape(2, -1)
    items = np.tile(TYPICAL_MEAN, (len(right), 1))
    items[:, INTERCEPT] = logit((right + 1) / (right + wrong + 2))
    if setting.model != "1pl":
        items[:, SLOPE] *= directions(marks)
    sd = TYPICAL_SD if setting.learn_prior else np.full(3, FLAT_SD)
    prior = Prior(TYPICAL_MEAN[: setting.free], sd[: setting.free], False)
    return setting.pack(items, prior, np.zeros(len(setting.forms.asked)))


def one_round(state: Vector, setting: Setting) -> tuple[Vector, float]:
    """An E step, an M step and an update of the prior. Returns the new state and the old one's log-likelihood."""
    (items, prior, means), nodes, free = setting.unpack(state), setting.nodes, setting.free
    P, c = em.curves(items, nodes), expit(items[:, GUESS])
    posterior, log_likelihood = em.e_step(setting.marks, P, setting.weights(means, nodes))
    counts = em.expected_counts(setting.marks, posterior)
    gradient, curvature = em.item_derivatives(counts, P, c, nodes, False)
    precision = setting.precision(items, prior)
    doubt = covariance = em.invert(curvature[:, :free, :free] + precision[:, :, None] * np.eye(free))
    if setting.model == "1pl":  # the common slope is known far better than any one question would know it
        doubt = np.diag([0.0, 1.0]) / (curvature[:, INTERCEPT, INTERCEPT] + precision[:, INTERCEPT])[:, None, None]
    if setting.learn_prior and free == 2:
        gradient[:, :2] += em.skew(counts, P, nodes, doubt)
    elif setting.learn_prior:
        gradient = em.averaged_gradient(counts, items, nodes, doubt)
    gradient = gradient[:, :free] - precision * (setting.levelled(items, prior) - prior.mean)
    items[:, :free] += em.m_step(gradient, covariance, common_slope=setting.model == "1pl")
    if setting.learn_prior:
        within = setting.forms.within(means)
        learned = prior.refitted(setting.levelled(items, prior), np.einsum("jpp->jp", doubt), precision, within)
        if setting.model == "1pl":  # a single slope says nothing of how slopes vary
            learned.mean[SLOPE], learned.sd[SLOPE] = TYPICAL_MEAN[SLOPE] / within, TYPICAL_SD[SLOPE] / within
        prior = learned
    # Put the class back at mean 0 and variance 1. EM alone drifts there slowly, and a prior would pull it away.
    ability, n = posterior @ nodes, len(posterior)
    centre = ability.mean()
    freedom = n - 1 if setting.learn_prior and n > 4 else n  # with n, a small class's slopes come out too low
    unit = np.sqrt(posterior.sum(axis=0) @ (nodes - centre) ** 2 / freedom)
    means = setting.forms.means(ability) / unit
    change = np.eye(free)
    change[SLOPE, :2] = unit, centre  # a·θ + d = (a·unit)·θ′ + (d + a·centre)
    items[:, :free] = np.clip(items[:, :free] @ change, -em.STEEPEST, em.STEEPEST)  # a perfect split has no limit
    if setting.learn_prior and setting.model != "1pl":
        prior = replace(prior, mean=prior.mean @ change)
    return setting.pack(items, prior, means), log_likelihood


def extrapolate(results: Matrix, moves: Matrix) -> Vector:
    """Anderson's method: the mix of the last few rounds' results whose moves cancel best."""
    changes = np.diff(moves, axis=0)
    mix = np.linalg.lstsq(changes @ changes.T, changes @ moves[-1], rcond=1e-12)[0]
    jump = -mix @ np.diff(results, axis=0)
    if (jump + moves[-1]) @ moves[-1] < 0:  # it leads back, to a saddle that EM is leaving
        return results[-1]
    return results[-1] + jump / max(1, np.abs(jump).max())


def converge(setting: Setting, tol: float, max_iter: int) -> tuple[Matrix, Prior, Vector, list[float]]:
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
    items, prior, means = setting.unpack(state)
    if np.sign(items[:, SLOPE]).sum() < 0:  # θ and −θ fit alike; ability is what most questions reward
        items[:, SLOPE], prior.mean[SLOPE], means = -items[:, SLOPE], -prior.mean[SLOPE], -means
    return items, prior, means, history
