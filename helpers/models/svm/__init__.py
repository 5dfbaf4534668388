from helpers.models.svm.estimator import SVM
