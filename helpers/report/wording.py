"""The report's findings in a teacher's words."""

import math
from collections import Counter
from typing import Any

import pandas as pd

from helpers.data.advice import option
from helpers.data.quiz import counted
from helpers.evaluation.class_report_flags import EASY, FEW, FLAT, HARD, MISKEYED, weaker_lead
from helpers.evaluation.class_report_scores import FEWEST_ANSWERS, alpha_interval
from helpers.report.analysis import LIKELY, ClassReport
from helpers.report.levels import FEWEST_QUESTIONS

TOO_VAGUE = 3  # a figure whose standard error is this large is not shown
URGENT = (MISKEYED, LIKELY)
ADVICE = {
    MISKEYED: "The key may name the wrong answer. If the key is right, the wording may mislead those who know most.",
    HARD: "Check the key and the wording. If both are right, this is a topic to teach again.",
    FLAT: "Check the key and the wording. It may be open to guessing, or test a different skill from the rest.",
    EASY: "Fine as a warm-up, or to confirm that something is learnt. It does little to show who needs help.",
}


def signed(value: float, digits: int = 1) -> str:
    return "–" if math.isnan(value) else f"{round(value, digits) + 0:.{digits}f}".replace("-", "−")


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    return signed(min(max(100 * share, 1), 99) if 0 < share < 1 else 100 * share, 0) + "%" * (not math.isnan(share))


def printed_points(value: float) -> str:
    return f"{round(value, 2) + 0:,.2f}".rstrip("0").rstrip(".").replace("-", "−")


def excerpt(text: str, most: int = 120) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _ordinal(n: int) -> str:
    return f"{n}{'th' if n // 10 % 10 == 1 else {1: 'st', 2: 'nd', 3: 'rd'}.get(n % 10, 'th')}"


def by_place(items: pd.DataFrame) -> list[bool]:
    """Which questions can only be named by their place in the file."""
    short, uses = all(len(label) <= 10 for label in items.index), Counter(items["number"])
    return [not short and (not number or uses[number] > 1) for number in items["number"]]


def tags(items: pd.DataFrame) -> list[str]:
    """A short name for each question: its label if all are short, or else its own number, or else its place."""
    if all(len(label) <= 10 for label in items.index):
        return list(items.index)
    names = zip(items["number"], items["place"], by_place(items), strict=True)
    return [_ordinal(place) if placed else f"No. {number}" for number, place, placed in names]


def question_numbers(items: pd.DataFrame) -> pd.Series:
    return items["number"].where(items["number"] != "", items["place"].astype(str))


def references(items: pd.DataFrame) -> pd.Series:
    """What to call each question in an option: its number or place, unless that could mean another, or its label."""
    short, labels = question_numbers(items), items.index.to_series()
    uses = Counter(pd.concat([short, labels[labels != short]]).str.casefold())
    return short.where(short.str.casefold().map(uses) == 1, labels)


def _key_evidence(question: Any, options: pd.DataFrame) -> str:
    keys, rival = options[options["keyed"]], options[options["suggested"]]
    named = " or ".join(f"“{excerpt(key)}”" for key in keys["option"].head(3)) + " or others" * (len(keys) > 3)
    key, text = f"the key, {named}" if named else "an answer marked right", f"“{excerpt(question.suggested_key)}”"
    finding = f"The answers point to {text} as the right one."
    if not (question.stronger and question.weaker):
        chosen = rival["chosen"].sum(), keys["chosen"].sum()
        return f"{finding} Of the {question.answered:,} who answered, {chosen[0]:,} chose it and {chosen[1]:,} {key}."
    a, b, c, d = (percent(x[h].sum() / getattr(question, h)) for h in ("stronger", "weaker") for x in (rival, keys))
    return f"{finding} Of the stronger half of the class, {a} chose it and {b} {key}; of the weaker half, {c} and {d}."


def _outvoted(question: Any, options: pd.DataFrame) -> str:
    keyed, others = options["stronger"][options["keyed"]].sum(), options["stronger"][~options["keyed"]].max()
    return (
        f"Of the stronger half of the class, {percent(others / question.stronger)} agreed on another answer, and "
        f"{percent(keyed / question.stronger)} chose the key. The correlations do not confirm that answer, so read the "
        "question to decide."
    )


