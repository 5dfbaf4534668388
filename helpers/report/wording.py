"""The report's findings in a teacher's words."""

import math
from typing import Any

import pandas as pd

from helpers.data.advice import option
from helpers.data.quiz import counted
from helpers.evaluation.class_report_flags import EASY, FEW, FEWEST_ANSWERS, FLAT, HARD, MISKEYED
from helpers.report.analysis import FEWEST_QUESTIONS, LIKELY, ClassReport

TOO_VAGUE = 3  # a figure whose standard error is this large is not shown
URGENT = (MISKEYED, LIKELY)
ADVICE = {
    MISKEYED: "The key may name the wrong answer. If the key is right, the wording may mislead those who know most.",
    HARD: "Check the key and the wording. If both are right, this is a topic to teach again.",
    FLAT: "Check the key and the wording. It may be open to guessing, or test a different skill from the rest.",
    EASY: "Fine as a warm-up, or to confirm that something is learnt. It does little to show who needs help.",
}


def tags(labels: pd.Index) -> list[str]:
    """A short name for each question: its label if all are short, or else its place in the file."""
    if all(len(label) <= 10 and label.isascii() for label in labels):
        return list(labels)
    return [f"No. {j + 1}" for j in range(len(labels))]


def reason(question: Any) -> str:
    """Why a question, a row of `ClassReport.questions`, has its flag."""
    if question.flag == FEW:
        return f"Only {counted(question.answered, 'student')} answered it."
    if not question.flag:
        return ""
    counts = f"{question.correct:,} of the {question.answered:,} who answered got it right."
    if question.correct in (0, question.answered):
        counts = f"{'All' if question.correct else 'None of the'} {question.answered:,} who answered got it right."
    halves = (
        f" Of the stronger half of the class, {question.stronger_half:.0%} got the mark; "
        f"of the weaker half, {question.weaker_half:.0%}."
    ) * (not math.isnan(question.stronger_half + question.weaker_half))
    finding = {
        MISKEYED: f"Students who did well on the rest of the quiz did worse on this question.{halves}",
        FLAT: f"Doing well on the rest of the quiz made little difference here.{halves}",
    }.get(question.flag, counts)
    if question.favoured_answer and question.flag != EASY:
        finding += f" Most of the stronger half answered “{question.favoured_answer[:200]}”, which was marked wrong."
    return finding


def cautions(report: ClassReport) -> list[str]:
    """What the reader must know before trusting the rest."""
    typical = int(report.questions["answered"].median())
    found = []
    if report.quiz.answers["correct"].all():
        found.append(
            "Every answer is marked right, so there is too little to tell students or questions apart. "
            f"If a blank in your file means a wrong answer, make the report again with {option('skipped', 'wrong')}."
        )
    elif not report.quiz.answers["correct"].any():
        found.append("Every answer is marked wrong, so there is too little to tell. Check the quiz's key.")
    elif not report.model:
        found.append(
            "There is too little data to tell how able each student is or how reliable the quiz is. That takes "
            f"{FEWEST_ANSWERS} answers to a typical question, and {FEWEST_QUESTIONS} from a typical student. "
            "The counts below are exact."
        )
    elif typical < 30:
        found.append(
            f"A typical question has only {typical} answers, too few to be sure. Take what follows as hints: "
            "a sound question may be listed, and a faulty one missed."
        )
    if report.reliability < 0.5:
        found.append(
            "The questions agree so little on who is strong that there is too little to tell students apart. "
            "Take the lists of questions and students as hints."
        )
    if report.groups > 1:
        found.append(
            f"The students form {report.groups} groups with no question in common, so levels and difficulties "
            "cannot be compared between the groups. Make a report for each."
        )
    return found


def reliability(report: ClassReport) -> tuple[str, str]:
    """A verdict, and what it allows the teacher to do."""
    value = round(report.reliability, 2)
    if value >= 0.8:
        return "Good", "A similar quiz on another day would put the students in much the same order."
    verdict, meaning = (
        ("Fair", "It tells strong students from weak ones, but small differences between students may be luck.")
        if value >= 0.7
        else ("Modest", "It gives a rough picture. Do not decide anything important about a student from it alone.")
        if value >= 0.5
        else ("Low", "Differences between students are as much luck as knowledge.")
    )
    if value >= 0.5:  # Spearman and Brown's formula
        length = report.students["answered"].median() * (report.questions["flag"] != MISKEYED).mean()
        meaning += (
            f" About {math.ceil(length * 4 * (1 - value) / value)} sound questions like these would bring it to 0.80."
        )
    return verdict, meaning


def chance(p: float) -> str:
    return "over 9 in 10" if p >= 0.95 else f"{round(10 * p)} in 10"


def fit(infit: float) -> str:
    return "erratic" if infit > 1.3 else "very regular" if infit < 0.7 else "as expected"
