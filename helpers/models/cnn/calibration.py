"""Smoothed labels teach a network to hedge. One factor on its logits undoes that."""

import numpy as np
from scipy.optimize import minimize_scalar

from helpers.models.cnn.algorithm import cross_entropy


def sharpness(logits: np.ndarray, codes: np.ndarray) -> float:
    """The factor that makes the true labels likeliest. It is at most 2, or a perfect score would ask for certainty."""
    truth = np.arange(len(logits))[:, None] == codes
    return float(minimize_scalar(lambda s: cross_entropy(s * logits, truth)[0], bounds=(1, 2)).x)
