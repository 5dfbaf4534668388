"""What can be joined to a row's code: its metadata, its fitted IRT value, and a question's place among the quizzes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, solve_triangular
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import MultiLabelBinarizer, StandardScaler

from helpers.models.audience import audience, leading
from helpers.models.response import UNSEEN, Answers, look_up


def metadata_features(metadata: pd.DataFrame | Mapping, ids: pd.Index) -> np.ndarray:
    """A line for each of `ids`: numbers standardised, categories one-hot, labels multi-hot, and 0 where unknown."""
    if not isinstance(metadata, pd.DataFrame | Mapping):
        raise ValueError("metadata must be a table indexed by id, or a mapping from id to a list of labels.")
    known = metadata.index if isinstance(metadata, pd.DataFrame) else pd.Index(list(metadata))
    if not known.is_unique:
        raise ValueError("metadata has more than one row for an id.")
    position = look_up(known, ids)
    if isinstance(metadata, pd.DataFrame):
        table = metadata.reset_index(drop=True).reindex(position)
        numbers = table.select_dtypes("number")
        parts = [pd.get_dummies(table[name]) for name in table if name not in numbers]
        parts += [StandardScaler().fit_transform(column.to_frame(0)) for _, column in numbers.items() if column.count()]
    else:
        labels = [[own] if isinstance(own, str) else list(map(str, own)) for own in metadata.values()] + [[]]
        parts = [MultiLabelBinarizer().fit_transform(labels[at] for at in position)]
    if (position == UNSEEN).all() or not any(part.size for part in parts):
        raise ValueError('metadata has no values for the rows\' ids: students if by="user", questions if by="item".')
    return np.nan_to_num(np.column_stack(parts).astype(np.float32))


def irt_values(answers: Answers, by: str) -> np.ndarray:
    """Each student's ability θ, or each question's difficulty β, from these answers alone."""
    from helpers.models.irt import IRT

    model = IRT("1pl").fit(np.column_stack([answers.student, answers.question]), answers.correct)
    values = model.students_["ability"] if by == "user" else model.questions_["difficulty"]
    return values.sort_index().to_numpy(np.float32)


def quiz_places(answers: Answers, size: int) -> np.ndarray:
    """φ, from who was asked what: φⱼ·φₗ ≈ exp(2.8 (cosine − 1)) between two questions' audiences."""
    directions = audience(answers.transposed().total(1.0).sign(), discount=0.5)
    some = np.random.RandomState(0).permutation(len(directions))[: 5 * size]  # Nyström's method
    kernel = rbf_kernel(directions.astype(float), directions[some], gamma=2.8 / 2)
    root = cholesky(kernel[some] + 1e-6 * np.eye(len(some)), lower=True)
    return leading(solve_triangular(root, kernel.T, lower=True).T.astype(np.float32), size)
