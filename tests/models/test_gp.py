import pickle

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal, norm
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_info, threadpool_limits

from helpers.data.answers import split_answers
from helpers.data.simulate import simulate_class
from helpers.models.gp import ResponseGP, estimator
from helpers.models.gp.algorithm import Term, belief_at, blame, cavities, combine, propagate, site, surprise
from helpers.models.gp.kept import KeptTerm
from helpers.models.gp.priors import learn_scales, subject_kernel
from helpers.models.irt import IRT


def held_out_losses(quiz, *models):
    train, valid, _ = split_answers(quiz.answers, (0.25, 0))
    return [log_loss(valid.y, model.fit(*train).predict_proba(valid.X)) for model in models]


@pytest.mark.parametrize(
    "y, m, v, c", [(1, 0.4, 1.5, 0.2), (0, 1.0, 0.3, 0.2), (1, -2.0, 2.0, 0.0), (0, -1.0, 0.5, 0.1)]
)
def test_a_site_matches_the_moments_found_by_integration(y, m, v, c):
    f = np.linspace(-15, 15, 6001)
    weights = norm.pdf(f, m, np.sqrt(v)) * np.abs(1 - y - c - (1 - c) * norm.cdf(f))
    mean = np.average(f, weights=weights)
    Z, g, h = surprise(y, m, v, c)
    tau, nu = site(g, h, m, v)
    assert pytest.approx(np.trapezoid(weights, f)) == Z
    assert (m / v + nu) / (1 / v + tau) == pytest.approx(mean)
    assert 1 / (1 / v + tau) == pytest.approx(np.average((f - mean) ** 2, weights=weights))


@pytest.mark.parametrize("kind, dtype", [(Term, float), (KeptTerm, np.float32)])
def test_predictions_cavities_and_evidence_match_gaussian_regression(kind, dtype):
    rng = np.random.default_rng(0)
    x, t, tau = rng.normal(size=(30, 1)), rng.normal(size=40), rng.uniform(0.5, 2, 40)
    owner, point = np.arange(40) % 2, rng.integers(0, 20, 40)  # some cells are measured twice
    term = kind(owner, point, np.stack([np.ones((30, 30)), RBF()(x)]).astype(dtype), [0.7, 1.3])
    term.sites[:] = tau, tau * t
    left_out = np.array(cavities(term))

    def regression(rows, at):
        fitted = GaussianProcessRegressor(ConstantKernel(0.7) + 1.3 * RBF(), alpha=1 / tau[rows], optimizer=None)
        mean, error = fitted.fit(x[point[rows]], t[rows]).predict(x[at], return_std=True)
        return np.array([mean, error**2])

    def evidence(v):
        K = v[0] + v[1] * RBF()(x[point[owner == 1]])
        return multivariate_normal.logpdf(t[owner == 1], cov=K + np.diag(1 / tau[owner == 1]))

    new = np.arange(29, 14, -1)
    assert np.allclose(belief_at(term, 0 * new + 1, new), regression(owner == 1, new), atol=1e-4)
    assert np.allclose(belief_at(term, np.array([-1]), np.array([3])), [[0], [2]])
    for n in range(40):
        others = (owner == owner[n]) & (np.arange(40) != n)
        assert np.allclose(left_out[:, [n]], regression(others, point[[n]]), atol=1e-4)
    assert np.allclose(term.slope[1], approx_fprime(term.v[1], evidence), atol=1e-3)


def test_a_one_point_term_is_a_shrunk_mean_and_learns_its_planted_variance():
    rng = np.random.default_rng(0)
    owner = np.arange(8000) % 2000
    t = rng.normal(0, 1.5, 2000)[owner] + rng.normal(size=8000)
    term = Term(owner, 0 * owner, np.ones((1, 1, 1)), [0.5])
    term.sites[:] = np.ones(8000), t
    cavities(term)
    mean, variance = belief_at(term, np.array([7, -1]), np.array([0, 0]))
    assert np.allclose([mean, variance], [[t[owner == 7].sum() / 6, 0], [1 / 6, 0.5]])
    for _ in range(15):
        learn_scales(term)
        cavities(term)
    assert term.v[0, 0] == pytest.approx(np.mean(t.reshape(4, -1).mean(axis=0) ** 2) - 1 / 4, rel=1e-3)


def test_combine_matches_sampling_and_blame_matches_finite_differences():
    means, variances = np.array([0.8, -0.3, 0.2]), np.array([0.5, 0.2, 0.1])
    u, b, delta = np.random.default_rng(0).normal(means, np.sqrt(variances), (400_000, 3)).T
    f = (1 + delta) * u - b
    assert np.allclose(combine(*zip(means, variances, strict=True)), [f.mean(), f.var()], atol=0.01)

    def beliefs(means):
        return list(zip(means, [0.5, 0.2, 0], strict=True))  # the rule leaves out what acts through δ's variance

    slopes = approx_fprime(means, lambda m: np.log(surprise(0, *combine(*beliefs(m)), 0.2)[0]))
    _, g, h = surprise(0, *combine(*beliefs(means)), 0.2)
    assert np.allclose([pair[0] for pair in blame(g, h, *beliefs(means))], slopes, atol=1e-5)


