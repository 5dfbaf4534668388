from helpers.models.irt.estimator import IRT, Rasch

__all__ = ["IRT", "Rasch"]
