import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import check_estimator

from helpers.models.lasso import Lasso, algorithm, lasso_path, working_set

pytestmark = pytest.mark.filterwarnings("error")
shapes = pytest.mark.parametrize("shape", [(80, 10), (400, 200), (50, 400)], ids=["small", "tall", "wide"])


def sample(rows=80, columns=10, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns)) + random.normal(size=(rows, 1)) + 3
    return X, X[:, :3] @ [3, -2, 1][:columns] + random.normal(size=rows) + 50


def true_gap(model, X, y):
    """From the residual itself, as a share of y's variance."""
    X, y, n = X - X.mean(axis=0), y - y.mean(), len(y)
    residual = y - X @ model.coef_
    theta = residual / max(1, np.abs(X.T @ residual).max() / n / model.alpha)
    primal = residual @ residual / 2 / n + model.alpha * np.abs(model.coef_).sum()
    return (primal - (y @ y - (y - theta) @ (y - theta)) / 2 / n) / y.var()


def test_passes_the_estimator_checks():
    check_estimator(Lasso(), on_skip=None)


@shapes
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_matches_scikit_learn(shape, fit_intercept):
    X, y = sample(*shape)
    X, y = X - 2.5, y - 50
    ours = Lasso(0.2, fit_intercept=fit_intercept).fit(X, y)
    theirs = linear_model.Lasso(0.2, fit_intercept=fit_intercept, tol=1e-12, max_iter=10**6).fit(X, y)
    assert ours.coef_ == pytest.approx(theirs.coef_, abs=1e-5)
    assert ours.predict(X) == pytest.approx(theirs.predict(X), abs=1e-4)
    assert ((ours.coef_ == 0) == (theirs.coef_ == 0)).all()


@shapes
def test_the_path_matches_scikit_learn(shape):
    X, y = sample(*shape)
    X, y = X - 3, y - 55
    alphas, weights, gaps = lasso_path(X, y, alphas=30, eps=0.01)
    wanted = linear_model.lasso_path(X, y, alphas=alphas, tol=1e-11, max_iter=10**6)[1]
    assert alphas == pytest.approx(np.abs(y @ X).max() / len(y) * np.geomspace(1, 0.01, 30))
    assert weights == pytest.approx(wanted, abs=1e-5)
    assert gaps.max() <= 1e-8 * np.mean(y**2)


@shapes
def test_with_an_uncentred_target_the_path_agrees_with_single_fits(shape):
    X, y = sample(*shape)
    alphas, weights, _ = lasso_path(X, y + 1e6, alphas=[0.1, 0, 1, 0.3], fit_intercept=True)
    assert alphas.tolist() == [1, 0.3, 0.1, 0]
    for alpha, column in zip(alphas, weights.T, strict=True):
        assert column == pytest.approx(Lasso(alpha).fit(X, y).coef_, abs=1e-5)
    assert Lasso().fit(X, y + 1e6).intercept_ == pytest.approx(Lasso().fit(X, y).intercept_ + 1e6, abs=1e-5)


@pytest.mark.parametrize("seed", range(40))
def test_random_problems_close_the_gap(seed):
    random = np.random.default_rng(seed)
    X, y = sample(random.choice([3, 40, 300]), random.choice([1, 8, 140, 500]), seed)
    X = X.round(random.integers(3)) * 10 ** random.uniform(-2, 2, X.shape[1]) + random.choice([0, 1e5])
    X[:, -1] = X[:, 0]
    alpha = np.abs((y - y.mean()) @ X).max() / len(y) * 10 ** random.uniform(-5, 0)
    model = Lasso(alpha).fit(X, y)
    assert true_gap(model, X, y) < 2e-8
    assert model.dual_gap_ <= 1e-8 * y.var() and len(model.history_) == model.n_iter_


@shapes
@pytest.mark.parametrize("alpha", [0, 1e-9, 0.1])
def test_a_constant_column_or_target_gets_no_weight(shape, alpha):
    X, y = sample(*shape)
    X[:, 4], X[:, 5] = 0.1, 0
    assert Lasso(alpha).fit(X, y).coef_[4:6] == pytest.approx(0, abs=1e-10)
    flat = Lasso(alpha).fit(X, np.full(len(y), 0.1))
    assert not flat.coef_.any() and flat.intercept_ == 0.1


