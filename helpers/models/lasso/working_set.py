"""The Lasso on many columns: descend on the few that matter, then check that the rest want to stay at zero."""

import itertools
from typing import NamedTuple

import numpy as np

from helpers.models import Index, Matrix, Vector
from helpers.models.compiled import compiled
from helpers.models.lasso.descent import allowance, descend, duality_gap
from helpers.models.lasso.gram import Gram
from helpers.models.progress import progress
from helpers.models.validation import require_finite

FEW = 150  # with this many columns, all of G costs no more than choosing among them
FIRST = 40  # columns brought in at a time, or half as many as have weights if that is more
AHEAD = 12  # values of α solved between checks, since one matrix product checks them all
NEAR = 0.95  # a column is worth bringing in when its correlation is this share of α


class Path(NamedTuple):
    """For each α: a row of weights, its duality gap, the gap allowed and its sweeps.

    `history` is a lone α's gap by sweep.
    """

    alphas: Vector
    weights: Matrix
    gaps: Vector
    allowed: Vector
    sweeps: Index
    history: Vector

    @classmethod
    def empty(cls, alphas: Vector, columns: int, max_iter: int) -> "Path":
        """A path with nothing solved yet."""
        count = len(alphas)
        gaps, allowed = np.zeros((2, count))
        return cls(alphas, np.zeros((count, columns)), gaps, allowed, np.zeros(count, np.intp), np.empty(max_iter))

    def part(self, span: slice) -> "Path":
        """A view of some of the α."""
        alphas, weights, gaps, allowed, sweeps = (values[span] for values in self[:-1])
        return Path(alphas, weights, gaps, allowed, sweeps, self.history)


@compiled
def certify(
    weights: Matrix, correlations: Matrix, c: Vector, y_square: float, elsewhere: Vector, path: Path, tol: float
) -> None:
    """Fill in the duality gap of each α on the whole problem, and the gap that is allowed."""
    for a, alpha in enumerate(path.alphas):
        path.gaps[a] = duality_gap(weights[a], correlations[a], c, y_square, alpha, elsewhere[a])
        path.allowed[a] = allowance(weights[a], correlations[a], c, y_square, alpha, tol)


def solve_in_play(gram: Gram, path: Path, w: Vector, correlation: Vector, tol: float) -> tuple[Matrix, Matrix]:
    """Starting from w, the weights and correlations of the columns in play, a row for each α."""
    weights, correlations = np.empty((2, len(path.alphas), len(w)))
    problem = gram.G, gram.c, gram.y_square, path.alphas, tol
    state = w, correlation, gram.factor, np.empty((4, len(w)))
    descend(*problem, *state, weights, correlations, path.sweeps, path.history)
    return weights, correlations


def newcomers(urge: Vector, alpha: float, most: int) -> Index:
    """The columns whose correlation comes near α or passes it; of more than `most`, the strongest."""
    columns = (urge > NEAR * alpha).nonzero()[0]
    return np.sort(columns[(-urge[columns]).argpartition(most)[:most]]) if len(columns) > most else columns


def solve_with_all(gram: Gram, path: Path, tol: float) -> None:
    """Fill in `path` with every column in play."""
    gram.add_all()
    path.weights[:], correlations = solve_in_play(gram, path, np.zeros(len(gram.c)), gram.c.copy(), tol)
    certify(path.weights, correlations, gram.c, gram.y_square, np.zeros(len(path.alphas)), path, tol)


def solve_roughly(gram: Gram, path: Path, tol: float) -> bool:
    """Try one α with a G formed in single precision, which takes half as long. Returns whether the gap closed.

    G only steers. The correlations, and so the gap, are taken afresh from X in double precision.
    """
    gram.add_all_roughly()
    c = gram.correlations(gram.y[None])[0]
    w, correlation = np.zeros(len(c)), c.copy()
    trial = Path.empty(path.alphas, len(c), min(len(path.history), 100))
    for _ in range(3):
        gram.c = correlation + w @ gram.G  # the c that makes this G right at w
        solve_in_play(gram, trial, w, correlation, tol / 2)
        correlation = gram.correlations((gram.y - gram.X @ w + gram.mean @ w)[None])[0]
        certify(w[None], correlation[None], c, gram.y_square, np.zeros(1), path, tol)
        if path.gaps[0] <= path.allowed[0]:
            path.weights[0], path.sweeps[0], path.history[:100] = w, trial.sweeps[0], trial.history
            return True
    return False


def most_matter(w: Vector, urge: Vector, alpha: float) -> bool:
    """Whether most columns look like getting a weight. The more there are, the more evidence it takes."""
    p = len(urge)
    evidence = p <= 3 * FEW or (len(w) > p / 50 and np.count_nonzero(w) > 0.9 * len(w))
    return bool(evidence and len(w) + np.count_nonzero(urge > alpha) > 0.8 * p and len(w) < p / 3)


def solve_path(gram: Gram, path: Path, tol: float) -> None:
    """Fill in `path`, whose α are positive and falling, each to within its `allowance`."""
    (n, p), count = gram.X.shape, len(path.alphas)
    if p <= FEW or p <= min(n, FEW * count**0.5):
        return solve_with_all(gram, path, tol)

    done, w, correlation = 0, np.empty(0), np.empty(0)
    outside = gram.elsewhere(np.empty((1, 0)))[0]
    require_finite("X", np.vdot(outside, outside))
    urge = np.abs(outside)
    for _ in progress(itertools.count(), "Lasso rounds"):
        if done >= count:
            break
        if count == 1 and p <= n and most_matter(w, urge, path.alphas[0]):
            if not (p > 3 * FEW and solve_roughly(gram, path, tol)):
                solve_with_all(gram, path, tol)
            done = count
            continue
        part = path.part(slice(done, done + AHEAD))
        columns = newcomers(urge, part.alphas[-1], max(FIRST, int(np.count_nonzero(w)) // 2))
        gram.add(columns)
        w, correlation = np.append(w, np.zeros(len(columns))), np.append(correlation, outside[columns])
        weights, correlations = solve_in_play(gram, part, w, correlation, tol)
        part.weights[:, gram.members] = weights

        elsewhere = gram.elsewhere(weights)
        sizes = np.abs(elsewhere)
        certify(weights, correlations, gram.c, gram.y_square, sizes.max(axis=1), part, tol)
        finished = (part.gaps <= part.allowed) | (part.sweeps >= len(path.history))
        passed = len(finished) if finished.all() else int(finished.argmin())
        done += passed
        resume = min(passed, len(finished) - 1)
        w, correlation, outside = weights[resume], correlations[resume], elsewhere[resume]
        urge = (sizes[resume:] * (part.alphas[-1] / part.alphas[resume:, None])).max(axis=0)
