"""The scores to beat: plain averages, and the Rasch model as a library would fit it."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder

from helpers.models import Index, Vector, require
from helpers.models.response import Answers, ResponseModel


class MeanBaseline(ResponseModel):
    """Predict the share correct of the question (`by="question"`), of the student, or of all answers (`"all"`)."""

    def __init__(self, by: str = "question") -> None:
        self.by = by

    def _group(self, student: Index, question: Index) -> Index:
        groups = {"question": question, "student": student, "all": np.zeros_like(student)}
        require.choice("by", self.by, tuple(groups))
        return groups[self.by]

    def _fit(self, answers: Answers) -> None:
        group = self._group(answers.student, answers.question)
        self.means_ = np.append(np.bincount(group, answers.correct) / np.bincount(group), answers.correct.mean())

    def _probability(self, student: Index, question: Index) -> Vector:
        return self.means_[self._group(student, question)]


def penalised_rasch(C: float = 1.0) -> Pipeline:
    """Logistic regression on one-hot students and questions: the Rasch model, with a penalty of ‖weights‖²/2C."""
    return make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression(C=C, tol=1e-7, max_iter=2000))
