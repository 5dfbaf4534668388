from helpers.models.cnn.estimator import CNN

__all__ = ["CNN"]
