"""The estimators. `IRT`'s abilities, standard errors and fit statistics wait until they are asked for."""

from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.utils.validation import check_is_fitted

from helpers.models import Index, Matrix, Vector, progress, require
from helpers.models.irt import algorithm as irt
from helpers.models.irt.errors import covariances
from helpers.models.irt.forms import Forms, linked_groups
from helpers.models.irt.marks import average_blocks, distinct_rows, right_and_wrong
from helpers.models.irt.prior import Learner
from helpers.models.response import UNSEEN, Answers, ResponseModel, id_columns, look_up, number, zeros_and_ones


def _table(who: Index, correct: Vector, ids: pd.Index, **estimates: Vector) -> pd.DataFrame:
    answered, right = np.bincount(who, minlength=len(ids)), np.bincount(who, correct, len(ids)).astype(int)
    faults = [answered == 0, right == answered, right == 0, estimates.get("discrimination", right) < 0]
    flag = np.select(faults, ["no answers", "all correct", "all wrong", "negative discrimination"], "")
    return pd.DataFrame({"answered": answered, "correct": right, **estimates, "flag": flag}, ids)


class IRT(ResponseModel):
    """P(correct) = c + (1 − c)·σ(a·(θ − b)) with θ ~ N(0, 1). In the "2pl" c is 0; in the "1pl" all share one a too."""

    def __init__(self, model: str = "2pl", prior: str | None = "auto", tol: float = 1e-3, max_iter: int = 500) -> None:
        self.model, self.prior, self.tol, self.max_iter = model, prior, tol, max_iter

    def _fit(self, answers: Answers) -> None:
        require.choice("model", self.model, ("1pl", "2pl", "3pl"))
        require.choice("prior", self.prior, ("auto", None))
        require.positive("tol", self.tol)
        require.count("max_iter", self.max_iter)
        self.__dict__ = {k: v for k, v in vars(self).items() if k not in ("questions_", "students_", "_final")}
        self._answers, self._group, given = answers, linked_groups(answers), np.bincount(answers.student)
        self._marks = R, W = right_and_wrong(answers)
        self._forms, self.n_groups_ = (forms := Forms(answers, (R, W), self._group)), int(self._group.max()) + 1
        nodes = irt.grid(forms.sharpness * answers.worth * (given @ given) / given.sum())
        size = 40 * len(answers.correct) + 8 * len(nodes) * (6 * answers.shape[0] + 20 * answers.shape[1])
        require.memory(size, f"IRT on {len(answers.correct):,} answers", "Fit a sample of the students.")

        (rows, times), rounds = distinct_rows(R, W, forms.of), progress.bar(range(self.max_iter), "IRT")
        typical = irt.typical_prior(self.model, nodes, not self.prior)._replace(times=times)
        self._learner = learner = Learner(typical, forms, forms.of[rows])
        self._items, self._history, moved = irt.em(R[rows], W[rows], typical, rounds, self.tol, learner.adapt)
        require.converged(moved < self.tol, f"At max_iter={self.max_iter}, IRT was still moving by {moved:.2g}.")
        self.form_means_, self.items_ = forms.levels, np.hstack([self._items, np.full((R.shape[1], 1), -np.inf)])[:, :3]

    @cached_property
    def _final(self) -> tuple[Matrix, float]:
        """Each student's posterior and, in a last row, a new student's. Also the log-likelihood."""
        check_is_fitted(self)
        (R, W), typical, forms = self._marks, self._learner.typical, self._forms
        weights = forms.weights(typical.nodes)[forms.of] if len(forms.sizes) > 1 else typical.weights
        P = irt.curves(self._items, typical.nodes)
        posterior, marginal = irt.e_step(R, W, P, weights)
        return np.vstack([posterior, typical.weights]), marginal

    def _probability(self, student: Index, question: Index) -> Vector:
        items, prior, doubt = self._items, self._learner.prior, self._learner.doubt
        if question.min() == UNSEEN:  # a last row for a new question
            items = np.vstack([items, np.median(items, axis=0)])
            doubt = np.concatenate([doubt, [np.diag(self._learner.sd**2)]])
        P = irt.curves(items, prior.nodes, None if prior.flat else doubt)
        return average_blocks(self._final[0], P, student, question)

    @property
    def log_likelihood_(self) -> float:
        return self._final[1]

    @property
    def reliability_(self) -> float:
        ability, variance = irt.posterior_abilities(self._final[0][:-1], self._learner.prior.nodes)
        return float(ability.var() / (ability.var() + variance.mean()))

    @property
    def history_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return pd.DataFrame({"log_likelihood": self._history}).rename_axis("round")

    @cached_property
    def questions_(self) -> pd.DataFrame:
        check_is_fitted(self)
        items, answers, forms, prior = self._items, self._answers, self._forms, self._learner.prior
        (a, d, g), i, j, posterior = self.items_.T, answers.student, answers.question, self._final[0][:-1]
        a, V = np.where(np.abs(a) < 1e-9, 1e-9, a), covariances(answers, self._marks, items, posterior, self._learner)
        V[:, 1, 1] += a**2 * forms.link_variance(items, prior.nodes, (forms.asked / forms.asked.sum(axis=0)).T)
        change, slope_error = np.column_stack([d / a**2, -1 / a]), np.sqrt(V[:, 0, 0])  # of b = −d/a with (a, d)
        if prior.model == "1pl" and not prior.flat:  # a scale errs by a factor, so its upper arm is the longer
            slope_error *= 1 + np.minimum(slope_error / np.abs(a), 0.15)
        # Each answer is judged by the student's *other* answers, so a sound question averages 1 on any quiz.
        P, s, cells = irt.curves(items, prior.nodes), answers.correct, (i.astype(int), j.astype(int))
        right, wrong = (1 / average_blocks(posterior, 1 / chance, *cells) for chance in (P, 1 - P))
        p = np.clip(s * right + (1 - s) * (1 - wrong), 1e-14, 1 - 1e-14)
        columns = {
            "difficulty": -d / a,
            "difficulty_se": np.sqrt(np.einsum("jp,jpq,jq->j", change, V[:, :2, :2], change)),
            "discrimination": a,
            "discrimination_se": slope_error,
            "guessing": expit(g),
            "guessing_se": expit(g) * expit(-g) * np.sqrt(V[:, -1, -1]),
            "infit": np.bincount(j, s * (1 - p) ** 2 + (1 - s) * p**2) / np.bincount(j, p * (1 - p)),
            "outfit": np.bincount(j, s * (1 - p) / p + (1 - s) * p / (1 - p)) / np.bincount(j),
        }
        return _table(j, answers.correct, self.question_ids_.rename("question"), **columns)

    @cached_property
    def students_(self) -> pd.DataFrame:
        check_is_fitted(self)
        sat = np.eye(len(self.form_means_))[self._forms.of]
        return self._students(self._answers, self.student_ids_, sat).assign(group=self._group, form=self._forms.of)

    def _posterior(self, answers: Answers, sat: Matrix) -> tuple[Matrix, Vector]:
        """On a grid fine enough for the student with most answers. `sat` is each one's chance of each form."""
        nodes = irt.grid(2 * self._forms.sharpness * answers.worth * np.bincount(answers.student, minlength=1).max())
        R, W = self._marks if answers is self._answers else right_and_wrong(answers)
        return irt.e_step(R, W, irt.curves(self._items, nodes), sat @ self._forms.weights(nodes))[0], nodes

    def _students(self, answers: Answers, ids: pd.Index, sat: Matrix) -> pd.DataFrame:
        ability, variance = irt.posterior_abilities(*self._posterior(answers, sat))
        of_scale = (1 + ability**2 / 2) / len(self.student_ids_)  # the class fixes the scale only so well
        of_link = self._forms.link_variance(self._items, self._learner.prior.nodes, sat)
        error = np.sqrt(variance + np.maximum(1 - variance, 0) * of_scale + of_link)
        return _table(answers.student, answers.correct, ids.rename("student"), ability=ability, ability_se=error)

    def _new_answers(self, X: Any, y: ArrayLike) -> tuple[Answers, pd.Index, Matrix]:
        check_is_fitted(self)
        students, questions = id_columns(X)
        (student, ids), question = number(students), look_up(self.question_ids_, questions)
        correct, known = zeros_and_ones(y, len(students)).astype(float), question != UNSEEN
        answers = Answers(student[known], question[known], correct[known], (len(ids), len(self.items_)))
        return answers, ids, self._forms.likely(answers)

    def abilities(self, X: Any, y: ArrayLike) -> pd.DataFrame:
        """A table like `students_` from these answers alone, without refitting. Unknown questions are left out."""
        return self._students(*self._new_answers(X, y))

    def next_questions(self, X: Any, y: ArrayLike) -> pd.Series:
        """For each student in `X`, the question not yet answered that should tell us most; None if none is left."""
        answers, ids, sat = self._new_answers(X, y)
        posterior, nodes = self._posterior(answers, sat)
        worth, asked, best = irt.information(self._items, nodes), answers.total(1.0), np.full(len(ids), None)
        for batch in np.array_split(np.arange(len(ids)), len(ids) // 256 + 1):
            usable = (asked[batch].toarray() == 0) & (self.items_[:, 0] > 0)
            choice = np.where(usable, posterior[batch] @ worth.T, -1).argmax(axis=1)
            best[batch] = np.where(usable.any(axis=1), self.question_ids_.to_numpy(object)[choice], None)
        return pd.Series(best, ids.rename("student"), dtype=object, name="question")

    def curves(self, theta: ArrayLike) -> pd.DataFrame:
        """P(correct): a row for each ability, and a column for each question."""
        return self._by_ability(irt.curves, theta)

    def information(self, theta: ArrayLike) -> pd.DataFrame:
        """Item information, laid out like `curves`. The sum of a row is the test information."""
        return self._by_ability(irt.information, theta)

    def _by_ability(self, function: Any, theta: ArrayLike) -> pd.DataFrame:
        check_is_fitted(self)
        rows = pd.Index(np.atleast_1d(theta), float, name="ability")
        return pd.DataFrame(function(self._items, rows.to_numpy()).T, rows, self.question_ids_.rename("question"))


class Rasch(ResponseModel):
    """P(correct) = σ(`theta_` − `beta_`), by gradient steps from zero; penalised unless either setting is given."""

    def __init__(self, learning_rate: float | None = None, iterations: int | None = None) -> None:
        self.learning_rate, self.iterations = learning_rate, iterations

    def fit(self, X: Any, y: ArrayLike, validation: tuple[Any, ArrayLike] | None = None) -> Self:
        plain = self.learning_rate is not None or self.iterations is not None
        require.positive("learning_rate", rate := 1e-4 if self.learning_rate is None else self.learning_rate)
        require.count("iterations", steps := 1500 if self.iterations is None else self.iterations)
        rate, steps, every = (rate, steps, -(-steps // 100)) if plain else (0, 20_000, 100)
        linked_groups(answers := self._learn_ids(X, y))
        rows = {"training": (answers.student.astype(int), answers.question.astype(int), answers.correct)}
        if validation is not None:
            rows["validation"] = (*self._numbers(validation[0]), zeros_and_ones(validation[1], len(validation[0])))
        kept, path = {}, progress.bar(irt.ascend(*rows["training"], steps, rate), "Rasch", steps if plain else None)
        for step, (self.theta_, self.beta_) in enumerate(path, 1):
            self._padded = np.append(self.theta_, 0), np.append(self.beta_, 0 if plain else self.beta_.mean())  # unseen
            if step % every == 0 or step <= (1 if plain else every):
                kept[step] = self._padded
        kept[step] = self._padded
        history = {name: [irt.log_likelihood(*x, *r) / len(r[2]) for x in kept.values()] for name, r in rows.items()}
        self.history_ = pd.DataFrame(history, pd.Index(list(kept), name="iteration"))
        gains = np.diff(history["training"], prepend=np.log(0.5))
        require.converged(not plain or gains.min() >= -1e-9, "The likelihood fell: learning_rate is too large.", 3)
        require.converged(plain or step < steps, f"Rasch stopped with ℓ still moving by {gains[-1]:.2g}.", 3)
        return self

    def _probability(self, student: Index, question: Index) -> Vector:
        return irt.logistic(self._padded[0][student] - self._padded[1][question])
