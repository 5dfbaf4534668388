"""`python -m benchmarks.keys [SAT12.csv]`: how often the report finds one wrong key, in kinds of quiz that strain it.

Each quiz has 30 students and 15 questions, of which the first has the wrong key. The file, if given, has a column
of ids and then the options that each student chose on SAT12's 32 questions.
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from helpers.evaluation.class_report_flags import FLAT, HARD, MISKEYED, review_questions
from helpers.evaluation.class_report_scores import MarkedAnswers

STUDENTS, QUESTIONS, QUIZZES = 30, 15, 500
SAT12_KEY = np.array([*map(int, "14523121312421534414334135131543")])  # with question 32 corrected
Choices = tuple[np.ndarray, np.ndarray, int]  # students × questions, the right options, and how many options there are


def logistic(ease: float, guessing: float, evenness: float, rng: np.random.Generator) -> Choices:
    ability, slope = rng.normal(size=(STUDENTS, 1)), 1.15 * rng.lognormal(0, 0.3, QUESTIONS)
    right = guessing + (1 - guessing) * expit(slope * (ability + ease - rng.normal(size=QUESTIONS)))
    appeal = rng.dirichlet([evenness] * 3, QUESTIONS).cumsum(axis=1)[:, :-1]
    wrong = 1 + (rng.random((*right.shape, 1)) > appeal).sum(axis=2)
    return np.where(rng.random(right.shape) < right, 0, wrong), np.zeros(QUESTIONS, int), 4


def nominal(rng: np.random.Generator) -> Choices:
    slope = np.c_[rng.uniform(0.8, 1.8, QUESTIONS), rng.normal(0, 0.35, (QUESTIONS, 3))]
    offset = np.c_[rng.normal(1.4, 0.9, QUESTIONS), rng.normal(0, 0.6, (QUESTIONS, 3))]
    utility = slope * rng.normal(size=(STUDENTS, 1, 1)) + offset + rng.gumbel(size=(STUDENTS, QUESTIONS, 4))
    return utility.argmax(axis=2), np.zeros(QUESTIONS, int), 4


def sampled(chosen: np.ndarray, rng: np.random.Generator) -> Choices:
    asked = rng.choice(len(SAT12_KEY), QUESTIONS, replace=False)
    return rng.choice(chosen, STUDENTS, replace=False)[:, asked], SAT12_KEY[asked] - 1, 5


def rates(draw: Callable[[np.random.Generator], Choices]) -> pd.Series:
    rng, trials = np.random.default_rng(0), []
    for _ in range(QUIZZES):
        chosen, right, options = draw(rng)
        key = np.r_[(right[0] + rng.integers(1, options)) % options, right[1:]]
        at = np.nonzero(chosen >= 0)
        y = 1.0 * (chosen == key)[at]
        review = review_questions(MarkedAnswers(*at, y, np.ones_like(y), y, chosen[at]))[0]
        flagged = (review["flag"] == MISKEYED).to_numpy()
        trials.append(
            {
                "right answers": (chosen == right).mean(),
                "sound flagged": flagged[1:].mean(),
                "wrong key flagged": flagged[0],
                "right key suggested": review["rival"][0] == right[0],
                "told to check": review["flag"][0] in (MISKEYED, HARD, FLAT),
            }
        )
    return 100 * pd.DataFrame(trials).mean()


def main() -> None:
    kinds = {
        "easy": partial(logistic, 1, 0, 5),
        "nominal": nominal,
        "hard": partial(logistic, -1, 0, 100),
        "hard, guessing, attractive": partial(logistic, -1.2, 0.2, 2),
    }
    for file in sys.argv[1:]:
        kinds["SAT12"] = partial(sampled, pd.read_csv(file, index_col=0).fillna(0).to_numpy(int) - 1)
    print(pd.DataFrame({name: rates(draw) for name, draw in kinds.items()}).T.round(1).to_string())


if __name__ == "__main__":
    main()
