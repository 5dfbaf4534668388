"""Which questions need a look, judged from the answers alone, with no model."""

import numpy as np
import pandas as pd

MISKEYED, EASY, HARD, FLAT, FEW = (
    "probably mis-keyed", "too easy", "too hard", "does not separate students", "too few answers",
)  # fmt: skip
FEWEST_ANSWERS = 10  # to say anything of a question
EASY_SHARE, HARD_SHARE = 0.9, 0.2


def rest_scores(student: np.ndarray, question: np.ndarray, y: np.ndarray, trusted: np.ndarray) -> np.ndarray:
    """For each answer, how far above the class its student is on their other trusted questions.

    With no question skipped, this is the student's total on the rest, shifted and scaled.
    """
    counts = trusted[question]
    surplus = counts * (y - (np.bincount(question, y) / np.bincount(question))[question])
    others = np.bincount(student, counts)[student] - counts
    return (np.bincount(student, surplus)[student] - surplus) / np.where(others > 0, others, np.nan)


def correlations(question: np.ndarray, y: np.ndarray, rest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each question's correlation r with the rest, and the standard error of artanh r. NaN where undefined."""
    usable = ~np.isnan(rest)
    n = np.bincount(question, usable)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(question, np.where(usable, values, 0)) / np.maximum(n, 1)

    dy, drest = y - mean(y)[question], rest - mean(rest)[question]
    spread = np.sqrt(mean(dy**2) * mean(drest**2))
    r = mean(dy * drest) / np.where(spread > 1e-12, spread, np.nan)
    return r, 1 / np.sqrt(np.where(n >= FEWEST_ANSWERS, n - 3, np.nan))


def _shifted(r: np.ndarray, by: np.ndarray) -> np.ndarray:
    return np.tanh(np.arctanh(np.clip(r, -0.999, 0.999)) + by)


def miskeyed(student: np.ndarray, question: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Which questions stronger students do worse on. Ids count from 0.

    r must be below −0.1, and below 0 by more than a standard error. Such a
    question blurs everyone's rest score, so the worst leave the rest and the
    others are judged again. The majority always stay: they set the direction.
    """
    trusted = np.ones(question.max() + 1, dtype=bool)
    while trusted.sum() > max(2, len(trusted) / 2 + 1):
        r, error = correlations(question, y, rest_scores(student, question, y, trusted))
        ceiling = _shifted(r, error)
        suspects = np.flatnonzero(trusted & (r < -0.1) & (ceiling < 0))
        if not len(suspects):
            break
        worst_first = suspects[np.argsort(ceiling[suspects])]
        trusted[worst_first[: 1 + len(trusted) // 50]] = False
    return ~trusted


def review_questions(student: np.ndarray, question: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    """Each question's counts, its correlation with the rest, and the first flag that applies to it."""
    answered, correct = np.bincount(question), np.bincount(question, y).astype(int)
    trusted = ~miskeyed(student, question, y)
    rest = rest_scores(student, question, y, trusted)
    r, error = correlations(question, y, rest)
    share = correct / answered
    rules = {
        FEW: answered < FEWEST_ANSWERS,
        MISKEYED: ~trusted,
        EASY: share >= EASY_SHARE,
        HARD: share <= HARD_SHARE,
        FLAT: (r < 0.1) & (_shifted(r, 1.645 * error) < 0.3),  # and surely short of an ordinary question's 0.3
    }
    table = pd.DataFrame({"answered": answered, "correct": correct, "share_correct": share, "correlation": r})
    return table.assign(flag=np.select(list(rules.values()), list(rules), ""), **_halves(question, y, rest))


def _halves(question: np.ndarray, y: np.ndarray, rest: np.ndarray) -> dict[str, pd.Series]:
    """Each question's share correct among the stronger and the weaker half of those who answered it."""
    side = stronger_side(question, rest)
    return {
        name: pd.Series(np.where(side == sign, y, np.nan)).groupby(question).mean()
        for name, sign in (("stronger_half", 1), ("weaker_half", -1))
    }


def stronger_side(question: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """1 above the question's median rest score and −1 below it. Students at the median are in neither half."""
    return np.sign((rest - pd.Series(rest).groupby(question).transform("median").to_numpy()).round(9))
