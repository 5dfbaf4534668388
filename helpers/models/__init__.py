"""A folder for each family: its `algorithm.py`, the `estimator.py` that runs it, and accelerators, a file each."""

import numpy as np

Vector = np.ndarray
Matrix = np.ndarray
Index = np.ndarray  # of whole numbers
