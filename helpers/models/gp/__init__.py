from helpers.models.gp.estimator import TERMS, ResponseGP
