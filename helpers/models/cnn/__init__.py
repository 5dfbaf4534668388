"""A convolutional network in NumPy alone. Read `layers`, then `network`, then `estimator`."""

from helpers.models.cnn.estimator import CNN

__all__ = ["CNN"]
