"""Checks on every estimator's settings, and on the features of those that take a table.

scikit-learn's `validate_data` takes longer than a small fit, so it sees only what needs converting or refusing.
"""

import math
from typing import Any, SupportsFloat

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from helpers.models import Matrix


def require_number(name: str, value: Any, *, zero: bool = False, infinite: bool = False) -> None:
    """Refuse a setting that is not a positive, finite number; the flags let zero or infinity through."""
    if not (isinstance(value, (float, int, np.floating, np.integer)) and value >= 0 and (zero or value > 0)):
        raise ValueError(f"{name} must be a number {'of 0 or more' if zero else 'above 0'}, not {value!r}.")
    if value == math.inf and not infinite:
        raise ValueError(f"{name} must be finite.")


def require_count(name: str, value: Any, least: int = 1) -> None:
    """Refuse a setting that is not a whole number of `least` or more."""
    if not (isinstance(value, (int, np.integer)) and int(value) >= least):
        raise ValueError(f"{name} must be a whole number of {least} or more, not {value!r}.")


def require_share(name: str, value: Any) -> None:
    """Refuse a setting that is not at least 0 and below 1."""
    if not (isinstance(value, (float, int, np.floating, np.integer)) and 0 <= float(value) < 1):
        raise ValueError(f"{name} must be at least 0 and below 1, not {value!r}.")


def require_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    """Refuse a setting that is not one of the choices."""
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def is_plain(array: Any, dimensions: int, kinds: str) -> bool:
    """Whether this is an ordinary, non-empty NumPy array of one of these kinds of dtype."""
    return type(array) is np.ndarray and array.ndim == dimensions and array.size > 0 and array.dtype.kind in kinds


def require_finite(name: str, squares: SupportsFloat) -> None:
    """Refuse an array, given the sum of its squares: one NaN or infinity anywhere spoils that sum."""
    if not math.isfinite(squares):
        raise ValueError(f"{name} contains NaN, infinity or a value too large to square.")


def training_arrays(model: BaseEstimator, X: Any, y: Any, *, numeric: bool) -> tuple[Matrix, np.ndarray]:
    """X as floats, y as a vector as long, and the columns noted on `model`. The caller checks that X is finite."""
    plain = is_plain(X, 2, "fiub") and is_plain(y, 1, "fiub" if numeric else "iubU") and len(X) == len(y)
    if plain and not hasattr(model, "feature_names_in_"):
        model.n_features_in_ = X.shape[1]
        return X.astype(np.float64, copy=False), y
    return validate_data(model, X, y, dtype=np.float64, y_numeric=numeric, ensure_all_finite=False)


def query_array(model: BaseEstimator, X: Any) -> Matrix:
    """X as finite floats, with the columns that `model` was fitted on."""
    if not hasattr(model, "intercept_"):
        raise NotFittedError(f"This {type(model).__name__} is not fitted yet. Call fit first.")
    if is_plain(X, 2, "fiub") and X.shape[1] == model.n_features_in_ and not hasattr(model, "feature_names_in_"):
        X = X.astype(np.float64, copy=False)
        flat = X.ravel("K")
        require_finite("X", np.vdot(flat, flat))
        return X
    return validate_data(model, X, dtype=np.float64, reset=False)
