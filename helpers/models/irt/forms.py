"""Each form of a quiz has its own mean ability, or a weak group on an easy form would pass for an average one."""

import warnings

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import entr, softmax

from helpers.models import Index, Matrix, Vector
from helpers.models.irt.algorithm import information
from helpers.models.response import Answers, UnlinkedGroups

_MOST = 10  # forms. With more, as when each student sits a few of many quizzes, the students are one group
_FEWEST = 5  # students on a form
_STRAY = 0.03  # the share of a group that may have answered a question which is not on its form


def linked_groups(answers: Answers) -> Index:
    """Number each student's group: those joined by a chain of common questions. Warns if there are several."""
    students, size = answers.shape[0], sum(answers.shape)
    starts = np.searchsorted(answers.student, np.arange(size + 1, dtype=np.int32)).astype(np.int32)
    hers = np.bincount(answers.question[: starts[1]], minlength=answers.shape[1]) > 0
    if np.logical_or.reduceat(hers.take(answers.question), starts[:students]).all():  # all share one with the first
        return np.zeros(students, np.int32)
    edges = sparse.csr_array((np.ones(len(answers.student)), students + answers.question, starts), (size, size))
    count, group = connected_components(edges, directed=False)
    if count > 1:
        message = f"The students form {count} groups with no question in common."
        warnings.warn(f"{message} Abilities and difficulties cannot be compared between them.", UnlinkedGroups, 4)
    return group[:students]


def _divide(asked: Matrix, members: Index) -> list[Index]:
    """Halve students by 2-means on what they were asked, for as long as some questions were put to only one side."""
    share, by_question = np.ones(len(members)) @ asked / len(members), asked.T
    direction = np.sin(np.arange(1, len(share) + 1) ** 2)  # any vector with no pattern
    for _ in range(12):  # start from the first principal component of who was asked what
        direction = by_question @ (position := asked @ direction - share @ direction)
    side = position > 0
    for rounds_left in range(3, -1, -1):
        if min(sizes := np.bincount(side, minlength=2)) < _FEWEST:
            return [members]
        other, one = (by_question @ np.array([~side, side], float).T / sizes).T
        nearer = asked @ (one - other) > (one @ one - other @ other) / 2
        if not rounds_left or (nearer == side).all():
            break
        side = nearer
    apart = (np.minimum(one, other) <= _STRAY) & (np.maximum(one, other) * sizes[1 * (one < other)] >= _FEWEST * 0.7)
    if apart.sum() < 2:
        return [members]
    whole, *halves = ((entr(p) + entr(np.maximum(1 - p, 0))).sum() for p in (share, other, one))  # their entropies
    luck = (len(side) ** 0.5 + np.count_nonzero(share) ** 0.5) ** 2  # twice what a random pattern would gain
    if len(side) * whole - sizes @ halves <= luck:
        return [members]
    found = _divide(asked[side], members[side])
    return found if len(found) > _MOST else found + _divide(asked[~side], members[~side])  # too many will be refused


class Forms:
    """`of` is each student's form, `asked` (forms, questions) how many answered, and `levels` each one's mean."""

    def __init__(self, answers: Answers, marks: tuple, linked: Index) -> None:
        (students, questions), self.of = answers.shape, np.zeros(answers.shape[0], np.intp)
        self.asked, self.part = np.bincount(answers.question)[None], self.of[:1]  # linked forms have the same `part`
        if 1 / _MOST <= len(answers.correct) / (students * questions) <= 0.97:
            asked = 1.0 * (marks[0] + marks[1] > 0)
            if 1 < len(groups := _divide(asked, np.arange(students))) <= _MOST:
                groups.sort(key=np.min)
                counts = np.array([asked[members].sum(axis=0) for members in groups])
                part = np.array([np.bincount(linked[members]).argmax() for members in groups])
                filled = all(n @ n > 0.2 * len(members) * n.sum() for members, n in zip(groups, counts, strict=True))
                if filled and len(set(part)) < len(groups):
                    self.of[np.concatenate(groups)] = np.repeat(range(len(groups)), list(map(len, groups)))
                    self.asked, self.part = counts, part
        self.sizes = np.bincount(self.of)
        self.shares, self.levels = self.sizes / students, np.zeros(len(self.sizes))
        self.sharpness = 4 if len(self.sizes) > 1 else 1  # groups far apart are narrow, and need a finer grid
        self.kinds = 2 ** np.arange(len(self.sizes)) @ (self.asked > 0.1 * self.sizes[:, None])  # a question's forms
        joined = self.part[:, None] == self.part  # nothing places one unlinked part against another,
        self.means = np.diag(1 / self.sizes) - joined / (joined @ self.sizes)[:, None]  # so each is centred on 0

    def within(self) -> float:
        """The standard deviation in each group that gives the whole class one of 1, but at least 0.2."""
        return max(1 - float(self.shares @ self.levels**2), 0.2**2) ** 0.5 if len(self.levels) > 1 else 1

    def weights(self, nodes: Vector) -> Matrix:
        """(forms, nodes): a normal curve about each mean."""
        return softmax(-np.minimum(((nodes - self.levels[:, None]) / self.within()) ** 2 / 2, 300), axis=1)

    def likely(self, answers: Answers) -> Matrix:
        """(students, forms): the chance that each of some new students sat each form, from what they were asked."""
        chance = (self.asked + 0.1) / (self.sizes[:, None] + 0.1)
        return softmax(answers.total(1.0) @ np.log(chance).T + np.log(self.shares), axis=1)

    def link_variance(self, items: Matrix, nodes: Vector, shares: Matrix) -> Vector:
        """The variance that doubt about the means adds to whatever belongs to the forms in these `shares`."""
        known = self.asked * (self.weights(nodes) @ information(items, nodes).T)  # by each group, of each question
        link = (known - known**2 / (known.sum(axis=0) + 1e-12)).sum(axis=1) + 1 / 4  # both sides must know a question
        return (shares - self.shares) ** 2 @ ((1 - self.shares) / link)
