from helpers.models.gp.estimator import TERMS, ResponseGP

__all__ = ["TERMS", "ResponseGP"]
