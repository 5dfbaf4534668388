"""Which option behaves most like a question's right answer, by Bayes's rule.

The chance of choosing the right one rises along a logistic curve, and the wrong ones share the other answers.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.special import expit, gammaln, logsumexp, softmax

from helpers.evaluation.class_report_scores import (
    FEWEST_ANSWERS,
    MarkedAnswers,
    correlations,
    rest_scores,
    standard_scores,
)

_MOST_WEIGHT = 300  # answers. In a larger class, each counts for less, or the model's own faults would become evidence
_LEVELS = np.linspace(-3, 3, 25)  # of a student's standard score on the other questions
_SLOPE, _EASE = (x.reshape(-1, 1) for x in np.meshgrid([0, 0.3, 0.6, 1, 1.4, 1.9, 2.6], np.arange(-4.5, 4.6, 0.3)))

# Quizzes differ in three ways, and the other questions show which kind this one is.
_GUESSING = np.array([0, 0.2]).reshape(-1, 1, 1)
_USUAL_EASE = np.array([-1.4, -0.7, 0, 0.7, 1.4])
_EVENNESS = np.array([2, 5, 15, 100])  # of the wrong options' shares: a Dirichlet's total concentration

_CURVES = _GUESSING + (1 - _GUESSING) * expit(_SLOPE * _LEVELS + _EASE)  # (guessing, curves, levels)
_CURVE_PRIOR = softmax(-(((_SLOPE - 0.9) / 0.4) ** 2 + ((_EASE - _USUAL_EASE) / 1.3) ** 2) / 2, axis=0)


def _rising(chose: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(options, guessing and ease): log P(who chose an option and who did not | it is right), over all the curves."""
    fits = chose @ np.log(_CURVES).mT + others @ np.log(1 - _CURVES).mT
    best = fits.max(axis=2, keepdims=True)
    return np.hstack(best + np.log(np.exp(fits - best) @ _CURVE_PRIOR))


def _wrong_options(of: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """How many each question has. If one was seldom chosen, others may not have been at all: take the usual number."""
    seen = np.bincount(of)
    return np.maximum(seen, np.where(np.bincount(of, chosen < 3), min(np.median(seen), 5), 0)).clip(2) - 1


def _sharing(of: np.ndarray, chosen: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    """(options, evenness): log P(how its question's other options share the other answers | an option is right)."""
    each = (_EVENNESS / wrong[:, None])[of]
    terms = gammaln(each + chosen[:, None]) - gammaln(each)
    whole = np.column_stack([np.bincount(of, column) for column in terms.T])
    others = np.bincount(of, chosen)[of] - chosen
    return whole[of] - terms + gammaln(_EVENNESS) - gammaln(_EVENNESS + others[:, None])


def _over_kinds(likelihood: np.ndarray, of: np.ndarray, keys: int) -> np.ndarray:
    """Average each option's row over the kinds of quiz, weighed by how well each explains the other questions."""
    telling = likelihood[:keys].copy()
    np.logaddexp.at(telling, of[keys:], likelihood[keys:] + np.log(0.01))  # a key is seldom wrong
    weights = 0.95 * softmax(telling.sum(axis=0) - telling, axis=1) + 0.05 / telling.shape[1]  # or the odd one out
    return logsumexp(likelihood, axis=1, b=weights[of])


def _agreement(marks: MarkedAnswers) -> float:
    """How well the questions agree on who is strong: their mean correlation with the rest, or 0 if that is more."""
    r = correlations(marks, rest_scores(marks, np.ones(marks.question.max() + 1, bool)))[0]
    return max(np.nan_to_num(r).mean(), 0)


def by_consensus(marks: MarkedAnswers) -> MarkedAnswers:
    """The same marks, unless the key as a whole is wrong. Then the commonest choice earns the points.

    A key that is out of step, or for another version of the quiz, seldom names the commonest choice. Nor does the right
    key to a hard quiz; but only by the right key do the questions agree on who is strong.
    """
    given, width = marks.choice >= 0, marks.question.max() + 1
    codes, option, chosen = np.unique(
        (marks.choice + 1) * width + marks.question, return_inverse=True, return_counts=True
    )
    most, chosen = np.zeros(width, int), chosen * (codes >= width)
    np.maximum.at(most, codes % width, chosen)
    commonest = given & (chosen[option] == most[marks.question])
    agreed = np.unique(marks.question[commonest & (marks.share == 1)])
    if np.count_nonzero(most) <= max(4, 2 * len(agreed)):
        return marks
    consensus = marks._replace(points=np.where(given, commonest * marks.out_of, marks.points))
    luck = max(0.1, 3 / np.sqrt(len(given)))  # about two standard errors of a mean correlation
    return consensus if _agreement(consensus) > _agreement(marks) + luck else marks


def rival_keys(marks: MarkedAnswers, rest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each question, the likeliest choice other than the key, and the log of its odds against the key.

    The odds are NaN where the question has no options to judge by.
    """
    questions, used = marks.question.max() + 1, marks.choice >= 0
    used &= (np.bincount(marks.question, used) >= FEWEST_ANSWERS)[marks.question]
    rival, odds = np.full(questions, -1), np.full(questions, np.nan)
    if not used.any():
        return rival, odds
    judged, question, answers = np.unique(marks.question[used], return_inverse=True, return_counts=True)
    weight = np.minimum(1, _MOST_WEIGHT / answers)

    # All that was marked right is one option, the key. The first k options are the keys, even if nobody chose them.
    k, choice = len(judged), np.where(marks.share[used] == 1, -1, marks.choice[used])
    codes, option = np.unique(np.r_[:k, (choice + 1) * k + question], return_inverse=True)
    of, chosen = codes % k, np.bincount(option[k:], minlength=len(codes))
    tried = (codes < k) | (chosen >= np.maximum(3, answers[of] / 20))
    sharing = _sharing(of, chosen * weight[of], wrong := _wrong_options(of, chosen))[tried]

    z = np.nan_to_num(standard_scores(question, rest[used])).round(9)
    level = np.searchsorted((_LEVELS[1:] + _LEVELS[:-1]) / 2, z)
    everyone = coo_array((weight[question], (question, level)), (k, len(_LEVELS))).toarray()
    chose = coo_array((weight[question], (option[k:], level)), (len(codes), len(_LEVELS))).tocsr()[tried].toarray()
    codes, of = codes[tried], of[tried]
    likelihood = _rising(chose, everyone[of] - chose)[:, :, None] + sharing[:, None]
    evidence = _over_kinds(likelihood.reshape(len(of), -1), of, k)

    # Where all guess, the rarest option would fit best. So stronger students must favour a rival, one way or another.
    popular = chose @ (_LEVELS > 0) > (chose @ (_LEVELS > 0))[of]
    rivals = np.flatnonzero((codes >= k) & (popular | (chose @ _LEVELS > 1.5 * np.sqrt(chose.sum(axis=1)))))
    odds[judged] = -np.inf
    for n in rivals[np.argsort(evidence[rivals], kind="stable")]:  # the likeliest comes last, and stays
        rival[judged[of[n]]], odds[judged[of[n]]] = codes[n] // k - 1, evidence[n] - evidence[of[n]]
    odds[judged] += np.log(3 / wrong.clip(max=3))  # with fewer rivals, a slip in the key is likelier to be this one
    return rival, odds
