from helpers.models.lasso.estimator import Lasso, lasso_path

__all__ = ["Lasso", "lasso_path"]
