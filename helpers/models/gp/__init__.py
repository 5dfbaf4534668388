"""A Gaussian-process response model, which lets a student be strong on one quiz and weak on another."""

from helpers.models.gp.estimator import TERMS, ResponseGP

__all__ = ["TERMS", "ResponseGP"]
