from helpers.models.svm.estimator import SVM

__all__ = ["SVM"]
