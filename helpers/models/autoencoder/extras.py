"""What can be joined to a row's code: its metadata, and its fitted IRT value."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.preprocessing import MultiLabelBinarizer, StandardScaler
from torch import Tensor

from helpers.models.response import UNSEEN, Answers, look_up


def metadata_features(metadata: Any, ids: pd.Index) -> Tensor:
    """A line of numbers for each of `ids`, joined by id. Whatever is unknown is 0.

    A mapping from id to labels becomes multi-hot. In a table, numbers are standardised and the rest one-hot.
    """
    if not isinstance(metadata, pd.DataFrame | Mapping):
        raise ValueError("metadata must be a table indexed by id, or a mapping from id to a list of labels.")
    known = metadata.index if isinstance(metadata, pd.DataFrame) else pd.Index(list(metadata))
    if not known.is_unique:
        raise ValueError("metadata has more than one row for an id.")
    position = look_up(known, ids)
    if (position == UNSEEN).all():
        raise ValueError('metadata has none of the rows\' ids: students if by="user", questions if by="item".')
    if isinstance(metadata, pd.DataFrame):
        table = metadata.reset_index(drop=True).reindex(position)
        numbers = table.select_dtypes("number")
        parts = [pd.get_dummies(table[name]) for name in table if name not in numbers]
        parts += [StandardScaler().fit_transform(column.to_frame(0)) for _, column in numbers.items() if column.count()]
        features = np.nan_to_num(np.column_stack([np.empty((len(ids), 0)), *parts]).astype(float))
    else:
        labels = [[own] if isinstance(own, str) else list(map(str, own)) for own in metadata.values()] + [[]]
        features = MultiLabelBinarizer().fit_transform(labels[at] for at in position)
    if not features.size:
        raise ValueError("metadata holds no values for these rows.")
    return torch.tensor(features, dtype=torch.float32)


def irt_values(answers: Answers, by: str) -> Tensor:
    """Each student's ability θ, or each question's difficulty β, from these answers alone."""
    from helpers.models.irt import IRT

    model = IRT("1pl").fit(np.column_stack([answers.student, answers.question]), answers.correct)
    values = model.students_["ability"] if by == "user" else model.questions_["difficulty"]
    return torch.tensor(values.sort_index().to_numpy(np.float32))[:, None]
