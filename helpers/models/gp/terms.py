"""The Gaussian terms that add up to f. Each keeps its sites and cavities, and learns its own scales."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import nnls

from helpers.models import Index, Matrix, Vector
from helpers.models.compiled import compiled
from helpers.models.gp import ep
from helpers.models.response import UNSEEN

DAMPING = 0.75  # the share of each proposed change that is made
LEAST_VARIANCE = 1e-4


def evidence_step(variances: Vector, gradient: Vector, information: Matrix) -> Vector:
    """A damped Newton step on the log evidence that keeps every variance positive."""
    information = information + np.diag(1 / (0.3 + variances) ** 2)  # keeps the step short where the answers are few
    L = np.linalg.cholesky(information)
    best = nnls(L.T, np.linalg.solve(L, information @ variances + gradient))[0] + LEAST_VARIANCE
    return variances + DAMPING * (best - variances)


class Term:
    """One independent Gaussian value for each place (a student or a question), all with one variance.

    Answer n is at `place[n]`. `mean` and `variance` are each answer's cavity for this term.
    """

    def __init__(self, place: Index, variances: Vector) -> None:
        self.place, self.variances = place, variances
        self.tau, self.nu = np.zeros(len(place)), np.zeros(len(place))
        self.mean, self.variance = np.zeros(len(place)), np.full(len(place), variances.sum())

    def absorb(self, g: Vector, h: Vector) -> None:
        """Update the sites from the answers' `ep.surprise`, then the cavities from the sites."""
        tau, nu = ep.site(g, h, self.mean, self.variance)
        damping = DAMPING if self.tau.any() else 1
        self.tau += damping * (tau - self.tau)
        self.nu += damping * (nu - self.nu)
        tau, nu = (np.bincount(self.place, sites).astype(float) for sites in (self.tau, self.nu))
        self.pooled = tau, nu
        mean, variance = self.from_other_places(tau, nu)
        self.variance = 1 / ((1 / variance + tau)[self.place] - self.tau)
        self.mean = ((mean / variance + nu)[self.place] - self.nu) * self.variance

    def from_other_places(self, tau: Vector, nu: Vector) -> tuple[Vector, Vector]:
        """The mean and variance at each place without its own answers. Here that is just the prior."""
        return np.zeros(len(tau)), np.full(len(tau), self.variances[0])

    def learn(self) -> None:
        tau, nu = self.pooled
        W = 1 / (self.variances[0] + 1 / tau)
        alpha = W * nu / tau
        self.variances = evidence_step(self.variances, np.array([alpha @ alpha - W.sum()]) / 2, np.array([[W @ W]]) / 2)

    def predict(self, owner: Index, question: Index) -> tuple[Vector, Vector]:
        """The posterior mean and variance at the places `owner`."""
        tau, nu = (np.append(values, 0)[owner] for values in self.pooled)
        variance = 1 / (1 / self.variances[0] + tau)
        return nu * variance, variance


@compiled
def gather(kernels: Matrix, rows: Index, columns: Index) -> Matrix:
    """kernels[:, rows][:, :, columns], without the large copy in between."""
    block = np.empty((len(kernels), len(rows), len(columns)), kernels.dtype)
    for c in range(len(kernels)):
        for a in range(len(rows)):
            source, target = kernels[c, rows[a]], block[c, a]
            for b in range(len(columns)):
                target[b] = source[np.uint32(columns[b])]
    return block