def test_the_loop_finds_the_posterior_that_integration_does():
    y, b = np.array([1, 1, 0, 1, 1, 0, 1, 1.0]), np.linspace(-1, 1, 8)
    u = Term(np.zeros(8, int), np.zeros(8, int), np.ones((1, 1, 1)), [1.0])
    *_, (_, settled) = propagate([u], lambda m, v: surprise(y, m, v, 0), held=((b, 0 * b),))
    grid = np.linspace(-6, 6, 2001)
    weights = norm.pdf(grid) * norm.cdf((2 * y - 1) * (grid[:, None] - b)).prod(axis=1)
    mean = np.average(grid, weights=weights)
    exact = [[mean], [np.average((grid - mean) ** 2, weights=weights)]]
    assert settled and np.allclose(belief_at(u, np.array([0]), np.array([0])), exact, atol=0.005)


def test_kept_blocks_change_nothing_and_do_not_outlive_the_fit(monkeypatch):
    quiz = simulate_class(100, 60, answered=0.4, quiz_size=10, quiz_effect=1.5)
    model = ResponseGP().fit(quiz.X, quiz.y)
    p = model.predict_proba(quiz.X)
    monkeypatch.setattr(KeptTerm, "between", Term.between)
    plain = ResponseGP().fit(quiz.X, quiz.y)
    assert "ability: quiz, sharpness 10" in model.scales_ and np.allclose(p, plain.predict_proba(quiz.X), atol=1e-4)
    assert len(pickle.dumps(model)) < 1.05 * len(pickle.dumps(plain))


def test_a_question_with_no_subject_is_like_no_other():
    assert np.allclose(subject_kernel([[], [0], [], ["0"]]), [[1, 0, 0, 0], [0, 1, 0, 1], [0, 0, 1, 0], [0, 1, 0, 1]])


def test_without_kernels_a_profile_is_level():
    quiz = simulate_class(40, 12)
    model = ResponseGP(terms=()).fit(quiz.X, quiz.y)
    profile = model.profile({0: 1, 5: 1, 7: 1})
    assert len(profile.drop_duplicates()) == 1 and len(profile) == 12 and profile["ability"].iloc[0] > 0
    with pytest.raises(ValueError, match="marks"):
        model.profile({99: 1})


def test_planted_quizzes_are_found():
    quiz = simulate_class(200, 120, answered=0.35, quiz_size=10, quiz_effect=1.2)
    model = ResponseGP()
    ours, irt = held_out_losses(quiz, model, IRT())
    assert ours < irt - 0.01
    cosine = model.directions_ @ model.directions_.T - 2 * np.eye(120)
    assert (quiz.quiz[cosine.argmax(axis=1)] == quiz.quiz).all()
    ability = model.profile(dict.fromkeys(range(5), 1) | dict.fromkeys(range(10, 15), 0))["ability"]
    assert ability[5:10].min() > ability[50] > ability[15:20].max()


def test_subjects_stand_in_when_everyone_sits_every_quiz():
    quiz = simulate_class(100, 60, quiz_size=10, quiz_effect=1.2)
    told, blind = held_out_losses(quiz, ResponseGP({q: [f"topic {z}"] for q, z in enumerate(quiz.quiz)}), ResponseGP())
    assert told < blind - 0.02


@pytest.mark.parametrize("students, questions, answered", [(300, 30, 1.0), (200, 150, 0.3)])
def test_without_structure_it_matches_irt(students, questions, answered):
    quizzes = [simulate_class(students, questions, seed=seed, answered=answered) for seed in range(3)]
    ours, irt = np.mean([held_out_losses(quiz, ResponseGP(), IRT()) for quiz in quizzes], axis=0)
    assert ours < irt + 0.002


def test_limits_and_the_cap(monkeypatch):
    quiz = simulate_class(20, 12)
    with pytest.warns(ConvergenceWarning, match="still moving"):
        ResponseGP(max_iter=1).fit(quiz.X, quiz.y)
    with pytest.raises(ValueError, match="8,000 questions"):
        ResponseGP().fit([(q % 50, q) for q in range(9000)], np.arange(9000) % 2)
    monkeypatch.setattr(estimator, "MOST_WORK", 1000)
    with pytest.raises(ValueError, match="cubed"):
        ResponseGP().fit(quiz.X, quiz.y)


def test_eedi(eedi):
    model = ResponseGP(eedi.subjects).fit(*eedi.train)
    assert model.score(*eedi.valid) > 0.725
    assert log_loss(eedi.valid.y, model.predict_proba(eedi.valid.X)) < 0.537


def test_blas_has_one_thread_while_it_works_and_gets_the_rest_back(monkeypatch):
    def threads():
        return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    seen, quiz = [], simulate_class(30, 10)
    monkeypatch.setattr(estimator, "belief_at", lambda *given: seen.append(threads()) or belief_at(*given))
    with threadpool_limits(2):
        model = ResponseGP().fit(quiz.X, quiz.y)
        model.predict(quiz.X), model.profile({0: 1})
        assert seen == [1, 1, 1, 1] and threads() == 2
