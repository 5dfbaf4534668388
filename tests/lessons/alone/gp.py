import numpy as np
from algorithm import Term, belief_at, closeness, combine, propagate, surprise

# Each student is good at one of two quizzes, and bad at the other.
rng = np.random.default_rng(0)
quiz, good = np.arange(40) % 2, rng.integers(0, 2, 30)
truth = (good[:, None] == quiz).astype(float)
seen = rng.random(truth.shape) < 0.6
(i, j), (new_i, new_j) = np.nonzero(seen), np.nonzero(~seen)

u = Term(i, j, np.stack([np.ones((40, 40)), closeness(np.eye(2)[quiz], 10)]), [0.1, 1.0])
b = Term(j, 0 * j, np.ones((1, 1, 1)), [0.1])
*_, (Z, settled) = propagate([u, b], lambda m, v: surprise(truth[seen], m, v, 0))
p = surprise(1, *combine(belief_at(u, new_i, new_j), belief_at(b, new_j, 0 * new_j)), 0)[0]
assert settled and np.abs(p - truth[~seen]).max() < 0.3
assert u.slope.sum(axis=0)[0] < 0 < u.slope.sum(axis=0)[1]  # the evidence asks for more of the quiz kernel
