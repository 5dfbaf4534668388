"""Checks that the two autoencoders share."""

from math import isfinite

from helpers.models.memory import require_memory


def require_room(weights: int, block: int) -> None:
    """Training holds about six copies of the weights, and eight of a dense block."""
    require_memory(4 * (6 * weights + 8 * block), "This autoencoder", "Lower k or batch_size.")


def require_stable(loss: float, learning_rate: float) -> None:
    if not isfinite(loss):
        raise ValueError(f"Training diverged: the loss is {loss}. Lower learning_rate from {learning_rate:g}.")
