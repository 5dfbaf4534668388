import numpy as np
from algorithm import distances, fill, terms

# Two kinds of student, who answer oppositely.
rng = np.random.default_rng(0)
truth = ((np.arange(40) % 2)[:, None] == rng.integers(0, 2, 30)).astype(float)
Y = np.where(rng.random(truth.shape) < 0.6, truth, np.nan)
gaps = np.nonzero(np.isnan(Y))
assert np.allclose(fill(distances(terms(Y), terms(Y)), Y, *gaps, k=3), truth[gaps])