@pytest.mark.parametrize(("columns", "unit"), [(200, 1), (500, 1), (500, 1e25), (500, 1e-25)])
def test_a_solution_in_which_most_columns_have_a_weight(columns, unit):
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, columns))
    y = X @ random.normal(size=columns) + random.normal(size=1500)
    model = Lasso(0.01 * unit).fit((X + 5) * unit, y)  # the extreme units are beyond single precision
    assert model.coef_ * unit == pytest.approx(linear_model.Lasso(0.01, tol=1e-10).fit(X, y).coef_, abs=1e-5)
    assert true_gap(model, (X + 5) * unit, y) < 1e-8


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("constant", [0, 0.1])
def test_single_precision_steers_but_the_gap_is_the_true_one(seed, constant):
    random = np.random.default_rng(seed)
    X = random.normal(size=(4000, 420)) + random.choice([0, 0, 0.5]) * random.normal(size=(4000, 1))
    y = X @ random.normal(size=420) + random.normal(size=4000)
    X = X * 10 ** random.uniform(-0.5, 0.5, 420) + [0, 3, 1e3][seed % 3]
    X[:, 1], X[:, 2], X[:, 3] = X[:, 0], constant, np.arange(4000) == 7
    model = Lasso(0.02, tol=[1e-4, 1e-8, 1e-10, 1e-8][seed % 4]).fit(X, y)
    assert true_gap(model, X, y) <= model.tol and model.coef_[2] == 0
    assert model.dual_gap_ / y.var() == pytest.approx(true_gap(model, X, y), abs=1e-11)


def test_a_tall_table_of_unrelated_columns_needs_no_gram_matrix(monkeypatch):
    random = np.random.default_rng(0)
    X = random.normal(size=(4000, 420)) * 10 ** random.uniform(-1, 1, 420) + 1
    y = X @ random.normal(size=420) + random.normal(size=4000)
    X[:, 2], X[:, 3] = 0.1, 0
    monkeypatch.delattr(working_set, "empty_factor")
    assert Lasso(0.1).fit(X, y).coef_ == pytest.approx(linear_model.Lasso(0.1, tol=1e-12).fit(X, y).coef_, abs=1e-5)


def test_a_tall_table_of_correlated_columns_needs_only_a_rough_gram_matrix(monkeypatch):
    X, y = sample(3000, 100)
    monkeypatch.delattr(working_set, "second_moments")
    assert true_gap(Lasso(0.01, tol=1e-10).fit(X, y), X, y) <= 1e-10


def test_duplicate_columns_share_one_weight():
    X, y = sample()
    assert Lasso(0.05).fit(np.tile(X, 3), y).coef_.reshape(3, -1).sum(axis=0) == pytest.approx(
        Lasso(0.05).fit(X, y).coef_, abs=1e-6
    )


@shapes
@pytest.mark.parametrize("offset", [1, 3, 10, 90])
def test_dependent_columns_that_are_not_centred(shape, offset):
    random = np.random.default_rng(0)
    X = random.normal(size=(shape[0], shape[1] // 3)) @ random.normal(size=(shape[1] // 3, shape[1]))
    X, y = X / X.std(axis=0) + offset, X @ random.normal(size=shape[1]) + random.normal(size=shape[0])
    assert true_gap(Lasso(0.01).fit(X, y), X, y) < 2e-8


@shapes
def test_the_ends_of_alpha(shape):
    X, y = sample(*shape)
    assert Lasso(0).fit(X, y).predict(X) == pytest.approx(linear_model.LinearRegression().fit(X, y).predict(X))
    largest = np.abs((y - y.mean()) @ (X - X.mean(axis=0))).max() / len(y)
    for alpha in largest, 2 * largest:
        model = Lasso(alpha).fit(X, y)
        assert not model.coef_.any() and model.intercept_ == pytest.approx(y.mean())
    assert np.count_nonzero(Lasso(0.999 * largest).fit(X, y).coef_) == 1


@shapes
def test_the_cap_warns_with_the_gap(shape):
    X, y = sample(*shape)
    with pytest.warns(ConvergenceWarning, match=r"after 1 sweeps with a duality gap of \d"):
        model = Lasso(0.01, max_iter=1).fit(X, y)
    assert model.dual_gap_ == pytest.approx(true_gap(model, X, y) * y.var())
    with pytest.warns(ConvergenceWarning):
        lasso_path(X, y, max_iter=1)


@shapes
@pytest.mark.parametrize(
    "form", [lambda X: X.astype(int), np.float32, np.asfortranarray, pd.DataFrame, lambda X: X.repeat(2, 1)[:, ::2]]
)
def test_the_form_of_the_input_does_not_matter(shape, form):
    X, y = sample(*shape)
    X = (X * 10).round()
    X.flags.writeable = y.flags.writeable = False
    given = form(X)
    assert Lasso().fit(given, y).predict(given) == pytest.approx(Lasso().fit(X, y).predict(X), abs=1e-8)
    assert np.array_equal(given, X)


@shapes
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e200])
def test_values_that_are_not_finite_are_named(shape, value):
    X, y = sample(*shape)
    bad = X.copy()
    bad[3, 7] = value
    for fit in Lasso().fit, Lasso(0).fit, Lasso(fit_intercept=False).fit, lasso_path:
        with pytest.raises(ValueError, match="X contains NaN, infinity"):
            fit(bad, y)
        with pytest.raises(ValueError, match="y contains NaN, infinity"):
            fit(X, bad[:, 7])


