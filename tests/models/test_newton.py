import numpy as np
import pytest

from helpers.models.newton import empty_factor, newton


def quadratic(seed, size=12):
    random = np.random.default_rng(seed)
    A = random.normal(size=(size, 2 * size))
    return A @ A.T, 10 * random.normal(size=size)


def test_without_bounds_it_solves_the_linear_system():
    H, slope = quadratic(0)
    x, far = np.zeros(12), np.full(12, np.inf)
    newton(H, x, slope.copy(), -far, far, False, empty_factor(12))
    assert x == pytest.approx(np.linalg.solve(H, slope))


@pytest.mark.parametrize("keep_sum", [False, True])
def test_a_reused_factor_stays_true_as_variables_come_and_go(keep_sum):
    (H, _), factor = quadratic(0), empty_factor(12)
    for seed in range(1, 20):
        slope, x, high = quadratic(seed)[1], np.zeros(12), 0.4 * (np.random.default_rng(seed).random(12) < 0.8)
        newton(H, x, slope.copy(), -high, high, keep_sum, factor)
        free = factor[1][factor[1] >= 0]
        L, left = np.tril(factor[0][: len(free), : len(free)]), (slope - H @ x)[free]
        assert sorted(free) == np.flatnonzero(np.abs(x) < high).tolist() and (np.abs(x) <= high).all()
        assert pytest.approx(H[np.ix_(free, free)]) == L @ L.T
        assert left == pytest.approx(left.mean() if keep_sum else 0, abs=1e-9)
        assert not keep_sum or abs(x.sum()) < 1e-12


@pytest.mark.parametrize("keep_sum", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_a_singular_matrix_sends_variables_to_their_bounds(keep_sum, seed):
    random = np.random.default_rng(seed)
    A, slope, x, high = random.normal(size=(30, 3)), random.normal(size=30), np.zeros(30), np.ones(30)
    newton(A @ A.T, x, slope, -high, high, keep_sum, empty_factor(30))
    left = (slope - A @ A.T @ x)[np.abs(x) < 1]
    assert len(left) <= 3 + keep_sum and np.abs(x).max() == 1
    assert left == pytest.approx(left.mean() if keep_sum else 0, abs=1e-2)
    assert slope @ x > np.sum((x @ A) ** 2) / 2 and (not keep_sum or abs(x.sum()) < 1e-12)


def test_no_variables_is_no_error():
    newton(np.empty((0, 0)), *np.empty((4, 0)), True, empty_factor(0))
