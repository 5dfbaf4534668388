"""Descend on the few columns that matter, then check the rest. Without it, a 500 × 5,000 path is 5 times as slow."""

import numpy as np

from helpers.models import Matrix, Vector, progress, require
from helpers.models.lasso.algorithm import duality_gap, second_moments
from helpers.models.lasso.leaps import leaping_path
from helpers.models.lasso.single_precision import by_gradient_steps, by_rough_gram
from helpers.models.newton import empty_factor

_FEW = 150  # with this many columns, all of G costs no more than choosing among them
_FIRST = 40  # columns brought in at a time, or half as many as have weights if that is more
_AHEAD = 12  # values of α solved between checks, since one matrix product checks them all


def _on_all_columns(X: Matrix, mean: Vector, y: Vector, c: Vector, alphas: Vector, stop: tuple) -> tuple[Matrix, list]:
    require.memory(24 * len(mean) ** 2, f"A Lasso with {len(mean):,} columns in play", "Raise alpha.")
    if (mean**2 > np.square(X[:: len(X) // 30 + 1] - mean).sum(axis=0) / 30).any():  # judged by some 30 rows
        X, mean = X - mean, 0 * mean  # centring G would lose digits, which Newton's step on a singular G cannot spare
    if len(alphas) == 1 and (solved := by_rough_gram(X, mean, y, c, alphas[0], stop)):
        return solved
    G, c, yy = second_moments(X, y)
    require.finite("X", G.trace())
    G -= mean[:, None] * mean  # which saves a copy of X
    return leaping_path((G, c, yy, empty_factor(len(c))), np.zeros(len(c)), c.copy(), alphas, stop)


def path_on_working_set(X: Matrix, mean: Vector, y: Vector, alphas: Vector, stop: tuple) -> tuple[Matrix, list]:
    """What `warm_path` gives for X − mean and a centred y. The rows of Z are the columns in play."""
    (n, p), (tol, limit), c = X.shape, stop, y @ X / len(y)
    if p <= _FEW or p <= min(n, _FEW * len(alphas) ** 0.5):
        return _on_all_columns(X, mean, y, c, alphas, stop)
    W, reports, history, urge = np.zeros((len(alphas), p)), list[tuple](), list[float](), np.abs(c)
    if len(alphas) == 1 and p < n and (solved := by_gradient_steps(X, mean, y, c, alphas[0], stop)):
        return solved
    members, w, Z, G, factor = np.empty(0, int), np.empty(0), np.empty((p, n)), np.empty((0, 0)), empty_factor(0)
    for done in progress.bar(iter(lambda: len(reports), len(alphas)), "Lasso rounds"):
        batch = alphas[done : done + _AHEAD]
        new = np.flatnonzero(urge > 0.95 * batch[-1])
        if p <= n and not done and 5 * np.count_nonzero(w) >= p - 2 * _FEW and len(new) > 0.4 * p:  # many will enter
            return _on_all_columns(X, mean, y, c, alphas, stop)
        most, sweeps = max(_FIRST, int(np.count_nonzero(w)) // 2), limit - len(history)
        if len(new) > most:  # some must wait, so a lone α is not worth solving exactly yet
            new = np.sort(new[np.argpartition(-urge[new], most)[:most]])
            sweeps = min(sweeps, 5) if len(alphas) == 1 else sweeps
        old, m = len(members), len(members) + len(new)
        require.memory(8 * m * (n + 6 * m), f"A Lasso with {m:,} columns in play", "Raise alpha.")
        np.subtract(X.T[new], mean[new, None], out=Z[old:m])
        products = Z[old:m] @ Z[:m].T / n
        require.finite("X", urge.sum() + products.sum())
        G, own, before = np.empty((m, m)), Z[:m] @ y / n, G
        G[:old, :old], G[:, old:], G[old:] = before, products.T, products
        members, w = np.append(members, new), np.append(w, np.zeros(len(new)))
        factor = factor if m <= len(factor[0]) else empty_factor(min(p, 4 * m))

        found, told = leaping_path((G, own, y @ y / n, factor), w, own - G @ w, batch, (tol, sweeps))
        W[done : done + _AHEAD, members], residuals = found, (y - found @ Z[:m]) / n
        g = residuals @ X - residuals.sum(axis=1, keepdims=True) * mean
        outside = np.abs(g)
        outside[:, members] = 0
        for k, (gaps, allowed) in enumerate(told):
            w, history = found[k], history + gaps
            if outside[k].max() > batch[k]:  # otherwise the gap on the columns in play is the whole gap
                history[-1] = duality_gap(W[done + k], g[k], n * residuals[k] @ residuals[k], batch[k])
            if history[-1] > allowed and len(history) < limit:
                break
            reports.append((history, allowed))
            history = []
        urge = (outside[k:] * (batch[-1] / batch[k:, None])).max(axis=0)
    return W, reports
