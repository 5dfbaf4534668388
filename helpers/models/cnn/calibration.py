"""Smoothed labels teach a network to hedge. One factor on its logits undoes that."""

import numpy as np
from scipy.optimize import minimize_scalar

from helpers.models.cnn.algorithm import log_softmax


def sharpness(z: np.ndarray, codes: np.ndarray) -> float:
    """The factor that makes the true labels likeliest. It is at most 2, or a perfect score would ask for certainty."""
    return float(minimize_scalar(lambda s: -log_softmax(s * z)[codes, range(len(codes))].sum(), bounds=(1, 2)).x)
