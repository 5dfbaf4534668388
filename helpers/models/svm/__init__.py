"""The support vector machine. Read `smo` and `qp` beside the lesson; the rest is arranged around them."""

from helpers.models.svm.estimator import SVM

__all__ = ["SVM"]
