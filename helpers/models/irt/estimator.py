"""The `IRT` estimator: it validates, fits, and turns the result into tables."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, softmax
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from helpers.models import Index, Matrix, Vector
from helpers.models.irt import em
from helpers.models.irt.em import GUESS, INTERCEPT, SLOPE
from helpers.models.irt.errors import averaged, covariances
from helpers.models.irt.fitting import Setting, converge
from helpers.models.irt.forms import Forms
from helpers.models.irt.groups import linked_groups
from helpers.models.irt.prior import Prior
from helpers.models.memory import require_memory
from helpers.models.response import UNSEEN, Answers, ResponseModel, id_columns, look_up, number, zeros_and_ones
from helpers.models.validation import require_choice, require_count, require_number


def item_information(items: Matrix, theta: Vector) -> Matrix:
    """(questions, abilities): Fisher's information P′² / P(1 − P), which is a²·P(1 − P) without guessing."""
    (wrong, right), a, c = em.curves(items, theta), items[:, [SLOPE]], expit(items[:, [GUESS]])
    return (a * (right - c) / (1 - c)) ** 2 * wrong / right


def _grid(answers_each: float, forms: Forms) -> Vector:
    """Groups that lie far apart are narrow beside the whole class, and so are their students' posteriors."""
    return em.grid(answers_each * (4 if len(forms.asked) > 1 else 1))


def _counts(who: Index, correct: Vector, size: int) -> dict[str, Any]:
    answered, right = np.bincount(who, minlength=size), np.bincount(who, correct, size).astype(int)
    flag = np.select([answered == 0, right == answered, right == 0], ["no answers", "all correct", "all wrong"], "")
    return {"answered": answered, "correct": right, "flag": flag}


