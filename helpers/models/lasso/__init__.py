"""The Lasso. Read `descent` beside the lesson; the rest is arranged around it."""

from helpers.models.lasso.estimator import Lasso, lasso_path

__all__ = ["Lasso", "lasso_path"]
