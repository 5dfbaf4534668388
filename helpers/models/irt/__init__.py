from helpers.models.irt.estimator import IRT, Rasch
