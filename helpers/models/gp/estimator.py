from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr
from sklearn.utils.validation import check_is_fitted

from helpers.models import Index, Matrix, Vector, progress, require
from helpers.models.audience import quiz_directions
from helpers.models.gp.algorithm import belief_at, closeness, combine, propagate, surprise
from helpers.models.gp.kept import KeptTerm
from helpers.models.gp.priors import learn_guessing, learn_scales, subject_kernel, support
from helpers.models.response import UNSEEN, Answers, ResponseModel, look_up, zeros_and_ones
from helpers.models.threads import on_one_thread

TERMS = ("guessing", "slopes", "quizzes", "spread")
MOST_WORK, _ROOM = 2e12, 2**28  # Σ (a student's answers)³, for about a minute a sweep; and bytes for kept blocks


class ResponseGP(ResponseModel):
    """The Rasch model plus `terms`. With "quizzes" or `subjects`, an ability is a function over the questions."""

    def __init__(
        self, subjects: Mapping | None = None, terms: Sequence[str] = TERMS, tol: float = 3e-4, max_iter: int = 40
    ) -> None:
        self.subjects, self.terms, self.tol, self.max_iter = subjects, terms, tol, max_iter

    @on_one_thread()
    def _fit(self, answers: Answers) -> None:
        for term in self.terms:
            require.choice("terms", term, TERMS)
        require.positive("tol", self.tol)
        require.count("max_iter", self.max_iter)
        i, j, y = answers.student, answers.question, answers.correct
        plain = [(i, 0.6), (j, 0.3), (j, 0.05)][: 3 if "slopes" in self.terms else 2]
        self._terms = [KeptTerm(owner, 0 * j, np.ones((1, 1, 1)), [v]) for owner, v in plain]
        self.guessing_, names = 0.1 * ("guessing" in self.terms), ["ability: overall", "difficulty: own"]
        if "quizzes" in self.terms or self.subjects:  # use kernels only if the plain model's surprises follow one
            found, stack = self._kernels(answers)
            self._propagate(y, cap=4)
            _, g, _ = surprise(y, *combine(*(term.cavity for term in self._terms)), self.guessing_, ndtr)
            self.support_ = pd.Series(support(stack[1:-1], answers, g), found, name="z")
            if self.support_.max() > 2.5:
                v = np.full(len(found), 0.1 / len(found))
                self._terms[:2] = KeptTerm(i, j, stack[:-1], [0.6, *3 * v]), KeptTerm(0 * j, j, stack, [0.1, *v, 0.3])
                names[:1] = [f"{of}: {name}" for of in ("ability", "difficulty") for name in ("overall", *found)]
        settled = self._propagate(y, self.max_iter)
        left = np.ptp(np.append(np.log(2), self.history_)[-3:]) / 2
        require.converged(settled, f"At max_iter={self.max_iter}, ResponseGP was still moving by {left:.2g}.", 5)
        scales = np.sqrt(np.concatenate([term.v[-1] for term in self._terms]))
        self.scales_ = pd.Series(scales, names + ["slope"] * ("slopes" in self.terms), name="standard deviation")
        for fitted in (each for each in self._terms if len(each.kernels) > 1):
            fitted.merge_kernels()
        (self._ability, *others), every = self._terms, np.append(np.arange(answers.shape[1]), UNSEEN)
        # b and δ: a term has an owner for each question, or else is one function over them all.
        cells = [(every, 0 * every) if term.kernels.size == 1 else (0 * every, every) for term in others]
        self._questions = np.array([belief_at(term, *cell) for term, cell in zip(others, cells, strict=True)])
        del self._terms

    def _kernels(self, answers: Answers) -> tuple[list[str], Matrix]:
        """The named kernels, stacked between the constant and the identity."""
        n, work, found = answers.shape[1], (np.bincount(answers.student) ** 3.0).sum(), {}
        if n > 8000 or work > MOST_WORK:
            limits = f"8,000 questions, and students whose answer counts, cubed, sum to {MOST_WORK:g}"
            raise ValueError(f"ResponseGP takes up to {limits}; here they are {n:,} and {work:.1g}. Use IRT.")
        require.memory(72 * n**2 + 250 * len(answers.correct) + min(20 * work, _ROOM), "This ResponseGP", "Use IRT.")
        if "quizzes" in self.terms:
            self.directions_ = quiz_directions(answers.transposed().total(1.0).sign())
            found = {f"quiz, sharpness {s}": closeness(self.directions_, s) for s in (1, 3, 10)}
        if self.subjects:
            listed = [[value] if np.isscalar(value) else value for value in self.subjects.values()]
            if ((places := look_up(pd.Index(list(self.subjects)), self.question_ids_)) == UNSEEN).all():
                raise ValueError("No key of subjects is a question in X.")
            found["subjects"] = subject_kernel([[] if at == UNSEEN else listed[at] for at in places])
        return list(found), np.stack([np.ones((n, n), "f"), *found.values(), np.eye(n, dtype="f")])

    def _propagate(self, y: Vector, cap: int) -> bool:
        u, losses = self._terms[0], []
        u.kept, u.room = {}, _ROOM
        sweeps = propagate(self._terms, lambda m, v: surprise(y, m, v, self.guessing_, ndtr), (), self.tol, cap)
        for Z, settled in progress.bar(sweeps, "Gaussian process"):  # noqa: B007
            losses.append(-np.log(Z).mean())
            for term in self._terms:
                learn_scales(term, spread=term is u and "spread" in self.terms)
            self.guessing_ = learn_guessing(y, Z, self.guessing_) if "guessing" in self.terms else 0.0
        u.kept, u.room = {}, 0
        self.history_ = pd.DataFrame({"leave-one-out log-loss": losses}).rename_axis("sweep")
        return settled

    @on_one_thread()
    def _probability(self, student: Index, question: Index) -> Vector:
        u = belief_at(self._ability, student, np.minimum(question, self._ability.point.max()))  # or at its one point
        return surprise(np.ones(1), *combine(u, *self._questions[..., question]), self.guessing_, ndtr)[0]

    @on_one_thread()
    def profile(self, marks: Mapping) -> pd.DataFrame:
        """A new student's ability on every question, with its error, from their mark on some; without refitting."""
        check_is_fitted(self)
        j, y = look_up(self.question_ids_, list(marks)), zeros_and_ones(list(marks.values()), len(marks))
        if not marks or (j == UNSEEN).any():
            raise ValueError("marks must hold at least one answer, and only questions that the model was fitted on.")
        fitted, points = self._ability, np.minimum(np.arange(len(self.question_ids_)), self._ability.point.max())
        u, held = KeptTerm(0 * j, points[j], fitted.kernels, fitted.v[-1]), tuple(self._questions[..., j])
        list(propagate([u], lambda m, v: surprise(y, m, v, self.guessing_, ndtr), held, self.tol))
        m, v = belief_at(u, 0 * points, points)
        return pd.DataFrame({"ability": m, "ability_se": np.sqrt(v)}, self.question_ids_.rename("question"))
