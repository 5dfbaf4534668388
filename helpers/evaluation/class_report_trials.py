"""How often the mis-key flag is right, on simulated quizzes where the truth is known."""

import numpy as np
import pandas as pd

from helpers.data.simulate import simulate_class
from helpers.evaluation.class_report_flags import miskeyed


def flag_rates(students: int, questions: int, quizzes: int, guessing: float = 0.0) -> pd.Series:
    """The share of questions called mis-keyed: of sound ones, and of those with each fault planted.

    Marked backwards, right and wrong change places. Keyed to a wrong option, those who knew lose the mark, and
    it goes to the third of the others who chose that option.
    """
    rates = []
    for seed in range(quizzes):
        answers = simulate_class(students, questions, seed=seed, guessing=guessing).answers
        student, question, y = answers.to_numpy().T
        chose_it = np.random.default_rng([seed, 1]).random(len(y)) < 1 / 3
        faults = (1 - y, (1 - y) * chose_it)
        found = [miskeyed(student, question, np.where(question == 0, fault, y))[0] for fault in faults]
        rates.append([miskeyed(student, question, y).mean(), *found])
    return pd.Series(np.mean(rates, axis=0), ["sound", "marked backwards", "keyed to a wrong option"])
