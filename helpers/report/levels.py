"""Place students and questions on one scale, by an item response model of their shares of the points."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from helpers.evaluation.class_report_flags import FLAT, MISKEYED
from helpers.evaluation.class_report_scores import FEWEST_ANSWERS, MarkedAnswers, means_by, share_worth, standard_scores
from helpers.models.irt import IRT
from helpers.models.response import Answers, UnlinkedGroups, number

FEWEST_QUESTIONS = 4  # a student, for a model
ANSWERS_FOR_SLOPES = 200  # a question, before its own slope is trusted to weigh students' answers
THETA = np.linspace(-3, 3, 21)
ESTIMATES = ["difficulty", "difficulty_se", "discrimination", "discrimination_se", "infit", "outfit"]
_SLOPE = ["discrimination", "discrimination_se"]


class Levels(NamedTuple):
    model: str  # "1pl" or "2pl"
    students: pd.DataFrame  # ability, ability_se
    questions: pd.DataFrame  # ESTIMATES
    reliability: float
    groups: int  # sets of students with no question in common
    curves: pd.DataFrame  # the expected share of the points: a row for each question, and columns THETA
    observed: pd.DataFrame  # question, band of students, their mean ability, their share of the points


class _OnShares(IRT):
    """An answer with a share s of its points counts as s of a right answer and 1 − s of a wrong one."""

    def fit_shares(self, answers: pd.DataFrame, worth: float) -> IRT:
        (i, self.student_ids_), (j, self.question_ids_) = number(answers["student"]), number(answers["question"])
        order, shape = np.lexsort((j, i)), (len(self.student_ids_), len(self.question_ids_))
        with warnings.catch_warnings(action="ignore", category=UnlinkedGroups):  # the report says so itself
            self._fit(Answers(i[order], j[order], answers["share"].to_numpy()[order], shape, worth))
        return self


def choose_model(answers: pd.DataFrame) -> str:
    """The richest model that a typical question's and a typical student's answers support."""
    if answers["share"].nunique() < 2:
        return ""
    by_question, by_student = (answers[who].value_counts().median() for who in ("question", "student"))
    if by_question < FEWEST_ANSWERS or by_student < FEWEST_QUESTIONS:
        return ""
    return "2pl" if by_question >= ANSWERS_FOR_SLOPES else "1pl"


def fit_levels(marks: MarkedAnswers, flags: pd.Series, rest: np.ndarray) -> Levels | None:
    """From the questions that are not mis-keyed; None where there is too little data."""
    answers = pd.DataFrame({"student": marks.student, "question": marks.question, "share": marks.share})
    sound = answers[(flags != MISKEYED).to_numpy()[marks.question]]
    if not (kind := choose_model(sound)):
        return None
    worth = share_worth(*(sound[name].to_numpy() for name in sound))
    model = _OnShares(kind).fit_shares(sound, worth)
    questions, curves = model.questions_[ESTIMATES].reindex(flags.index), model.curves(THETA).T.reindex(flags.index)
    if kind == "1pl":
        questions[_SLOPE] = _OnShares("2pl").fit_shares(sound, worth).questions_[_SLOPE]

    # Each answer is set against its student's other answers: their rest score, in the units of ability.
    ability = answers["student"].map(model.students_["ability"]).to_numpy()
    centre = means_by(marks.question, ability)[marks.question]
    unit = np.sqrt(means_by(marks.question, (ability - centre) ** 2))[marks.question]
    placed = answers.assign(ability=centre + unit * standard_scores(marks.question, rest)).dropna()
    for j, own in placed[placed["question"].map(flags).isin([MISKEYED, FLAT])].groupby("question"):
        estimates, curves.loc[j] = _own_curve(own["ability"].to_numpy(), own["share"].to_numpy(), worth)
        kept = ESTIMATES if flags[j] == MISKEYED else _SLOPE
        questions.loc[j, kept] = estimates[kept]
    students = model.students_[["ability", "ability_se"]]
    return Levels(kind, students, questions, float(model.reliability_), model.n_groups_, curves, _observed(placed))


def _own_curve(theta: np.ndarray, s: np.ndarray, worth: float) -> tuple[pd.Series, np.ndarray]:
    """Fit P = σ(a·θ + d) to one question, by Newton's method.

    The model's prior would pull a flat or backwards slope up toward the rest; this one, N(0, 3²), takes no side.
    """
    X, w = np.vander(theta, 2), np.zeros(2)
    for _ in range(25):
        variance = (p := expit(X @ w)) * (1 - p)
        covariance = np.linalg.inv(worth * X.T @ (variance[:, None] * X) + np.eye(2) / 3**2)
        w += (covariance @ (worth * X.T @ (s - p) - w / 3**2)).clip(-1, 1)
    a, d = w[0] or 1e-9, w[1]
    change, misfit = np.array([d / a**2, -1 / a]), s * (1 - p) ** 2 + (1 - s) * p**2  # of the difficulty −d/a
    errors = np.sqrt([change @ covariance @ change, covariance[0, 0]])
    fits = misfit.sum() / variance.sum(), np.mean(misfit / variance)
    return pd.Series([-d / a, errors[0], a, errors[1], *fits], ESTIMATES), expit(a * THETA + d)


def _observed(placed: pd.DataFrame) -> pd.DataFrame:
    """The share of the points in bands of about ten students or more, from the weakest to the strongest."""
    by_question = placed["ability"].round(6).groupby(placed["question"])
    n = by_question.transform("size")
    band = ((by_question.rank() - 0.5) / n * np.clip(n // 10, 2, 7)).astype(int).rename("band")
    return placed.groupby(["question", band])[["ability", "share"]].mean().reset_index()
