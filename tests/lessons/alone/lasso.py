import numpy as np
from algorithm import lasso, linear_prediction

# Two planted weights among 100 columns, with only 50 rows.
rng = np.random.default_rng(0)
X = rng.normal(size=(70, 100))
y = 3 * X[:, 4] - 2 * X[:, 9] + 10
W, b, _ = lasso(X[:50], y[:50], np.array([10, 1, 0.01]))
assert not W[0].any() and np.flatnonzero(W[-1]).tolist() == [4, 9]
assert np.allclose(linear_prediction(X[50:], W, b)[:, -1], y[50:], atol=0.1)
