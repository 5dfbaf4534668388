"""The `ResponseGP` estimator: f = (1 + δⱼ)·uᵢ(j) − bⱼ, and P(correct) = c + (1 − c)·Φ(f)."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from helpers.models import Index, Matrix, Vector
from helpers.models.gp import ep, kernels
from helpers.models.gp.terms import Functions, Term
from helpers.models.memory import require_memory
from helpers.models.progress import progress
from helpers.models.response import UNSEEN, Answers, ResponseModel, look_up, zeros_and_ones
from helpers.models.validation import require_choice, require_count, require_number

TERMS = ("guessing", "slopes", "quizzes", "spread")
LEAST_SUPPORT = 2.5  # a z-score
MOST_QUESTIONS = 8000
MOST_WORK = 2e12  # Σ (questions answered)³ over the students: about a minute a sweep

Belief = tuple[Vector, Vector]  # mean, variance


def combine(u: Belief, easiness: Belief, delta: Belief) -> Belief:
    """The mean and variance of f = (1 + δ)·u + easiness, for independent terms. Easiness is −b."""
    slope = 1 + delta[0]
    return slope * u[0] + easiness[0], slope**2 * u[1] + delta[1] * (u[0] ** 2 + u[1]) + easiness[1]


class ResponseGP(ResponseModel):
    """Each student's ability is a function over questions, which varies little within a quiz.

    The quizzes are inferred from who was asked what, and every scale is learned from the training answers.
    `subjects` maps a question to its subjects. `terms` lists what is added to the Rasch model: a "guessing" floor,
    "slopes" for the questions, "quizzes", and each student's own "spread" from quiz to quiz.
    """

    def __init__(
        self,
        subjects: Mapping[Any, Iterable[Hashable]] | None = None,
        terms: Sequence[str] = TERMS,
        tol: float = 3e-4,
        max_iter: int = 40,
    ) -> None:
        self.subjects = subjects
        self.terms = terms
        self.tol = tol
        self.max_iter = max_iter

    def _fit(self, answers: Answers) -> None:
        for term in self.terms:
            require_choice("terms", term, TERMS)
        require_number("tol", self.tol)
        require_count("max_iter", self.max_iter)
        self._set_up(answers)
        losses: list[float] = []
        for _ in progress(range(self.max_iter), "Gaussian process"):
            losses.append(self._sweep(answers.correct, learn=bool(losses)))
            if len(losses) > 3 and np.ptp(losses[-3:]) < 2 * max(self.tol, 0.02 / len(answers.correct)):
                break
        else:
            left = np.ptp([np.log(2), *losses][-3:]) / 2
            message = f"ResponseGP stopped at max_iter={self.max_iter}, with its loss still moving by {left:.2g}."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        self.history_ = pd.DataFrame({"leave-one-out log-loss": losses}).rename_axis("sweep")
        variances = [term.variances for term in (self._ability, self._easiness, self._delta) if term]
        self.scales_ = pd.Series(np.sqrt(np.concatenate(variances)), self._scale_names, name="standard deviation")

    def _set_up(self, answers: Answers) -> None:
        """Start from the plain model, and bring in the kernels only if its surprises show what they describe."""
        student, question, y = answers.student, answers.question, answers.correct
        self.guessing_ = 0.1 if "guessing" in self.terms else 0.0
        self._ability, self._easiness = Term(student, np.array([0.6])), Term(question, np.array([0.3]))
        self._delta = Term(question, np.array([0.05])) if "slopes" in self.terms else None
        self._scale_names = ["ability: overall", "difficulty: own"]
        if "quizzes" in self.terms or self.subjects:
            self._check_size(answers)
            names, stack = self._kernels(answers)
            for sweep in range(4):
                self._sweep(y, learn=sweep > 0)
            self.support_ = pd.Series(kernels.support(stack[1:], answers, self._surprise(y)[1]), names, name="z")
            if self.support_.max() > LEAST_SUPPORT:
                local = np.full(len(names), 0.3 / len(names))
                self._ability = Functions(student, question, stack[1:], np.r_[0.6, local], "spread" in self.terms)
                self._easiness = Functions(0 * student, question, stack, np.r_[0.1, 0.3, local / 3], False)
                self._scale_names = [f"ability: {name}" for name in ["overall", *names]]
                self._scale_names += [f"difficulty: {name}" for name in ["overall", "own", *names]]
        self._scale_names += ["slope"] if self._delta else []

    def _check_size(self, answers: Answers) -> None:
        questions, work = answers.shape[1], (np.bincount(answers.student).astype(float) ** 3).sum()
        if questions > MOST_QUESTIONS:
            raise ValueError(f"ResponseGP takes up to {MOST_QUESTIONS:,} questions, not {questions:,}. Use IRT.")
        if work > MOST_WORK:
            raise ValueError(
                f"ResponseGP takes students whose answer counts, cubed, sum to {MOST_WORK:g}, not {work:.1g}. Use IRT."
            )
        require_memory(64 * questions**2 + 250 * len(answers.correct), "ResponseGP on these answers", "Use IRT.")

    def _kernels(self, answers: Answers) -> tuple[list[str], Matrix]:
        """The named kernels, stacked after the identity."""
        found = {}
        if "quizzes" in self.terms:
            self.directions_ = kernels.quiz_directions(answers)
            found = {f"quiz, sharpness {s}": kernels.closeness(self.directions_, s) for s in kernels.SHARPNESS}
        if self.subjects:
            listed = [[value] if np.isscalar(value) else value for value in self.subjects.values()]
            places = look_up(pd.Index(list(self.subjects)), self.question_ids_)
            if (places == UNSEEN).all():
                raise ValueError("No key of subjects is a question in X.")
            found["subjects"] = kernels.subject_kernel([[] if at == UNSEEN else listed[at] for at in places])
        return list(found), np.stack([np.eye(answers.shape[1], dtype=np.float32), *found.values()])

    def _surprise(self, y: Vector) -> tuple[Vector, Vector, Vector]:
        terms = (self._ability, self._easiness, self._delta)
        cavities = [(term.mean, term.variance) if term else (0 * y, 0 * y) for term in terms]
        return ep.surprise(y, *combine(*cavities), self.guessing_)

    def _sweep(self, y: Vector, learn: bool) -> float:
        """Update each term in turn, and return the leave-one-out log-loss."""
        u, delta = self._ability, self._delta
        for term in filter(None, (u, self._easiness, delta)):
            Z, g, h = self._surprise(y)
            slope = 1 + delta.mean if delta else 1
            if term is u:  # the chain rule, from f to this term
                g, h = g * slope, h * slope**2
            elif term is delta:  # it moves f's variance as well as its mean
                g, h = g * u.mean + (g**2 - h) * slope * u.variance, h * u.mean**2
            if learn:
                term.learn()
            term.absorb(g, h)
        if learn and "guessing" in self.terms:
            self.guessing_ = ep.guessing_step(y, Z, self.guessing_)
        return float(-np.log(Z).mean())

    def _of_questions(self, question: Index) -> tuple[Belief, Belief]:
        owner = 0 * question if isinstance(self._easiness, Functions) else question
        delta = self._delta.predict(question, question) if self._delta else (0.0 * question, 0.0 * question)
        return self._easiness.predict(owner, question), delta

    def _probability(self, student: Index, question: Index) -> Vector:
        f = combine(self._ability.predict(student, question), *self._of_questions(question))
        return ep.probability(*f, self.guessing_)

    def profile(self, marks: Mapping[Any, int]) -> pd.DataFrame:
        """A new student's ability on every question, with its error, from their mark on some; without refitting."""
        check_is_fitted(self)
        question, y = look_up(self.question_ids_, list(marks)), zeros_and_ones(list(marks.values()), len(marks))
        if not marks or (question == UNSEEN).any():
            raise ValueError("marks must hold at least one answer, and only questions that the model was fitted on.")
        me, everything, fitted = 0 * question, np.arange(len(self.question_ids_)), self._ability
        u = Term(me, fitted.variances)
        if isinstance(fitted, Functions):
            u = Functions(me, question, fitted.kernels, fitted.variances, personal=False)
        easiness, delta = self._of_questions(question)
        for _ in range(10):
            _, g, h = ep.surprise(y.astype(float), *combine((u.mean, u.variance), easiness, delta), self.guessing_)
            u.absorb(g * (1 + delta[0]), h * (1 + delta[0]) ** 2)
        mean, variance = u.predict(0 * everything, everything)
        return pd.DataFrame({"ability": mean, "ability_se": np.sqrt(variance)}, self.question_ids_.rename("question"))
