"""Simulated answers, with the planted values that a model should recover."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit


@dataclass(frozen=True)
class SimulatedClass:
    answers: pd.DataFrame  # student, question, correct; ids count from 0
    ability: NDArray[np.floating]
    difficulty: NDArray[np.floating]
    discrimination: NDArray[np.floating]
    quiz: NDArray[np.integer]  # the quiz that each question belongs to

    @property
    def X(self) -> pd.DataFrame:
        return self.answers[["student", "question"]]

    @property
    def y(self) -> NDArray[np.integer]:
        return self.answers["correct"].to_numpy()

    def choices(self, options: int = 4, evenness: float = 100.0, seed: int = 0) -> NDArray[np.integer]:
        """The option behind each answer, where 0 is the right one.

        Each question's wrong options share the wrong answers by a Dirichlet draw: at `evenness` 1, one may take most.
        """
        rng, question = np.random.default_rng([seed, 1]), self.answers["question"].to_numpy()
        ends = rng.dirichlet([evenness] * (options - 1), len(self.difficulty)).cumsum(axis=1)[question, :-1]
        return (1 - self.y) * (1 + np.sum(rng.random((len(question), 1)) > ends, axis=1))


def simulate_class(
    students: int,
    questions: int,
    *,
    seed: int = 0,
    answered: float = 1.0,
    slope_spread: float = 0.3,
    guessing: float = 0.0,
    quiz_size: int = 1,
    quiz_effect: float = 0.0,
) -> SimulatedClass:
    """Draw answers from P = c + (1 − c)·σ(a·(θ − b) + e), with θ and b standard normal and a around 1.2.

    Questions come in quizzes of `quiz_size`, and each student sits the share `answered` of the quizzes.
    e, with standard deviation `quiz_effect`, is how one student fares on one quiz as a whole.
    """
    rng = np.random.default_rng(seed)
    theta, b = rng.normal(size=students), rng.normal(size=questions)
    a = 1.2 * np.exp(slope_spread * rng.normal(size=questions))
    quizzes = -(-questions // quiz_size)
    each = max(1, round(answered * quizzes))
    sat = np.array([np.sort(rng.choice(quizzes, each, replace=False)) for _ in range(students)], dtype=np.int32)
    question: NDArray = (sat[:, :, None] * quiz_size + np.arange(quiz_size, dtype=np.int32)).ravel()
    student = np.repeat(np.arange(students, dtype=np.int32), each * quiz_size)
    e = np.repeat(quiz_effect * rng.normal(size=sat.size), quiz_size)
    exists = question < questions  # the last quiz may be short
    student, question, e = student[exists], question[exists], e[exists]
    p = guessing + (1 - guessing) * expit(a[question] * (theta[student] - b[question]) + e)
    correct = (rng.random(len(p)) < p).astype(np.int8)
    answers = pd.DataFrame({"student": student, "question": question, "correct": correct})
    return SimulatedClass(answers, theta, b, a, np.arange(questions) // quiz_size)


def simulate_export(students: int, questions: int) -> pd.DataFrame:
    """A marked quiz, with a row for each answer and 4% skipped. Q7 has a wrong key, and the last has four parts."""
    simulated, rng = simulate_class(students, questions + 3, guessing=0.1), np.random.default_rng(0)
    choice = simulated.choices(evenness=3).reshape(students, -1)
    choice = np.roll(choice, 6 - np.argmax(simulated.discrimination), axis=1)  # Q7 is the sharpest: a clear case
    right, (i, j) = rng.integers(4, size=questions), np.nonzero(rng.random((students, questions)) < 0.96)
    last, parts = j == questions - 1, np.sum(choice[:, questions - 1 :] == 0, axis=1)
    columns = {
        "student": [f"Simulated {n + 1:02}" for n in i],
        "question": [f"Q{n + 1}" for n in j],
        "answer": np.where(
            last, [f"Working {n + 1}" for n in i], np.array(list("ABCD"))[(right[j] + choice[i, j]) % 4]
        ),
        "points": np.where(last, parts[i], choice[i, j] == (j == 6)),
        "max_points": np.where(last, 4, 1),
    }
    return pd.DataFrame(columns).iloc[np.lexsort((i, j))]
