"""How often the mis-key flag is right, on simulated quizzes where the truth is known."""

import numpy as np
import pandas as pd

from helpers.data.simulate import simulate_class
from helpers.evaluation.class_report_flags import miskeyed
from helpers.evaluation.class_report_scores import MarkedAnswers
from helpers.models import progress


def flag_rates(
    students: int, questions: int, quizzes: int, guessing: float = 0.0, responses: bool = False, evenness: float = 100.0
) -> pd.Series:
    """The share of four-option questions called mis-keyed: of sound ones, and of those with each fault planted.

    Marked backwards, a question has two options, and the key names the wrong one. The rule sees who chose what only
    with `responses`. The lower `evenness` is, the more one wrong option attracts.
    """
    rates = []
    for seed in progress.bar(range(quizzes), "quizzes"):
        simulated = simulate_class(students, questions, seed=seed, guessing=guessing)
        student, question, _ = simulated.answers.to_numpy().T
        choice, first = simulated.choices(evenness=evenness, seed=seed), question == 0
        found = []
        for given, key in ((choice, 0), (np.where(first, choice > 0, choice), first), (choice, first)):
            y, seen = 1.0 * (given == key), given if responses else np.full_like(given, -1)
            found.append(miskeyed(MarkedAnswers(student, question, y, np.ones_like(y), y, seen))[0])
        rates.append([found[0].mean(), found[1][0], found[2][0]])
    return pd.Series(np.mean(rates, axis=0), ["sound", "marked backwards", "keyed to a wrong option"])
