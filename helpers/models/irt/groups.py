"""Students can be compared only through the questions that they share."""

import warnings

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from helpers.models import Index
from helpers.models.response import Answers


def linked_groups(answers: Answers) -> Index:
    """Number each student's group: those joined by a chain of common questions. Warns if there are several."""
    students, nodes = answers.shape[0], sum(answers.shape)
    edges = (np.ones(len(answers.student), bool), (answers.student, students + answers.question))
    count, group = connected_components(sparse.csr_array(edges, shape=(nodes, nodes)), directed=False)
    if count > 1:
        warnings.warn(
            f"The students form {count} groups with no question in common. "
            "Abilities and difficulties cannot be compared between groups.",
            stacklevel=4,
        )
    return group[:students]
