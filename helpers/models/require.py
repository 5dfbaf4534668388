"""What an estimator requires of its settings, its features, the machine and its fit. Each refusal names its cause."""

import warnings
from math import isfinite
from typing import Any

import numpy as np
import psutil
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.validation import validate_data


def positive(name: str, value: Any, *, zero: bool = False, infinite: bool = False) -> None:
    real = isinstance(value, (float, int, np.floating, np.integer)) and (infinite or isfinite(value))
    if not (real and (value > 0 or zero and value == 0)):
        raise ValueError(f"{name} must be {'' if infinite else 'finite, and '}{'0 or ' * zero}above 0, not {value!r}.")


def count(name: str, value: Any, least: int = 1) -> None:
    if not (isinstance(value, (int, np.integer)) and int(value) >= least):
        raise ValueError(f"{name} must be a whole number of {least} or more, not {value!r}.")


def share(name: str, value: Any) -> None:
    if not (isinstance(value, (float, int, np.floating, np.integer)) and 0 <= float(value) < 1):
        raise ValueError(f"{name} must be at least 0 and below 1, not {value!r}.")


def choice(name: str, value: Any, choices: tuple) -> None:
    if not np.isscalar(value) and value is not None or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def finite(name: str, squares: Any) -> None:
    """Of an array, given the sum of its squares: one NaN or infinity anywhere spoils that sum."""
    if not isfinite(squares):
        raise ValueError(f"{name} contains NaN, infinity or a value too large to square.")


def memory(size: float, job: str, remedy: str) -> None:
    """`size` is in bytes. A small job is let through, as asking the system takes longer than its fit."""
    if size >= 2**27 and size > (free := psutil.virtual_memory().available):
        raise MemoryError(f"{job} needs about {size / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free. {remedy}")


def converged(holds: Any, message: str, stacklevel: int = 4) -> None:
    if not holds:
        warnings.warn(message, ConvergenceWarning, stacklevel=stacklevel)


def _plain(array: Any, dimensions: int, kinds: str) -> bool:
    """Such an array is spared scikit-learn's `validate_data`, which takes longer than a small fit."""
    return type(array) is np.ndarray and array.ndim == dimensions and array.size > 0 and array.dtype.kind in kinds


def training_arrays(model: Any, X: Any, y: Any, *, numeric: bool) -> tuple[np.ndarray, np.ndarray]:
    """X as floats, y as a vector as long, and the columns noted on `model`. The caller checks that X is finite."""
    plain = _plain(X, 2, "fiub") and _plain(y, 1, "fiub" if numeric else "iubU") and len(X) == len(y)
    if plain and not hasattr(model, "feature_names_in_"):
        model.n_features_in_ = X.shape[1]
        return X.astype(np.float64, copy=False), y
    return validate_data(model, X, y, dtype=np.float64, y_numeric=numeric, ensure_all_finite=False)


def query_array(model: Any, X: Any) -> np.ndarray:
    """X as finite floats, with the columns that `model` was fitted on."""
    if not hasattr(model, "intercept_"):
        raise NotFittedError(f"This {type(model).__name__} is not fitted yet. Call fit first.")
    if _plain(X, 2, "fiub") and X.shape[1] == model.n_features_in_ and not hasattr(model, "feature_names_in_"):
        X = X.astype(np.float64, copy=False)
        finite("X", np.vdot(X.ravel("K"), X.ravel("K")))
        return X
    return validate_data(model, X, dtype=np.float64, reset=False)
