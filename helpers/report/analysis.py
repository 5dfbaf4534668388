"""What one quiz says about its questions and its students."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri
from sklearn.linear_model import LogisticRegression

from helpers.data.quiz import Limits, Quiz, read_quiz
from helpers.data.simulate import simulate_class
from helpers.evaluation.class_report_flags import (
    EASY,
    FEW,
    FEWEST_ANSWERS,
    MISKEYED,
    rest_scores,
    review_questions,
    stronger_side,
)
from helpers.models.irt import IRT
from helpers.models.response import UnlinkedGroups

LIMITS = Limits(file_bytes=100_000_000, cells=15_000_000, students=50_000, questions=5_000, answers=3_000_000)
FEWEST_QUESTIONS = 4  # a student, for a model
ANSWERS_FOR_SLOPES = 200  # a question, before its own slope is trusted to weigh students' answers
DOING_WELL = 0.7  # a student with this share right is not said to need help, however strong the class
LIKELY, POSSIBLY = "likely needs help", "may need help"
THETA = np.linspace(-3, 3, 21)
ESTIMATES = ["difficulty", "difficulty_se", "discrimination", "discrimination_se", "infit", "outfit"]


@dataclass(frozen=True)
class ClassReport:
    quiz: Quiz
    questions: pd.DataFrame  # by label, in the file's order
    students: pd.DataFrame
    model: str = ""  # "1pl" or "2pl"; "" where there is too little data for either
    reliability: float = np.nan
    groups: int = 1  # sets of students with no question in common
    curves: pd.DataFrame | None = None  # chance of a right answer: rows THETA, a column for each question
    observed: pd.DataFrame | None = None  # question, band of students, their mean ability, their share correct


def choose_model(answers: pd.DataFrame) -> str:
    """The richest model that a typical question's and a typical student's answers support."""
    if answers.empty or answers["correct"].nunique() < 2:
        return ""
    by_question, by_student = (answers[who].value_counts().median() for who in ("question", "student"))
    if by_question < FEWEST_ANSWERS or by_student < FEWEST_QUESTIONS:
        return ""
    return "2pl" if by_question >= ANSWERS_FOR_SLOPES else "1pl"


def analyse(quiz: Quiz) -> ClassReport:
    """Flag the questions, then place the students by the questions that are not mis-keyed."""
    answers = pd.DataFrame(
        {
            "student": quiz.skipped.index.get_indexer(quiz.answers["student"]),
            "question": pd.Index(quiz.questions).get_indexer(quiz.answers["question"]),
            "correct": quiz.answers["correct"].to_numpy(int),
        }
    )
    questions = review_questions(*answers.to_numpy().T)
    trusted = (questions["flag"] != MISKEYED).to_numpy()
    questions["favoured_answer"] = _favoured_answers(answers, quiz.responses, trusted)
    sound = answers[trusted[answers["question"]]]
    students = answers.groupby("student")["correct"].agg(answered="size", correct="sum")
    students["skipped"] = quiz.skipped.to_numpy()
    students["share_correct"] = students["correct"] / students["answered"]

    fitted = {}
    questions[ESTIMATES], students[["ability", "ability_se"]] = np.nan, np.nan
    if kind := choose_model(sound):
        model = _fit(kind, sound)
        questions[ESTIMATES], curves = _question_estimates(model, sound, answers)
        students[["ability", "ability_se"]] = model.students_[["ability", "ability_se"]]
        fitted = {
            "model": kind,
            "reliability": float(model.reliability_),
            "groups": model.n_groups_,
            "curves": curves,
            "observed": _observed(answers, students["ability"]),
        }

    students["chance_lowest_quarter"] = ndtr((ndtri(0.25) - students["ability"]) / students["ability_se"])
    struggling = sound.groupby("student")["correct"].mean().reindex(students.index) < DOING_WELL
    chance = students["chance_lowest_quarter"].where(struggling)
    students["flag"] = np.select([chance >= 0.8, chance >= 0.5], [LIKELY, POSSIBLY], "")
    students["try_next"] = _next_questions(answers, questions, len(students), quiz.same_for_all)
    questions.index, students.index = pd.Index(quiz.questions, name="question"), quiz.skipped.index.rename("student")
    return ClassReport(quiz, questions, students, **fitted)  # type: ignore[arg-type]


def _fit(kind: str, answers: pd.DataFrame) -> IRT:
    with warnings.catch_warnings(action="ignore", category=UnlinkedGroups):  # the report says so itself
        return IRT(kind).fit(answers[["student", "question"]], answers["correct"])


def _question_estimates(model: IRT, sound: pd.DataFrame, answers: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The model's figures and curves, with what it lacks: each question's own slope, and mis-keyed questions."""
    table, curves = model.questions_[ESTIMATES].copy(), model.curves(THETA)
    if model.model == "1pl":
        slope = ["discrimination", "discrimination_se"]
        table[slope] = _fit("2pl", sound).questions_[slope]
    placed = answers.assign(ability=answers["student"].map(model.students_["ability"])).dropna()
    for j, own in placed[~placed["question"].isin(table.index)].groupby("question"):
        table.loc[j] = estimates = _against_ability(own["ability"].to_numpy(), own["correct"].to_numpy())
        curves[j] = expit(estimates["discrimination"] * (THETA - estimates["difficulty"]))
    return table, curves


