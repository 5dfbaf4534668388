"""What one quiz says about its questions and its students."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from helpers.data.quiz import Limits, Quiz, read_quiz
from helpers.data.simulate import simulate_export
from helpers.evaluation.class_report_flags import EASY, FEW, MISKEYED, review_questions
from helpers.evaluation.class_report_keys import by_consensus
from helpers.evaluation.class_report_options import marked_answers, option_counts, option_table
from helpers.evaluation.class_report_scores import MarkedAnswers, cronbach_alpha, stronger_side
from helpers.report.levels import ESTIMATES, Levels, fit_levels

LIMITS = Limits(file_bytes=100_000_000, cells=15_000_000, students=50_000, questions=5_000, answers=3_000_000)
DOING_WELL = 0.7  # a student with this share of the points is not said to need help, however strong the class
LIKELY, POSSIBLY = "likely needs help", "may need help"


@dataclass(frozen=True)
class ClassReport:
    quiz: Quiz
    questions: pd.DataFrame  # by label, in the file's order
    students: pd.DataFrame
    options: pd.DataFrame  # `question` is a position in `questions`
    alpha: float  # Cronbach's; NaN where there is none
    levels: Levels | None  # None where there is too little data
    wrong_key: bool  # as a whole, so that halves and correlations go by the commonest answers

    @property
    def model(self) -> str:
        return self.levels.model if self.levels else ""

    @property
    def reliability(self) -> float:
        """Of the students' levels."""
        return self.levels.reliability if self.levels else np.nan

    @property
    def mean(self) -> float:
        """Of the students' scores, each a share of the points. `spread` and `error` are in the same unit."""
        return float(self.students["score"].mean())

    @property
    def spread(self) -> float:
        return float(self.students["score"].std())

    @property
    def error(self) -> float:
        """The standard error of measurement."""
        return self.spread * float(np.sqrt(1 - np.maximum(self.alpha, 0)))


def student_scores(marks: pd.DataFrame) -> pd.DataFrame:
    """points, out_of and their ratio, for each student: of the questions that they have a mark for."""
    totals = marks.groupby("student", observed=False)[["points", "out_of"]].sum().round(9)
    return totals.assign(score=(totals["points"] / totals["out_of"]).round(12)).set_axis(totals.index.astype(str))


def score_changes(quiz: Quiz) -> pd.DataFrame:
    """Those whose points or score changed in a rescoring: `student_scores`, and the same columns `_before`."""
    table = student_scores(quiz.marks).join(
        student_scores((quiz.before or quiz).marks).add_suffix("_before"), how="outer"
    )
    table = table[(table["points"] != table["points_before"]) | (table["score"] != table["score_before"])]
    return table.assign(change=table["score"] - table["score_before"]).sort_values("change", kind="stable")


def analyse(quiz: Quiz) -> ClassReport:
    """Flag the questions, then place the students by the questions that are not mis-keyed."""
    counts = option_counts(quiz)
    marks = marked_answers(quiz, counts)
    questions, rest = review_questions(marks)
    side = stronger_side(marks.question, rest)
    options = option_table(quiz, counts, rest, side, questions["rival"])
    questions["suggested_key"] = counts["option"].reindex(questions.pop("rival"), fill_value="").to_numpy()
    questions["stronger"], questions["weaker"] = (np.bincount(marks.question, side == x).astype(int) for x in (1, 0))
    levels = fit_levels(marks, questions["flag"], rest)
    questions[ESTIMATES] = levels.questions if levels else np.nan

    answered, correct = np.bincount(marks.student), np.bincount(marks.student, marks.share == 1).astype(int)
    students = student_scores(quiz.marks).reset_index(drop=True)
    students = students.assign(answered=answered, correct=correct, share_correct=correct / answered)
    students[["ability", "ability_se"]] = levels.students if levels else np.nan
    students["chance_lowest_quarter"] = ndtr((ndtri(0.25) - students["ability"]) / students["ability_se"])
    sound = student_scores(quiz.marks[(questions["flag"] != MISKEYED).to_numpy()[marks.question]])
    struggling = np.maximum(students["score"], sound["score"].to_numpy()) < DOING_WELL - 0.005  # as it is printed
    chance = students["chance_lowest_quarter"].where(struggling)
    students["flag"] = np.select([chance >= 0.8, chance >= 0.5], [LIKELY, POSSIBLY], "")
    students["try_next"] = _next_questions(marks, questions, quiz.same_for_all)

    questions.index, students.index = pd.Index(quiz.questions, name="question"), quiz.skipped.index.rename("student")
    questions, students = questions.join(quiz.items), students.assign(skipped=quiz.skipped)
    alpha = _alpha(marks) if quiz.same_for_all else np.nan
    return ClassReport(quiz, questions, students, options, alpha, levels, by_consensus(marks) is not marks)


def _alpha(marks: MarkedAnswers) -> float:
    """A question that under half of the class answered is left out: it is no part of a typical score."""
    points = np.full((marks.student.max() + 1, marks.question.max() + 1), np.nan)
    points[marks.student, marks.question] = marks.points
    return cronbach_alpha(points[:, 2 * np.bincount(marks.question) >= len(points)]) if len(points) > 2 else np.nan


def _next_questions(marks: MarkedAnswers, questions: pd.DataFrame, with_skipped: bool) -> list[list[int]]:
    """For each student, the positions of the three easiest sound questions that they lost points on or skipped."""
    missed, n = np.column_stack([marks.student, marks.question])[marks.share < 1], marks.student.max() + 1
    if with_skipped:
        right = np.zeros((n, len(questions)), dtype=bool)
        right[marks.student, marks.question] = marks.share == 1
        missed = np.argwhere(~right)
    sound = questions["flag"].isin(["", EASY, FEW]) | (questions["correlation"] >= 0.1) & (
        questions["flag"] != MISKEYED
    )
    student, question = missed[sound.to_numpy()[missed[:, 1]]].T
    order = np.lexsort((question, -questions["share_of_points"].to_numpy()[question], student))
    return [own[:3].tolist() for own in np.split(question[order], np.searchsorted(student[order], range(1, n)))]


def load_quiz(file: str | Path, **options: Any) -> Quiz:
    """The export `file`, or else a simulated class, read with the options of `read_quiz`."""
    return read_quiz(file, limits=LIMITS, **options) if file else simulated_quiz(**options)


def simulated_quiz(students: int = 60, questions: int = 15, **options: Any) -> Quiz:
    """A class to show the report on, exported and read as a real one would be."""
    with TemporaryDirectory() as folder:
        simulate_export(students, questions).to_csv(file := Path(folder, "Simulated class"), index=False)
        quiz = read_quiz(file, **options)
    note = "These students and their answers were drawn at random, with a wrong key for Q7 on purpose."
    return replace(quiz, layout="simulation", notes=[note, *quiz.notes[1:]], simulated=True)
