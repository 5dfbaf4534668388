"""The classical figures of a quiz, from its points alone, with no model."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtri

FEWEST_ANSWERS = 10  # to say anything of a question


class MarkedAnswers(NamedTuple):
    """An entry in each array for each answer. Students, questions and responses are numbers from 0."""

    student: np.ndarray
    question: np.ndarray
    points: np.ndarray
    out_of: np.ndarray
    share: np.ndarray  # of full marks, from 0 to 1
    choice: np.ndarray  # the response, where it is one of a question's right or wrong options; otherwise −1


def means_by(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each group's mean of the values that are not NaN."""
    n = np.bincount(group, known := ~np.isnan(values))
    return np.bincount(group, np.where(known, values, 0)) / np.where(n > 0, n, np.nan)


def rest_scores(marks: MarkedAnswers, trusted: np.ndarray) -> np.ndarray:
    """For each answer, how far above the class its student is on their other trusted questions.

    With no question skipped, this is the student's points on the rest, shifted and scaled.
    """
    student, question, counts = marks.student, marks.question, trusted[marks.question]
    usual = np.bincount(question, marks.points) / np.bincount(question, marks.out_of)
    surplus, on_offer = counts * (marks.points - usual[question] * marks.out_of), counts * marks.out_of
    others = np.bincount(student, on_offer)[student] - on_offer
    return (np.bincount(student, surplus)[student] - surplus) / np.where(others > 1e-9, others, np.nan)


def standard_scores(question: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The values with mean 0 and variance 1 in each question; NaN where they are all the same."""
    off = values - means_by(question, values)[question]
    spread = np.sqrt(means_by(question, off**2))
    return off / np.where(spread > 1e-9, spread, np.nan)[question]


def correlations(marks: MarkedAnswers, rest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each question's correlation r with the rest, and the standard error of artanh r. NaN where undefined."""
    question, usable = marks.question, ~np.isnan(rest)
    earned, n = np.where(usable, marks.points / marks.out_of, np.nan), np.bincount(question, usable)
    r = means_by(question, standard_scores(question, earned) * standard_scores(question, rest))
    return r, 1 / np.sqrt(np.where(n >= FEWEST_ANSWERS, n - 3, np.nan))


def choice_correlations(question: np.ndarray, choice: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """For each answer, the correlation of making its choice with the rest. NaN where undefined."""
    alike, z = pd.factorize(choice * (question.max() + 1) + question)[0], standard_scores(question, rest)
    n, chose = (np.bincount(group, ~np.isnan(z))[group] for group in (question, alike))
    spread = np.sqrt(chose * (n - chose))
    return np.bincount(alike, np.nan_to_num(z))[alike] / np.where(spread > 0, spread, np.nan)


def stronger_side(question: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """For each answer, 1 in its question's stronger half and 0 in the weaker. Students who tie stay together."""
    rank = pd.Series(rest.round(9)).groupby(question).rank().to_numpy()
    return np.where(np.isnan(rank), np.nan, rank > means_by(question, rank)[question])


def by_halves(marks: MarkedAnswers, side: np.ndarray) -> list[np.ndarray]:
    """Each question's share of the points, in the stronger half and in the weaker."""
    earned = marks.points / marks.out_of
    return [means_by(marks.question, np.where(side == half, earned, np.nan)) for half in (1, 0)]


def cronbach_alpha(points: np.ndarray) -> float:
    """k/(k − 1) · (1 − Σ variances / the total's variance), of students × k questions. NaN where undefined.

    NaN in `points` is no answer: each covariance comes from the students who answered both questions.
    """
    given, k = 1.0 * ~np.isnan(points), points.shape[1]
    x, n = np.nan_to_num(points - np.nanmean(points, axis=0)), given.T @ given
    if k < 2 or n.min() < 2:
        return np.nan
    sums = x.T @ given
    covariance = (x.T @ x - sums * sums.T / n) / (n - 1)
    own, whole = np.trace(covariance), covariance.sum()
    return min(k / (k - 1) * (1 - own / whole), 1.0) if whole > 1e-9 * own + 1e-20 else np.nan


def alpha_interval(alpha: float, students: int, questions: int) -> np.ndarray:
    """Feldt's 95% interval."""
    return 1 - (1 - alpha) * fdtri(students - 1, (students - 1) * (questions - 1), [0.975, 0.025])


def share_worth(student: np.ndarray, question: np.ndarray, share: np.ndarray) -> float:
    """How many right-or-wrong answers would tell as much as one of these: 1 with no partial credit, and at most 20.

    Such an answer would scatter by what these do, and by s(1 − s) more.
    """
    off = share - means_by(question, share)[question]
    off -= means_by(student, off)[student]
    freedom = len(share) - len(np.unique(student)) - len(np.unique(question)) + 1
    return min(1 + np.mean(share * (1 - share)) * max(freedom, 0) / (off @ off + 1e-9), 20)