def _against_ability(theta: np.ndarray, y: np.ndarray) -> pd.Series:
    """Fit P = σ(a·θ + d) to one question, given abilities from the others.

    The model's prior would pull a backwards slope up toward the rest; this one, a ~ N(0, 3²), takes no side.
    """
    fit = LogisticRegression(C=3**2, solver="newton-cholesky").fit(theta[:, None], y)
    a, d = fit.coef_.item(), fit.intercept_.item()
    p, X = expit(a * theta + d), np.vander(theta, 2)
    variance = p * (1 - p)
    covariance = np.linalg.inv(X.T @ (variance[:, None] * X) + np.diag([1 / 3**2, 0]))
    change = np.array([d / a**2, -1 / a])  # of the difficulty −d/a with (a, d)
    errors = np.sqrt([change @ covariance @ change, covariance[0, 0]])
    fits = np.sum((y - p) ** 2) / variance.sum(), np.mean((y - p) ** 2 / variance)
    return pd.Series([-d / a, errors[0], a, errors[1], *fits], ESTIMATES)


def _observed(answers: pd.DataFrame, ability: pd.Series) -> pd.DataFrame:
    """Share correct in bands of about ten students or more, from the weakest to the strongest."""
    bands = int(np.clip(answers["question"].value_counts().median() // 10, 2, 7))
    band = np.ceil(ability.round(6).rank(pct=True) * bands)
    placed = answers.assign(ability=answers["student"].map(ability), band=answers["student"].map(band))
    by_band = placed.groupby(["question", "band"])
    return by_band.agg(ability=("ability", "mean"), share=("correct", "mean")).reset_index()


def _favoured_answers(answers: pd.DataFrame, responses: pd.Series | None, trusted: np.ndarray) -> pd.Series | str:
    """The answer that most of the stronger half gave, where it was marked wrong: the likely true key."""
    if responses is None:
        return ""
    student, question, y = answers.to_numpy().T
    stronger = stronger_side(question, rest_scores(student, question, y, trusted)) > 0
    given = answers.assign(response=responses.to_numpy())[stronger]
    votes = given[(given["correct"] == 0) & (given["response"] != "")].value_counts(["question", "response"])
    votes = votes.reset_index()
    majority = votes[
        (votes["count"] >= 3) & (2 * votes["count"] > votes["question"].map(given["question"].value_counts()))
    ]
    return majority.set_index("question")["response"].reindex(range(len(trusted)), fill_value="")


def _next_questions(answers: pd.DataFrame, questions: pd.DataFrame, n: int, with_skipped: bool) -> list[list[int]]:
    """For each student, the positions of the three easiest sound questions that they got wrong or skipped."""
    missed = answers.loc[answers["correct"] == 0, ["student", "question"]]
    if with_skipped:
        right = np.zeros((n, len(questions)), dtype=bool)
        right[answers["student"], answers["question"]] = answers["correct"]
        missed = pd.DataFrame(np.argwhere(~right), columns=["student", "question"])
    worthwhile = questions["flag"].isin(["", EASY, FEW]) | (questions["correlation"] >= 0.1)
    missed = missed[missed["question"].map(worthwhile)]
    missed = missed.assign(failed=1 - missed["question"].map(questions["share_correct"]))
    easiest = missed.sort_values(["failed", "question"]).groupby("student").head(3)
    lists = easiest.groupby("student")["question"].agg(list).to_dict()
    return [lists.get(i, []) for i in range(n)]


def load_quiz(file: str | Path, anonymous: bool = False, **options: Any) -> Quiz:
    """The export `file`, read with the options of `read_quiz`; with no file, a simulated class."""
    quiz = read_quiz(file, limits=LIMITS, **options) if file else simulated_quiz()
    return quiz.anonymous() if anonymous else quiz


def simulated_quiz(students: int = 60, questions: int = 15) -> Quiz:
    """A class to show the report on. Its most middling question is Q7 and marked backwards; 4% are skipped."""
    simulated = simulate_class(students, questions)
    middling = int(np.argmin(np.abs(simulated.difficulty)))
    table = simulated.answers.assign(question=(simulated.answers["question"] - middling + 6) % questions)
    table["correct"] = table["correct"].where(table["question"] != 6, 1 - table["correct"])
    table = table.sample(frac=0.96, random_state=0).sort_index().reset_index(drop=True)
    names, labels = [f"Simulated {i + 1:02}" for i in range(students)], [f"Q{j + 1}" for j in range(questions)]
    skipped = pd.Series(questions - np.bincount(table["student"], minlength=students), index=names)
    answers = table.assign(student=np.array(names)[table["student"]], question=np.array(labels)[table["question"]])
    notes = ["These students and their answers were drawn at random, with Q7 marked backwards on purpose."]
    return Quiz("Simulated class", "simulation", answers, labels, skipped, notes, simulated=True)
