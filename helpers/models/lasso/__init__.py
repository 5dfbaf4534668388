from helpers.models.lasso.estimator import Lasso, lasso_path