class IRT(ResponseModel):
    """P(correct) = c + (1 − c)·σ(a·(θ − b)) with θ ~ N(0, 1), fitted by marginal likelihood.

    "1pl" gives all questions one slope a, "2pl" gives each its own, and "3pl" adds each one's guessing floor c.
    `prior="auto"` pulls each question toward the rest, as far as the answers show them to be alike;
    `prior=None` is plain marginal maximum likelihood.
    """

    def __init__(self, model: str = "2pl", prior: str | None = "auto", tol: float = 1e-3, max_iter: int = 500) -> None:
        self.model = model
        self.prior = prior
        self.tol = tol
        self.max_iter = max_iter

    def _fit(self, answers: Answers) -> None:
        require_choice("model", self.model, ("1pl", "2pl", "3pl"))
        if self.prior not in ("auto", None):
            raise ValueError(f'prior must be "auto" or None, not {self.prior!r}.')
        require_number("tol", self.tol)
        require_count("max_iter", self.max_iter)
        given, group = np.bincount(answers.student), linked_groups(answers)
        self._forms = forms = Forms.find(answers, group)
        nodes = _grid(np.average(given, weights=given), forms)
        size = 40 * len(answers.correct) + 8 * len(nodes) * (6 * answers.shape[0] + 20 * answers.shape[1])
        require_memory(size, f"IRT on {len(answers.correct):,} answers", "Fit a sample of the students.")

        setting = Setting(em.Marks.of(answers), nodes, self.model, self.prior == "auto", forms)
        self.items_, prior, self.form_means_, history = converge(setting, self.tol, self.max_iter)
        P = em.curves(self.items_, nodes)
        posterior, self.log_likelihood_ = em.e_step(setting.marks, P, setting.weights(self.form_means_, nodes))
        covariance = covariances(setting, self.items_, setting.precision(self.items_, prior, exact=True), posterior, P)
        # What each form's group tells of each question's difficulty: about p(1 − p)·a² an answer.
        self._link = forms.asked * (forms.weights(self.form_means_, nodes) @ item_information(self.items_, nodes).T)
        moved = forms.link_variance(self._link, (forms.asked / forms.asked.sum(axis=0)).T)
        covariance[:, INTERCEPT, INTERCEPT] += self.items_[:, SLOPE] ** 2 * moved

        self.history_ = pd.DataFrame({"log_likelihood": history}).rename_axis("round")
        self.n_groups_ = int(group.max()) + 1
        self.questions_ = self._question_table(answers, covariance, posterior, P)
        sat = np.eye(len(forms.asked))[forms.of]
        fine = (posterior, nodes) if len(_grid(2 * given.max(), forms)) == len(nodes) else self._posterior(answers, sat)
        self.students_ = self._student_table(answers, self.student_ids_, sat, *fine, group=group, form=forms.of)
        spread = self.students_["ability"].var(ddof=0)
        self.reliability_ = float(spread / (spread + np.mean(posterior @ nodes**2 - (posterior @ nodes) ** 2)))
        self._posteriors = np.vstack([posterior, softmax(-(nodes**2) / 2)])  # the last is a new student's
        self._predictive = self._averaged_curves(prior, covariance, nodes)

    def _averaged_curves(self, prior: Prior, covariance: Matrix, nodes: Vector) -> Matrix:
        """Each curve, flattened by the doubt about it (MacKay's approximation); last, that of a new question."""
        items = np.vstack([self.items_, np.median(self.items_, axis=0)])
        blocks = np.concatenate([covariance[:, :2, :2], [np.diag(prior.sd[:2] ** 2)]])
        variance = em.logit_variance(blocks) @ np.vander(nodes, 3).T if self.prior else 0
        z = items[:, :2] @ np.vander(nodes, 2).T
        return em.chances(z / np.sqrt(1 + np.pi / 8 * variance), items[:, GUESS])[1]

    def _question_table(self, answers: Answers, covariance: Matrix, posterior: Matrix, P: Matrix) -> pd.DataFrame:
        (a, d, g), questions = self.items_.T, len(self.items_)
        counts = _counts(answers.question, answers.correct, questions)
        flag = counts.pop("flag")
        a = np.where(np.abs(a) < 1e-9, 1e-9, a)
        change = np.column_stack([d / a**2, -1 / a])  # of b = −d/a with (a, d)
        # Each answer is judged by the student's *other* answers, so a sound question averages 1 on any quiz.
        p = np.minimum(1 / averaged(posterior, 1 / P.reshape(2 * questions, -1), *em.Marks.of(answers)[:2]), 1 - 1e-12)
        slope_error = np.sqrt(covariance[:, SLOPE, SLOPE])
        if self.model == "1pl" and self.prior:  # a scale errs by a factor, so its interval's upper arm is the longer
            slope_error *= 1 + np.minimum(slope_error / np.abs(a), 0.15)
        columns = {
            "difficulty": -d / a,
            "difficulty_se": np.sqrt(np.einsum("jp,jpq,jq->j", change, covariance[:, :2, :2], change)),
            "discrimination": a,
            "discrimination_se": slope_error,
            "guessing": expit(g),
            "guessing_se": expit(g) * expit(-g) * np.sqrt(covariance[:, -1, -1]),
            "infit": np.bincount(answers.question, (1 - p) ** 2) / np.bincount(answers.question, p * (1 - p)),
            "outfit": np.bincount(answers.question, (1 - p) / p) / counts["answered"],
            "flag": np.where((flag == "") & (a < 0), "negative discrimination", flag),
        }
        return pd.DataFrame(counts | columns, self.question_ids_.rename("question"))

    def _posterior(self, answers: Answers, sat: Matrix) -> tuple[Matrix, Vector]:
        """On a grid fine enough for the student with most answers. `sat` is each one's chance of each form."""
        nodes = _grid(2 * np.bincount(answers.student, minlength=1).max(), self._forms)
        weights = sat @ self._forms.weights(self.form_means_, nodes)
        return em.e_step(em.Marks.of(answers), em.curves(self.items_, nodes), weights)[0], nodes

    def _student_table(
        self, answers: Answers, ids: pd.Index, sat: Matrix, posterior: Matrix, nodes: Vector, **more: Any
    ) -> pd.DataFrame:
        ability = posterior @ nodes
        variance = np.maximum(posterior @ nodes**2 - ability**2, 0)
        of_scale = (1 + ability**2 / 2) / len(self.student_ids_)  # the class fixes the scale only so well
        error = np.sqrt(variance + np.maximum(1 - variance, 0) * of_scale + self._forms.link_variance(self._link, sat))
        counts = _counts(answers.student, answers.correct, len(ids))
        estimates = {"ability": ability, "ability_se": error, "flag": counts.pop("flag")}
        return pd.DataFrame(counts | estimates | more, ids.rename("student"))

    def _probability(self, student: Index, question: Index) -> Vector:
        return averaged(self._posteriors, self._predictive, student, question)

    def _new_answers(self, X: Any, y: ArrayLike) -> tuple[Answers, pd.Index]:
        check_is_fitted(self)
        students, questions = id_columns(X)
        correct = zeros_and_ones(y, len(students)).astype(float)
        (student, ids), question = number(students), look_up(self.question_ids_, questions)
        known = question != UNSEEN
        return Answers(student[known], question[known], correct[known], (len(ids), len(self.items_))), ids

    def abilities(self, X: Any, y: ArrayLike) -> pd.DataFrame:
        """A table like `students_` from these answers alone, without refitting. Unknown questions are left out."""
        answers, ids = self._new_answers(X, y)
        sat = self._forms.likely(answers)
        return self._student_table(answers, ids, sat, *self._posterior(answers, sat))

    def next_questions(self, X: Any, y: ArrayLike) -> pd.Series:
        """For each student in `X`, the question not yet answered that should tell us most; None if none is left."""
        answers, ids = self._new_answers(X, y)
        posterior, nodes = self._posterior(answers, self._forms.likely(answers))
        information, asked = item_information(self.items_, nodes), answers.total(1.0)
        best = np.full(len(ids), None)
        for batch in gen_batches(len(ids), 256):
            usable = (asked[batch].toarray() == 0) & (self.items_[:, SLOPE] > 0)
            choice = np.where(usable, posterior[batch] @ information.T, -1).argmax(axis=1)
            best[batch] = np.where(usable.any(axis=1), self.question_ids_.to_numpy(object)[choice], None)
        return pd.Series(best, ids.rename("student"), dtype=object, name="question")

    def curves(self, theta: ArrayLike) -> pd.DataFrame:
        """P(correct): a row for each ability, and a column for each question."""
        return self._by_ability(lambda items, theta: em.curves(items, theta)[1], theta)

    def information(self, theta: ArrayLike) -> pd.DataFrame:
        """Item information, laid out like `curves`. The sum of a row is the test information."""
        return self._by_ability(item_information, theta)

    def _by_ability(self, function: Any, theta: ArrayLike) -> pd.DataFrame:
        check_is_fitted(self)
        theta = np.atleast_1d(np.asarray(theta, dtype=float))
        return pd.DataFrame(function(self.items_, theta).T, pd.Index(theta, name="ability"), self.questions_.index)
