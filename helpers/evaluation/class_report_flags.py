"""Which questions need a look."""

import numpy as np
import pandas as pd

from helpers.evaluation.class_report_keys import by_consensus, rival_keys
from helpers.evaluation.class_report_scores import (
    FEWEST_ANSWERS,
    MarkedAnswers,
    by_halves,
    choice_correlations,
    correlations,
    means_by,
    rest_scores,
    stronger_side,
)

MISKEYED, EASY, HARD, FLAT, FEW = (
    "probably mis-keyed", "too easy", "too hard", "does not separate students", "too few answers",
)  # fmt: skip
EASY_SHARE, HARD_SHARE = 0.9, 0.2
KEY_ODDS = 18  # another option must be this many times as likely as the key to be the right answer
OUTVOTED = 6  # times as many strong students on one other option put a key in doubt, whatever the correlations


def _shifted(r: np.ndarray, by: np.ndarray) -> np.ndarray:
    return np.tanh(np.arctanh(np.clip(r, -0.999, 0.999)) + by)


def runs_backwards(marks: MarkedAnswers) -> np.ndarray:
    """Which questions stronger students do worse on.

    r must be below −0.1, and below 0 by more than a standard error. Such a
    question blurs everyone's rest score, so the worst leave the rest and the
    others are judged again. The majority always stay: they set the direction.
    """
    trusted = np.ones(marks.question.max() + 1, dtype=bool)
    while trusted.sum() > max(2, len(trusted) / 2 + 1):
        r, error = correlations(marks, rest_scores(marks, trusted))
        ceiling = _shifted(r, error)
        suspects = np.flatnonzero(trusted & (r < -0.1) & (ceiling < 0))
        if not len(suspects):
            break
        worst_first = suspects[np.argsort(ceiling[suspects])]
        trusted[worst_first[: 1 + len(trusted) // 50]] = False
    return ~trusted


def weaker_lead(r: np.ndarray, stronger: np.ndarray, weaker: np.ndarray) -> np.ndarray:
    """Whether both the correlation and the halves' shares of the points favour weaker students."""
    return (r < -0.1) & (stronger < weaker - 0.02)


def _borne_out(marks: MarkedAnswers, rest: np.ndarray, rival: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the figures that the report prints speak against the marking, and where they also speak for the rival."""
    question, side = marks.question, stronger_side(marks.question, rest)
    stronger, weaker = by_halves(marks, side)
    backwards = weaker_lead(correlations(marks, rest)[0], stronger, weaker)

    chose, keyed = marks.choice == rival[question], marks.share == 1
    r, to_beat = choice_correlations(question, marks.choice, rest).round(9), np.zeros(len(rival))
    np.fmax.at(to_beat, question[keyed], r[keyed])
    outdone = means_by(question, np.where(chose, r, np.nan)) < to_beat - 1e-9
    top = (side == 1) | np.isnan(stronger)[question]  # with no halves, the whole class
    share, keys = (means_by(question, np.where(top, x, np.nan)) for x in (chose, keyed))
    below = means_by(question, np.where(side == 0, chose, np.nan))
    favoured = ~outdone & (share > np.fmin(keys, below))
    outvoted = (share > 0.5) & (share > OUTVOTED * keys - 1e-9) & ~np.isnan(stronger)
    return np.where(rival >= 0, favoured | outvoted, backwards), favoured


def miskeyed(marks: MarkedAnswers) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which questions are mis-keyed; the response that is likely right for each, or −1; and each answer's rest score.

    A question is judged by its options if it has any, and otherwise by its correlation.
    """
    guide = by_consensus(marks)

    def rest_without(faulty: np.ndarray) -> np.ndarray:
        return rest_scores(guide, ~faulty | (guide is not marks))  # no wrong key counts in a consensus

    faulty = backwards = runs_backwards(guide)
    for _ in range(2):  # the second time, without the wrong keys found in the first
        rival, odds = rival_keys(marks, rest_without(before := faulty))
        faulty = np.where(np.isnan(odds), backwards, odds > np.log(KEY_ODDS))
        if np.array_equal(faulty, before):
            break
    while faulty.any():  # each question that is cleared rejoins the rest, which changes the others' figures
        doubted, favoured = _borne_out(marks, rest := rest_without(faulty), rival)
        if doubted[faulty].all():
            return faulty, np.where(faulty & favoured, rival, -1), rest
        faulty = faulty & doubted
    return faulty, np.full_like(rival, -1), rest_without(faulty)


def review_questions(marks: MarkedAnswers) -> tuple[pd.DataFrame, np.ndarray]:
    """Each question's figures and the first flag that applies to it; and for each answer, its student's rest score."""
    question, (faulty, rival, rest) = marks.question, miskeyed(marks)
    answered, correct = np.bincount(question), np.bincount(question, marks.share == 1).astype(int)
    earned = (np.bincount(question, marks.points) / np.bincount(question, marks.out_of)).round(12)
    (r, error), (stronger, weaker) = correlations(marks, rest), by_halves(marks, stronger_side(question, rest))
    rules = {
        FEW: answered < FEWEST_ANSWERS,
        MISKEYED: faulty,
        EASY: earned >= EASY_SHARE,
        HARD: earned <= HARD_SHARE,
        FLAT: (r < 0.1) & (_shifted(r, 1.645 * error) < 0.3) & (stronger < weaker + 0.1),  # 0.3 is an ordinary r
    }
    columns = {
        "answered": answered,
        "correct": correct,
        "share_correct": correct / answered,
        "share_of_points": earned,
        "partial": np.bincount(question, abs(marks.points - marks.out_of * (marks.share == 1)) > 0.0051) > 0,
        "correlation": r,
        "stronger_half": stronger,
        "weaker_half": weaker,
        "flag": np.select(list(rules.values()), list(rules), ""),
        "rival": rival,
    }
    return pd.DataFrame(columns), rest
