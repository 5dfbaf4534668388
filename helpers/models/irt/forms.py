"""Where students sat a few distinct forms of a quiz, each form's group has its own mean ability.

One mean for all would take a weak group on an easy form for an average group on an average one. Only the questions
that the forms share can tell those apart.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import entr, softmax

from helpers.models import Index, Matrix, Vector
from helpers.models.response import Answers

MOST = 10  # forms. With more, as when each student sits a few of many quizzes, the students are one group
FEWEST = 5  # students on a form
STRAY = 0.03  # the share of a group that may have answered a question which is not on its form
NARROWEST = 0.2  # a group's standard deviation, as a share of the whole class's


def _entropy(shares: Vector) -> float:
    return float((entr(shares) + entr(np.maximum(1 - shares, 0))).sum())


def _halves(asked: Matrix | sparse.csr_array) -> np.ndarray | None:
    """Divide students by 2-means on what they were asked, if some questions were put to only one side."""
    share, by_question = asked.mean(axis=0), asked.T
    direction = np.random.default_rng(0).normal(size=len(share))
    for _ in range(12):  # start from the first principal component of who was asked what
        position = asked @ direction - share @ direction
        direction = by_question @ position / (np.abs(position).max() or 1)
    side = position > 0
    for _ in range(4):
        if min(side.sum(), (~side).sum()) < FEWEST:
            return None
        one, other = (by_question @ part / part.sum() for part in (side, ~side))
        side, before = asked @ (one - other) > (one @ one - other @ other) / 2, side
    sizes = np.where(one < other, before.sum(), (~before).sum())  # of the side that was asked less
    apart = (np.minimum(one, other) <= STRAY) & (np.maximum(one, other) * sizes >= FEWEST * 0.7)
    # Some division fits any random pattern, and gains about half of this in log-likelihood.
    luck = (len(side) ** 0.5 + np.count_nonzero(share) ** 0.5) ** 2
    gain = len(side) * _entropy(share) - before.sum() * _entropy(one) - (~before).sum() * _entropy(other)
    return before if np.count_nonzero(apart) >= 2 and gain > luck else None


@dataclass(frozen=True)
class Forms:
    of: Index  # each student's form
    asked: Matrix  # (forms, questions): how many of the form's group answered each question
    part: Index  # for each form, a number that it shares with those that it is linked to

    @classmethod
    def single(cls, answers: Answers) -> "Forms":
        return cls(np.zeros(answers.shape[0], np.intp), np.bincount(answers.question)[None] * 1.0, np.zeros(1, np.intp))

    @classmethod
    def find(cls, answers: Answers, linked: Index) -> "Forms":
        """Divide the students until each group answered one set of questions, apart from skips.

        `linked` numbers the sets of students who are joined by common questions.
        """
        if not 1 / MOST <= len(answers.correct) / np.prod(answers.shape, dtype=float) <= 0.97:
            return cls.single(answers)
        asked, waiting = answers.total(1.0).sign(), [np.arange(answers.shape[0])]
        asked = asked.toarray() if np.prod(answers.shape) < 1e5 else asked  # a sparse product's fixed cost would show
        groups: list[Any] = []
        while waiting and len(waiting) + len(groups) <= MOST:
            if (side := _halves(asked[members := waiting.pop()])) is None:
                groups.append(members)
            else:
                waiting += [members[side], members[~side]]
        groups.sort(key=lambda members: members[0])
        counts = np.array([asked[members].sum(axis=0) for members in groups])
        filled = all(
            count @ count > 0.2 * len(group) * count.sum() for group, count in zip(groups, counts, strict=True)
        )
        part: Index = np.array([np.bincount(linked[members]).argmax() for members in groups], np.intp)
        if waiting or not filled or len(set(part)) == len(part):
            return cls.single(answers)
        of: Index = np.empty(answers.shape[0], np.intp)
        for form, members in enumerate(groups):
            of[members] = form
        return cls(of, counts, part)

    @cached_property
    def shares(self) -> Vector:
        return np.bincount(self.of) / len(self.of)

    @cached_property
    def kinds(self) -> Index:
        """A number for each question, the same for those that are on the same forms."""
        on = self.asked > 0.1 * np.bincount(self.of)[:, None]
        return np.unique(2 ** np.arange(len(on)) @ on, return_inverse=True)[1]

    def means(self, ability: Vector) -> Vector:
        """Each group's mean. Nothing places one unlinked part against another, so each is centred on 0."""
        part = self.part[self.of]
        centres = np.bincount(part, ability)[self.part] / np.bincount(part)[self.part]
        return np.bincount(self.of, ability) / np.bincount(self.of) - centres

    def within(self, means: Vector) -> float:
        """The standard deviation in each group that gives the whole class one of 1."""
        return max(1 - float(self.shares @ means**2), NARROWEST**2) ** 0.5

    def weights(self, means: Vector, nodes: Vector) -> Matrix:
        """(forms, nodes): a normal curve about each mean."""
        curves = np.exp(-np.minimum(((nodes - means[:, None]) / self.within(means)) ** 2 / 2, 300))
        return curves / curves.sum(axis=1, keepdims=True)

    def likely(self, answers: Answers) -> Matrix:
        """(students, forms): the chance that each of some new students sat each form, from what they were asked."""
        chance = (self.asked + 0.1) / (np.bincount(self.of)[:, None] + 0.1)
        return softmax(answers.total(1.0) @ np.log(chance).T + np.log(self.shares), axis=1)

    def link_variance(self, information: Matrix, shares: Matrix) -> Vector:
        """The variance that doubt about the means adds to whatever belongs to the forms in these `shares`.

        `information` is (forms, questions). A question links a form to the rest only as well as both sides know it.
        """
        whole = information.sum(axis=0) + 1e-12
        link = (information * (whole - information) / whole).sum(axis=1) + 1 / 4
        return (shares - self.shares) ** 2 @ ((1 - self.shares) / link)
