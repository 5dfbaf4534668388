from helpers.models.knn.estimator import KNN

__all__ = ["KNN"]
