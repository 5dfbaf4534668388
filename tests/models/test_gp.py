import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal, norm
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.metrics import log_loss

from helpers.data.answers import split_answers
from helpers.data.simulate import simulate_class
from helpers.models.gp import ResponseGP, ep, estimator
from helpers.models.gp.terms import Functions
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
    Z, g, h = ep.surprise(y, m, v, c)
    tau, nu = ep.site(g, h, m, v)
    assert pytest.approx(np.trapezoid(weights, f)) == Z
    assert (m / v + nu) / (1 / v + tau) == pytest.approx(mean)
    assert 1 / (1 / v + tau) == pytest.approx(np.average((f - mean) ** 2, weights=weights))


def test_predictions_and_evidence_match_gaussian_regression():
    rng = np.random.default_rng(0)
    x, t, tau = rng.normal(size=(30, 1)), rng.normal(size=20), rng.uniform(0.5, 2, 20)
    term = Functions(np.zeros(20, int), np.arange(20), RBF()(x)[None].astype(np.float32), np.array([0.7, 1.3]), False)
    term.pooled = tau, tau * t
    term.from_other_places(*term.pooled)
    theirs = GaussianProcessRegressor(ConstantKernel(0.7) + 1.3 * RBF(), alpha=1 / tau, optimizer=None).fit(x[:20], t)
    mean, variance = term.predict(np.zeros(10, int), np.arange(20, 30))
    assert np.allclose([mean, np.sqrt(variance)], theirs.predict(x[20:], return_std=True), atol=1e-4)

    def evidence(v):
        return multivariate_normal.logpdf(t, cov=v[0] + v[1] * RBF()(x[:20]) + np.diag(1 / tau))

    assert np.allclose(term.gradient[0], approx_fprime(term.variances, evidence), atol=1e-3)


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
