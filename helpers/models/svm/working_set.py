"""SMO on many points: solve for a few hundred variables at a time, and set aside those that have settled."""

from collections.abc import Iterator

import numpy as np

from helpers.models import Index, Matrix, Vector
from helpers.models.compiled import compiled
from helpers.models.progress import progress
from helpers.models.svm.cache import RowCache
from helpers.models.svm.dual import Dual, Search, solve_block
from helpers.models.svm.kernels import Kernel, Points
from helpers.models.svm.smo import extremes, intercept, steepest

ROOM = 1024  # the most variables in a working set


class LinearRows:
    """Stands in for the cache when K = XXᵀ and X is narrow: Ku = X(Xᵀu) needs no row of K."""

    overflowed = True  # it keeps nothing, so shrinking loses nothing

    def __init__(self, X: Matrix) -> None:
        self.X, self.capacity = X, len(X)

    def block(self, rows: Index) -> Matrix:
        """K among these rows."""
        return self.X[rows] @ self.X[rows].T

    def update(self, r: Vector, rows: Index, change: Vector) -> None:
        """Keep r = y − Ku true, after u has changed on these rows."""
        r -= self.X @ (change @ self.X[rows])


@compiled
def next_working_set(
    u: Vector, r: Vector, low: Vector, high: Vector, joined: Index, turn: int, room: int, fresh: int, rows: Index
) -> int:
    """Write the set to `rows` and return its size. `joined` is the turn in which a member joined, else 0.

    Members that are still inside the box stay on; if they crowd the `room`, the oldest leave. Then each stretch of
    rows sends the variable that most wants to rise and the one that most wants to fall.
    """
    oldest = kept = 0
    while oldest == 0 or kept > min(room * 3 // 4, room - 2):
        kept, next_oldest = 0, turn
        for t in range(len(u)):
            stays = (joined[t] > oldest) & ((joined[t] == turn) | (low[t] < u[t]) & (u[t] < high[t]))
            joined[t] = joined[t] if stays else 0
            kept, next_oldest = kept + stays, min(next_oldest, joined[t] if stays else turn)
        oldest = next_oldest
    _, top, bottom = extremes(u, r, low, high)
    stretches = max(1, min(max(fresh, kept // 2), room - kept, len(u)) // 2)
    for k in range(stretches):
        a, b = k * len(u) // stretches, (k + 1) * len(u) // stretches
        i, j = steepest(u[a:b], r[a:b], low[a:b], high[a:b])
        if u[a + i] < high[a + i] and r[a + i] > bottom:
            joined[a + i] = turn
        if u[a + j] > low[a + j] and r[a + j] < top:
            joined[a + j] = turn
    size = 0
    for t in range(len(u)):
        rows[size] = t
        size += joined[t] > 0
    return size


def unsettled(dual: Dual) -> Index:
    """The variables in some pair that gains by moving. The others are pressed against a wall of the box."""
    u, r, low, high = dual
    _, top, bottom = extremes(*dual)
    return np.flatnonzero((u < high) & (r >= bottom) | (u > low) & (r <= top))


def most_matter(dual: Dual, width: int, turn: int, members: int) -> bool:
    """Whether so many points look like being support vectors that working sets would only add to the cost."""
    n = len(dual.u)
    if turn == 2 and width > 100:  # long rows are dear, so judge early: by the points in the first round's street
        y = np.sign(dual.low + dual.high)
        return bool(np.mean(y * (dual.r - intercept(*dual)) > 0) > 0.7)
    return width >= n or bool(members > ROOM * 3 // 4 and dual.free().sum() > n / 5)


def row_source(kernel: Kernel, points: Points, C: float, tol: float, memory: Vector) -> LinearRows | RowCache:
    """Where rows of K come from. Single precision halves the work, and is used if its error is far below `tol`."""
    if kernel.name == "linear" and points.X.shape[1] <= 100:
        return LinearRows(points.X)
    error = 2.0**-24 * kernel.rounding(points) * C * len(points) ** 0.5
    single = error < tol / 4 and 1e-20 < points.squares.max() < 1e20
    return RowCache(kernel, points, memory.view(np.float32) if single else memory)


def violations(dual: Dual, tol: float, search: Search) -> Iterator[float]:
    """The violation at the start of each round, for as long as another round is needed and allowed."""
    while (violation := dual.violation()) >= tol and search.steps < search.limit:
        search.history.append((search.steps, violation))
        yield violation


def solve(
    kernel: Kernel, points: Points, dual: Dual, tol: float, search: Search, memory: Vector, likely: np.ndarray
) -> None:
    """Bring `dual` to within `tol` of the optimum's condition, keeping kernel rows only in `memory`.

    `likely` marks variables to start the working set with. It changes the route, not the optimum.
    """
    n, width = points.X.shape
    if n <= 300 + min(width, 100) and n * n <= len(memory):  # computing all of K beats choosing among its rows
        solve_block(kernel(points, points, memory[: n * n].reshape(n, n)), dual, tol, search)
        return

    C = dual.high[0] - dual.low[0]
    source = row_source(kernel, points, C, tol, memory)
    cached = isinstance(source, RowCache)
    joined, chosen, rows = likely.astype(np.intp), np.empty(n, np.intp), np.empty(0, np.intp)
    rounds = enumerate(violations(dual, tol, search), 1)
    for turn, violation in progress(rounds, "SVM rounds"):
        # Shrinking: finish the unsettled variables alone. That empties the cache, so wait until it has overflowed.
        if turn % 8 == 0 and source.overflowed and len(active := unsettled(dual)) < n // 2:
            part = dual.part(active)
            solve(kernel, points[active], part, tol, search, memory, part.free())
            change = part.u - dual.u[active]
            moved = change.nonzero()[0]
            dual.r[:] -= kernel.weighted_sum(points, points[active[moved]], change[moved])
            dual.u[active] = part.u
            source = row_source(kernel, points, C, tol, memory)
            continue

        if isinstance(source, RowCache) and source.capacity == n and most_matter(dual, width, turn, len(rows)):
            solve_block(source.whole(), dual, tol, search)
            continue  # and the rounds end

        # Start small, as an easy problem needs few rows. Long rows are cheaper to compute many at a time.
        fresh = max(48 if turn == 1 else 96, min(width // 2, n // 10, 256), n // 100)
        rows = chosen[: next_working_set(*dual, joined, turn, min(ROOM, source.capacity), fresh, chosen)]
        part = dual.part(rows)
        # Precision is wasted while the other variables wait, unless it costs little beside fetching the rows.
        share = 0.02 if cached and len(rows) <= 128 else 0.15
        solve_block(source.block(rows), part, max(tol / 2, share * violation), search)
        source.update(dual.r, rows, part.u - dual.u[rows])
        dual.u[rows] = part.u
