"""Autoencoders for answers, in PyTorch: one that copies a row, and one that predicts what was hidden from it."""

from helpers.models.autoencoder.copying import Autoencoder
from helpers.models.autoencoder.denoising import DenoisingAutoencoder

__all__ = ["Autoencoder", "DenoisingAutoencoder"]