def _reason(question: Any, options: pd.DataFrame) -> str:
    if not question.flag:
        return ""
    if question.flag == FEW:
        return f"Only {counted(question.answered, 'student')} answered it."
    if question.suggested_key:
        return _key_evidence(question, options[options["question"] == question.position])
    backwards = weaker_lead(question.correlation, question.stronger_half, question.weaker_half)
    if question.flag == MISKEYED and not backwards:
        return _outvoted(question, options[options["question"] == question.position])
    if question.flag in (MISKEYED, FLAT):
        how = "worse" if question.flag == MISKEYED else "little or no better"
        stronger, weaker = percent(question.stronger_half), percent(question.weaker_half)
        earned = f"earned {stronger} of its points" if question.partial else f"{stronger} got the mark"
        half = "The stronger half of the class" if question.partial else "Of the stronger half of the class,"
        rest = f"; {'' if question.partial else 'of '}the weaker half, {weaker}."
        return f"Students who did well on the rest of the quiz did {how} on this question. {half} {earned}{rest}"
    if question.partial:
        return f"The {question.answered:,} who answered earned {percent(question.share_of_points)} of its points."
    some = {0: "None of the", question.answered: "All"}.get(question.correct, f"{question.correct:,} of the")
    return f"{some} {question.answered:,} who answered got it right."


def reasons(report: ClassReport) -> list[str]:
    """Why each question has its flag."""
    questions = report.questions.assign(position=range(len(report.questions)))
    return [_reason(question, report.options) for question in questions.itertuples()]


def under_half(report: ClassReport) -> int:
    return int((report.students["score"] < 0.5).sum())


def did_badly(report: ClassReport) -> bool:
    return report.mean < 0.495 or 2 * under_half(report) > len(report.students)


def cautions(report: ClassReport) -> list[str]:
    """What the reader must know before trusting the rest."""
    typical, shares = int(report.questions["answered"].median()), report.quiz.marks["share"]
    found = []
    if shares.min() == 1:
        found.append(
            "Every answer is marked right, so there is too little to tell students or questions apart. "
            f"If a blank in your file means a wrong answer, make the report again with {option('skipped', 'wrong')}."
        )
    elif shares.max() == 0:
        found.append("Every answer is marked wrong, so there is too little to tell. Check the quiz's key.")
    elif report.wrong_key:
        found.append(
            "The key as a whole looks wrong. It may be out of step, or for another version of the quiz. Mend it before "
            "you rely on any score or level. The halves and correlations below go by each question's commonest answer."
        )
    elif 2 * (report.questions["flag"] == MISKEYED).sum() > max(len(report.questions), 4):
        found.append("Most questions look mis-keyed. The key may be out of step, or for another version of the quiz.")
    elif not report.model:
        found.append(
            f"There is too little data to tell how able each student is. That takes {FEWEST_ANSWERS} answers to a "
            f"typical question, and {FEWEST_QUESTIONS} sound ones from a typical student. The scores below are exact."
        )
    elif typical < 30:
        found.append(
            f"A typical question has only {typical} answers, too few to be sure. Take what follows as hints: "
            "a sound question may be listed, and a faulty one missed."
        )
    if report.model and _reliability(report) < 0.5:
        found.append(
            "The questions agree so little on who is strong that there is too little to tell students apart. "
            "Take the lists of questions and students as hints."
        )
    if report.levels and report.levels.groups > 1:
        found.append(
            f"The students form {report.levels.groups} groups with no question in common, so levels and difficulties "
            "cannot be compared between the groups. Make a report for each."
        )
    return found


def _reliability(report: ClassReport) -> float:
    """As it is printed: alpha, or where there is none, the model's."""
    return round(report.reliability if math.isnan(report.alpha) else report.alpha, 2)


def alpha_range(report: ClassReport) -> str:
    """Empty where the interval has no width, as when every question gave the same marks."""
    ends = alpha_interval(report.alpha, len(report.students), max(2, round(report.students["answered"].mean())))
    low, high = (signed(end, 2) for end in ends)
    return f"{low} and {high}" if low != high else ""


def reliability(report: ClassReport) -> tuple[str, str]:
    """A verdict, unless the class is too small for one, and what it allows the teacher to do."""
    value = _reliability(report)
    if len(report.students) < FEWEST_ANSWERS:
        return "", f"With under {FEWEST_ANSWERS} students, do not rely on it, or on the error below."
    if value >= 0.8:
        return "good", "A similar quiz on another day would put the students in much the same order."
    verdict, meaning = (
        ("fair", "It tells strong students from weak ones, but small differences between students may be luck.")
        if value >= 0.7
        else ("modest", "It gives a rough picture. Do not decide anything important about a student from it alone.")
        if value >= 0.5
        else ("low", "Differences between students are at least as much luck as knowledge.")
    )
    if value >= 0.5:  # Spearman and Brown's formula
        length = report.students["answered"].median() * 4 * (1 - value) / value
        meaning += f" About {math.ceil(length)} questions like these would bring it to 0.80."
    return verdict, meaning


def chance(p: float) -> str:
    return "over 9 in 10" if p >= 0.95 else f"{round(10 * p)} in 10"


def fit(infit: float) -> str:
    return "erratic" if round(infit, 1) > 1.3 else "very regular" if round(infit, 1) < 0.7 else "as expected"
