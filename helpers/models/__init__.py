"""A folder for each family: its `algorithm.py`, the `estimator.py` that runs it, and accelerators, a file each."""

from numpy import ndarray as Index, ndarray as Matrix, ndarray as Vector