def test_bad_shapes_are_named():
    X, y = sample()
    with pytest.raises(ValueError, match="0 sample"):
        Lasso().fit(X[:0], y[:0])
    with pytest.raises(ValueError, match="inconsistent numbers"):
        lasso_path(X, y[1:])


@pytest.mark.parametrize(
    "setting",
    [{"alpha": -1}, {"alpha": np.inf}, {"alpha": "1"}, {"tol": -1}, {"max_iter": 0}, {"fit_intercept": "no"}],
    ids=str,
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        Lasso(**setting).fit(*sample())


@pytest.mark.parametrize("alphas", [[], [1, -1], [np.nan], [[1.0]], 0, 0.5], ids=str)
def test_bad_alphas_are_named(alphas):
    with pytest.raises(ValueError, match="alphas"):
        lasso_path(*sample(), alphas=alphas)


@pytest.mark.parametrize("shape", [(40, 300), (40, 100), (100, 101), (300, 40)])
@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("alpha", [1e-6, 1e-8, 1e-11, 1e-30])
def test_a_tiny_alpha_still_chooses_among_the_exact_fits(shape, noise, alpha):
    random = np.random.default_rng(0)
    X = random.normal(size=shape)
    y = X[:, :5].sum(axis=1) + noise * random.normal(size=len(X))
    wanted = linear_model.LassoLars(max(alpha, 1e-8)).fit(X, y).coef_
    assert Lasso(alpha).fit(X, y).coef_ == pytest.approx(wanted, abs=1e-3)
    assert lasso_path(X, y, alphas=[1, alpha], fit_intercept=True)[1][:, 1] == pytest.approx(wanted, abs=1e-3)
    assert Lasso(alpha * 1e6).fit(X * 1e3, y * 1e3).coef_ == pytest.approx(wanted, abs=1e-3)
    if not noise:
        assert np.flatnonzero(abs(Lasso(alpha).fit(X, y).coef_) > 1e-4).tolist() == [0, 1, 2, 3, 4]


def test_the_soft_threshold_minimises_its_one_weight_problem():
    grid = np.linspace(-4, 4, 8001)
    for rho in -3, -1, -0.2, 0, 0.7, 2.5:
        best = grid[np.argmin(grid**2 / 2 - rho * grid + np.abs(grid))]
        assert algorithm.soft_threshold(rho, 1) == pytest.approx(best, abs=1e-9)


def test_each_sweep_goes_down_and_the_gap_bounds_what_is_left():
    X, y = (part - part.mean(axis=0) for part in sample())
    G, c, _ = algorithm.second_moments(X, y)
    w, g = np.zeros(10), c.copy()

    def objective(w):
        return np.mean((y - X @ w) ** 2) / 2 + 0.2 * np.abs(w).sum()

    least = objective(linear_model.LassoLars(0.2).fit(X, y).coef_)
    for _ in range(8):
        before = objective(w)
        algorithm.sweep(G, w, g, 0.2)
        assert g == pytest.approx(X.T @ (y - X @ w) / len(y))
        assert objective(w) < before
        assert objective(w) - least <= algorithm.duality_gap(w, g, np.mean((y - X @ w) ** 2), 0.2)


@shapes
def test_the_plain_algorithm_matches_lars(shape):
    X, y = sample(*shape)
    X[:, 4], alphas = 0.5, np.array([100, 1, 0.2])
    W, b, reports = algorithm.lasso(X, y, alphas, tol=1e-11)
    wanted = [linear_model.LassoLars(alpha).fit(X, y).predict(X) for alpha in alphas]
    assert algorithm.linear_prediction(X, W, b) == pytest.approx(np.transpose(wanted), abs=1e-6)
    assert all(gaps[-1] <= allowed < min(gaps[:-1], default=np.inf) for gaps, allowed in reports)
    assert len(algorithm.lasso(X, y, alphas[2:], limit=2)[2][0][0]) == 2


@pytest.mark.parametrize("max_iter", [2, 7])
def test_the_cap_counts_sweeps_over_all_working_sets(max_iter):
    X, y = sample(50, 400)
    with pytest.warns(ConvergenceWarning) as caught:
        model = Lasso(0.001, max_iter=max_iter).fit(X, y)
    assert model.n_iter_ == max_iter and caught[0].filename == __file__
    assert model.dual_gap_ == pytest.approx(true_gap(model, X, y) * y.var())
