from helpers.models.knn.estimator import KNN