class Functions(Term):
    """A function over questions for each owner, with covariance v₀ + spread[owner] · Σ vₜ·kernels[t].

    The owners are the students, or a single one for the difficulty that all of them share.
    """

    def __init__(self, owner: Index, question: Index, kernels: Matrix, variances: Vector, personal: bool) -> None:
        cells, place = np.unique(owner.astype(np.int64) * kernels.shape[1] + question, return_inverse=True)
        super().__init__(place, variances)
        owners, self.question = np.divmod(cells, kernels.shape[1])
        self.start = np.searchsorted(owners, np.arange(owners[-1] + 2))
        self.kernels, self.personal, self.spread = kernels, personal, np.ones(owners[-1] + 1)

    def _mine(self, owner: int) -> slice:
        return slice(self.start[owner], self.start[owner + 1])

    def _blocks(self, rows: Index, columns: Index) -> Matrix:
        everything = len(rows) == len(columns) == self.kernels.shape[1]
        return self.kernels if everything else gather(self.kernels, rows, columns)

    def _covariance(self, owner: int, blocks: Matrix) -> Matrix:
        weights = (self.spread[owner] * self.variances[1:]).astype(np.float32)
        K = (weights @ blocks.reshape(len(blocks), -1)).reshape(blocks.shape[1:])
        K += np.float32(self.variances[0])
        return K

    def _posterior(self, owner: int) -> tuple[Matrix, Matrix, Vector]:
        mine, (tau, nu) = self._mine(owner), self.pooled
        blocks = self._blocks(self.question[mine], self.question[mine])
        return blocks, *ep.condition(self._covariance(owner, blocks), tau[mine], nu[mine])

    def from_other_places(self, tau: Vector, nu: Vector) -> tuple[Vector, Vector]:
        """Also finds each owner's derivatives of the log evidence: ½(αᵀKₜα − tr WKₜ), and about ½(Kₛα)ᵀW(Kₜα)."""
        owners, count = len(self.spread), len(self.variances)
        self.gradient, self.information = np.empty((owners, count)), np.empty((owners, count, count))
        diagonal, alphas = np.empty(len(tau)), np.empty(len(tau))
        for owner in range(owners):
            blocks, W, alpha = self._posterior(owner)
            diagonal[self._mine(owner)], alphas[self._mine(owner)] = W.diagonal(), alpha
            pulls = np.vstack([np.full(len(W), alpha.sum()), blocks @ alpha])  # Kₜα; K₀ is all ones
            traces = np.append(W.sum(), blocks.reshape(len(blocks), -1) @ W.ravel())
            self.gradient[owner], self.information[owner] = (pulls @ alpha - traces) / 2, pulls @ W @ pulls.T / 2
        return ep.leave_out(diagonal, alphas, tau, nu)

    def learn(self) -> None:
        factor = np.where(np.arange(len(self.variances)) == 0, 1, self.spread[:, None])
        gradient, information = self.gradient * factor, self.information * factor[:, None] * factor[:, :, None]
        if self.personal:  # a Newton step on each log spread, under a standard normal prior
            local, log_spread = self.variances[1:], np.log(self.spread)
            step = (gradient[:, 1:] @ local - log_spread) / (information[:, 1:, 1:] @ local @ local + 1)
            self.spread = np.exp(log_spread + DAMPING * np.clip(step, -1, 1))
        self.variances = evidence_step(self.variances, gradient.sum(axis=0), information.sum(axis=0))

    def _requests(self, owner: Index) -> Iterator[tuple[int, Index]]:
        order = np.argsort(owner, kind="stable")
        owners, first = np.unique(owner[order], return_index=True)
        return ((who, rows) for who, rows in zip(owners, np.split(order, first[1:]), strict=True) if who != UNSEEN)

    def predict(self, owner: Index, question: Index) -> tuple[Vector, Vector]:
        """The posterior mean and variance of each owner's function at each question."""
        mean = np.zeros(len(owner))
        variance = self.variances[0] + np.append(self.spread, 1)[owner] * self.variances[1:].sum()
        for who, rows in self._requests(owner):
            _, W, alpha = self._posterior(who)
            asked, back = np.unique(question[rows], return_inverse=True)
            cross = self._covariance(who, gather(self.kernels, asked, self.question[self._mine(who)])).astype(float)
            cross[asked == UNSEEN] = self.variances[0]  # a new question shares only the constant
            mean[rows] = (cross @ alpha)[back]
            variance[rows] -= ((cross @ W) * cross).sum(axis=1)[back]
        return mean, np.maximum(variance, 0)
