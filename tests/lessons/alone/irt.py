import numpy as np
from algorithm import ascend, curves, e_step, em, grid, posterior_abilities, posterior_average, typical_prior

rng = np.random.default_rng(0)
theta, b, a = rng.normal(size=600), rng.normal(size=25), rng.uniform(0.7, 2, 25)
truth = 1 / (1 + np.exp(-a * (theta[:, None] - b)))
right, asked = rng.random(truth.shape) < truth, rng.random(truth.shape) < 0.8

*_, (ability, difficulty) = ascend(*np.nonzero(asked), 1.0 * right[asked], 1000)
assert np.corrcoef(ability, theta)[0, 1] > 0.85 and np.corrcoef(difficulty, b)[0, 1] > 0.9

R, W, gaps = 1.0 * (asked & right), 1.0 * (asked & ~right), np.nonzero(~asked)
for model in "1pl", "2pl", "3pl":
    prior = typical_prior(model, grid(20))
    items, _, moved = em(R, W, prior, range(500), 1e-3)
    P = curves(items, prior.nodes)
    posterior, _ = e_step(R, W, P, prior.weights)
    assert moved < 1e-3 and np.corrcoef(posterior_abilities(posterior, prior.nodes)[0], theta)[0, 1] > 0.85
    assert np.abs(posterior_average(posterior, P, *gaps) - truth[gaps]).mean() < 0.1
