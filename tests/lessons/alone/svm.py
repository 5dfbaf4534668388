import numpy as np
from algorithm import at_zero, decide, intercept, kkt_gap, rbf_kernel, smo

# A disc inside a ring, which no straight line parts.
rng = np.random.default_rng(0)
X, new = rng.normal(size=(2, 300, 2))
y, truth = (np.where((points**2).sum(axis=1) > 1.4, 1, -1) for points in (X, new))
dual = at_zero(y, C=10.0)
smo(rbf_kernel(X, X, 0.5), dual)
assert kkt_gap(dual) < 1e-3
assert np.mean(np.sign(decide(rbf_kernel(new, X, 0.5), dual.u, intercept(dual))) == truth) > 0.95
