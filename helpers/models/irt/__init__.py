"""Item response theory: `Rasch` by gradient ascent, and `IRT` (1PL, 2PL, 3PL) by marginal likelihood."""

from helpers.models.irt.estimator import IRT
from helpers.models.irt.rasch import Rasch

__all__ = ["IRT", "Rasch"]
